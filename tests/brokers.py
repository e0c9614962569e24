"""Fixtures for a broker over TCP: KAFKA_BOOTSTRAP, else Apache Kafka in Docker, else the embedded one."""

import os
import shutil
import subprocess
import uuid
from importlib.util import find_spec

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from sms_agent.bus import connect, ensure_topics
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.settings import Connection, Topics
from tests.waiting import wait_for

CLIENTS = ("librdkafka", "kafka-python")
# What the container's own settings lack. With Kafka's defaults, one node cannot make its transaction log.
ONE_NODE = {
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "auto.create.topics.enable": "false",
}


def docker_runs():
    if not (shutil.which("docker") and find_spec("testcontainers")):
        return False
    return subprocess.run(["docker", "info"], capture_output=True, timeout=30).returncode == 0


@pytest.fixture(scope="session")
def is_apache_kafka():
    return bool(os.environ.get("KAFKA_BOOTSTRAP")) or docker_runs()


@pytest.fixture(scope="session")
def bootstrap(is_apache_kafka):
    if address := os.environ.get("KAFKA_BOOTSTRAP"):
        yield address
    elif is_apache_kafka:
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer("confluentinc/cp-kafka:7.9.0").with_kraft()
        for name, value in ONE_NODE.items():
            container.with_env(f"KAFKA_{name.upper().replace('.', '_')}", value)
        with container:
            yield container.get_bootstrap_server()
    else:
        with EmbeddedBroker() as broker:
            yield broker.address


@pytest.fixture
def needs_apache_kafka(is_apache_kafka):
    if not is_apache_kafka:
        pytest.skip("this needs Apache Kafka: start Docker, or set KAFKA_BOOTSTRAP")


@pytest.fixture(scope="session")
def kafka_home():
    if not (home := os.environ.get("KAFKA_HOME")):
        pytest.skip("this starts its own cluster: set KAFKA_HOME to an unpacked Apache Kafka")
    return home


class Operator(AdminClient):
    """Does to topics what an operator, or retention, might."""

    def delete(self, topic):
        self.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in self.list_topics(timeout=10).topics)

    def expire(self, topic, before, partition=0):
        for future in self.delete_records([TopicPartition(topic, partition, before)]).values():
            future.result()


@pytest.fixture
def admin(bootstrap):
    with Operator({"bootstrap.servers": bootstrap}) as operator:
        yield operator


@pytest.fixture(params=CLIENTS)
def connection(request, bootstrap):
    return Connection(bootstrap, client=request.param)


@pytest.fixture
def client(connection):
    with connect(connection) as connected:
        yield connected


def fresh_topics(bootstrap=None, partitions=3):
    """Topics that no other test uses; created, if given a broker."""
    topics = Topics(f"test-{uuid.uuid4().hex[:10]}")
    if bootstrap:
        with connect(Connection(bootstrap)) as connected:
            ensure_topics(connected, topics, partitions=partitions)
    return topics


@pytest.fixture
def topics(bootstrap):
    return fresh_topics(bootstrap)
