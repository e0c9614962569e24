"""What only several brokers can show."""

import subprocess

import pytest

from sms_agent.bus import connect, partitions_of
from sms_agent.bus.deadline import patiently
from sms_agent.settings import Connection, Topics
from sms_agent.stream.survey import survey_hazards
from tests.agents import AgentProcess, decisions, write
from tests.brokers import CLIENTS, fresh_topics
from tests.cluster import KafkaCluster
from tests.waiting import wait_for


@pytest.fixture(scope="module")
def cluster(kafka_home):
    with KafkaCluster(
        kafka_home, settings={"default.replication.factor": 1, "min.insync.replicas": 1}
    ) as running:
        yield running


@pytest.fixture(params=CLIENTS)
def connection(request, cluster):
    return Connection(cluster.address, client=request.param)


def test_the_labels_get_three_replicas_whatever_the_default(cluster, client):
    topics = fresh_topics(cluster.address)
    found = client.describe(topics.all)
    assert (found[topics.inbound[0]].replicas, found[topics.feedback].replicas) == (1, 3)
    assert survey_hazards(client, topics) == []


def test_a_long_lived_client_outlives_each_broker(cluster, client):
    topics = fresh_topics(cluster.address)
    partitions = partitions_of(client, [topics.feedback])
    for broker in cluster.brokers:
        cluster.stop(broker)
        try:
            assert patiently(lambda: partitions_of(client, [topics.feedback])) == partitions
            assert patiently(lambda: client.end_offsets(partitions)) == {partitions[0]: 0}
        finally:
            cluster.start(broker)
            cluster.await_replicas()


def test_an_idle_agent_goes_on_while_feedback_has_no_leader(cluster, connection, client):
    topics = Topics(fresh_topics().topic_prefix)
    for name in topics.all:
        client.create(name, 1, {"retention.ms": "-1"}, 1 if name == topics.feedback else 3)
    wait_for(lambda: len(client.describe(topics.all)) == len(topics.all))
    with AgentProcess(connection, topics, "--stall-timeout", 20) as agent:
        wait_for(lambda: ("labels_few_replicas", topics.feedback) in agent.hazards)
        before = agent.usage
        (holder,) = cluster.admin.list_topics(timeout=10).topics[topics.feedback].partitions[0].replicas
        cluster.kill(holder)
        try:
            wait_for(lambda: ("no_leader", topics.feedback) in agent.hazards, 60)
            with pytest.raises(subprocess.TimeoutExpired):
                agent.process.wait(25)
            assert agent.usage.descriptors < before.descriptors + 20
            with AgentProcess(connection, topics) as late, connect(connection) as sender:
                assert "Starting without all the labels" in late.log
                assert agent.stop() == 0
                write(sender, topics.inbound[0], [{"id": 1, "text": "See you at six"}])
                wait_for(lambda: late.metric("sms_verdicts_total") == 1, 60)
        finally:
            cluster.start(holder)
            cluster.await_replicas()
    assert list(decisions(client, topics, 1)) == [1]
