"""What a cluster says about the topics and the agents, and the model that its labels add up to."""

import contextlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sms_agent.bus import BusError, Client, Partition, lag
from sms_agent.bus.deadline import patiently
from sms_agent.bus.port import TopicInfo
from sms_agent.settings import Topics
from sms_agent.stream.follower import Follower
from sms_agent.stream.hazards import Hazard, Inspector

_LONGEST_TRANSACTION = 2.0


@dataclass(frozen=True)
class TopicStatus:
    name: str
    exists: bool
    partitions: int = 0
    offsets: int = 0  # transaction markers take one each
    lag: int | None = None  # of the agents, in an inbound topic
    expired: int | None = None  # inbound offsets deleted before the agents read them, ever


@dataclass(frozen=True)
class AgentStatus:
    """The model is the one that made the last commit to the agent's partitions."""

    name: str
    host: str
    partitions: list[str]
    model: str | None
    labels: int | None
    trained: bool | None
    traffic_messages: int | None
    shares_traffic: bool | None


@dataclass(frozen=True)
class ModelStatus:
    identity: str
    base: str
    labels: int
    ham: int
    spam: int
    trained: bool
    expired_offsets: int
    traffic_messages: int
    traffic_slots: int


def survey_topics(client: Client, topics: Topics) -> list[TopicStatus]:
    found, names = client.describe(topics.all), list(topics.all)
    with contextlib.suppress(BusError):  # the ACLs may hide it
        found |= client.describe([topics.traffic])
        names.append(topics.traffic)

    def status(name: str, topic: TopicInfo) -> TopicStatus:
        first, ends = client.first_offsets(topic.led), client.end_offsets(topic.led)
        held = sum(ends.values()) - sum(first.values())
        if name not in topics.inbound:
            return TopicStatus(name, True, len(topic.partitions), held)
        committed = client.committed(topics.group_id, topic.led) if topic.led else {}
        expired = sum(done.expired + max(0, first[p] - done.offset) for p, done in committed.items())
        behind = sum(lag(client, topics.group_id, topic.led).values())
        return TopicStatus(name, True, len(topic.partitions), held, behind, expired)

    return [
        patiently(partial(status, name, found[name])) if name in found else TopicStatus(name, False)
        for name in names
    ]


def survey_hazards(client: Client, topics: Topics) -> list[Hazard]:
    found, inspector = client.describe(topics.all), Inspector(topics, _LONGEST_TRANSACTION)
    hazards = patiently(lambda: inspector.look(client, found)) if found else []
    if inspector.open_since:
        time.sleep(_LONGEST_TRANSACTION)
        return inspector.look(client, found)
    return hazards


def survey_agents(client: Client, topics: Topics) -> list[AgentStatus]:
    agents = []
    for member in client.members(topics.group_id):
        note = _newest_note(client, topics.group_id, member.partitions)
        held = [f"{p.topic}:{p.number}" for p in member.partitions if p.topic != topics.feedback]
        agents.append(
            AgentStatus(
                member.name,
                member.host,
                held,
                *map(note.get, ("model", "labels", "trained", "traffic", "shared")),
            )
        )
    return sorted(agents, key=lambda agent: agent.name)


def survey_model(follower: Follower) -> ModelStatus:
    follower.catch_up()
    model = follower.model
    return ModelStatus(
        model.identity,
        model.base_identity,
        model.label_count,
        *model.messages,
        model.trained,
        follower.expired,
        model.traffic_messages,
        model.traffic_slots,
    )


def labels_were_deleted(client: Client, topics: Topics) -> bool:
    """Whether the feedback topic is missing although the agents' group has run with it."""
    if client.describe([topics.feedback]):
        return False
    inbound = [
        partition for topic in client.describe(topics.inbound).values() for partition in topic.partitions
    ]
    return _newest_note(client, topics.group_id, inbound).get("feedback") == topics.feedback


def _newest_note(client: Client, group: str, partitions: Sequence[Partition]) -> dict[str, Any]:
    committed = client.committed(group, partitions).values() if partitions else ()
    notes = [json.loads(c.note) for c in committed if c.note.startswith('{"model"')]
    return max(notes, key=lambda note: note["at"], default={})
