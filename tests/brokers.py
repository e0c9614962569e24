"""Fixtures for a broker over TCP: KAFKA_BOOTSTRAP, else Apache Kafka in Docker, else the embedded one."""

import os
import shutil
import subprocess
import uuid
from importlib.util import find_spec

import pytest

from sms_agent.bus import connect, ensure_topics
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.settings import Connection, Topics

CLIENTS = ("librdkafka", "kafka-python")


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
        from testcontainers.kafka import KafkaContainer

        with KafkaContainer("confluentinc/cp-kafka:7.9.0").with_kraft() as container:
            yield container.get_bootstrap_server()
    else:
        with EmbeddedBroker() as broker:
            yield broker.address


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
