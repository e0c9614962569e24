"""What is lost or at risk in the cluster, outside the agents. The log, the metrics and `status` all ask here."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from sms_agent.bus import Client, Partition
from sms_agent.bus.port import TopicInfo
from sms_agent.bus.topics import BROKERS_CLOCK, TIMESTAMPS, replicas_for_labels
from sms_agent.settings import Topics

Kind = Literal[
    "topic_missing",
    "no_leader",
    "open_transaction",
    "labels_compacted",
    "labels_expiring",
    "labels_few_replicas",
    "labels_unordered",
    "labels_unchecked",
    "traffic_not_shared",
    "not_monitored",
]


@dataclass(frozen=True)
class Hazard:
    kind: Kind
    topic: str
    detail: str  # what is wrong, and what to do


class Inspector:
    """A transaction counts as left open once two looks, `patience` seconds apart, have found it."""

    def __init__(self, topics: Topics, patience: float) -> None:
        self._topics, self._patience = topics, patience
        self.open_since: dict[tuple[Partition, int], float] = {}

    def look(self, client: Client, found: Mapping[str, TopicInfo]) -> list[Hazard]:
        """`found` describes those of the topics that exist."""
        hazards = [*self._unreachable(found), *self._open_transactions(client, found)]
        if self._topics.feedback in found:
            hazards += self._risks_to_labels(client, found)
        return hazards

    def _unreachable(self, found: Mapping[str, TopicInfo]) -> Iterator[Hazard]:
        for name in self._topics.all:
            if name not in found:
                advice = "Create it, or restart an agent"
                if name == self._topics.feedback:
                    advice = (
                        "Save its labels with 'sms-agent export --state-dir', then create it or send a label"
                    )
                yield Hazard("topic_missing", name, f"topic {name} is missing. {advice}")
            elif lost := sorted(found[name].leaderless):
                numbers = ", ".join(str(partition.number) for partition in lost)
                yield Hazard(
                    "no_leader", name, f"{name} has no leader for partition {numbers}. Check the brokers"
                )

    def _open_transactions(self, client: Client, found: Mapping[str, TopicInfo]) -> Iterator[Hazard]:
        inputs = [found[name] for name in (*self._topics.inbound, self._topics.feedback) if name in found]
        partitions = [partition for topic in inputs for partition in topic.led]
        ends = client.end_offsets(partitions)
        stable, now = client.end_offsets(partitions, stable=True), time.monotonic()
        begun = [(partition, offset) for partition, offset in stable.items() if offset < ends[partition]]
        self.open_since = {place: self.open_since.get(place, now) for place in begun}
        for (partition, offset), since in self.open_since.items():
            if now - since >= self._patience:
                yield open_transaction(partition, offset)

    def _risks_to_labels(self, client: Client, found: Mapping[str, TopicInfo]) -> Iterator[Hazard]:
        name = self._topics.feedback
        topic, config = found[name], client.topic_config(name)
        if not config:
            detail = "so nothing checks that it keeps its labels. Grant DescribeConfigs on it"
            yield Hazard("labels_unchecked", name, f"this user may not see the settings of {name}, {detail}")
        if is_compacted(config):
            detail = "so it keeps only the last label of each key. Set cleanup.policy=delete"
            yield Hazard("labels_compacted", name, f"{name} is compacted, {detail}")
        for setting in "retention.ms", "retention.bytes":
            if config.get(setting, "-1") != "-1":
                detail = "so new agents will miss old labels. Set it to -1"
                yield Hazard("labels_expiring", name, f"{name} has {setting}={config[setting]}, {detail}")
        inbound = {name: found[name] for name in self._topics.inbound if name in found}
        if topic.replicas < (wanted := replicas_for_labels(client.brokers(), inbound)):
            detail = f"so a lost broker can take the labels with it. Reassign it to {wanted} replicas"
            yield Hazard(
                "labels_few_replicas", name, f"{name} has a replication factor of {topic.replicas}, {detail}"
            )
        if len(topic.partitions) > 1 and config.get(TIMESTAMPS, BROKERS_CLOCK) != BROKERS_CLOCK:
            detail = (
                f"so a producer's wrong clock can outrank a later label. Set {TIMESTAMPS}={BROKERS_CLOCK}"
            )
            yield Hazard("labels_unordered", name, f"{name} has several partitions, {detail}")


def is_compacted(config: Mapping[str, str]) -> bool:
    return "compact" in config.get("cleanup.policy", "")


def open_transaction(partition: Partition, offset: int) -> Hazard:
    return Hazard(
        "open_transaction",
        partition.topic,
        f"a producer has left a transaction open at {partition.topic}:{partition.number}:{offset}, which hides "
        "all that follows. Find it with 'kafka-transactions.sh describe-producers', and restart it",
    )


def traffic_not_shared(topic: str, cause: str) -> Hazard:
    return Hazard(
        "traffic_not_shared",
        topic,
        f"an agent runs on the traffic that it has seen itself. Create {topic}, and let agents read and write it "
        f"({cause})",
    )
