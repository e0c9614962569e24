"""A member of a consumer group: where it starts, and how it commits. An adapter supplies the client's calls."""

import contextlib
import logging
import math
import time
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sms_agent.bus.deadline import in_background
from sms_agent.bus.port import (
    Batch,
    Client,
    Committed,
    Interrupted,
    Membership,
    MissingTopic,
    Offsets,
    Outgoing,
    Partition,
    Poller,
    Writer,
)
from sms_agent.bus.watch import TopicWatch

log = logging.getLogger(__name__)

_EXPIRY_SWEEP_SECONDS = 12  # a broker looks for expired transactions every 10 s
_IN_TOUCH_SECONDS = 5.0
_OTHERS_COMMIT_WITHIN = 2.0

Commits = Mapping[Partition, Committed]


class Member(Poller):
    """Commit each poll before the next, and close it after any failure.

    It reads those of the membership's topics that exist, and raises `Interrupted` when that changes.
    """

    assignment: frozenset[Partition] | None = None
    """The partitions held as of the last poll; None until the group has settled."""

    _writer: Writer

    def __init__(self, client: Client, membership: Membership) -> None:
        self._client, self._writing = client, membership.writing
        self._doubt_lasts = self._writing.timeout + _EXPIRY_SWEEP_SECONDS
        self._watch = TopicWatch(client, membership.topics)
        if not self._watch.topics:
            raise MissingTopic(f"no such topic: {', '.join(membership.topics)}")
        self._membership = membership
        self._check_group_at = 0.0 if membership.delivery.instance_id else math.inf
        self._starts: dict[Partition, Committed] = {}
        self._acquired: dict[Partition, Committed] = {}
        self._unrecorded: dict[Partition, int] = {}
        self._expired: dict[Partition, int] = {}

    @property
    def in_touch(self) -> bool:
        """Whether it is in the group, and Kafka has answered lately."""
        return self.assignment is not None and time.monotonic() - self._watch.confirmed_at < _IN_TOUCH_SECONDS

    def poll(self, limit: int, timeout: float) -> Batch:
        batch = self._poll(limit, timeout)
        if self.assignment is not None and self._unrecorded:
            batch.positions, batch.expired = {**self._unrecorded, **batch.positions}, self._expired
            self._unrecorded, self._expired = {}, {}
        if self.assignment is not None and time.monotonic() > self._check_group_at:
            self._check_group_at = math.inf
            in_background("checking the group", self._rebalance_if_outdated)
        if batch.positions:
            self._watch.confirm()
        else:
            self._watch.glance()
        return batch

    def acquired(self) -> Commits:
        """The partitions that it has started, or started again, since the last call, and from which commit.

        At every rebalance, all of them start again. Ask after a poll and before using its records.
        """
        acquired, self._acquired = self._acquired, {}
        return acquired

    def commit(
        self, outputs: Sequence[Outgoing], positions: Offsets, note: str | Mapping[Partition, str] = ""
    ) -> None:
        """Write the outputs and move the group to `positions`: all or nothing, under exactly-once."""
        notes = dict.fromkeys(positions, note) if isinstance(note, str) else note
        commits = {p: self._starts[p]._replace(offset=at, note=notes[p]) for p, at in positions.items()}
        transactional = self._writing.transactional_id is not None
        # Offsets go first. A member that has lost its partitions is refused before it writes anything, and
        # while the last transaction is still closing, clients retry this step sooner than they would a write.
        if commits and transactional:
            self._add_to_transaction(commits)
        for outgoing in outputs:
            self._writer.write(outgoing)
        self._writer.flush()
        if commits and not transactional:
            self._commit_alone(commits)

    def _rebalance_if_outdated(self) -> None:
        """A static member is handed its old partitions without a rebalance, even if the topics have changed.

        Whoever holds a partition commits its start, so one with no commit has no holder. Neither client can
        demand a rebalance, but a passing guest causes one.
        """
        membership, topics = self._membership, self._watch.topics
        others = [p for topic in topics.values() for p in topic.led if p not in self._starts]
        committed = self._client.committed(membership.group, others) if others else {}
        if any(p not in committed or committed[p].topic_id not in ("", topics[p.topic].id) for p in others):
            log.info("The group has partitions that no member holds; rebalancing it")
            delivery = replace(membership.delivery, instance_id=None, delivery="at-least-once")
            deadline = time.monotonic() + membership.poll_interval
            with self._client.join(replace(membership, delivery=delivery)) as guest:
                while guest.assignment is None and time.monotonic() < deadline:
                    guest.poll(1, 0.1)

    def _known(self, assigned: Iterable[Partition]) -> list[Partition]:
        """An assignment can be older or newer than the topics that this member has seen."""
        known = {partition for topic in self._watch.topics.values() for partition in topic.partitions}
        return sorted(known.intersection(assigned))

    def _start(self, partitions: Sequence[Partition], committed: Commits) -> Offsets:
        """Where to read each partition of a new assignment from. The client may pass over nothing itself."""
        self._starts, self._unrecorded, self._expired = {}, {}, {}
        held = self._offsets_held(partitions)
        for partition in partitions:
            topic_id, last = self._watch.topics[partition.topic].id, committed.get(partition)
            start = last._replace(topic_id=topic_id) if last else Committed(0, "", topic_id)
            if last and last.topic_id not in ("", topic_id):
                log.warning("%s:%d is of a new topic; reading it from the start", *partition)
                start = Committed(0, "", topic_id)
            if partition in held:
                start = self._within(partition, start, *held[partition], read_before=last is not None)
                if start != last:
                    self._unrecorded[partition] = start.offset
            self._starts[partition] = start
        self._acquired = dict(self._starts)
        self._check_group_at = max(self._check_group_at, time.monotonic() + _OTHERS_COMMIT_WITHIN)
        self.assignment = frozenset(partitions)
        return {partition: start.offset for partition, start in self._starts.items()}

    def _within(
        self, partition: Partition, start: Committed, first: int, end: int, read_before: bool
    ) -> Committed:
        if start.offset > end:
            log.warning("%s:%d ends before the group's offset; reading it from the start", *partition)
            return start._replace(offset=first, note="")
        if start.offset < first and read_before:
            self._expired[partition] = first - start.offset
            return start._replace(offset=first, expired=start.expired + first - start.offset)
        return start._replace(offset=max(first, start.offset))

    def _offsets_held(self, partitions: Sequence[Partition]) -> dict[Partition, tuple[int, int]]:
        """The first and the end, where they can be had: one lost partition must not hold up the others."""
        led = [p for p in partitions if p not in self._watch.topics[p.topic].leaderless]
        with contextlib.suppress(Interrupted):
            first, ends = self._client.first_offsets(led), self._client.end_offsets(led)
            return {partition: (first[partition], ends[partition]) for partition in led}
        return {}

    @abstractmethod
    def _poll(self, limit: int, timeout: float) -> Batch:
        """Calls `_start` at each assignment, with the group's offsets once no transaction holds them in doubt."""

    @abstractmethod
    def _add_to_transaction(self, commits: Commits) -> None:
        """With the generation that read them, so that the broker can tell a member that was dropped."""

    @abstractmethod
    def _commit_alone(self, commits: Commits) -> None: ...
