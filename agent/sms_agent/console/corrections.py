"""What reviewers write: labels, and releases of blocked messages."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from sms_agent.bus import BusError, Client, Interrupted, Partition, Record, Writer, connect, partitions_of
from sms_agent.bus.port import Closing
from sms_agent.bus.reader import record_at
from sms_agent.console.explaining import Json, caveat, told
from sms_agent.console.feeds import Feeds
from sms_agent.console.jobs import Jobs
from sms_agent.console.ledger import RELEASE_HEADER, REQUEST_HEADER, Change, Stamp
from sms_agent.console.messages import Message, parse_message
from sms_agent.console.queries import Job, Labelling, Release, Subject
from sms_agent.errors import SmsFilterError
from sms_agent.wire.decisions import released
from sms_agent.wire.labels import encode_label, label_key

_PATIENCE = 5.0
_GIVE_UP_SECONDS = 300


class CorrectionError(SmsFilterError):
    """A label or a release did not take effect, and trying again will not help."""


class Corrections(Closing):
    """A write that timed out may yet have arrived. So each carries its request's name, and the topic is asked."""

    def __init__(self, feeds: Feeds) -> None:
        self._feeds, self._topics = feeds, feeds.topics
        self._jobs, self._closed = Jobs(), threading.Event()
        self._open = ExitStack()
        self._connected: tuple[Client, Writer] | None = None

    def prepare(self) -> None:
        """Connect now, since a new producer takes up to a second to get its id."""
        with suppress(SmsFilterError):
            self._jobs.outcome("prepare", lambda: {"connected": bool(self._connection())})

    def label(self, asked: Labelling, by: str) -> Json:
        # For a label from the model file, which the topic cannot tell of. Asked before any attempt changes it.
        had = None if asked.again else self._feeds.model.label_of(asked.text, account=asked.scope)
        answer = partial(self._label, asked=asked, by=by, previous=had or "forget")
        return self._outcome(asked, answer)

    def release(self, asked: Release, by: str) -> Json:
        """Deliver a blocked message and label it ham, unless it has been released before."""
        return self._outcome(asked, lambda client, _: self._release(client, asked, by))

    def close(self) -> None:
        self._closed.set()
        self._disconnect()

    def _label(self, client: Client, writer: Writer, asked: Labelling, by: str, previous: str) -> Json:
        feeds, subject = self._feeds, Subject(asked.text, asked.sender, asked.account)
        self._catch_up(client)
        if not feeds.ledger.written_for(asked.request):
            if other := _unseen(feeds.ledger.stamp(asked.text, asked.scope), asked.seen, asked.label):
                return {"already": told(other), "caveat": caveat(feeds, subject, asked.label)}
            self._refuse_if_settled(asked)
            self._write(writer, asked, asked.label, by, asked.request)
            self._catch_up(client)
        if not (change := feeds.ledger.written_for(asked.request)):
            raise Interrupted("the label has not been read back")
        self._give_way(client, writer, asked, change)
        return {
            "previous": change.before.label if change.before else previous,
            "version": change.stamp.version,
            "caveat": caveat(feeds, subject, asked.label),
        }

    def _refuse_if_settled(self, asked: Labelling) -> None:
        """A near copy may have had the opposite label meanwhile."""
        found = self._feeds.model.explain(asked.text, asked.sender, asked.account)
        if asked.unsettled and found.reason == "report" and found.spam != (asked.label == "spam"):
            change = found.label_place and self._feeds.ledger.change_at(*found.label_place)
            who = (change and change.stamp.by) or "someone"
            raise CorrectionError(
                f"nothing was changed: {who} has meanwhile labelled its campaign {'spam' if found.spam else 'ham'}"
            )

    def _give_way(self, client: Client, writer: Writer, asked: Labelling, change: Change) -> None:
        """Another console may write between the look and the write. The first in the topic stands."""
        first = change.before
        if first and first.version != asked.seen and first.label != asked.label:
            if self._feeds.ledger.stamp(asked.text, asked.scope) == change.stamp:
                self._write(writer, asked, first.label, first.by, None)
                self._catch_up(client)
            raise _conflict(first)

    def _write(
        self, writer: Writer, asked: Labelling, label: str, by: str | None, request: str | None
    ) -> None:
        value = encode_label(asked.text, label, by, account=asked.scope)
        headers = [(REQUEST_HEADER, request.encode())] if request else None
        writer.send(self._topics.feedback, value, label_key(asked.text), headers)
        writer.flush()

    def _release(self, client: Client, asked: Release, by: str) -> Json:
        """The feedback topic is the record of releases, and the transactional id is the lock on it.

        Every console uses the same id. Taking it settles the last holder's transaction and stops it from
        committing another, so between the look below and the commit no other release can happen.
        """
        feeds, fingerprint = self._feeds, asked.fingerprint
        record, message = self._blocked(client, asked)
        if fingerprint not in feeds.ledger.releases:
            with client.writer(f"{self._topics.group_id}-console") as writer:
                self._catch_up(client)
                if fingerprint not in feeds.ledger.releases:
                    _unseen(feeds.ledger.stamp(message.text), asked.seen, "ham")
                    writer.send(self._topics.ham, released(record.value or b""), record.key, record.headers)
                    marks = [(RELEASE_HEADER, fingerprint.encode()), (REQUEST_HEADER, asked.request.encode())]
                    value = encode_label(message.text, "ham", by)
                    writer.send(self._topics.feedback, value, label_key(message.text), marks)
                    writer.flush()
        self._catch_up(client)
        return {
            "released": feeds.ledger.releases.get(fingerprint, asked.request) == asked.request,
            "caveat": caveat(feeds, Subject(message.text, message.sender, message.account), "ham"),
        }

    def _blocked(self, client: Client, asked: Release) -> tuple[Record, Message]:
        """Read again from the topic: the page is trusted for nothing but the position."""
        partition = Partition(self._topics.spam, asked.partition)
        exists = partition in partitions_of(client, [partition.topic])
        if exists and (record := record_at(client, partition, asked.offset)):
            message = parse_message(record, self._feeds.format)
            if message and message.fingerprint == asked.fingerprint and released(record.value or b""):
                return record, message
        raise CorrectionError(f"that blocked message is no longer in {partition.topic}")

    def _catch_up(self, client: Client) -> None:
        ends = client.end_offsets(partitions_of(client, [self._topics.feedback]))
        feeds, deadline = self._feeds, time.monotonic() + _PATIENCE
        while any(
            min(feeds.ledger.positions.get(p, 0), feeds.labels_read.get(p, 0)) < end
            for p, end in ends.items()
        ):
            if time.monotonic() > deadline:
                raise Interrupted(f"could not read to the end of {self._topics.feedback}")
            time.sleep(0.002)

    def _outcome(self, asked: Job, attempt: Callable[[Client, Writer], Json]) -> Json:
        def persist() -> Json:
            if not asked.again and (problem := self._feeds.problem):
                raise Interrupted(f"nothing was written: {problem}")
            deadline = time.monotonic() + _GIVE_UP_SECONDS
            while True:
                try:
                    return attempt(*self._connection())
                except BusError as error:
                    self._disconnect()
                    if not isinstance(error, Interrupted):
                        raise
                    # At random, or two consoles fence each other in step.
                    if self._closed.wait(random.uniform(0.05, 0.5)) or time.monotonic() > deadline:
                        raise Interrupted(
                            f"it may or may not be stored; History will show ({error})"
                        ) from None

        return self._jobs.outcome(asked.request, persist)

    def _connection(self) -> tuple[Client, Writer]:
        if not self._connected:
            client = self._open.enter_context(connect(self._feeds.connection))
            self._connected = client, self._open.enter_context(client.writer())
        return self._connected

    def _disconnect(self) -> None:
        self._connected = None
        self._open.close()


def _unseen(stamp: Stamp | None, seen: str, label: str) -> Stamp | None:
    """A label that the reviewer has not seen, if it agrees with theirs. One that does not is an error."""
    if stamp is None or stamp.version == seen:
        return None
    if stamp.label != label:
        raise _conflict(stamp)
    return stamp


def _conflict(stamp: Stamp) -> CorrectionError:
    return CorrectionError(f"nothing was changed: {told(stamp)} in the meantime")
