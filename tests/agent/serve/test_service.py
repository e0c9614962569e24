import json

from sms_agent.bus import connect
from sms_agent.bus.embedded import EmbeddedBroker, free_port
from sms_agent.settings import Connection
from tests.agent.console.support import console
from tests.agent.serve.support import CHAT, SCAM, server
from tests.agents import command_line, read, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for

POTTERY = "The pottery class has a free place on Friday evening if you want it"


def test_without_a_broker_it_serves_the_model_file_and_follows_the_rules(tmp_path):
    rules = tmp_path / "rules.toml"
    rules.touch()
    with server("serve", "--rules", rules) as web:
        assert [d["verdict"] for d in web.check([{"text": CHAT}, {"text": SCAM}])] == ["ham", "spam"]
        assert web.get("/readyz").status_code == web.get("/healthz").status_code == 200
        wait_for(lambda: web.metric("sms_verdicts_total") == 2)
        wait_for(lambda: web.metric("sms_check_requests_total", code="200") == 1)
        wait_for(lambda: web.metric("sms_traffic_messages") == 1)  # what is blocked is not counted
        rules.write_text('[block]\nsenders = ["Pest"]\n')
        wait_for(lambda: web.check({"text": CHAT, "sender": "Pest"})["reason"] == "rule")


def test_it_has_the_live_labels_and_records_its_decisions_but_never_in_ham(connection, client, topics):
    write(client, topics.feedback, [{"text": POTTERY, "label": "spam"}])
    with server(*command_line("serve", connection, topics)) as web, console(connection, topics) as page:
        given = [web.check({"text": POTTERY}), web.check({"text": CHAT})]
        assert [(d["verdict"], d["reason"]) for d in given] == [("spam", "report"), ("ham", "model")]
        wait_for(lambda: client.describe([topics.checked]))
        recorded = [json.loads(record.value) for record in read(client, topics.checked, count=2)]
        assert sorted(recorded, key=lambda decision: decision["id"]) == given
        [row] = wait_for(lambda: page.call("live", verdict="spam")["rows"])
        assert (row["text"], row["fingerprint"]) == (POTTERY, None)  # so it cannot be released
        assert read(client, topics.traffic, count=1)
        wait_for(lambda: web.metric("sms_traffic_messages"))
        write(client, topics.feedback, [{"text": POTTERY, "label": "ham"}])
        wait_for(lambda: web.check({"text": POTTERY})["verdict"] == "ham")
    assert read(client, topics.ham, topics.spam) == []


def test_it_answers_while_kafka_is_away_and_says_so():
    broker, topics = EmbeddedBroker(free_port()), fresh_topics()
    connection = Connection(broker.address)
    with server(*command_line("serve", connection, topics, "--connect-timeout", 0.5)) as web:
        assert (web.check({"text": POTTERY})["verdict"], web.metric("sms_kafka_up")) == ("ham", 0)
        with broker, connect(connection) as client:
            wait_for(lambda: web.metric("sms_kafka_up"))
            write(client, topics.feedback, [{"text": POTTERY, "label": "spam"}])
            wait_for(lambda: web.check({"text": POTTERY})["verdict"] == "spam")
        wait_for(lambda: not web.metric("sms_kafka_up"))
        assert web.check({"text": POTTERY})["verdict"] == "spam"
