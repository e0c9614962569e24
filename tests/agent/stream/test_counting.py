"""Limits, alerts, shadow mode and a candidate, in real processes."""

import json

from sms_agent import SpamFilter
from sms_agent.model import Thresholds
from tests.agent.behaviour.fleet import CHAT, CODE, HARMLESS, SCAM
from tests.agent.serve.support import server
from tests.agents import AgentProcess, command_line, decisions, read, write
from tests.waiting import wait_for

LIMIT = (
    '[[limit]]\nname = "codes"\nby = ["account"]\ncategory = "code"\nmax = 10\nper = "1h"\naction = "block"\n'
)


def send(client, topics, ids, text, **fields):
    messages = [{"id": n, "text": text, "sender": f"+4477009001{n % 50:02d}", **fields} for n in ids]
    write(client, topics.inbound[0], messages, [b"%d" % n for n in ids])


def test_a_limit_outlives_a_killed_agent_and_holds_in_serve(connection, client, topics, tmp_path):
    (rules := tmp_path / "rules.toml").write_text(LIMIT)
    with AgentProcess(connection, topics, "--rules", rules, "--instance-id", "one") as agent:
        send(client, topics, range(4), CODE, account="a")
        wait_for(lambda: agent.metric("sms_verdicts_total") == 4)
        agent.kill()
    with server(*command_line("serve", connection, topics, "--rules", rules)) as web:
        answers = web.check([{"text": CODE, "account": "a"}] * 7)
        assert [answer["reason"] for answer in answers] == ["model"] * 6 + ["limit"]
        read(client, topics.alerts, count=1)  # which it raises once its counts are in the topic
    with AgentProcess(connection, topics, "--rules", rules, "--instance-id", "one"):
        send(client, topics, [4], CODE, account="a")
        assert decisions(client, topics, 5)[4]["reason"] == "limit"


def test_two_agents_raise_one_alert_and_send_the_rest_to_review(connection, client, topics):
    with AgentProcess(connection, topics) as first, AgentProcess(connection, topics) as second:
        wait_for(lambda: all(agent.samples("sms_consumer_lag") for agent in (first, second)))
        send(client, topics, range(300), HARMLESS, account="a")
        wait_for(lambda: all(agent.metric("sms_open_incidents") for agent in (first, second)))
        send(client, topics, [300], HARMLESS, account="a")
        assert "burst" in decisions(client, topics, 301)[300]["signals"]
        [record] = read(client, topics.alerts, count=1)
        assert json.loads(record.value)["sample"]["account"] == "a"
        assert first.metric("sms_incidents_total") + second.metric("sms_incidents_total") == 1


def test_shadow_mode_with_a_candidate_and_a_block_list_that_changes(connection, client, topics, tmp_path):
    candidate, examples = SpamFilter.starter(), tmp_path / "examples.jsonl"
    candidate.thresholds = Thresholds(spam=1e-30, unsure=1e-30)
    candidate.save(tmp_path / "next.model")
    (tmp_path / "list.txt").write_text("")
    (tmp_path / "rules.toml").write_text('block_lists = ["list.txt"]')
    options = "--candidate", tmp_path / "next.model", "--candidate-examples", examples
    with AgentProcess(connection, topics, "--shadow", "--rules", tmp_path / "rules.toml", *options) as agent:
        send(client, topics, [0], SCAM)
        send(client, topics, [1], CHAT)
        wait_for(lambda: examples.exists() and examples.read_text())
        assert json.loads(examples.read_text())["text"] == CHAT
        assert agent.metric("sms_candidate_verdicts_total", running="ham", candidate="spam") == 1

        (tmp_path / "list.txt").write_text("example.org\nnot a domain\n")
        wait_for(lambda: agent.metric("sms_block_list_bad_lines") == 1)
        send(client, topics, [2], f"{CHAT} https://example.org")
        found = decisions(client, topics, 3)
        assert [(found[n]["verdict"], found[n]["would_block"]) for n in range(3)] == [
            ("ham", True),
            ("ham", False),
            ("ham", True),
        ]
        wait_for(lambda: agent.metric("sms_signals_total", signal="would_block") == 2)
