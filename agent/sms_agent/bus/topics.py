"""Finds, makes and measures the topics."""

import logging
import time
from collections.abc import Sequence

from sms_agent.bus.port import DEFAULT_RECORD_BYTES, BusError, Client, Interrupted, Partition, TopicInfo
from sms_agent.settings import DEFAULT_PARTITIONS, Topics

log = logging.getLogger(__name__)

# The labels are half of the model, so they must outlive any retention.
_KEEP_FOREVER = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}
_APPEARS_WITHIN = 15.0


def ensure_topics(
    client: Client, topics: Topics, only: Sequence[str] | None = None, partitions: int = DEFAULT_PARTITIONS
) -> None:
    """Make whichever topics are missing (of `only`, if given), or name those that cannot be made."""
    wanted = list(only or topics.all)
    found = client.describe(wanted)
    missing = [name for name in wanted if name not in found]
    refused: dict[str, BusError] = {}
    for name in missing:
        try:
            if name == topics.feedback:
                client.create(name, 1, _KEEP_FOREVER)
            else:
                client.create(name, partitions, {})
        except Interrupted:
            raise
        except BusError as error:
            refused[name] = error
    if refused:
        raise BusError(
            f"these topics are missing and could not be created: {', '.join(refused)} "
            f"({next(iter(refused.values()))}). Create them, {topics.feedback} with retention.ms=-1"
        )
    if missing:
        _await_leaders(client, missing)
        log.info("Created %s", ", ".join(missing))


def existing(client: Client, topics: Sequence[str]) -> dict[str, TopicInfo]:
    found = client.describe(topics)
    if missing := [name for name in topics if name not in found]:
        raise BusError(f"no such topic: {', '.join(missing)}. Check --topic-prefix, or start an agent first")
    return {name: found[name] for name in topics}


def partitions_of(client: Client, topics: Sequence[str]) -> list[Partition]:
    return [partition for topic in existing(client, topics).values() for partition in topic.partitions]


def lag(client: Client, group: str, partitions: Sequence[Partition]) -> dict[Partition, int]:
    """Offsets that the group could read and has not committed."""
    if not partitions:
        return {}
    ends = client.end_offsets(partitions, stable=True)
    done = {
        partition: committed.offset for partition, committed in client.committed(group, partitions).items()
    }
    if behind := [partition for partition in partitions if done.get(partition, 0) < ends[partition]]:
        done |= {p: max(first, done.get(p, 0)) for p, first in client.first_offsets(behind).items()}
    return {partition: max(0, ends[partition] - done.get(partition, 0)) for partition in partitions}


def record_limit(client: Client, topics: Sequence[str]) -> int:
    """The largest record that all of the topics take."""
    return min(int(client.topic_config(t).get("max.message.bytes", DEFAULT_RECORD_BYTES)) for t in topics)


def _await_leaders(client: Client, topics: Sequence[str]) -> None:
    deadline = time.monotonic() + _APPEARS_WITHIN
    while True:
        try:
            client.end_offsets(partitions_of(client, topics))
            return
        except BusError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
