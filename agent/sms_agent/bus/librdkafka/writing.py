"""Writes records with librdkafka."""

import contextlib
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition

from sms_agent.bus.deadline import close_quietly, within
from sms_agent.bus.librdkafka.config import Configs
from sms_agent.bus.librdkafka.errors import Complaints, failure, translated
from sms_agent.bus.port import Interrupted, Outgoing, Writer, Writing

_ANY_PARTITION = -1
_NOW = 0

# Closing follows a failure that has been reported already.
warnings.filterwarnings("ignore", "Producer .* during close", RuntimeWarning)


class LibrdkafkaWriter(Writer):
    def __init__(self, configs: Configs, writing: Writing) -> None:
        self._timeout = writing.timeout
        self._transactional = writing.transactional_id is not None
        self._in_transaction = False
        self._calling = threading.Lock()  # closing it under a call that has overrun would crash
        self._complaints = Complaints(configs.connection)
        self._undelivered: list[KafkaError] = []
        config = configs.producer(writing) | {"error_cb": self._complaints}
        if not self._transactional:
            # A transaction needs no callback: its commit fails if any record did.
            undelivered = self._undelivered
            config["on_delivery"] = lambda error, _: undelivered.append(error)
            config["delivery.report.only.error"] = True
        with translated("starting a producer"):
            self._producer = Producer(config)
            try:
                if self._transactional:
                    self._producer.init_transactions(max(self._timeout, configs.connection.connect_timeout))
            except BaseException:
                self.close()
                raise

    def write(self, outgoing: Outgoing) -> None:
        with translated(f"writing to {outgoing.topic}"):
            self._begin()
            queued: list[None] = []
            while True:
                try:
                    queued.extend(self._produce_each(outgoing, len(queued)))
                    return
                except BufferError:
                    self._drain()

    def add_offsets(self, offsets: list[TopicPartition], group_metadata: object) -> None:
        send = self._producer.send_offsets_to_transaction
        with translated("committing"):
            self._begin()
            self._commit_step(lambda: send(offsets, group_metadata, self._timeout))

    def flush(self) -> None:
        commit = self._producer.commit_transaction
        with translated("writing"):
            if self._in_transaction:
                self._commit_step(lambda: commit(self._timeout))
                self._in_transaction = False
            else:
                self._drain()

    def close(self) -> None:
        close_quietly(self._discard)

    def _commit_step(self, call: Callable[[], object]) -> None:
        def alone() -> None:
            with self._calling:
                call()

        # It can outlast its own timeout if the connection is cut meanwhile.
        within(self._timeout + 0.5, "committing", alone)

    def _begin(self) -> None:
        if self._transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def _produce_each(self, outgoing: Outgoing, start: int) -> Iterator[None]:
        """`map` keeps the loop in C, and passing by position spares parsing keywords."""
        columns: list[Any] = [repeat(outgoing.topic), islice(outgoing.values, start, None)]
        columns.append(islice(outgoing.keys, start, None) if outgoing.keys else repeat(None))
        if outgoing.headers and any(outgoing.headers):
            columns += [repeat(_ANY_PARTITION), repeat(None), repeat(None), repeat(_NOW)]
            columns.append(islice(outgoing.headers, start, None))
        return map(self._producer.produce, *columns, strict=False)

    def _drain(self) -> None:
        deadline = time.monotonic() + self._timeout + 1
        while self._producer.flush(0.1):
            self._complaints.raise_if_lasting()
            if time.monotonic() > deadline:
                raise Interrupted(f"Kafka did not take the records within {self._timeout:g} s")
        if self._undelivered:
            error = self._undelivered[0]
            self._undelivered.clear()
            raise failure(error, "writing")

    def _discard(self) -> None:
        with self._calling:
            if self._in_transaction:
                # Otherwise readers of these topics wait until the broker expires the transaction.
                with contextlib.suppress(KafkaException, SystemError):
                    self._producer.abort_transaction(2)
            self._producer.purge(blocking=False)
            self._producer.close()
