"""What reviewers write: labels, and releases of blocked messages."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sms_agent.bus import (
    BusError,
    Client,
    Interrupted,
    Partition,
    Record,
    TopicReader,
    Writer,
    connect,
    partitions_of,
)
from sms_agent.bus.port import Closing
from sms_agent.bus.reader import record_at
from sms_agent.console.feeds import RELEASE_HEADER, Feeds, releases_in
from sms_agent.console.messages import parse_message
from sms_agent.errors import SmsFilterError
from sms_agent.wire.decisions import released
from sms_agent.wire.labels import encode_label, label_key

AUTHOR = "console"  # reviewers share one token, so it cannot tell them apart
_PATIENCE = 5.0
_RELEASE_ATTEMPTS = 4


class CorrectionError(SmsFilterError):
    """A label or a release did not take effect, and trying again will not help."""


class Corrections(Closing):
    """One at a time. Each returns once this console shows its effect."""

    def __init__(self, feeds: Feeds) -> None:
        self._feeds, self._topics = feeds, feeds.topics
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._connected: tuple[Client, Writer] | None = None

    def prepare(self) -> None:
        """Connect now, since a new producer takes up to a second to get its id."""
        with suppress(SmsFilterError), self._turn():
            pass

    def label(self, text: str, label: str) -> str | None:
        """Returns the label that the text had before."""
        with self._turn() as (client, writer):
            previous = self._feeds.caught_up_model().label_of(text)
            writer.send(self._topics.feedback, encode_label(text, label, AUTHOR), label_key(text))
            writer.flush()
            if self._await_feedback(client) and (self._feeds.model.label_of(text) or "forget") != label:
                raise CorrectionError("the label was written, but a later one of that text has replaced it")
            return previous

    def release(self, partition: int, offset: int, fingerprint: str) -> bool:
        """Deliver a blocked message and label it ham. False if it had been released before."""
        with self._turn() as (client, _):
            record, text = self._blocked(client, Partition(self._topics.spam, partition), offset, fingerprint)
            attempts_left = _RELEASE_ATTEMPTS
            while True:
                try:
                    is_new = self._release_once(client, record, text, fingerprint)
                    break
                except Interrupted:
                    if not (attempts_left := attempts_left - 1):
                        raise
                    time.sleep(random.uniform(0.05, 0.5))  # or two consoles fence each other in step
            self._await_feedback(client)
            return is_new

    def close(self) -> None:
        self._connected = None
        self._open.close()

    def _release_once(self, client: Client, record: Record, text: str, fingerprint: str) -> bool:
        """The feedback topic is the record of releases, and the transactional id is the lock on it.

        Every console uses the same id. Taking it settles the last holder's transaction and stops it from
        committing another, so between the look below and the commit no other release can happen.
        """
        if fingerprint in self._feeds.releases:
            return False
        with client.writer(f"{self._topics.group_id}-console") as writer:
            with TopicReader(client, [self._topics.feedback], start=self._feeds.marks_read) as reader:
                unseen = set().union(*map(releases_in, reader.catch_up(_PATIENCE)))
            if fingerprint in unseen or fingerprint in self._feeds.releases:
                return False
            writer.send(self._topics.ham, released(record.value or b""), record.key, record.headers)
            mark = [(RELEASE_HEADER, fingerprint.encode())]
            writer.send(self._topics.feedback, encode_label(text, "ham", AUTHOR), label_key(text), mark)
            writer.flush()
            return True

    def _blocked(
        self, client: Client, partition: Partition, offset: int, fingerprint: str
    ) -> tuple[Record, str]:
        """Read again from the topic: the page is trusted for nothing but the position."""
        exists = partition in partitions_of(client, [partition.topic])
        if exists and (record := record_at(client, partition, offset)):
            message = parse_message(record, self._feeds.format)
            if message and message.fingerprint == fingerprint and released(record.value or b""):
                return record, message.text
        raise CorrectionError(f"that blocked message is no longer in {partition.topic}")

    def _await_feedback(self, client: Client) -> bool:
        ends = client.end_offsets(partitions_of(client, [self._topics.feedback]))
        feeds, deadline = self._feeds, time.monotonic() + _PATIENCE
        while any(
            min(feeds.marks_read.get(p, 0), feeds.labels_read.get(p, 0)) < end for p, end in ends.items()
        ):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.002)
        return True

    @contextmanager
    def _turn(self) -> Iterator[tuple[Client, Writer]]:
        if problem := self._feeds.problem:
            raise Interrupted(f"nothing was written: {problem}")
        if not self._lock.acquire(timeout=_PATIENCE):
            raise Interrupted("nothing was written: another correction is still under way")
        try:
            if not self._connected:
                client = self._open.enter_context(connect(self._feeds.connection))
                self._connected = client, self._open.enter_context(client.writer())
            yield self._connected
        except BusError:
            self.close()
            raise
        finally:
            self._lock.release()
