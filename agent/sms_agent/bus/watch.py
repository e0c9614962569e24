"""Notices when a name no longer stands for the same topic. Kafka's clients carry their place over regardless."""

import time
from collections.abc import Sequence
from concurrent.futures import Future

from sms_agent.bus.deadline import in_background
from sms_agent.bus.port import Client, Interrupted, MissingTopic, TopicInfo

_FRESH_SECONDS = 0.05  # too short for a topic to be deleted, made again and filled
_GLANCE_EVERY = 1.0


class TopicWatch:
    """Both checks raise `Interrupted` once a topic has been deleted, made or given more partitions."""

    def __init__(self, client: Client, names: Sequence[str]) -> None:
        self._client, self._names = client, names
        self._asked_at = self.confirmed_at = time.monotonic()
        self.topics = client.describe(names)
        self._answer: Future[dict[str, TopicInfo]] | None = None

    def confirm(self) -> None:
        """Make sure that what has just been read came from these topics."""
        if (now := time.monotonic()) - self.confirmed_at > _FRESH_SECONDS:
            self._answer, self._asked_at = None, now
            self._compare(self._client.describe(self._names))

    def glance(self) -> None:
        """Ask now and then, without waiting for the answer or minding a failure."""
        if self._answer is None:
            if time.monotonic() - self._asked_at > _GLANCE_EVERY:
                self._asked_at = time.monotonic()
                self._answer = in_background("watching topics", lambda: self._client.describe(self._names))
        elif self._answer.done():
            answer, self._answer = self._answer, None
            if not answer.exception():
                self._compare(answer.result())

    def _compare(self, found: dict[str, TopicInfo]) -> None:
        for name in self._names:
            before, now = self.topics.get(name), found.get(name)
            if before and not now:
                raise MissingTopic(f"topic {name} has been deleted")
            if before != now:
                grown = before and now and before.id == now.id
                raise Interrupted(f"topic {name} has {'other partitions' if grown else 'been made anew'}")
        self.topics, self.confirmed_at = found, self._asked_at
