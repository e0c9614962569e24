"""What the console knows, and the threads that keep it current from the topics."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from sms_agent.bus import Batch, BusError, Client, Interrupted, Offsets, TopicReader
from sms_agent.console.messages import Message
from sms_agent.console.recent import MOST_MESSAGES, Recent
from sms_agent.console.review import ReviewQueue, Waiting
from sms_agent.console.tail import Tail, fetching_little
from sms_agent.metrics import Metrics
from sms_agent.model import SpamFilter
from sms_agent.settings import Connection, Layout, Scoring, Topics
from sms_agent.stream.background import Background
from sms_agent.stream.live_model import LiveModel
from sms_agent.wire.formats import Format

RELEASE_HEADER = "sms-released"
_REVIEW_HISTORY = 100_000  # offsets read at the start
_LOOK_AGAIN_SECONDS = 2.0


def releases_in(batch: Batch) -> set[str]:
    """The fingerprints of the messages that these feedback records released."""
    headers = (header for headers in batch.headers() if headers for header in headers)
    return {value.decode(errors="replace") for name, value in headers if name == RELEASE_HEADER and value}


class Feeds:
    """Reads outside any group, so the agents never know of it. Whatever fails is tried again for ever."""

    def __init__(self, connection: Connection, topics: Topics, layout: Layout, scoring: Scoring) -> None:
        self.connection, self.topics, self.format = connection, topics, Format(layout)
        self._layout, self._scoring = layout, scoring
        self.model = scoring.load()
        self.model.warm_up()
        self.queue = ReviewQueue()
        self.recent = {"ham": Recent(), "spam": Recent()}
        self.tails = {"review": Tail(topics.review, _REVIEW_HISTORY, self.format, self.queue.add)}
        for (verdict, window), topic in zip(self.recent.items(), (topics.ham, topics.spam), strict=True):
            self.tails[verdict] = Tail(topic, MOST_MESSAGES, self.format, window.add, window.count_unread)
        self._checked = Tail(topics.checked, MOST_MESSAGES, self.format, self._add_checked)
        self.releases: set[str] = set()
        self.marks_read: Offsets = {}
        """How far `releases` has heard of the feedback topic."""
        self.labels_read: Offsets = {}
        """How far the model has."""
        self._marks_ready, self._model_ready = threading.Event(), threading.Event()
        self._background = Background()
        self._stop, self._problems = self._background.stop, self._background.problems

    def __enter__(self) -> Self:
        start, little = self._background.start, fetching_little(self.connection)
        start("model", self._follow_model, self.connection)
        start("marks", self._follow_marks, self.connection)
        start("checked", self._follow_checked, little)
        for name, tail in self.tails.items():
            start(name, partial(self._follow_tail, name, tail), little)
        return self

    def __exit__(self, *_: object) -> None:
        self._background.close()

    @property
    def ready(self) -> bool:
        events = self._marks_ready, self._model_ready, *(tail.ready for tail in self.tails.values())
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

    def _follow_checked(self, client: Client) -> None:
        """The topic is there only where `serve` runs, and elsewhere the console needs no right to it."""
        while not self._stop.is_set():
            with suppress(BusError):
                if client.describe([self._checked.topic]):
                    self._follow_tail("checked", self._checked, client)
            self._problems.pop("checked", None)
            self._stop.wait(_LOOK_AGAIN_SECONDS)

    def _add_checked(self, messages: Sequence[Message]) -> None:
        # With no fingerprint there is no release: the gateway has refused the message, and told its sender so.
        for verdict, window in self.recent.items():
            window.add(
                [replace(message, fingerprint=None) for message in messages if message.verdict == verdict]
            )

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

    def _follow_marks(self, client: Client) -> None:
        try:
            with TopicReader(client, [self.topics.feedback], start=self.marks_read) as reader:
                self._problems.pop("marks", None)
                while not self._stop.is_set():
                    self.releases |= releases_in(reader.poll(2000, 0.2))
                    self.marks_read = dict(reader.positions)
                    if reader.caught_up:
                        self._marks_ready.set()
        except BusError:
            self.marks_read = {}  # the topic may have been made again, and reading twice does no harm
            raise
