"""Reads records with librdkafka, alone or as a member of a group."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any, Self, cast

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from sms_agent.bus.deadline import close_quietly, within
from sms_agent.bus.librdkafka.config import Config, Configs
from sms_agent.bus.librdkafka.errors import Complaints, failure, translated
from sms_agent.bus.librdkafka.writing import LibrdkafkaWriter
from sms_agent.bus.port import (
    Batch,
    Headers,
    Interrupted,
    Member,
    Membership,
    Offsets,
    Partition,
    Record,
    Source,
)


class LibrdkafkaBatch(Batch):
    def __init__(self, messages: list[Any], positions: Offsets) -> None:
        self._messages = messages
        self._columns: dict[object, list[Any]] = {}
        self.positions = positions

    def __len__(self) -> int:
        return len(self._messages)

    def __getitem__(self, row: int) -> Record:
        m = self._messages[row]
        return Record(m.topic(), m.partition(), m.offset(), m.timestamp()[1], m.key(), m.value(), _headers(m))

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([self._messages[row] for row in rows], self.positions)

    def topics(self) -> list[str]:
        return self._column(Message.topic)

    def partitions(self) -> list[int]:
        return self._column(Message.partition)

    def offsets(self) -> list[int]:
        return self._column(Message.offset)

    def timestamps(self) -> list[int]:
        return list(map(itemgetter(1), map(Message.timestamp, self._messages)))

    def keys(self) -> list[bytes | None]:
        return self._column(Message.key)

    def values(self) -> list[bytes | None]:
        return self._column(Message.value)

    def headers(self) -> list[Headers | None]:
        return self._column(Message.headers)

    def _column(self, method: Any) -> list[Any]:
        if method not in self._columns:
            self._columns[method] = list(map(method, self._messages))
        return self._columns[method]


def _headers(message: Message) -> Headers:
    return cast("Headers | None", message.headers()) or ()


class _Consuming(Source):
    _ignored_errors: tuple[int, ...] = ()

    def __init__(self, configs: Configs, config: Config) -> None:
        self._complaints = Complaints(configs.connection)
        self._held: list[TopicPartition] = []
        self._positions: dict[Partition, int] = {}
        with translated("starting a consumer"):
            self._consumer = Consumer(config | {"error_cb": self._complaints})

    def poll(self, limit: int, timeout: float) -> Batch:
        with translated("reading"):
            # `consume` alone would wait for a full batch.
            first = self._consumer.poll(timeout)
            messages = [] if first is None else self._with_the_rest(first, limit)
            self._complaints.raise_if_lasting()
            if any(map(Message.error, messages)):
                messages = [message for message in messages if self._is_record(message)]
            return LibrdkafkaBatch(messages, self._moved())

    def close(self) -> None:
        close_quietly(self._consumer.close)

    def _with_the_rest(self, first: Message, limit: int) -> list[Message]:
        messages = self._consumer.consume(limit - 1, 0) if limit > 1 else []
        messages.insert(0, first)
        return messages

    def _is_record(self, message: Message) -> bool:
        error = message.error()
        if error is not None and error.code() not in self._ignored_errors:
            raise failure(error, "reading")
        return error is None

    def _moved(self) -> Offsets:
        now = {Partition(p.topic, p.partition): p.offset for p in self._consumer.position(self._held)}
        moved = {p: offset for p, offset in now.items() if offset >= 0 and offset != self._positions.get(p)}
        self._positions |= moved
        return moved


class LibrdkafkaSource(_Consuming):
    # It looks up its group's coordinator, although it has no use for one.
    _ignored_errors = (KafkaError.GROUP_AUTHORIZATION_FAILED,)

    def __init__(self, configs: Configs, start: Offsets, strict: bool) -> None:
        super().__init__(configs, configs.reader(strict))
        self._positions = dict(start)
        self._held = [TopicPartition(*partition, offset) for partition, offset in start.items()]
        with translated("reading"):
            self._consumer.assign(self._held)


class LibrdkafkaMember(_Consuming, Member):
    _writer: LibrdkafkaWriter

    def __init__(self, configs: Configs, membership: Membership) -> None:
        self._writing = membership.writing
        self._writer = LibrdkafkaWriter(configs, self._writing)
        super().__init__(configs, configs.member(membership))
        self._generation: object = None
        self._consumer.subscribe(list(membership.topics), on_assign=self._assigned, on_revoke=self._revoked)

    def close(self) -> None:
        self._writer.close()
        super().close()

    def _add_to_transaction(self, positions: Offsets, note: str) -> None:
        self._writer.add_offsets(_offsets(positions, note), self._generation)

    def _commit_alone(self, positions: Offsets, note: str) -> None:
        commit = partial(self._consumer.commit, offsets=_offsets(positions, note), asynchronous=False)
        with translated("committing"):
            results: list[TopicPartition] = within(self._writing.timeout, "committing", commit)
            for result in results:
                if result.error:
                    raise failure(result.error, "committing")

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # Taken now, not at commit: the broker must check the generation that was given these partitions.
        self._generation = consumer.consumer_group_metadata()
        self._held = partitions
        self.assignment = frozenset(Partition(p.topic, p.partition) for p in partitions)

    def _revoked(self, *_: object) -> None:
        self._generation = self.assignment = None
        self._held, self._positions = [], {}

    def _with_the_rest(self, first: Message, limit: int) -> list[Message]:
        generation = self._generation
        messages = super()._with_the_rest(first, limit)
        if self._generation is generation:
            return messages
        if self._generation is not None:
            raise Interrupted("the group rebalanced in the middle of a batch")
        # Every partition was taken back. Their next holders start from the last commit.
        return []


def _offsets(positions: Offsets, note: str) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset, note) for partition, offset in positions.items()]
