"""Reads records with kafka-python, alone or as a member of a group."""

import gc
import random
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, Self

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.structs import MemberState

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.kafka_python.config import Config, Configs
from sms_agent.bus.kafka_python.errors import opened, translated
from sms_agent.bus.kafka_python.headers import accept_any_header_name
from sms_agent.bus.kafka_python.writing import KafkaPythonWriter
from sms_agent.bus.port import (
    Batch,
    Headers,
    Interrupted,
    Member,
    Membership,
    Offsets,
    Partition,
    Poller,
    Record,
)

# It handles tens of thousands of records a second, and a batch must end well within its transaction.
_LARGEST_BATCH = 5000
_COLLECT_AFTER_BYTES = 3 << 20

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

    def topics(self) -> list[str]:
        return self._field("topic")

    def partitions(self) -> list[int]:
        return self._field("partition")

    def offsets(self) -> list[int]:
        return self._field("offset")

    def timestamps(self) -> list[int]:
        return self._field("timestamp")

    def keys(self) -> list[bytes | None]:
        return self._field("key")

    def values(self) -> list[bytes | None]:
        return self._field("value")

    def headers(self) -> list[Headers | None]:
        return self._field("headers")

    def _field(self, name: str) -> list[Any]:
        return list(map(attrgetter(name), self._records))


class _Consuming(Poller):
    def __init__(self, config: Config) -> None:
        self._positions: dict[Partition, int] = {}
        self._uncollected = 0
        with translated("starting a consumer"):
            self._consumer = opened(KafkaConsumer, config)

    def poll(self, limit: int, timeout: float) -> Batch:
        # Its buffers die in reference cycles, and Python's collector counts objects, not bytes.
        if self._uncollected > _COLLECT_AFTER_BYTES:
            self._uncollected = 0
            gc.collect()
        with translated("reading"):
            polled = self._consumer.poll(timeout * 1000, min(limit, _LARGEST_BATCH))
            records = list(chain.from_iterable(polled.values()))
            self._uncollected += sum(map(attrgetter("serialized_value_size"), records))
            return self._batch(records)

    def close(self) -> None:
        close_quietly(lambda: self._consumer.close(autocommit=False, timeout_ms=2000))

    def _batch(self, records: list[Any]) -> Batch:
        now = {Partition(*p): self._consumer.position(p, timeout_ms=0) for p in self._consumer.assignment()}
        known = {partition: offset for partition, offset in now.items() if offset is not None}
        moved = {p: offset for p, offset in known.items() if offset != self._positions.get(p)}
        self._positions = known
        return KafkaPythonBatch(records, moved)


class KafkaPythonPoller(_Consuming):
    def __init__(self, configs: Configs, start: Offsets, strict: bool) -> None:
        super().__init__(configs.reader(strict))
        self._positions = dict(start)
        self._consumer.assign([TopicPartition(*partition) for partition in start])
        for partition, offset in start.items():
            self._consumer.seek(TopicPartition(*partition), offset)


class KafkaPythonMember(_Consuming, Member):
    _writer: KafkaPythonWriter

    def __init__(self, configs: Configs, membership: Membership) -> None:
        self._writing = membership.writing
        self._writer = KafkaPythonWriter(configs, self._writing)
        try:
            super().__init__(configs.member(membership))
        except BaseException:
            self._writer.close()
            raise
        self._generation: Any = None
        _give_joins_time(self._consumer._coordinator)
        self._consumer.subscribe(list(membership.topics))

    def poll(self, limit: int, timeout: float) -> Batch:
        # With no time at all, it would never finish asking where its partitions start.
        return super().poll(limit, max(timeout, 0.005))

    def close(self) -> None:
        self._writer.close()
        super().close()

    def _add_to_transaction(self, positions: Offsets, note: str) -> None:
        self._writer.add_offsets(_offsets(positions, note), self._generation)

    def _commit_alone(self, positions: Offsets, note: str) -> None:
        with translated("committing"):
            self._consumer.commit(_offsets(positions, note), timeout_ms=self._writing.timeout * 1000)

    def _batch(self, records: list[Any]) -> Batch:
        generation = self._consumer.group_metadata()
        if generation.state != MemberState.STABLE or generation.generation_id < 0:
            # A commit without a generation would be accepted unchecked.
            if records:
                raise Interrupted("the group dropped this member in the middle of a batch")
            # If a poll ends while a join is under way, it can forget to finish the join.
            self._consumer._coordinator.request_rejoin()
            self.assignment = None
            return KafkaPythonBatch([], {})
        if generation != self._generation:
            self._check_kept_positions()
            self._generation = generation
        self.assignment = frozenset(Partition(*partition) for partition in self._consumer.assignment())
        return super()._batch(records)

    def _check_kept_positions(self) -> None:
        """It keeps its place in a partition that it gets back, even if another member has read on."""
        for partition in self._consumer.assignment():
            kept = self._positions.get(Partition(*partition))
            timeout = self._writing.timeout * 1000
            if kept is not None and self._consumer.committed(partition, timeout_ms=timeout) != kept:
                raise Interrupted("another member read on while this one was out of the group")


def _give_joins_time(coordinator: Any) -> None:
    """kafka-python throws away a join that completes between two polls, so the group rebalances again.

    Let a join outlast a short poll, by an uneven time: an even one can fall into step with heartbeats.
    """
    join = coordinator.ensure_active_group
    coordinator.ensure_active_group = lambda timeout_ms: join(timeout_ms=random.uniform(2000, 3000))


def _offsets(positions: Offsets, note: str) -> dict[Any, Any]:
    note += "\0"  # as librdkafka writes it; its Python binding reads on until it finds one
    return {TopicPartition(*p): OffsetAndMetadata(offset, note, -1) for p, offset in positions.items()}
