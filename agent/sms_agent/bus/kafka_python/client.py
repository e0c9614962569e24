"""Connects with kafka-python, and answers questions about topics and groups."""

import base64
import contextlib
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource
from kafka.protocol.consumer import IsolationLevel, OffsetSpec

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.kafka_python.config import Configs
from sms_agent.bus.kafka_python.errors import bounded, complaints, failure, opened
from sms_agent.bus.kafka_python.reading import KafkaPythonMember, KafkaPythonPoller, commits_in
from sms_agent.bus.kafka_python.writing import KafkaPythonWriter
from sms_agent.bus.member import Member
from sms_agent.bus.port import (
    Client,
    Committed,
    Interrupted,
    MemberInfo,
    Membership,
    Offsets,
    Partition,
    Poller,
    TopicInfo,
    Writer,
    Writing,
)
from sms_agent.bus.properties import connection_failure
from sms_agent.settings import Connection


class KafkaPythonClient(Client):
    name = "kafka-python"

    def __init__(self, connection: Connection) -> None:
        self._configs = Configs(connection)
        self._timeout = connection.connect_timeout
        # It retries a wrong password or certificate until its time is up, so the first attempt is short.
        first = min(1.5, self._timeout / 2)
        try:
            self._admin = self._connect(first)
        except Interrupted:
            self._admin = self._connect(self._timeout - first)

    def describe(self, topics: Sequence[str]) -> dict[str, TopicInfo]:
        found = {}
        for topic in self._ask("looking up topics", lambda: self._admin.describe_topics(list(topics))):
            name, error = topic["name"], errors.for_code(topic["error_code"])
            if error is errors.NoError:
                parts = {Partition(name, p["partition_index"]): p for p in topic["partitions"]}
                found[name] = TopicInfo(
                    _topic_id(topic.get("topic_id")),
                    tuple(sorted(parts)),
                    min((len(p["replica_nodes"]) for p in parts.values()), default=0),
                    frozenset(partition for partition, p in parts.items() if p["leader_id"] < 0),
                )
            elif error is not errors.UnknownTopicOrPartitionError:
                raise failure(error(), f"looking up {name}")
        return found

    def brokers(self) -> int:
        # Not `describe_cluster`, which fails on the answer of a broker older than 3.7.
        run, metadata = self._admin._manager.run, self._admin._get_cluster_metadata
        return len(self._ask("looking up the brokers", lambda: run(metadata, []))["brokers"])

    def create(self, topic: str, partitions: int, config: Mapping[str, str], replicas: int = -1) -> None:
        wanted = {"num_partitions": partitions, "replication_factor": replicas, "configs": dict(config)}

        def create() -> None:
            with contextlib.suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({topic: wanted})

        self._ask(f"creating {topic}", create)

    def configure(self, topic: str, name: str, value: str) -> None:
        resources = [ConfigResource("topic", topic, {name: value})]
        doing = f"configuring {topic}"
        answer = self._ask(
            doing, lambda: self._admin.alter_configs(resources, raise_on_unknown=False, incremental=True)
        )
        if (outcome := answer["topic"][topic]) != "OK":
            raise failure(errors.KafkaError(outcome), doing)

    def topic_config(self, topic: str) -> dict[str, str]:
        def describe() -> Any:
            with contextlib.suppress(errors.IncompatibleBrokerVersion):
                return self._admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
            return {}

        entries = self._ask(f"looking up {topic}", describe).get("topic", {}).get(topic, {})
        return {name: entry["value"] for name, entry in entries.items() if entry["value"] is not None}

    def first_offsets(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST, stable=False)

    def end_offsets(self, partitions: Sequence[Partition], stable: bool = False) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.LATEST, stable)

    def offsets_at(self, partitions: Sequence[Partition], milliseconds: int) -> dict[Partition, int]:
        return self._offsets(partitions, milliseconds, stable=False)

    def committed(self, group: str, partitions: Sequence[Partition]) -> dict[Partition, Committed]:
        wanted = {group: [TopicPartition(*partition) for partition in partitions]}
        answer = self._ask_coordinator(group, lambda: self._admin.list_group_offsets(wanted))
        return commits_in(answer)

    def members(self, group: str) -> list[MemberInfo]:
        answer = self._ask_coordinator(group, lambda: self._admin.describe_groups([group]))
        return [
            MemberInfo(member["client_id"], member["client_host"].lstrip("/"), _held(member))
            for member in answer["members"]
        ]

    def writer(self, transactional_id: str | None = None) -> Writer:
        return KafkaPythonWriter(self._configs, Writing(transactional_id))

    def poller(self, start: Offsets, strict: bool) -> Poller:
        return KafkaPythonPoller(self._configs, start, strict)

    def join(self, membership: Membership) -> Member:
        return KafkaPythonMember(self, self._configs, membership)

    def close(self) -> None:
        close_quietly(self._admin.close)

    def _connect(self, seconds: float) -> Any:
        complaints.recent.clear()
        config = self._configs.admin() | {"bootstrap_timeout_ms": seconds * 1000}
        try:
            return opened(KafkaAdminClient, config)
        except errors.KafkaError as error:
            said = list(complaints.recent) or [str(error)]
        # It loses a broker's refusal if that arrives together with the end of the connection.
        if self._configs.connection.sasl_username and sum("socket disconnected" in c for c in said) > 1:
            said.append("authentication failed, it seems: the broker hangs up during every login")
        failures = [connection_failure(self._configs.connection, complaint) for complaint in said]
        raise next((f for f in failures if not isinstance(f, Interrupted)), failures[0])

    def _offsets(self, partitions: Sequence[Partition], which: Any, stable: bool) -> dict[Partition, int]:
        if not partitions:
            return {}
        wanted = {TopicPartition(*partition): which for partition in partitions}
        level = IsolationLevel.READ_COMMITTED if stable else IsolationLevel.READ_UNCOMMITTED
        answer = self._ask("looking up offsets", lambda: self._admin.list_partition_offsets(wanted, level))
        return {Partition(*partition): found.offset for partition, found in answer.items()}

    def _ask_coordinator(self, group: str, call: Callable[[], Any]) -> Any:
        return self._ask(f"looking up group {group}", call)[group]

    def _ask(self, doing: str, call: Callable[[], Any]) -> Any:
        return bounded(self._timeout + 1, doing, call)


def _topic_id(given: object) -> str:
    """As Kafka's own tools print it."""
    identity = uuid.UUID(str(given)) if given else uuid.UUID(int=0)
    return base64.urlsafe_b64encode(identity.bytes).decode().rstrip("=") if identity.int else ""


def _held(member: Mapping[str, Any]) -> tuple[Partition, ...]:
    topics = (member["member_assignment"] or {}).get("assigned_partitions", ())
    return tuple(sorted(Partition(t["topic"], number) for t in topics for number in t["partitions"]))
