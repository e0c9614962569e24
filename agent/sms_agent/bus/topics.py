"""Finds, makes and measures the topics."""

import contextlib
import logging
from collections.abc import Mapping, Sequence

from sms_agent.bus.deadline import patiently
from sms_agent.bus.port import (
    DEFAULT_RECORD_BYTES,
    BusError,
    Client,
    Interrupted,
    MissingTopic,
    Partition,
    TopicInfo,
)
from sms_agent.settings import DEFAULT_PARTITIONS, LARGEST_RECORD, Topics

log = logging.getLogger(__name__)

TIMESTAMPS, BROKERS_CLOCK = "message.timestamp.type", "LogAppendTime"

# The labels are half of the model, so they must outlive any retention.
_KEEP_FOREVER = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}
_ENOUGH_REPLICAS = 3
# A model counts the newest 20,000 texts of at most 30 days, whose summaries take up to 10 MB. The rest is for counts.
_KEEP_A_WINDOW = {"retention.ms": str(30 * 86_400_000), "retention.bytes": str(32 << 20)}
_SMALL_SEGMENTS = {"segment.bytes": str(4 << 20), "cleanup.policy": "delete"}  # only whole ones are deleted


def ensure_topics(
    client: Client, topics: Topics, only: Sequence[str] | None = None, partitions: int = DEFAULT_PARTITIONS
) -> None:
    """Make whichever topics are missing (of `only`, if given), or name those that cannot be made."""
    wanted = list(only or topics.all)
    found = patiently(lambda: client.describe(wanted))
    missing = [name for name in wanted if name not in found]
    refused: dict[str, BusError] = {}
    for name in missing:
        try:
            if name == topics.feedback:
                _create_feedback(client, topics)
            else:
                _create(client, name, partitions, {})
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
        log.info("Created %s", ", ".join(missing))
    if topics.feedback in found and len(found[topics.feedback].partitions) > 1:
        _stamp_on_arrival(client, topics.feedback)


def ensure_traffic(client: Client, topic: str) -> None:
    if not client.describe([topic]):
        try:
            _create(client, topic, 1, _KEEP_A_WINDOW | _SMALL_SEGMENTS)
        except Interrupted:
            raise
        except BusError:  # a managed cluster may have its own idea of a segment
            _create(client, topic, 1, _KEEP_A_WINDOW)
        log.info("Created %s", topic)


def ensure_alerts(client: Client, topic: str) -> None:
    if not client.describe([topic]):
        _create(client, topic, 1, {})
        log.info("Created %s", topic)


def replicas_for_labels(brokers: int, inbound: Mapping[str, TopicInfo]) -> int:
    """The topic may hold the only copy, whatever the brokers' default."""
    return max([min(_ENOUGH_REPLICAS, brokers), *(topic.replicas for topic in inbound.values())])


def every_one(topics: Sequence[str], found: Mapping[str, TopicInfo]) -> dict[str, TopicInfo]:
    if missing := [name for name in topics if name not in found]:
        raise MissingTopic(
            f"no such topic: {', '.join(missing)}. Check --topic-prefix, or start an agent first"
        )
    return {name: found[name] for name in topics}


def partitions_of(client: Client, topics: Sequence[str]) -> list[Partition]:
    found = every_one(topics, client.describe(topics))
    return [partition for topic in found.values() for partition in topic.partitions]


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
    configs = patiently(lambda: [client.topic_config(topic) for topic in topics])
    return min(LARGEST_RECORD, *(int(c.get("max.message.bytes", DEFAULT_RECORD_BYTES)) for c in configs))


def _create(
    client: Client, topic: str, partitions: int, config: Mapping[str, str], replicas: int = -1
) -> None:
    patiently(lambda: client.create(topic, partitions, config, replicas))
    patiently(lambda: client.end_offsets(partitions_of(client, [topic])))


def _create_feedback(client: Client, topics: Topics) -> None:
    inbound = {}
    with contextlib.suppress(BusError):  # whoever sends labels need not be allowed to see it
        inbound = client.describe(topics.inbound)
    try:
        _create(client, topics.feedback, 1, _KEEP_FOREVER, replicas_for_labels(client.brokers(), inbound))
    except BusError:  # a managed cluster may allow only its own number
        _create(client, topics.feedback, 1, _KEEP_FOREVER)


def _stamp_on_arrival(client: Client, topic: str) -> None:
    """Only timestamps can order labels in different partitions, so they must not be a producer's."""
    try:
        if client.topic_config(topic).get(TIMESTAMPS) != BROKERS_CLOCK:
            client.configure(topic, TIMESTAMPS, BROKERS_CLOCK)
            log.info("Set %s=%s on %s, which has several partitions", TIMESTAMPS, BROKERS_CLOCK, topic)
    except BusError as error:  # the agents and `status` report what is left wrong
        log.debug("Could not set %s on %s: %s", TIMESTAMPS, topic, error)
