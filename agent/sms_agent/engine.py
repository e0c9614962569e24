"""Turns messages into decisions. It knows nothing of Kafka, HTTP or files, so all of them can share it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from sms_agent.model import SpamFilter, Verdicts

Column = Literal["senders", "accounts", "recipients", "times"]

UNDECODED, MISSING_PARTS = "undecoded", "missing_parts"
MARKS = {
    UNDECODED: "its bytes could not be decoded as text, so it goes to review",
    MISSING_PARTS: "it was judged before all of its parts had come",
}
"""The signals that come from how a message arrived, with their meanings."""


@dataclass(frozen=True)
class Messages:
    """A batch, in columns. Reading one costs time, so a column that `Engine.needs` lacks may be None."""

    texts: list[str]
    senders: Sequence[str | None] | None = None
    accounts: Sequence[str | None] | None = None
    recipients: Sequence[str | None] | None = None
    times: Sequence[int] | None = None  # in milliseconds since the epoch
    marks: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the rows that have each of MARKS

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Decisions:
    messages: Messages
    verdicts: "Verdicts"
    model: "SpamFilter"  # the one that decided


class Stage:
    """A step after the model. Override either verb, or both."""

    needs: Collection[Column] = ()

    def check(self, decisions: Decisions) -> "Verdicts":
        """The verdicts, changed or not. Count nothing here: a batch whose commit fails is checked again."""
        return decisions.verdicts

    def update(self, decisions: Decisions) -> None:
        """Called once for each batch, when its decisions are final."""


class Engine:
    """`model` gives the current model, since a running one is replaced when its file changes."""

    def __init__(self, model: "Callable[[], SpamFilter]", stages: Sequence[Stage] = ()) -> None:
        self._model, self._stages = model, stages

    @property
    def needs(self) -> frozenset[Column]:
        """The columns, besides the texts, that can bear on a decision now."""
        needs = {column for stage in self._stages for column in stage.needs}
        if self._model().rules.needs_senders:
            needs.add("senders")
        return frozenset(needs)

    def decide(self, messages: Messages) -> Decisions:
        """Changes nothing."""
        model = self._model()
        decisions = Decisions(messages, model.classify(messages.texts, messages.senders), model)
        for stage in self._stages:
            decisions = Decisions(messages, stage.check(decisions), model)
        return decisions

    def committed(self, decisions: Decisions) -> None:
        for stage in self._stages:
            stage.update(decisions)
