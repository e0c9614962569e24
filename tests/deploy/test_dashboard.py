import json
import math
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import httpx
import jsonschema
import pytest
import yaml

from deploy.grafana import dashboard
from sms_agent.bus import connect
from sms_agent.demo.messages import traffic
from sms_agent.settings import Connection
from tests.agents import AgentProcess, decisions, write
from tests.announcements import logged
from tests.deploy.programs import DEPLOY, ROOT, output_of, program
from tests.waiting import wait_for

BOARD = json.loads(dashboard.OUTPUT.read_text())
PANELS = [panel for panel in BOARD["panels"] if panel["type"] != "row"]
VARIABLES = {"$job": "sms-agent", "$instance": ".*", "$__rate_interval": "2m"}


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_json_is_current():
    assert dashboard.OUTPUT.read_text() == dashboard.render(), "run: python -m deploy.grafana.dashboard"


def test_it_fits_grafanas_schema():
    schema = ROOT.parent / "shared" / "grafana" / "dashboard.schema.json"
    if not schema.exists():
        pytest.skip("Grafana's schema is not in ../shared/grafana")
    jsonschema.validate(BOARD, json.loads(schema.read_text()))


def test_every_panel_has_a_unit_and_a_description_and_follows_the_variables():
    assert [variable["name"] for variable in BOARD["templating"]["list"]] == ["datasource", "job", "instance"]
    for panel in PANELS:
        assert panel["description"]
        assert panel["fieldConfig"]["defaults"]["unit"]
        assert panel["datasource"]["uid"] == "${datasource}"
        assert all('job="$job", instance=~"$instance"' in target["expr"] for target in panel["targets"])


@contextmanager
def prometheus(folder, agents):
    """The deployed configuration, scraping these agents more often. Gives a function that runs a query."""
    config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    (job,) = config["scrape_configs"] = config["scrape_configs"][:1]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{agent.port}" for agent in agents]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    command = [program("prometheus"), "--web.listen-address=127.0.0.1:0"]
    command += [f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'data'}"]
    web = httpx.Client(trust_env=False, timeout=60)

    def query(expression):
        for variable, value in VARIABLES.items():
            expression = expression.replace(variable, value)
        response = web.get("/api/v1/query", params={"query": expression, "time": time.time()})
        assert response.status_code in (200, 503), response.text
        return response.json()["data"]["result"] if response.is_success else []

    with web, (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as server:
        try:
            web.base_url = "http://" + logged(server, folder / "log", r'"Listening on".* address=(\S+)\s')
            yield query
        finally:
            server.kill()


def values(result):
    return [float(series["value"][1]) for series in result]


def test_every_panel_shows_data_from_two_agents_and_the_totals_are_what_was_sent(bootstrap, topics, tmp_path):
    program("prometheus")
    connection = Connection(bootstrap)
    with ExitStack() as parts:
        client = parts.enter_context(connect(connection))
        agents = [
            parts.enter_context(
                AgentProcess(connection, topics, "--state-dir", tmp_path / name, "--snapshot-interval", 1)
            )
            for name in "ab"
        ]
        query = parts.enter_context(prometheus(tmp_path, agents))

        def panel(title):
            (found,) = [panel for panel in PANELS if panel["title"].startswith(title)]
            return {target["legendFormat"]: sum(values(query(target["expr"]))) for target in found["targets"]}

        wait_for(lambda: all(agent.samples("sms_consumer_lag") for agent in agents))
        wait_for(lambda: panel("Agents ready") == {"ready": 2})

        messages = [message for message, _ in zip(traffic(seed=6), range(600), strict=False)]
        write(client, topics.inbound[0], messages, [message["id"].encode() for message in messages])
        write(client, topics.inbound[0], [b"\x83", b"not json", {"no": "text"}, None])
        decided = decisions(client, topics, len(messages)).values()
        texts = {
            verdict: sorted(
                {d["message"]["text"] for d in decided if d["verdict"] == verdict and not d["unsure"]}
            )
            for verdict in ("ham", "spam")
        }
        labels = [{"text": text, "label": "ham"} for text in texts["spam"][:2]]
        labels += [{"text": text, "label": "spam"} for text in texts["ham"][:3]]
        write(client, topics.feedback, labels)

        sent = Counter(d["verdict"] for d in decided) | Counter(unsure=sum(d["unsure"] for d in decided))
        sent = {"unsure": 0, **sent, "dead letters": 3, "labels": 5, "false blocks": 2, "misses": 3}
        wait_for(lambda: panel("Totals") == sent, what=f"the totals {sent}")
        wait_for(lambda: panel("Labels held") == {"labels": 5} and panel("Models") == {"models": 1})
        wait_for(lambda: panel("Waiting") == {"lag": 0})
        assert all(agent.metric("sms_verdicts_total") for agent in agents)

        for shown in PANELS:
            for target in shown["targets"]:
                result = wait_for(lambda t=target: query(t["expr"]), what=f"data in {shown['title']}")
                assert all(map(math.isfinite, values(result))), shown["title"]
                for label in set(target["legendFormat"].replace("{{", "}}").split("}}")[1::2]):
                    assert label in result[0]["metric"], shown["title"]

        firing = wait_for(lambda: query('ALERTS{alertstate="firing"}'))
        assert {alert["metric"]["alertname"] for alert in firing} == {"SmsDeadLetters"}
        assert output_of(program("promtool"), "check", "metrics", stdin=agents[0].get("/metrics")[1]) == ""
