"""Turns messages into decisions. It knows nothing of Kafka, HTTP or files, so all of them can share it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

if TYPE_CHECKING:
    from sms_agent.model import Rules, SpamFilter, Verdicts
    from sms_agent.text.columns import Facts

Column = Literal["senders", "accounts", "recipients", "times"]
COLUMNS: frozenset[Column] = frozenset(get_args(Column))

UNDECODED, MISSING_PARTS = "undecoded", "missing_parts"
SHADOW, WOULD_BLOCK = "shadow", "would_block"
ENGINE_SIGNALS = {
    UNDECODED: "Its bytes could not be decoded as text, so they may hide anything.",
    MISSING_PARTS: "It was judged before all of its parts had come.",
    "account_threshold": "Its score lay between its account's own threshold and the usual one.",
    "category_rule": "The rules file blocks its category, or sends it to review.",
    "suspended": "Its account is suspended.",
    "block_list": "One of its links or numbers is in a block list.",
    "burst": "Its wording or domain is new, and is coming from many numbers.",
    SHADOW: "It was judged in shadow mode, which delivers everything.",
    WOULD_BLOCK: "Outside shadow mode it would have been blocked.",
}
"""The signals that the engine and its stages add to the guards', with their meanings."""


@dataclass(frozen=True)
class Messages:
    """A batch, in columns. Reading one costs time, so a column that `Engine.needs` lacks may be None."""

    texts: list[str]
    senders: Sequence[str | None] | None = None
    accounts: Sequence[str | None] | None = None
    recipients: Sequence[str | None] | None = None
    times: Sequence[int] | None = None  # in milliseconds since the epoch
    marks: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the rows that have each of those two
    read_again: Callable[[Sequence[int]], Messages] | None = None  # some rows, with every column

    def __len__(self) -> int:
        return len(self.texts)

    def sample(self, rows: Sequence[int]) -> Messages:
        """These rows with all that is known of them, for a stage that needs no column of the others."""
        if self.read_again:
            return self.read_again(rows)
        columns: tuple[Any, ...] = self.texts, self.senders, self.accounts, self.recipients, self.times
        taken: list[Any] = [column and list(map(column.__getitem__, rows)) for column in columns]
        return Messages(*taken)


@dataclass(frozen=True)
class Decisions:
    messages: Messages
    verdicts: Verdicts
    model: SpamFilter  # the one that decided
    rules: Rules  # the ones that it used; another thread may have given it new ones since
    facts: Facts  # what it read in the texts
    kept: dict[Stage, Any] = field(default_factory=dict)  # by a stage's `check`, for its `update`


class Stage:
    """A step after the model. Override either verb, or both."""

    def needs(self, rules: Rules) -> Collection[Column]:
        """The columns that it reads under these rules."""
        return ()

    def check(self, decisions: Decisions) -> Verdicts:
        """The verdicts, changed or not. Count nothing here: a batch whose commit fails is checked again."""
        return decisions.verdicts

    def update(self, decisions: Decisions) -> None:
        """Called once for each batch, when its decisions are final."""


class Engine:
    """`model` gives the current model, since a running one is replaced when its file changes."""

    def __init__(self, model: Callable[[], SpamFilter], stages: Sequence[Stage] = ()) -> None:
        self._model, self._stages = model, stages

    @property
    def needs(self) -> frozenset[Column]:
        """The columns, besides the texts, that can bear on a decision now."""
        needs = {column for stage in self._stages for column in stage.needs(self._model().rules)}
        if self._model().rules.needs_senders:
            needs.add("senders")
        if self._model().needs_accounts:
            needs.add("accounts")
        return frozenset(needs)

    def decide(self, messages: Messages) -> Decisions:
        """Changes nothing."""
        model = self._model()
        rules = model.rules
        verdicts, facts = model.examine(messages.texts, rules, messages.senders, messages.accounts)
        for signal, rows in messages.marks.items():
            verdicts = _marked(verdicts, signal, rows) if rows else verdicts
        decisions = Decisions(messages, verdicts, model, rules, facts)
        for stage in self._stages:
            decisions = Decisions(messages, stage.check(decisions), model, rules, facts, decisions.kept)
        return decisions

    def committed(self, decisions: Decisions) -> None:
        for stage in self._stages:
            stage.update(decisions)


def meaning(signal: str) -> str:
    """A signal in plain words."""
    from sms_agent.model import SIGNALS

    if signal.startswith("limit:"):
        return f"It was over the limit named {signal.removeprefix('limit:')}."
    if signal.startswith("rule:"):
        section, _, entry = signal.removeprefix("rule:").partition(":")
        return f"The rules file has {entry} under {section}."
    return (SIGNALS | ENGINE_SIGNALS).get(signal, "This version does not know that signal.")


def _marked(verdicts: Verdicts, signal: str, rows: Sequence[int]) -> Verdicts:
    import numpy as np  # `--help` imports this module

    marked = np.zeros(len(verdicts), bool)
    marked[rows] = True
    if signal == UNDECODED:  # never clean by the model's word alone
        verdicts = verdicts.overruled(marked & (verdicts.reason == "model"), signal, unsure=True)
    return verdicts.overruled(marked, signal)
