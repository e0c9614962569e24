"""What the console knows, and the threads that keep it current from the topics."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from sms_agent.bus import Client, Interrupted, Offsets, TopicReader, connect
from sms_agent.console.alerts import OpenAlerts
from sms_agent.console.ledger import Ledger
from sms_agent.console.messages import Message, parse_dead_letter, parse_message
from sms_agent.console.recent import MOST_MESSAGES, Recent
from sms_agent.console.review import ReviewQueue, Waiting
from sms_agent.console.tail import Tail, fetching_little
from sms_agent.errors import SmsFilterError
from sms_agent.metrics import Metrics
from sms_agent.model import SpamFilter
from sms_agent.settings import Connection, Layout, Scoring, Topics
from sms_agent.stream.background import Background
from sms_agent.stream.live_model import LiveModel
from sms_agent.wire.formats import Format

_REVIEW_HISTORY = 100_000  # offsets read at the start
_ALERT_HISTORY = 10_000  # offsets of each partition
_LOOK_AGAIN_SECONDS = 2.0


class Feeds:
    """Reads outside any group, so the agents never know of it. Whatever fails is tried again for ever."""

    def __init__(self, connection: Connection, topics: Topics, layout: Layout, scoring: Scoring) -> None:
        self.connection, self.topics, self.format = connection, topics, Format(layout)
        self._layout, self._scoring = layout, scoring
        self.model = scoring.load()
        self.model.warm_up()
        self.queue = ReviewQueue()
        self.recent = {"ham": Recent(), "spam": Recent(), "dead": Recent()}
        parse = partial(parse_message, format=self.format)
        self.tails = {"review": Tail(topics.review, _REVIEW_HISTORY, parse, self.queue.add)}
        for verdict, topic in ("ham", topics.ham), ("spam", topics.spam):
            window = self.recent[verdict]
            self.tails[verdict] = Tail(topic, MOST_MESSAGES, parse, window.add, window.count_unread)
        self._optional_tails = {
            # There is no release of these: the gateway has refused the message, and told its sender so.
            "checked": Tail(topics.checked, MOST_MESSAGES, partial(parse, releasable=False), self._add),
            "dead": Tail(topics.dead_letter, MOST_MESSAGES, parse_dead_letter, self._add),
        }
        self.ledger = Ledger(self.format)
        self.alerts = OpenAlerts()
        self.agents: int | None = None
        """How many are in the group; None if the console may not ask."""
        self.labels_read: Offsets = {}
        """How far the model has heard of the feedback topic."""
        self._ledger_ready, self._model_ready = threading.Event(), threading.Event()
        self._background = Background()
        self._stop, self._problems = self._background.stop, self._background.problems

    def __enter__(self) -> Self:
        start, little = self._background.start, fetching_little(self.connection)
        start("model", self._follow_model, self.connection)
        start("ledger", self._follow_ledger, self.connection)
        start("agents", partial(self._if_allowed, "agents", self._count_agents), self.connection)
        start("alerts", partial(self._if_allowed, "alerts", self._follow_alerts), little)
        for name, tail in self._optional_tails.items():
            start(name, partial(self._if_allowed, name, partial(self._follow_if_there, name, tail)), little)
        for name, tail in self.tails.items():
            start(name, partial(self._follow_tail, name, tail), little)
        return self

    def __exit__(self, *_: object) -> None:
        self._background.close()

    @property
    def ready(self) -> bool:
        events = self._ledger_ready, self._model_ready, *(tail.ready for tail in self.tails.values())
        return all(event.is_set() for event in events)

    @property
    def problem(self) -> str | None:
        return next(iter(self._problems.copy().values()), None)

    def waiting(self) -> list[Waiting]:
        """Empty until ready, since labels may be missing that settle part of the queue."""
        return self.queue.waiting(self.model) if self.ready else []

    def caught_up_model(self) -> SpamFilter:
        if not self._model_ready.is_set():
            raise Interrupted("the console has not read all the labels yet")
        return self.model

    def _if_allowed(self, name: str, job: Callable[[Client], None], client: Client) -> None:
        """For what the console can do without, and so needs no right to."""
        while not self._stop.is_set():
            self._problems.pop(name, None)
            with suppress(SmsFilterError):
                job(client)
            self._stop.wait(_LOOK_AGAIN_SECONDS)

    def _count_agents(self, _: Client) -> None:
        """Never with librdkafka, which aborts the process if a broker returns after a group's look-up timed out."""
        own = self.connection.client_property if self.connection.client == "kafka-python" else ()
        self.agents = None
        with connect(replace(self.connection, client="kafka-python", client_property=own)) as client:
            while not self._stop.is_set():
                self.agents = len(client.members(self.topics.group_id))
                self._stop.wait(_LOOK_AGAIN_SECONDS)

    def _follow_alerts(self, client: Client) -> None:
        topic, alerts = self.topics.alerts, OpenAlerts()
        if client.describe([topic]):
            with TopicReader(client, [topic], last=_ALERT_HISTORY) as reader:
                while not self._stop.is_set():
                    alerts.read(reader.poll(500, 0.2))
                    if reader.caught_up:
                        self.alerts = alerts

    def _follow_if_there(self, name: str, tail: Tail, client: Client) -> None:
        if client.describe([tail.topic]):
            self._follow_tail(name, tail, client)

    def _add(self, messages: Sequence[Message]) -> None:
        for verdict, window in self.recent.items():
            window.add([message for message in messages if message.verdict == verdict])

    def _follow_tail(self, name: str, tail: Tail, client: Client) -> None:
        while not self._stop.is_set():
            with tail.open(client) as reader:
                self._problems.pop(name, None)
                rest = tail.follow(client, reader, self._stop)
            self._stop.wait(rest)

    def _follow_model(self, client: Client) -> None:
        with LiveModel(client, self.topics, self._layout, self._scoring, None, Metrics()) as live:
            self._problems.pop("model", None)
            while not self._stop.is_set():
                live.learn(0.2)
                live.tend()
                if live.follower.caught_up:
                    self.model, self.labels_read = live.follower.model, live.follower.positions
                    self._model_ready.set()

    def _follow_ledger(self, client: Client) -> None:
        ledger = Ledger(self.format)  # afresh after a failure, since the topic may have been made again
        with TopicReader(client, [self.topics.feedback]) as reader:
            self._problems.pop("ledger", None)
            while not self._stop.is_set():
                ledger.read(reader.poll(2000, 0.2), reader.positions)
                if reader.caught_up:
                    self.ledger = ledger
                    self._ledger_ready.set()
