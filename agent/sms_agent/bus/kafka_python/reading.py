"""Reads records with kafka-python, alone or as a member of a group."""

import gc
import random
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, Self

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.structs import MemberState

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.kafka_python.config import Config, Configs
from sms_agent.bus.kafka_python.errors import opened, translated
from sms_agent.bus.kafka_python.headers import accept_any_header_name
from sms_agent.bus.kafka_python.writing import KafkaPythonWriter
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

# It handles tens of thousands of records a second, and a batch must end well within its transaction.
_LARGEST_BATCH = 5000
_COLLECT_AFTER_BYTES = 3 << 20
_LOG_APPEND_TIME = 1

accept_any_header_name()


class KafkaPythonBatch(Batch):
    def __init__(self, records: list[Any], positions: Offsets) -> None:
        self._records = records
        self.positions = positions

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, row: int) -> Record:
        r = self._records[row]
        return Record(r.topic, r.partition, r.offset, r.timestamp, r.key, r.value, r.headers or ())

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([self._records[row] for row in rows], self.positions)

    def followed_by(self, others: Sequence[Self]) -> Self:
        return type(self)(self._records + [one for other in others for one in other._records], self.positions)

    def topics(self) -> list[str]:
        return self._field("topic")

    def partitions(self) -> list[int]:
        return self._field("partition")

    def offsets(self) -> list[int]:
        return self._field("offset")

    def timestamps(self) -> list[int]:
        return self._field("timestamp")

    def stamped_by_broker(self) -> list[bool]:
        return [record.timestamp_type == _LOG_APPEND_TIME for record in self._records]

    def keys(self) -> list[bytes | None]:
        return self._field("key")

    def values(self) -> list[bytes | None]:
        return self._field("value")

    def headers(self) -> list[Headers | None]:
        return self._field("headers")

    def _field(self, name: str) -> list[Any]:
        return list(map(attrgetter(name), self._records))


class _Consuming:
    def __init__(self, config: Config) -> None:
        self._positions: dict[Partition, int] = {}
        self._uncollected = 0
        with translated("starting a consumer"):
            self._consumer = opened(KafkaConsumer, config)

    def _poll(self, limit: int, timeout: float) -> Batch:
        # Its buffers die in reference cycles, and Python's collector counts objects, not bytes.
        if self._uncollected > _COLLECT_AFTER_BYTES:
            self._uncollected = 0
            gc.collect()
        with translated("reading"):
            records = list(chain.from_iterable(self._consumer.poll(timeout * 1000, 1).values()))
            records = filled(records, self._fetched, _size, min(limit, _LARGEST_BATCH))
            self._uncollected += _size(records)
            return self._batch(records)

    def close(self) -> None:
        close_quietly(lambda: self._consumer.close(autocommit=False, timeout_ms=2000))

    def _fetched(self, count: int) -> list[Any]:
        """Not another poll, in which the group could rebalance."""
        return list(chain.from_iterable(self._consumer._fetcher.fetched_records(count)[0].values()))

    def _batch(self, records: list[Any]) -> Batch:
        now = {p: self._consumer.position(TopicPartition(*p), timeout_ms=0) for p in self._positions}
        moved = {p: offset for p, offset in now.items() if offset not in (None, self._positions[p])}
        self._positions |= moved
        return KafkaPythonBatch(records, moved)


class KafkaPythonPoller(_Consuming, Poller):
    def __init__(self, configs: Configs, start: Offsets, strict: bool) -> None:
        super().__init__(configs.reader(strict))
        self._positions = dict(start)
        self._consumer.assign([TopicPartition(*partition) for partition in start])
        for partition, offset in start.items():
            self._consumer.seek(TopicPartition(*partition), offset)

    def poll(self, limit: int, timeout: float) -> Batch:
        return self._poll(limit, timeout)


class _Pausing(ConsumerRebalanceListener):  # type: ignore[misc]
    """Holds a new assignment until the member has said where to start. It runs where it may not wait."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer
        self.paused = False

    def on_partitions_revoked(self, _: object) -> None:
        pass

    def on_partitions_assigned(self, partitions: set[Any]) -> None:
        self._consumer.pause(*partitions)
        for partition in partitions:
            self._consumer.seek(partition, 0)  # or it would look for a place itself
        self.paused = True


class KafkaPythonMember(_Consuming, Member):
    _writer: KafkaPythonWriter

    def __init__(self, client: Client, configs: Configs, membership: Membership) -> None:
        Member.__init__(self, client, membership)
        self._writer = KafkaPythonWriter(configs, self._writing)
        try:
            _Consuming.__init__(self, configs.member(membership))
        except BaseException:
            self._writer.close()
            raise
        self._generation: Any = None
        self._listener = _Pausing(self._consumer)
        _give_joins_time(self._consumer._coordinator)
        self._consumer.subscribe(list(self._watch.topics), listener=self._listener)

    def close(self) -> None:
        self._writer.close()
        super().close()

    def _add_to_transaction(self, commits: Commits) -> None:
        self._writer.add_offsets(_offsets(commits), self._generation)

    def _commit_alone(self, commits: Commits) -> None:
        with translated("committing"):
            self._consumer.commit(_offsets(commits), timeout_ms=self._writing.timeout * 1000)

    def _batch(self, records: list[Any]) -> Batch:
        generation = self._consumer.group_metadata()
        stable = generation.state == MemberState.STABLE and generation.generation_id >= 0
        if stable and self._listener.paused:
            self._generation, self._listener.paused = generation, False
            self._start_again()
            return KafkaPythonBatch([], {})
        if not stable or generation != self._generation:
            # A commit without a generation would be accepted unchecked.
            if records:
                raise Interrupted("the group dropped this member in the middle of a batch")
            # If a poll ends while a join is under way, it can forget to finish the join.
            self._consumer._coordinator.request_rejoin()
            self.assignment = None
            return KafkaPythonBatch([], {})
        return super()._batch(records)

    def _start_again(self) -> None:
        """Also in a partition that it held before, since another member may have read on meanwhile."""
        given = self._known(Partition(*partition) for partition in self._consumer.assignment())
        asked = [TopicPartition(*partition) for partition in given]
        committed = self._consumer._coordinator.fetch_committed_offsets(asked, self._doubt_lasts * 1000)
        self._positions = dict(self._start(given, commits_in(committed)))
        for partition, offset in self._positions.items():
            self._consumer.seek(TopicPartition(*partition), offset)
        self._consumer.resume(*asked)


def commits_in(answer: Mapping[Any, Any]) -> dict[Partition, Committed]:
    return {
        Partition(*partition): Committed.of(found.offset, (found.metadata or "").rstrip("\0"))
        for partition, found in answer.items()
        if found.offset >= 0
    }


def _size(records: list[Any]) -> int:
    return sum(map(attrgetter("serialized_value_size"), records))


def _give_joins_time(coordinator: Any) -> None:
    """kafka-python throws away a join that completes between two polls, so the group rebalances again.

    Let a join outlast a short poll, by an uneven time: an even one can fall into step with heartbeats.
    """
    join = coordinator.ensure_active_group
    coordinator.ensure_active_group = lambda timeout_ms: join(timeout_ms=random.uniform(2000, 3000))


def _offsets(commits: Commits) -> dict[Any, Any]:
    # With a zero at the end, as librdkafka writes it; its Python binding reads on until it finds one.
    return {
        TopicPartition(*p): OffsetAndMetadata(c.offset, c.metadata + "\0", -1) for p, c in commits.items()
    }
