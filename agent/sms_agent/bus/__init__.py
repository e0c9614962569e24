"""Kafka, behind one small port with an adapter for each client."""

from importlib.util import find_spec

from sms_agent.bus.member import Member
from sms_agent.bus.port import (
    Batch,
    BusError,
    Client,
    Headers,
    Interrupted,
    Membership,
    MissingTopic,
    Offsets,
    Outgoing,
    Partition,
    Record,
    Writer,
)
from sms_agent.bus.reader import TopicReader
from sms_agent.bus.topics import ensure_topics, lag, partitions_of
from sms_agent.options import SettingsError
from sms_agent.settings import Connection

__all__ = [
    "Batch",
    "BusError",
    "Client",
    "Headers",
    "Interrupted",
    "Member",
    "Membership",
    "MissingTopic",
    "Offsets",
    "Outgoing",
    "Partition",
    "Record",
    "TopicReader",
    "Writer",
    "connect",
    "ensure_topics",
    "lag",
    "partitions_of",
]


def connect(connection: Connection) -> Client:
    """Reach the cluster, or say within `connect_timeout` why not."""
    if not connection.bootstrap_servers:
        raise SettingsError("say where Kafka is, with --bootstrap-servers HOST:PORT")
    installed = find_spec("confluent_kafka") is not None
    if connection.client == "librdkafka" and not installed:
        raise SettingsError("--client librdkafka needs the 'fast' extra: pip install confluent-kafka")
    if installed and connection.client != "kafka-python":
        from sms_agent.bus.librdkafka.client import LibrdkafkaClient

        return LibrdkafkaClient(connection)
    from sms_agent.bus.kafka_python.client import KafkaPythonClient

    return KafkaPythonClient(connection)
