"""`sms-agent run` as a process, against a broker."""

import json
import shutil
import socket
import subprocess

import pytest

from sms_agent import SpamFilter
from sms_agent.bus import lag, partitions_of
from sms_agent.settings import Connection
from sms_agent.text import FeatureSettings
from sms_trainer import train
from tests.agents import AgentProcess, decisions, read, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for

NOTICE = "Our choir meets in the small hall on Thursday, bring the blue folder"
one_client = pytest.mark.parametrize("connection", ["librdkafka"], indirect=True)


def test_every_uci_message_comes_out_once(corpora, connection, client, topics):
    lines = (corpora / "train" / "SMSSpamCollection").read_text(encoding="utf-8").rstrip("\n").split("\n")
    texts = [line.split("\t", 1)[1] for line in lines]
    write(client, topics.inbound[0], [{"id": n, "text": text} for n, text in enumerate(texts)])
    with AgentProcess(connection, topics) as agent:
        wait_for(lambda: agent.metric("sms_verdicts_total") == 5574)
        assert agent.stop() == 0
    found = decisions(client, topics, 5574)
    assert [found[n]["message"]["text"] for n in sorted(found)] == texts
    expected = SpamFilter.starter().classify(texts)
    assert [found[n]["verdict"] == "spam" for n in sorted(found)] == expected.spam.tolist()
    assert len(read(client, topics.review)) == expected.unsure.sum()


def test_it_makes_its_topics_survives_bad_records_and_leaves_in_good_order(connection, client):
    topics = fresh_topics()
    with AgentProcess(connection, topics, "--partitions", 1, "--log-format", "json") as agent:
        values = [{"id": "a", "text": NOTICE}, None, b"\x83", {"text": NOTICE, "sender": "447700900123"}]
        write(client, topics.inbound[0], values, [b"\x83"] * 4, [[("trace", b"7")]] * 4)
        first, second = read(client, topics.ham, count=2)
        assert (first.key, list(first.headers)) == (b"\x83", [("trace", b"7")])
        assert json.loads(second.value)["id"] == f"{topics.inbound[0]}:0:3"
        (letter,) = read(client, topics.dead_letter, count=1)
        assert (letter.key, letter.value, dict(letter.headers)["sms-cause"]) == (
            b"\x83",
            b"\x83",
            b"encoding",
        )

        wait_for(lambda: agent.metric("sms_skipped_records_total") == 1)
        wait_for(lambda: agent.metric("sms_dead_letters_total") == 1)
        wait_for(lambda: agent.metric("sms_latency_seconds_count") == 2)
        wait_for(lambda: agent.metric("sms_spam_probability_count") == 2)
        assert agent.get("/healthz") == (200, "ok\n")
        exposition = agent.get("/metrics")[1]
        assert agent.stop() == 0
    assert client.members(topics.group_id) == []
    assert not any(lag(client, topics.group_id, partitions_of(client, topics.inbound)).values())
    assert {json.loads(line)["level"] for line in agent.log.splitlines()} == {"info", "warning"}
    assert not any(secret in agent.log + exposition for secret in ("choir", "447700900123"))
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=exposition, text=True, check=True)


def test_every_agent_obeys_a_label_and_only_one_counts_it(connection, client, topics):
    with AgentProcess(connection, topics) as first, AgentProcess(connection, topics) as second:
        agents = first, second
        wait_for(lambda: sorted(len(a.samples("sms_consumer_lag")) for a in agents) == [1, 2])
        write(client, topics.feedback, [b"not a label", {"text": NOTICE, "label": "spam"}])
        wait_for(lambda: all(agent.metric("sms_model_labels") == 1 for agent in agents))
        keys = [b"%d" % n for n in range(30)]
        write(client, topics.inbound[0], [{"id": n, "text": NOTICE} for n in range(30)], keys)
        found = decisions(client, topics, 30).values()
        assert {(d["verdict"], d["reason"], d["model"]) for d in found} == {("spam", "report", first.model)}
        assert all(wait_for(lambda a=agent: a.metric("sms_verdicts_total")) for agent in agents)
        wait_for(lambda: sum(a.metric("sms_labels_total", label="spam", said="ham") for a in agents) == 1)
        assert sum(a.metric("sms_labels_total") for a in agents) == 1
        assert [letter.value for letter in read(client, topics.dead_letter, count=1)] == [b"not a label"]


def test_a_new_agent_with_a_large_model_connects_and_reads_the_labels_first(
    connection, client, topics, tmp_path
):
    train([NOTICE, "Win a prize"], ["ham", "spam"], settings=FeatureSettings(hash_bits=24)).save(
        tmp_path / "model"
    )
    write(client, topics.inbound[0], [{"id": 1, "text": NOTICE}])
    others = [{"text": f"Table {n} is laid for the supper guests", "label": "ham"} for n in range(5000)]
    write(client, topics.feedback, [*others, {"text": NOTICE, "label": "spam"}])
    with AgentProcess(connection, topics, "--delivery", "at-least-once", "--model", tmp_path / "model"):
        assert decisions(client, topics, 1)[1]["verdict"] == "spam"


@one_client
def test_changed_rules_and_models_are_picked_up_and_bad_ones_are_not(connection, client, topics, tmp_path):
    rules, model = tmp_path / "rules.toml", tmp_path / "model"
    rules.write_text("")
    SpamFilter.empty().save(model)
    write(client, topics.feedback, [{"text": NOTICE, "label": "spam"}])
    expected = SpamFilter.starter()
    expected.learn(NOTICE, "spam")

    def reloaded(file, result):
        wait_for(lambda: agent.metric("sms_reloads_total", file=file, result=result) == 1)

    with AgentProcess(connection, topics, "--rules", rules, "--model", model) as agent:
        assert "untrained" in agent.log
        assert agent.metric("sms_model_trained") == 0
        rules.write_text('[block]\nsenders = ["Prizes"]')
        reloaded("rules", "loaded")
        SpamFilter.starter().save(model)
        reloaded("model", "loaded")
        rules.write_text("[block")
        model.write_bytes(b"damaged")
        reloaded("rules", "refused")
        reloaded("model", "refused")
        assert "Keeping the old rules" in agent.log
        write(
            client,
            topics.inbound[0],
            [{"id": 1, "text": "hi", "sender": "Prizes"}, {"id": 2, "text": NOTICE}],
        )
        found = decisions(client, topics, 2)
    assert [(found[n]["reason"], found[n]["model"]) for n in (1, 2)] == [
        ("rule", expected.identity),
        ("report", expected.identity),
    ]


@one_client
def test_several_inputs_and_topics_named_on_their_own(connection, client):
    topics = fresh_topics()
    east, west, blocked = (f"{topics.topic_prefix}-{name}" for name in ("east", "west", "blocked"))
    naming = ["--inbound-topic", f"{east},{west}", "--spam-topic", blocked, "--spam-threshold", 1e-300]
    with AgentProcess(connection, topics, *naming, "--format", "text", "--encoding", "latin-1"):
        write(client, east, ["See you at the café".encode("latin-1")])
        write(client, west, [b"See you at home"])
        texts = {json.loads(record.value)["message"]["text"] for record in read(client, blocked, count=2)}
    assert texts == {"See you at the café", "See you at home"}


def test_an_unreachable_broker_ends_it_with_one_clear_line():
    with socket.socket() as closed:  # held without listening, so that nothing else can answer there
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        agent = AgentProcess(Connection(address), fresh_topics(), "--connect-timeout", 1)
        try:
            assert agent.process.wait(180) == 1
            assert agent.log.splitlines()[-1].startswith(f"sms-agent: cannot reach Kafka at {address}")
        finally:
            agent.kill()
