"""Keeps a model up to date with every label in the feedback topic, and with the traffic."""

import logging
import time
from collections import ChainMap
from collections.abc import Sequence
from itertools import compress
from typing import Any

from sms_agent.bus import Batch, Client, Interrupted, Partition, TopicReader
from sms_agent.bus.port import Closing, TopicInfo
from sms_agent.bus.reader import record_at
from sms_agent.model import Label, SpamFilter
from sms_agent.settings import Layout, Topics
from sms_agent.stream.hazards import open_transaction
from sms_agent.stream.traffic import TrafficFollower
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import labels_in

log = logging.getLogger(__name__)

_LABELS_A_STEP = 2000
_VERDICTS_REMEMBERED = 50_000
_TRANSACTION_GRACE = 3.0
_PATIENCE = 30.0
_BY_THE_BROKER = 1 << 42  # added to a timestamp; in milliseconds, it is the year 2109


class Follower(Closing):
    """Reads all of the topic, outside any group, from where the model's file left off.

    Applying a label twice changes nothing, so whenever there is doubt it reads again from the start.
    """

    def __init__(self, client: Client, topics: Topics, layout: Layout, model: SpamFilter) -> None:
        self.model = model
        self._client, self.name, self._format = client, topics.feedback, Format(layout)
        self.traffic = TrafficFollower(client, topics.traffic, model.absorb, model.notes)
        self._reader: TopicReader | None = None
        self._blocked = False  # by a transaction that someone has left open
        self._moved_at = 0.0
        self._said: dict[tuple[int, int], bool] = {}
        self._said_earlier: dict[tuple[int, int], bool] = {}

        saved = model.notes.get("feedback", {})
        self.topic = TopicInfo(saved.get("id", ""), ())
        self.positions = {Partition(self.name, int(n)): at for n, at in saved.get("positions", {}).items()}
        self.expired: int = saved.get("expired", 0)
        self._landmark: list[int] = saved.get("landmark", [])  # a label's partition, offset and timestamp
        # Unless its labels were counted exactly as they would be now, and not by other tables or another release.
        self._read_again = not saved.get("exact")
        self.replaced = saved.get("topic", self.name) != self.name
        """Whether the topic has turned out not to be the one that the model's labels came from."""
        if self.replaced:
            self._start_over()

    @property
    def caught_up(self) -> bool:
        """Whether it has all that could be read when it connected."""
        return self._has_labels and self.traffic.caught_up

    @property
    def _has_labels(self) -> bool:
        return self._reader is not None and (self._reader.caught_up or self._blocked)

    def step(self, timeout: float = 0) -> bool:
        """Apply some of what has arrived; True if more may be waiting. After `Interrupted`, call again."""
        self.traffic.step()
        warm = self.traffic.caught_up
        return self._step_labels(timeout if warm else 0) or not warm

    def _step_labels(self, timeout: float) -> bool:
        reader = self.open()
        live = self._has_labels
        try:
            batch = reader.poll(_LABELS_A_STEP, timeout)
        except Interrupted:
            reader.close()
            self._reader = None
            raise
        self._apply(batch, live)
        if batch.positions:
            self._moved_at = time.monotonic()
        elif not live and time.monotonic() - self._moved_at > _TRANSACTION_GRACE:
            self._look_for_open_transactions(reader)
        return bool(batch.positions)

    def catch_up(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        self.open()
        while not self.caught_up:
            if self.step(0.02):
                deadline = time.monotonic() + _PATIENCE
            elif time.monotonic() > deadline:
                raise Interrupted(f"could not read to the end of {self.name} in {_PATIENCE:g} s")

    def were_blocked(self, labels: Sequence[Label]) -> list[bool | None]:
        """The model's verdict on each label's text just before that label, where it is still known."""
        applied = {partition.number: offset for partition, offset in self.positions.items()}
        waiting = [label for label in labels if label.offset >= applied.get(label.partition, 0)]
        said = ChainMap(self._verdicts_on(waiting), self._said, self._said_earlier)
        return [said.get((label.partition, label.offset)) for label in labels]

    def notes(self) -> dict[str, Any]:
        """To be saved with the model, so that a follower of that file starts from here."""
        positions = {str(partition.number): offset for partition, offset in self.positions.items()}
        place = {"topic": self.name, "id": self.topic.id, "positions": positions, "expired": self.expired}
        place |= {"landmark": self._landmark, "exact": not self._read_again}
        return {"feedback": place} | self.traffic.notes()

    def close(self) -> None:
        """A later `step` connects again, and finds any new partitions."""
        self.traffic.close()
        if self._reader:
            self._reader.close()
            self._reader = None

    def open(self) -> TopicReader:
        """Connect, if need be. Only then is it known whether the topic was `replaced`."""
        if self._reader:
            return self._reader
        reader = TopicReader(self._client, [self.name], start={} if self._read_again else self.positions)
        topic = reader.topics[self.name]
        try:
            same = not self.positions or self._is_the_same_topic(reader)
        except BaseException:
            reader.close()
            raise
        if not same:
            reader.close()
            self._start_over()
            return self.open()
        if not self.positions:
            # Any labels that it has are from elsewhere, so their offsets mean nothing here.
            self.model.unstamp_labels()
        self.expired += sum(max(0, first - self.positions.get(p, 0)) for p, first in reader.first.items())
        if self.expired:
            log.warning(
                "%d offsets of %s expired before this model saw them, so it lacks their labels. Set "
                "retention.ms=-1, and start from a file that 'sms-agent export' made while it had them",
                self.expired,
                self.name,
            )
        self.topic, self.positions, self._reader = topic, dict(reader.positions), reader
        self._read_again = False
        self._blocked, self._moved_at = False, time.monotonic()
        return reader

    def _look_for_open_transactions(self, reader: TopicReader) -> None:
        behind = [partition for partition, end in reader.ends.items() if self.positions[partition] < end]
        stable = self._client.end_offsets(behind, stable=True)
        self._blocked = all(self.positions[partition] >= stable[partition] for partition in behind)
        self._moved_at = time.monotonic()
        for partition in behind if self._blocked else ():
            log.warning(
                "Going on without the newest labels: %s",
                open_transaction(partition, stable[partition]).detail,
            )

    def _is_the_same_topic(self, reader: TopicReader) -> bool:
        if reader.topics[self.name].id != self.topic.id:
            return False
        if any(offset > reader.ends.get(partition, -1) for partition, offset in self.positions.items()):
            return False
        if self.topic.id or not self._landmark:
            return True
        # On a broker without topic ids, the last label applied must still be where it was.
        number, offset, timestamp = self._landmark
        partition = Partition(self.name, number)
        record = record_at(self._client, partition, offset)
        return record.timestamp == timestamp if record else offset < reader.first[partition]

    def _start_over(self) -> None:
        self.positions, self.expired, self._landmark, self.replaced = {}, 0, [], True

    def _apply(self, batch: Batch, live: bool) -> None:
        # A bad record is passed over here. The one agent that the group gives it to makes it a dead letter.
        if labels := labels_in(batch, self._format):
            if live:
                self._remember_verdicts(labels)
            self.model.apply(_in_order_of_arrival(labels, batch))
            self._landmark = [labels[-1].partition, labels[-1].offset, labels[-1].timestamp]
        # Only now, and in one step: other threads take these positions to mean "applied".
        self.positions = self.positions | dict(batch.positions)

    def _remember_verdicts(self, labels: list[Label]) -> None:
        if len(self._said) > _VERDICTS_REMEMBERED:
            self._said_earlier, self._said = self._said, {}
        self._said |= self._verdicts_on(labels)

    def _verdicts_on(self, labels: Sequence[Label]) -> dict[tuple[int, int], bool]:
        blocked = self.model.classify([label.text for label in labels]).spam.tolist()
        return dict(zip(((label.partition, label.offset) for label in labels), blocked, strict=True))


def _in_order_of_arrival(labels: list[Label], batch: Batch) -> list[Label]:
    """Timestamps decide between partitions. A topic with several is set to the brokers' clock, so any label that
    a producer stamped arrived before those that a broker did, whatever time it claims."""
    places = zip(batch.partitions(), batch.offsets(), strict=True)
    by_broker = set(compress(places, batch.stamped_by_broker()))
    return [
        label._replace(timestamp=label.timestamp + _BY_THE_BROKER)
        if (label.partition, label.offset) in by_broker
        else label._replace(timestamp=min(label.timestamp, _BY_THE_BROKER))
        for label in labels
    ]
