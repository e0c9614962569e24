"""Show the topics, the lag, the agents, the model, and whatever is lost or at risk.

Give it the agents' --model and --format, and it works out the model that they should be running.
"""

import dataclasses
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sms_agent.cli.output import aligned, write_lines
from sms_agent.logs import printable
from sms_agent.options import option
from sms_agent.settings import Connection, Layout, LocalState, Scoring, Topics

if TYPE_CHECKING:
    from sms_agent.stream.survey import AgentStatus, ModelStatus, TopicStatus

_UNTRAINED = "untrained: it blocks nothing by itself"


@dataclass(frozen=True, kw_only=True)
class Options:
    json: bool = option(False, "print one JSON object")
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring
    state: LocalState


def run(options: Options) -> int:
    from sms_agent.bus import connect
    from sms_agent.stream.hazards import traffic_not_shared
    from sms_agent.stream.snapshots import resume
    from sms_agent.stream.survey import survey_agents, survey_hazards, survey_model, survey_topics

    with connect(options.connection) as client:
        topics, agents = survey_topics(client, options.topics), survey_agents(client, options.topics)
        hazards, model = survey_hazards(client, options.topics), None
        if alone := [agent.name for agent in agents if agent.shares_traffic is False]:
            hazards.append(traffic_not_shared(options.topics.traffic, f"see the log of {', '.join(alone)}"))
        feedback = client.describe([options.topics.feedback]).get(options.topics.feedback)
        if feedback and not feedback.leaderless:
            base = options.scoring.load()
            with resume(client, options.topics, options.layout, base, options.state.state_dir) as follower:
                model = survey_model(follower)
    if options.json:
        status = {"group": options.topics.group_id, "topics": topics, "agents": agents, "model": model}
        print(json.dumps(status | {"hazards": hazards}, default=dataclasses.asdict))
    else:
        _print_topics(topics)
        _print_agents(options.topics.group_id, agents)
        if model:
            _print_model(model)
        for topic in topics:
            if topic.expired:
                print(f"Lost: {topic.expired:,} offsets of {topic.name} expired before any agent read them.")
        for hazard in hazards:
            print(f"Hazard {hazard.kind}: {printable(hazard.detail)}.")
    return 0


def _print_topics(topics: list[TopicStatus]) -> None:
    rows = [
        [t.name, str(t.partitions), f"{t.offsets:,}", "" if t.lag is None else f"{t.lag:,}"]
        if t.exists
        else [t.name, "missing", "", ""]
        for t in topics
    ]
    _print_table([["topic", "partitions", "offsets", "lag"], *rows])


def _print_agents(group: str, agents: list[AgentStatus]) -> None:
    if not agents:
        print(f"No agent is running in group {group}.\n")
        return
    rows = [["agent", "host", "partitions", "model at last commit"]]
    for agent in agents:
        model = f"{agent.model}, {agent.labels:,} labels" if agent.model else "no commit yet"
        model += f", {_UNTRAINED}" if agent.trained is False else ""
        rows.append(
            [printable(agent.name), printable(agent.host), str(len(agent.partitions)), printable(model)]
        )
    _print_table(rows)


def _print_model(model: ModelStatus) -> None:
    print(f"Model {model.identity}: base {model.base} with {model.labels:,} labels.")
    print(f"It has counted {model.ham:,} ham and {model.spam:,} spam.")
    print(
        f"It knows the traffic from {model.traffic_messages:,} recent messages, in {model.traffic_slots:,} slots."
    )
    if not model.trained:
        print(f"It is {_UNTRAINED}.")
    if model.expired_offsets:
        print(f"It lacks the labels at {model.expired_offsets:,} offsets that have expired from the topic.")


def _print_table(rows: list[list[str]]) -> None:
    write_lines([*aligned(rows), ""])
