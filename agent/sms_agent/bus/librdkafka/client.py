"""Connects with librdkafka, and answers questions about topics and groups."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewTopic

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.librdkafka.config import Configs
from sms_agent.bus.librdkafka.errors import Complaints, failure, translated
from sms_agent.bus.librdkafka.reading import LibrdkafkaMember, LibrdkafkaPoller
from sms_agent.bus.librdkafka.writing import LibrdkafkaWriter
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
from sms_agent.settings import Connection

_NO_TOPIC_ID = "A" * 22
_SLOW_SECONDS = 0.5


class LibrdkafkaClient(Client):
    name = "librdkafka"

    def __init__(self, connection: Connection) -> None:
        self._configs = Configs(connection)
        self._timeout = connection.connect_timeout
        self._complaints = Complaints(connection)
        self._onlookers: dict[str, Consumer] = {}
        self._calling, self._looking = threading.Lock(), threading.Lock()  # closing under a call can crash
        self._closed = False
        with translated("connecting"):
            config: dict[str, Any] = {**self._configs.admin(), "error_cb": self._complaints}
            self._admin = AdminClient(config)
        try:
            self._await_broker()
        except BaseException:
            self.close()
            raise

    def describe(self, topics: Sequence[str]) -> dict[str, TopicInfo]:
        found = {}
        asked = self._ask(self._admin.describe_topics, TopicCollection(list(topics)))
        for name, future in asked.items():
            if topic := self._answer(future, f"looking up {name}", KafkaError.UNKNOWN_TOPIC_OR_PART):
                identity = str(topic.topic_id).replace("+", "-").replace("/", "_")
                found[name] = TopicInfo(
                    "" if identity == _NO_TOPIC_ID else identity,
                    tuple(sorted(Partition(name, p.id) for p in topic.partitions)),
                    min((len(p.replicas) for p in topic.partitions), default=0),
                    frozenset(
                        Partition(name, p.id) for p in topic.partitions if not p.leader or p.leader.id < 0
                    ),
                )
        return found

    def brokers(self) -> int:
        return len(self._answer(self._ask(self._admin.describe_cluster), "looking up the brokers").nodes)

    def create(self, topic: str, partitions: int, config: Mapping[str, str], replicas: int = -1) -> None:
        asked = self._ask(
            self._admin.create_topics, [NewTopic(topic, partitions, replicas, config=dict(config))]
        )
        self._answer(asked[topic], f"creating {topic}", KafkaError.TOPIC_ALREADY_EXISTS)

    def configure(self, topic: str, name: str, value: str) -> None:
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic, incremental_configs=[entry])
        (future,) = self._ask(self._admin.incremental_alter_configs, [resource]).values()
        self._answer(future, f"configuring {topic}")

    def topic_config(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        (future,) = self._ask(self._admin.describe_configs, [resource]).values()
        hidden = KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError._UNSUPPORTED_FEATURE
        entries = self._answer(future, f"looking up {topic}", *hidden) or {}
        return {name: entry.value for name, entry in entries.items() if entry.value is not None}

    def first_offsets(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.earliest(), stable=False)  # type: ignore[no-untyped-call]

    def end_offsets(self, partitions: Sequence[Partition], stable: bool = False) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.latest(), stable)  # type: ignore[no-untyped-call]

    def offsets_at(self, partitions: Sequence[Partition], milliseconds: int) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.for_timestamp(milliseconds), stable=False)

    def committed(self, group: str, partitions: Sequence[Partition]) -> dict[Partition, Committed]:
        # Not the admin client's call for this: it crashes the process when the group's coordinator moves.
        with self._looking, translated(f"looking up group {group}"):
            self._refuse_if_closed()
            if group not in self._onlookers:
                self._onlookers[group] = Consumer(self._configs.onlooker(group))
            onlooker = self._onlookers[group]
            onlooker.poll(0)  # or its errors would pile up unread
            found = onlooker.committed([TopicPartition(*p) for p in partitions], self._timeout)
        if error := next((p.error for p in found if p.error), None):
            raise failure(error, f"looking up group {group}")
        return {
            Partition(p.topic, p.partition): Committed.of(p.offset, p.metadata)
            for p in found
            if p.offset >= 0
        }

    def members(self, group: str) -> list[MemberInfo]:
        def ask(seconds: float) -> Any:
            asked = self._ask(self._admin.describe_consumer_groups, [group], request_timeout=seconds)
            return self._answer(asked[group], f"looking up group {group}", KafkaError.GROUP_ID_NOT_FOUND)

        try:
            answer = ask(min(2.0, self._timeout))
        except Interrupted:  # a new cluster has no coordinator until it is asked, and librdkafka asks once
            answer = ask(self._timeout)
        return [
            MemberInfo(
                member.client_id,
                member.host.lstrip("/"),
                tuple(sorted(Partition(p.topic, p.partition) for p in member.assignment.topic_partitions)),
            )
            for member in (answer.members if answer else ())
        ]

    def writer(self, transactional_id: str | None = None) -> Writer:
        return LibrdkafkaWriter(self._configs, Writing(transactional_id))

    def poller(self, start: Offsets, strict: bool) -> Poller:
        return LibrdkafkaPoller(self._configs, start, strict)

    def join(self, membership: Membership) -> Member:
        return LibrdkafkaMember(self, self._configs, membership)

    def close(self) -> None:
        with self._calling:
            was_open, self._closed = not self._closed, True
        if was_open:
            close_quietly(self._close_onlookers)
            close_quietly(lambda: self._admin.__exit__(None, None, None))

    def _close_onlookers(self) -> None:
        with self._looking:
            for onlooker in self._onlookers.values():
                onlooker.close()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Interrupted("the connection to Kafka is closed")

    def _await_broker(self) -> None:
        deadline = time.monotonic() + self._timeout
        answer = self._admin.describe_cluster(request_timeout=self._timeout)
        while not answer.done() and time.monotonic() < deadline:
            self._admin.poll(0.005)
            self._complaints.raise_if_lasting()
        if not answer.done() or answer.exception():
            raise self._complaints.latest

    def _offsets(self, partitions: Sequence[Partition], which: Any, stable: bool) -> dict[Partition, int]:
        if not partitions:
            return {}
        asked = self._ask(
            self._admin.list_offsets,
            {TopicPartition(*partition): which for partition in partitions},
            isolation_level=IsolationLevel.READ_COMMITTED if stable else IsolationLevel.READ_UNCOMMITTED,
        )
        return {
            Partition(p.topic, p.partition): self._answer(future, f"looking up {p.topic}").offset
            for p, future in asked.items()
        }

    def _ask(self, call: Callable[..., Any], *arguments: object, **options: object) -> Any:
        """Send a request, from any thread. The answer comes in futures."""
        with self._calling:
            self._refuse_if_closed()
            self._admin.poll(0)
            return call(*arguments, **{"request_timeout": self._timeout} | options)

    def _answer(self, future: Future[Any], doing: str, *harmless: int) -> Any:
        """The result, or None after one of the `harmless` error codes."""
        with translated(doing):
            self._complaints.raise_if_lasting()
            deadline = time.monotonic() + self._timeout + 1
            while not wait([future], _SLOW_SECONDS).done and time.monotonic() < deadline:
                self._find_the_controller()
            try:
                return future.result(0)
            except KafkaException as error:
                if error.args[0].code() not in harmless:
                    raise
        return None

    def _find_the_controller(self) -> None:
        """Most requests wait for the broker last named as the controller, even a dead one. Any metadata renames it."""
        with self._calling, contextlib.suppress(KafkaException):
            self._refuse_if_closed()
            self._admin.list_topics("__consumer_offsets", _SLOW_SECONDS)
