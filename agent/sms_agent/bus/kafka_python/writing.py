"""Writes records with kafka-python."""

import contextlib
from itertools import repeat
from typing import Any

from kafka import KafkaProducer
from kafka.partitioner import DefaultPartitioner

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.kafka_python.config import Configs
from sms_agent.bus.kafka_python.errors import failure, translated
from sms_agent.bus.port import Interrupted, Outgoing, Writer, Writing

# Its buffer has no limit of its own.
_MOST_UNSENT_RECORDS = 10_000
_MOST_UNSENT_BYTES = 16 << 20
_ABORT_SECONDS = 2.0


class _Partitioner(DefaultPartitioner):  # type: ignore[misc]
    """Records without a key share one partition of their topic, until `drawn` is cleared.

    kafka-python asks twice for a record that starts a batch, and adds both answers to the transaction.
    Each partition in a transaction costs a marker, and one left unused can make the embedded broker refuse it.
    """

    def __init__(self) -> None:
        self.drawn: dict[str, int] = {}

    def partition(self, topic: str, key: object, serialized_key: bytes | None, *rest: object) -> int:
        if serialized_key is None and topic in self.drawn:
            return self.drawn[topic]
        number: int = super().partition(topic, key, serialized_key, *rest)
        if serialized_key is None:
            self.drawn[topic] = number
        return number


class KafkaPythonWriter(Writer):
    def __init__(self, configs: Configs, writing: Writing) -> None:
        self._timeout = writing.timeout
        self._transactional = writing.transactional_id is not None
        self._in_transaction = False
        self._unsent: list[Any] = []
        self._unsent_bytes = 0
        self._partitioner = _Partitioner()
        with translated("starting a producer"):
            self._producer = KafkaProducer(**configs.producer(writing) | {"partitioner": self._partitioner})
            try:
                if self._transactional:
                    self._producer.init_transactions()
            except BaseException:
                self.close()
                raise

    def write(self, outgoing: Outgoing) -> None:
        send, topic = self._producer.send, outgoing.topic
        rows = zip(
            outgoing.values, outgoing.keys or repeat(None), outgoing.headers or repeat(None), strict=False
        )
        with translated(f"writing to {topic}"):
            self._begin()
            for value, key, headers in rows:
                # It cannot write a header whose value is null.
                listed = [(name, content or b"") for name, content in headers] if headers else None
                self._unsent.append(send(topic, value, key, listed))
                self._unsent_bytes += len(value or b"")
                if len(self._unsent) >= _MOST_UNSENT_RECORDS or self._unsent_bytes >= _MOST_UNSENT_BYTES:
                    self._drain()

    def add_offsets(self, offsets: dict[Any, Any], group_metadata: object) -> None:
        with translated("committing"):
            self._begin()
            transaction = self._producer._transaction_manager
            self._await(transaction.send_offsets_to_transaction(offsets, group_metadata), self._timeout)

    def flush(self) -> None:
        with translated("writing"):
            self._drain()
        if self._in_transaction:
            with translated("committing"):
                self._await(self._producer._transaction_manager.begin_commit(), self._timeout)
            self._in_transaction = False

    def close(self) -> None:
        if self._in_transaction:
            # Otherwise readers of these topics wait until the broker expires the transaction.
            with contextlib.suppress(Exception):
                self._await(self._producer._transaction_manager.begin_abort(), _ABORT_SECONDS)
        close_quietly(self._discard)

    def _await(self, request: Any, seconds: float) -> None:
        """What the producer's own methods do, but they wait for ever, even once it is closed."""
        self._producer._sender.wakeup()
        if not request.wait(seconds * 1000):
            raise Interrupted(f"Kafka did not answer within {seconds:g} s while committing")

    def _begin(self) -> None:
        if self._transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def _drain(self) -> None:
        self._producer.flush(self._timeout)
        self._partitioner.drawn.clear()
        sent, self._unsent, self._unsent_bytes = self._unsent, [], 0
        for future in sent:
            if not future.is_done:
                future.get(self._timeout)
            if future.exception is not None:
                raise failure(future.exception, "writing")

    def _discard(self) -> None:
        try:
            self._producer.close(timeout=0)
        finally:
            # `close` gives up before it stops its thread if any record is unsent.
            self._producer._sender.force_close()
