"""Puts an agent together from its settings, and takes it down in order."""

import contextlib
import gc
import logging
import threading
from collections.abc import Iterator

from sms_agent.behaviour.watch import Watch, stages, warm_up
from sms_agent.bus import BusError, Client, Membership, connect, ensure_topics
from sms_agent.bus.deadline import patiently
from sms_agent.bus.topics import ensure_alerts, ensure_traffic, record_limit
from sms_agent.engine import Engine
from sms_agent.metrics import Metrics
from sms_agent.settings import AgentSettings, Scoring, Topics
from sms_agent.stream.agent import Agent
from sms_agent.stream.candidate import Candidate
from sms_agent.stream.counting import Counting
from sms_agent.stream.endpoints import Endpoints
from sms_agent.stream.health import Health
from sms_agent.stream.judge import Judge
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.monitor import Monitor
from sms_agent.stream.observing import Observer, Sharing
from sms_agent.stream.snapshots import Snapshots
from sms_agent.stream.survey import labels_were_deleted
from sms_agent.stream.waiting import WaitingRoom
from sms_agent.wire.formats import Format

log = logging.getLogger(__name__)


@contextlib.contextmanager
def assembled(settings: AgentSettings, stop: threading.Event) -> Iterator[Agent]:
    topics, layout, running = settings.topics, settings.layout, settings.running
    Format(layout)  # refuse a bad one before anything is created
    metrics = Metrics()
    candidate = Scoring(running.candidate).load() if running.candidate else None
    with contextlib.ExitStack() as parts:
        keep = parts.enter_context
        health = keep(Health(running.stall_timeout))
        keep(Endpoints(running.metrics_host, running.metrics_port, metrics, health))
        folder = settings.state.state_dir
        snapshots = keep(Snapshots(folder, running.snapshot_interval, metrics)) if folder else None

        client = keep(connect(settings.connection))
        log.info("Connected with %s; delivery is %s", client.name, settings.delivery.delivery)
        ensure_topics(client, topics, _topics_to_make(client, topics), running.partitions)
        with contextlib.suppress(BusError):  # it can do without, and says so
            ensure_traffic(client, topics.traffic)
            ensure_alerts(client, topics.alerts)
        model = keep(LiveModel(client, topics, layout, settings.scoring, snapshots, metrics))
        warm_up(model.follower.model)
        health.watch()

        record_bytes = settings.delivery.max_record_bytes or record_limit(client, topics.outputs)
        membership = Membership.of(
            topics.group_id, [*topics.inbound, topics.feedback], settings.delivery, record_bytes
        )
        monitor = keep(Monitor(settings.connection, topics, model, health, metrics))
        observer = Observer(record_bytes)
        sharing = Sharing(client, observer, model, metrics)
        watch = Watch(running.observe, record_bytes)
        counting = keep(Counting(client, topics, watch, sharing, metrics))
        steps = stages(watch, running.shadow) + [observer] * running.observe
        if candidate:
            steps.append(Candidate(candidate, running.candidate_examples, metrics))
        engine = Engine(lambda: model.follower.model, steps)
        judge = Judge(topics, layout, record_bytes, engine, WaitingRoom(running.part_timeout))
        # A batch makes many short-lived objects and no cycles; do not search all the others for its sake.
        gc.freeze()
        gc.set_threshold(max(gc.get_threshold()[0], 10 * running.batch_size))
        yield Agent(
            client,
            membership,
            model,
            judge,
            sharing,
            counting,
            monitor,
            health,
            metrics,
            running.batch_size,
            stop,
        )


def _topics_to_make(client: Client, topics: Topics) -> list[str]:
    if patiently(lambda: labels_were_deleted(client, topics)):
        log.error("%s has been deleted. An empty one would hide that, so none is made", topics.feedback)
        return [name for name in topics.all if name != topics.feedback]
    return list(topics.all)
