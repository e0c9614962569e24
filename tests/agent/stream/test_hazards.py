"""What goes wrong outside the agent is named, and verdicts go on."""

import dataclasses
import json
import subprocess

import pytest

from sms_agent.bus import connect, ensure_topics, partitions_of
from sms_agent.cli import main
from sms_agent.stream.hazards import Inspector
from sms_agent.stream.survey import survey_hazards
from tests import proxy
from tests.agents import AgentProcess, command_line, decisions, read, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for

NOTICE = "Our choir meets in the small hall on Thursday, bring the blue folder"
STATIC = "--instance-id", "only"
one_client = pytest.mark.parametrize("connection", ["librdkafka"], indirect=True)


@pytest.fixture
def topics(bootstrap):
    return fresh_topics(bootstrap, partitions=1)


@pytest.fixture
def status(connection, topics, capsys):
    def shown(*arguments):
        capsys.readouterr()
        assert main(command_line("status", connection, topics, *arguments)) == 0
        return capsys.readouterr().out

    return shown


def send(client, topics, *ids):
    write(client, topics.inbound[0], [{"id": number, "text": NOTICE} for number in ids])


@pytest.mark.parametrize(
    ("partitions", "config", "kind"),
    [
        (1, {"cleanup.policy": "compact"}, "labels_compacted"),
        (1, {"cleanup.policy": "compact,delete"}, "labels_compacted"),
        (1, {"retention.ms": "1000000"}, "labels_expiring"),
        (2, {}, "labels_unordered"),
    ],
)
def test_a_feedback_topic_that_can_lose_or_misorder_labels(client, topics, partitions, config, kind):
    assert survey_hazards(client, topics) == []
    topics = dataclasses.replace(topics, feedback_topic=f"{topics.topic_prefix}.own")
    client.create(topics.feedback, partitions, {"retention.ms": "-1"} | config)
    wait_for(lambda: client.describe([topics.feedback]))
    assert [(hazard.kind, hazard.topic) for hazard in survey_hazards(client, topics)] == [
        (kind, topics.feedback)
    ]


def test_a_transaction_left_open_on_inbound(client, topics):
    inspector, found = Inspector(topics, patience=0), client.describe(topics.all)
    with client.writer(topics.group_id) as writer:
        writer.send(topics.inbound[0], b"unseen")
        (hazard,) = wait_for(lambda: inspector.look(client, found))
    assert (hazard.kind, hazard.topic) == ("open_transaction", topics.inbound[0])
    wait_for(lambda: not inspector.look(client, found))


@one_client
def test_a_transaction_left_open_on_feedback_holds_up_no_verdict(connection, client, topics, status):
    write(client, topics.feedback, [{"text": NOTICE, "label": "spam"}])
    patient = dataclasses.replace(connection, client_property=("producer.transaction.timeout.ms=300000",))
    with connect(patient) as other, other.writer(f"{topics.group_id}-stuck") as writer:
        writer.send(topics.feedback, b"never committed")
        wait_for(lambda: sum(client.end_offsets(partitions_of(client, [topics.feedback])).values()) == 2)
        with AgentProcess(connection, topics) as agent:
            send(client, topics, 1)
            assert decisions(client, topics, 1)[1]["reason"] == "report"
            assert f"left a transaction open at {topics.feedback}:0:1" in agent.log
            assert "Hazard open_transaction" in status()
            wait_for(lambda: agent.hazards == {("open_transaction", topics.feedback)})


@one_client
def test_expired_inbound_is_counted_logged_and_shown(connection, client, admin, topics, status):
    with AgentProcess(connection, topics, *STATIC) as agent:
        wait_for(lambda: client.committed(topics.group_id, partitions_of(client, topics.inbound)))
        assert agent.stop() == 0
    send(client, topics, *range(8))
    admin.expire(topics.inbound[0], before=5)
    assert json.loads(status("--json"))["topics"][0]["expired"] == 5
    with AgentProcess(connection, topics, *STATIC) as agent:
        assert sorted(decisions(client, topics, 3)) == [5, 6, 7]
        wait_for(lambda: agent.metric("sms_inbound_expired_offsets_total") == 5)
        assert f"5 offsets of {topics.inbound[0]}:0 expired" in agent.log
    assert f"Lost: 5 offsets of {topics.inbound[0]}" in status()


def test_deleted_topics_are_named_and_feedback_is_not_quietly_made_again(
    connection, client, admin, topics, status, tmp_path
):
    def named(agent, topic):
        wait_for(lambda: agent.get("/readyz") == (503, f"missing topic: {topic}\n"), 60)
        wait_for(lambda: ("topic_missing", topic) in agent.hazards)
        assert f"topic {topic} is missing" in agent.log
        assert f"topic {topic} is missing" in status()

    arguments = *STATIC, "--state-dir", tmp_path / "state"
    write(client, topics.feedback, [{"text": NOTICE, "label": "spam"}])
    with AgentProcess(connection, topics, *arguments) as agent:
        admin.delete(topics.inbound[0])
        named(agent, topics.inbound[0])
        ensure_topics(client, topics, partitions=1)
        agent.wait_until_ready()
        send(client, topics, 1)
        decisions(client, topics, 1)
        admin.delete(topics.feedback)
        named(agent, topics.feedback)
        assert agent.stop() == 0

    agent = AgentProcess(connection, topics, *arguments)
    try:
        named(agent, topics.feedback)
        send(client, topics, 2)
        assert decisions(client, topics, 2)[2]["reason"] == "report"
        assert (
            main(command_line("export", connection, topics, *arguments[2:], "--out", tmp_path / "kept")) == 0
        )
        ensure_topics(client, topics)
        agent.wait_until_ready()
    finally:
        agent.kill()


def test_a_paused_agent_judges_all_of_a_remade_inbound(needs_apache_kafka, connection, client, admin, topics):
    with AgentProcess(connection, topics) as agent:
        send(client, topics, *range(500))
        wait_for(lambda: agent.metric("sms_verdicts_total") == 500)
        with agent.paused():
            admin.delete(topics.inbound[0])
            ensure_topics(client, topics, partitions=1)
            send(client, topics, *range(500, 2500))
        assert sorted(decisions(client, topics, 2500)) == list(range(2500))


def test_an_idle_agent_that_cannot_measure_lag_goes_on(connection, client, topics):
    with proxy.Proxy(connection.bootstrap_servers) as between:
        through = dataclasses.replace(connection, bootstrap_servers=between.address)
        with AgentProcess(through, topics, "--stall-timeout", 6, "--connect-timeout", 1) as agent:
            between.swallowed = proxy.LIST_OFFSETS
            wait_for(lambda: ("not_monitored", "") in agent.hazards)
            with pytest.raises(subprocess.TimeoutExpired):
                agent.process.wait(7)
            send(client, topics, 1)
            assert len(read(client, topics.ham, count=1)) == 1
