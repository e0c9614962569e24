"""Keeps a model up to date with what all the agents have seen, as far as the traffic topic allows."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any

from sms_agent.bus import BusError, Client, Interrupted, MissingTopic, Offsets, Partition, TopicReader
from sms_agent.bus.port import Closing
from sms_agent.model import TrafficError

log = logging.getLogger(__name__)

COUNTS = b"counts"  # the key of a watch's records; a model's summaries have none

_SUMMARIES_A_STEP = 100
_LOOK_EVERY = 0.1
_LONGEST_WAIT = 5.0
_PASSING_SECONDS = 30.0


class Trouble:
    """A failure with the topic, and when to try again. The filter works without the topic, so none is fatal."""

    def __init__(self) -> None:
        self.error: BusError | None = None
        self.retry_at = self._since = 0.0

    def met(self, error: BusError, pause: float) -> None:
        now = time.monotonic()
        self._since, self.error = self._since if self.error else now, error.with_traceback(None)
        self.retry_at = now + (pause if isinstance(error, Interrupted) else _PASSING_SECONDS)

    @property
    def lasting(self) -> BusError | None:
        """The error, unless it may be a moment's failover."""
        passing = isinstance(self.error, Interrupted) and not isinstance(self.error, MissingTopic)
        return None if passing and time.monotonic() < self._since + _PASSING_SECONDS else self.error


class TrafficFollower(Closing):
    """Reads outside any group. A summary counts once however often it is read, so doubt costs only time."""

    def __init__(
        self,
        client: Client,
        name: str,
        absorb: Callable[[bytes], None],
        notes: Mapping[str, Any],
        key: bytes | None = None,
    ) -> None:
        self._client, self.name, self._absorb, self._key = client, name, absorb, key
        saved = notes.get("traffic", {})
        self._topic_id: str = saved.get("id", "")
        self._positions = {Partition(name, int(n)): at for n, at in saved.get("positions", {}).items()}
        self._reader: TopicReader | None = None
        self._ends: Offsets = {}
        self._absorbed, self._complained = 0, False
        self._next_look = self._moved_at = 0.0
        self.trouble = Trouble()
        self.caught_up = False
        """Whether there is nothing more worth waiting for."""

    def step(self) -> None:
        """Absorb some of the summaries that have arrived."""
        if (started := time.monotonic()) < max(self._next_look, self.trouble.retry_at):
            return
        try:
            reader = self._reader or self._open()
            batch = reader.poll(_SUMMARIES_A_STEP, 0 if self.caught_up else 0.02)
        except BusError as error:
            self.close()
            self.trouble.met(error, pause=2 + 10 * (time.monotonic() - started))  # verdicts waited that long
            self.caught_up = True
            return
        for key, summary in zip(batch.keys(), batch.values(), strict=True):
            if summary and (key == COUNTS) == (self._key == COUNTS):
                self.absorb(summary)
        self._positions, self.trouble.error, now = dict(reader.positions), None, time.monotonic()
        if batch.positions:
            self._moved_at = now
        elif self.caught_up:
            self._next_look = now + _LOOK_EVERY
        at_end = all(self._positions[partition] >= end for partition, end in self._ends.items())
        self.caught_up |= at_end or now > self._moved_at + _LONGEST_WAIT

    def absorb(self, summary: bytes) -> None:
        try:
            self._absorb(summary)
            self._absorbed += 1
        except TrafficError as error:
            if not self._complained:
                log.warning("Passing over foreign records in %s: %s", self.name, error)
            self._complained = True

    def notes(self) -> dict[str, Any]:
        positions = {str(partition.number): offset for partition, offset in self._positions.items()}
        # The count tells a snapshot that there is something new, also when nothing came from the topic.
        return {"traffic": {"id": self._topic_id, "positions": positions, "absorbed": self._absorbed}}

    def close(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def _open(self) -> TopicReader:
        topic = self._client.describe([self.name]).get(self.name)
        if not (topic and topic.id and topic.id == self._topic_id):
            self._positions = {}
        start, self._topic_id = self._positions, ""  # so that a place which fails is not tried twice
        self._reader = reader = TopicReader(self._client, [self.name], start=start)
        self._ends = self._client.end_offsets(list(reader.positions), stable=True)
        if all(reader.positions[partition] <= end for partition, end in reader.ends.items()):
            self._topic_id = reader.topics[self.name].id
        self._moved_at = time.monotonic()
        return reader
