"""Plays the SMS gateway: sends messages to the agent, and reads back what it decided."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sms_agent.bus import Outgoing, TopicReader, Writer
from sms_agent.demo.agent import DemoError
from sms_agent.settings import Topics
from sms_agent.wire.labels import encode_label

Inbound = dict[str, str]

_MOST_UNANSWERED = 20_000  # the embedded broker is not made for long backlogs
_PATIENCE = 30.0


@dataclass(frozen=True, slots=True)
class Answer:
    id: str
    text: str
    verdict: str  # ham, spam or unreadable
    unsure: bool = False
    probability: float = 0.0
    reason: str = ""


def paced(messages: Iterable[Inbound], rate: float | None) -> Iterator[list[Inbound]]:
    """Small batches, `rate` messages a second; or large ones, as fast as they are taken."""
    source, due = iter(messages), time.monotonic()
    while batch := list(islice(source, max(1, int(rate / 20)) if rate else 2000)):
        time.sleep(max(0, due - time.monotonic()))
        yield batch
        due = max(due + len(batch) / rate, time.monotonic() - 1) if rate else 0


def send(writer: Writer, topics: Topics, messages: Sequence[Inbound]) -> None:
    writer.write(Outgoing(topics.inbound[0], [json.dumps(message).encode() for message in messages]))
    writer.flush()


class Gateway:
    """`reader` is on the ham, spam and dead-letter topics. `check` raises if the agent has died."""

    def __init__(
        self, writer: Writer, reader: TopicReader, topics: Topics, check: Callable[[], None]
    ) -> None:
        self._writer, self._reader, self._topics, self._check = writer, reader, topics, check
        self._unanswered = 0

    def stream(self, batches: Iterable[Sequence[Inbound]]) -> Iterator[list[Answer]]:
        """Send everything, and give the answers as they come, until each message has one."""
        for batch in batches:
            self.send(batch)
            self._unanswered += len(batch)
            yield self._receive(0)
            yield from self._drain(_MOST_UNANSWERED)
        yield from self._drain(0)

    def ask(self, messages: Sequence[Inbound]) -> list[Answer]:
        """The answers, in the order of the messages."""
        numbered = [message | {"id": f"check-{number}"} for number, message in enumerate(messages)]
        answers = {answer.id: answer for some in self.stream([numbered]) for answer in some}
        return [answers[message["id"]] for message in numbered]

    def send(self, messages: Sequence[Inbound]) -> None:
        self._check()
        send(self._writer, self._topics, messages)

    def label(self, text: str, label: str) -> None:
        self._writer.send(self._topics.feedback, encode_label(text, label))
        self._writer.flush()

    def _drain(self, most_left: int) -> Iterator[list[Answer]]:
        deadline = time.monotonic() + _PATIENCE
        while self._unanswered > most_left:
            if answers := self._receive(0.1):
                yield answers
                deadline = time.monotonic() + _PATIENCE
            elif time.monotonic() > deadline:
                raise DemoError(f"{self._unanswered:,} messages got no verdict within {_PATIENCE:g} s")

    def _receive(self, timeout: float) -> list[Answer]:
        self._check()
        batch = self._reader.poll(10_000, timeout)
        self._unanswered -= len(batch)
        return [
            Answer("", "", "unreadable") if topic == self._topics.dead_letter else _answer(value or b"")
            for topic, value in zip(batch.topics(), batch.values(), strict=True)
        ]


def _answer(value: bytes) -> Answer:
    d = json.loads(value)
    return Answer(
        d["id"], d["message"]["text"], d["verdict"], d["unsure"], d["spam_probability"], d["reason"]
    )
