"""What a cluster says about the topics and the agents, and the model that its labels add up to."""

import json
from dataclasses import dataclass
from typing import Any

from sms_agent.bus import Client, Partition, lag
from sms_agent.bus.port import TopicInfo
from sms_agent.settings import Topics
from sms_agent.stream.follower import Follower


@dataclass(frozen=True)
class TopicStatus:
    name: str
    exists: bool
    partitions: int = 0
    offsets: int = 0  # transaction markers take one each
    lag: int | None = None  # of the agents, in an inbound topic


@dataclass(frozen=True)
class AgentStatus:
    """The model is the one that made the last commit to the agent's partitions."""

    name: str
    host: str
    partitions: list[str]
    model: str | None
    labels: int | None
    trained: bool | None


@dataclass(frozen=True)
class ModelStatus:
    identity: str
    base: str
    labels: int
    ham: int
    spam: int
    trained: bool
    expired_offsets: int


def survey_topics(client: Client, topics: Topics) -> list[TopicStatus]:
    found = client.describe(topics.all)

    def status(name: str, topic: TopicInfo) -> TopicStatus:
        held = sum(client.end_offsets(topic.partitions).values())
        held -= sum(client.first_offsets(topic.partitions).values())
        behind = (
            sum(lag(client, topics.group_id, topic.partitions).values()) if name in topics.inbound else None
        )
        return TopicStatus(name, True, len(topic.partitions), held, behind)

    return [status(name, found[name]) if name in found else TopicStatus(name, False) for name in topics.all]


def survey_agents(client: Client, topics: Topics) -> list[AgentStatus]:
    agents = []
    for member in client.members(topics.group_id):
        note = _newest_note(client, topics.group_id, member.partitions)
        held = [f"{p.topic}:{p.number}" for p in member.partitions if p.topic != topics.feedback]
        agents.append(
            AgentStatus(member.name, member.host, held, *map(note.get, ("model", "labels", "trained")))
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
    )


def _newest_note(client: Client, group: str, partitions: tuple[Partition, ...]) -> dict[str, Any]:
    committed = client.committed(group, partitions).values() if partitions else ()
    notes = [json.loads(c.note) for c in committed if c.note.startswith('{"model"')]
    return max(notes, key=lambda note: note["at"], default={})
