"""Writes records with kafka-python."""

import contextlib
from itertools import repeat
from typing import Any

from kafka import KafkaProducer

from sms_agent.bus.deadline import close_quietly
from sms_agent.bus.kafka_python.config import Configs
from sms_agent.bus.kafka_python.errors import failure, translated
from sms_agent.bus.kafka_python.placing import partitions_for
from sms_agent.bus.port import Interrupted, Outgoing, Writer, Writing

# Its buffer has no limit of its own.
_MOST_UNSENT_RECORDS = 10_000
_MOST_UNSENT_BYTES = 16 << 20
_ABORT_SECONDS = 2.0


class KafkaPythonWriter(Writer):
    def __init__(self, configs: Configs, writing: Writing) -> None:
        self._timeout = writing.timeout
        self._transactional = writing.transactional_id is not None
        self._in_transaction = False
        self._unsent: list[Any] = []
        self._unsent_bytes = 0
        with translated("starting a producer"):
            self._producer = KafkaProducer(**configs.producer(writing))
            try:
                if self._transactional:
                    self._producer.init_transactions()
            except BaseException:
                self.close()
                raise

    def write(self, outgoing: Outgoing) -> None:
        if not outgoing.values:  # its topic may not even exist
            return
        send, topic = self._producer.send, outgoing.topic
        keys = outgoing.keys or [None] * len(outgoing.values)
        with translated(f"writing to {topic}"):
            self._begin()
            every = self._producer.partitions_for(topic)
            places = partitions_for(
                keys, every, self._producer._metadata.available_partitions_for_topic(topic)
            )
            rows = zip(outgoing.values, keys, outgoing.headers or repeat(None), places, strict=False)
            for value, key, headers, partition in rows:
                # It cannot write a header whose value is null.
                listed = [(name, content or b"") for name, content in headers] if headers else None
                self._unsent.append(send(topic, value, key, listed, partition))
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
