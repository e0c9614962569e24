"""Reads whole topics outside any group, and knows when it has caught up."""

import time
from collections.abc import Iterator, Sequence

from sms_agent.bus.port import Batch, Client, Interrupted, Offsets, Partition, Poller, Record
from sms_agent.bus.topics import every_one
from sms_agent.bus.watch import TopicWatch

_PATIENCE = 30.0


class TopicReader(Poller):
    """Committed records of the partitions that `topics` have now.

    It starts at the beginning, or `last` offsets before the end of each partition, or at `start`. Given
    `start`, it raises `Interrupted` rather than pass over records that are deleted while it reads. It also does so
    within a second or two of a topic being deleted, made anew or given more partitions.
    """

    def __init__(
        self, client: Client, topics: Sequence[str], *, last: int | None = None, start: Offsets | None = None
    ) -> None:
        self._watch = TopicWatch(client, topics)
        self.topics = every_one(topics, self._watch.topics)
        for topic in self.topics.values():
            for partition in topic.leaderless:  # asking for its offsets would only wait
                raise Interrupted(f"{partition.topic}:{partition.number} has no leader")
        partitions = [partition for topic in self.topics.values() for partition in topic.partitions]
        self.first = client.first_offsets(partitions)
        # The high watermark, because an open transaction hides records that were committed after it began.
        self.ends = client.end_offsets(partitions)
        wanted = (start or {}) if last is None else {p: end - last for p, end in self.ends.items()}
        self.positions = {p: max(first, wanted.get(p, 0)) for p, first in self.first.items()}
        self._poller = client.poller(self.positions, strict=start is not None)

    @property
    def caught_up(self) -> bool:
        """Whether it has read all that was there when it was opened."""
        return all(self.positions[partition] >= end for partition, end in self.ends.items())

    def poll(self, limit: int = 1000, timeout: float = 0.1) -> Batch:
        self._watch.glance()
        batch = self._poller.poll(limit, timeout)
        self.positions.update(batch.positions)
        return batch

    def catch_up(self, patience: float = _PATIENCE) -> Iterator[Batch]:
        """Batches until it has caught up; `Interrupted` after `patience` seconds without progress."""
        deadline = time.monotonic() + patience
        while not self.caught_up:
            batch = self.poll(5000, 0.02)
            if batch.positions:
                yield batch
                deadline = time.monotonic() + patience
            elif time.monotonic() > deadline:
                behind = sorted({p.topic for p, end in self.ends.items() if self.positions[p] < end})
                raise Interrupted(
                    f"could not read to the end of {', '.join(behind)} in {patience:g} s: "
                    "a broker is away, or a writer has left a transaction open"
                )

    def close(self) -> None:
        self._poller.close()


def record_at(client: Client, partition: Partition, offset: int) -> Record | None:
    """The committed record at that offset, if there still is one."""
    if (
        not client.first_offsets([partition])[partition]
        <= offset
        < client.end_offsets([partition])[partition]
    ):
        return None
    deadline = time.monotonic() + _PATIENCE
    with client.poller({partition: offset}, strict=True) as poller:
        while not (batch := poller.poll(1, 0.1)).positions:
            if time.monotonic() > deadline:
                raise Interrupted(f"could not read {partition.topic}:{partition.number}:{offset}")
    return next((record for record in batch if record.offset == offset), None)
