"""Reads records with librdkafka, alone or as a member of a group."""

import logging
import time
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Self

from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, Consumer, KafkaError, Message, TopicPartition

from sms_agent.bus.deadline import close_quietly, within
from sms_agent.bus.librdkafka.config import Config, Configs
from sms_agent.bus.librdkafka.errors import Complaints, failure, translated
from sms_agent.bus.librdkafka.writing import LibrdkafkaWriter
from sms_agent.bus.member import Commits, Member
from sms_agent.bus.port import (
    Batch,
    Client,
    Committed,
    Headers,
    Interrupted,
    Membership,
    Offsets,
    Partition,
    Poller,
    Record,
    filled,
)

log = logging.getLogger(__name__)

_WINDING_UP_SECONDS = 0.1


class LibrdkafkaBatch(Batch):
    def __init__(self, messages: list[Any], positions: Offsets) -> None:
        self._messages = messages
        self._headers: list[Headers | None] | None = None
        self._columns: dict[object, list[Any]] = {}
        self.positions = positions

    def __len__(self) -> int:
        return len(self._messages)

    def __getitem__(self, row: int) -> Record:
        m, headers = self._messages[row], self.headers()[row]
        return Record(
            m.topic(), m.partition(), m.offset(), m.timestamp()[1], m.key(), m.value(), headers or ()
        )

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([self._messages[row] for row in rows], self.positions)

    def followed_by(self, others: Sequence[Self]) -> Self:
        return type(self)(
            self._messages + [one for other in others for one in other._messages], self.positions
        )

    def topics(self) -> list[str]:
        return self._column(Message.topic)

    def partitions(self) -> list[int]:
        return self._column(Message.partition)

    def offsets(self) -> list[int]:
        return self._column(Message.offset)

    def timestamps(self) -> list[int]:
        return list(map(itemgetter(1), map(Message.timestamp, self._messages)))

    def stamped_by_broker(self) -> list[bool]:
        return [message.timestamp()[0] == TIMESTAMP_LOG_APPEND_TIME for message in self._messages]

    def keys(self) -> list[bytes | None]:
        return self._column(Message.key)

    def values(self) -> list[bytes | None]:
        return self._column(Message.value)

    def headers(self) -> list[Headers | None]:
        if self._headers is None:
            self._headers = _headers_of(self._messages)
        return self._headers

    def _column(self, method: Any) -> list[Any]:
        if method not in self._columns:
            self._columns[method] = list(map(method, self._messages))
        return self._columns[method]


def _headers_of(messages: list[Any]) -> list[Any]:
    column: list[Any] = []
    each = map(Message.headers, messages)
    while len(column) < len(messages):
        try:
            column.extend(each)
        except SystemError, UnicodeDecodeError:
            # A name that is not UTF-8 leaves the binding with a broken list, which must not be read again.
            broken = messages[len(column)]
            broken.set_headers([])
            column.append(None)
            where = broken.topic(), broken.partition(), broken.offset()
            log.warning("Dropped the headers of %s:%d:%d, since a name is not UTF-8", *where)
    return column


class _Consuming:
    _ignored_errors: tuple[int, ...] = ()

    def __init__(self, configs: Configs, config: Config) -> None:
        self._complaints = Complaints(configs.connection)
        self._held: list[TopicPartition] = []
        self._positions: dict[Partition, int] = {}
        with translated("starting a consumer"):
            self._consumer = Consumer(config | {"error_cb": self._complaints})

    def _poll(self, limit: int, timeout: float) -> Batch:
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
        consume = self._consumer.consume
        return filled([first], lambda count: consume(count, 0), lambda step: sum(map(len, step)), limit)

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


class LibrdkafkaPoller(_Consuming, Poller):
    # It looks up its group's coordinator, although it has no use for one.
    _ignored_errors = (KafkaError.GROUP_AUTHORIZATION_FAILED,)

    def __init__(self, configs: Configs, start: Offsets, strict: bool) -> None:
        super().__init__(configs, configs.reader(strict))
        self._positions = dict(start)
        self._held = [TopicPartition(*partition, offset) for partition, offset in start.items()]
        with translated("reading"):
            self._consumer.assign(self._held)

    def poll(self, limit: int, timeout: float) -> Batch:
        return self._poll(limit, timeout)


class LibrdkafkaMember(_Consuming, Member):
    _writer: LibrdkafkaWriter

    def __init__(self, client: Client, configs: Configs, membership: Membership) -> None:
        Member.__init__(self, client, membership)
        self._writer = LibrdkafkaWriter(configs, self._writing)
        try:
            _Consuming.__init__(self, configs, configs.member(membership))
        except BaseException:
            self._writer.close()
            raise
        self._generation: object = None
        self._failure: Exception | None = None
        self._closing = False
        self._consumer.subscribe(list(self._watch.topics), on_assign=self._assigned, on_revoke=self._revoked)

    def close(self) -> None:
        self._writer.close()
        self._closing = True
        super().close()

    def _poll(self, limit: int, timeout: float) -> Batch:
        batch = super()._poll(limit, timeout)
        if self._failure:
            with translated("joining"):
                raise self._failure
        return batch

    def _add_to_transaction(self, commits: Commits) -> None:
        self._writer.add_offsets(_offsets(commits), self._generation)

    def _commit_alone(self, commits: Commits) -> None:
        def commit() -> list[TopicPartition]:
            return self._consumer.commit(offsets=_offsets(commits), asynchronous=False)

        with translated("committing"):
            for result in within(self._writing.timeout, "committing", commit):
                if result.error:
                    raise failure(result.error, "committing")

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        if self._closing:
            self._revoked()
            return
        # Taken now, not at commit: the broker must check the generation that was given these partitions.
        self._generation = consumer.consumer_group_metadata()
        given = self._known(Partition(p.topic, p.partition) for p in partitions)
        try:
            self._positions = dict(self._start(given, self._committed([TopicPartition(*p) for p in given])))
        except Exception as error:  # the binding garbles whatever a callback raises
            self._failure, self._positions = error, {}
        self._held = [TopicPartition(*partition, offset) for partition, offset in self._positions.items()]
        consumer.assign(self._held)

    def _committed(self, partitions: list[TopicPartition]) -> Commits:
        """The committed offsets, once no transaction holds them in doubt.

        Left to itself, librdkafka can take "in doubt" for "none" when one rebalance follows another,
        and then reads the whole partition again.
        """
        deadline = time.monotonic() + self._doubt_lasts
        while (left := deadline - time.monotonic()) > 0:
            found = self._consumer.committed(partitions, left) if partitions else []
            errors = [p.error for p in found if p.error]
            if not errors:
                return {
                    Partition(p.topic, p.partition): Committed.of(p.offset, p.metadata)
                    for p in found
                    if p.offset >= 0
                }
            if errors[0].code() != KafkaError.UNSTABLE_OFFSET_COMMIT:
                raise failure(errors[0], "joining")
            time.sleep(0.05)
        raise Interrupted("another member's transaction is still open")

    def _revoked(self, *_: object) -> None:
        self._generation = self.assignment = None
        self._held, self._positions = [], {}
        if self._closing:
            # If a rebalance was pending at `close`, librdkafka winds the group up without waiting for this
            # callback's answer. An answer given at that very moment is dropped, and the binding then waits
            # for ever with the interpreter's lock. One given later is refused at once.
            time.sleep(_WINDING_UP_SECONDS)

    def _with_the_rest(self, first: Message, limit: int) -> list[Message]:
        generation = self._generation
        messages = super()._with_the_rest(first, limit)
        if self._generation is generation:
            return messages
        if self._generation is not None:
            raise Interrupted("the group rebalanced in the middle of a batch")
        # Every partition was taken back. Their next holders start from the last commit.
        return []


def _offsets(commits: Commits) -> list[TopicPartition]:
    return [
        TopicPartition(*partition, commit.offset, commit.metadata) for partition, commit in commits.items()
    ]
