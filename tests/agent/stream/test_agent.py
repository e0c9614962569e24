"""What becomes of a batch when something fails at a chosen step of its commit."""

import contextlib
import dataclasses
import signal

import pytest

from sms_agent.bus import connect, lag, partitions_of
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.settings import Connection
from tests import proxy
from tests.agents import AgentProcess, read, write
from tests.brokers import fresh_topics
from tests.chaos.storm import Load, Victim
from tests.chaos.verifier import verify
from tests.waiting import wait_for


@pytest.fixture
def load(bootstrap, topics):
    with connect(Connection(bootstrap)) as client, client.writer() as writer:
        yield Load(writer, topics, seed=0)


def drain(client, topics):
    inbound = partitions_of(client, topics.inbound)
    wait_for(lambda: not any(lag(client, topics.group_id, inbound).values()), 60, "no lag")


def findings(connection, client, topics):
    drain(client, topics)
    return verify(connection.bootstrap_servers, topics, ["one model"])


def freeze_in_commit(victim, load, step, delivered=True):
    victim.agent.wait_until_ready()
    victim.proxy.freeze_at(step, delivered)
    wait_for(lambda: load.send(100) or victim.proxy.trapped.wait(1))


def test_a_kill_at_each_step_loses_and_doubles_nothing(connection, client, topics, load):
    steps = [(proxy.PRODUCE, True), (proxy.END_TRANSACTION, False), (proxy.END_TRANSACTION, True)]
    with Victim(connection, topics, ["--instance-id", "only"]) as victim:
        for step, delivered in steps:
            freeze_in_commit(victim, load, step, delivered)
            victim.kill()
        found = findings(connection, client, topics)
    assert found.clean, found


def test_without_transactions_the_verifier_finds_doubles_but_no_loss(connection, client, topics, load):
    with Victim(connection, topics, ["--instance-id", "only", "--delivery", "at-least-once"]) as victim:
        victim.agent.wait_until_ready()
        load.send(100)
        drain(client, topics)
        freeze_in_commit(victim, load, proxy.OFFSET_COMMIT, delivered=False)
        victim.kill()
        found = findings(connection, client, topics)
    assert (found.clean, found.lost) == (False, 0)
    assert found.doubled > 0


def test_a_broker_that_freezes_in_a_commit_fails_health_and_then_ends_the_agent(
    connection, client, topics, load
):
    with Victim(connection, topics, ["--instance-id", "only", "--stall-timeout", 6]) as victim:
        freeze_in_commit(victim, load, proxy.END_TRANSACTION)
        wait_for(lambda: victim.agent.get("/healthz")[0] == 503, 10)
        assert victim.agent.process.wait(15) == 1
        assert "Exiting, because" in victim.agent.log
        victim.kill()
        found = findings(connection, client, topics)
    assert found.clean, found


def test_lag_grows_while_commits_fail_and_the_same_agent_recovers(connection, client, topics, load):
    with Victim(connection, topics, ["--instance-id", "only", "--transaction-timeout", 2]) as victim:
        agent = victim.agent.wait_until_ready()
        victim.proxy.swallowed = proxy.ADD_OFFSETS
        for behind in 100, 200:
            load.send(100)
            wait_for(lambda behind=behind: agent.metric("sms_consumer_lag") >= behind)
        wait_for(lambda: agent.metric("sms_aborts_total"))
        victim.proxy.swallowed = None
        found = findings(connection, client, topics)
        wait_for(lambda: agent.metric("sms_consumer_lag") == 0)
        assert agent.metric("sms_verdicts_total") == 200
    assert found.clean, found


def test_one_then_three_then_one_agents_under_load(connection, client, topics, load):
    def all_working(*agents):
        before = [agent.metric("sms_verdicts_total") for agent in agents]
        moved = lambda: all(a.metric("sms_verdicts_total") > n for a, n in zip(agents, before, strict=True))  # noqa: E731
        wait_for(lambda: load.send(20) or moved(), 90)

    with AgentProcess(connection, topics) as first, contextlib.ExitStack() as joined:
        others = [AgentProcess(connection, topics) for _ in range(2)]
        for other in others:
            joined.callback(other.kill)
        all_working(first, *others)
        wait_for(lambda: len(first.samples("sms_consumer_lag")) == 1)
        for other in others:
            other.process.send_signal(signal.SIGTERM)
        all_working(first)
        assert [other.process.wait(30) for other in others] == [0, 0]
        load.send(100)
        found = findings(connection, client, topics)
    assert found.clean, found


def test_an_agent_outlives_a_restart_of_the_broker(connection):
    """At least once, because the embedded broker forgets its transactional producers when it stops."""
    with EmbeddedBroker() as broker:
        own = dataclasses.replace(connection, bootstrap_servers=broker.address)
        topics = fresh_topics(broker.address)
        with AgentProcess(own, topics, "--instance-id", "only", "--delivery", "at-least-once"):
            for number in range(2):
                with connect(own) as client:
                    write(client, topics.inbound[0], [{"id": number, "text": "See you at six"}], [b"key"])
                    read(client, topics.ham, count=number + 1, timeout=60)
                    drain(client, topics)
                if number == 0:
                    broker.stop()
                    broker.start()
            assert verify(broker.address, topics, ["one model"]).lost == 0
