"""Runs the guards, applies the thresholds, and hands out the result as `Verdicts`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp

import numpy as np
from numpy.typing import NDArray

from sms_agent.machine import Array, entry
from sms_agent.model.base import Base
from sms_agent.model.evidence import BLOCK, NO_RULE
from sms_agent.model.guards import GUARDS
from sms_agent.model.verbs import MODEL, REASONS, VERDICT

SIGNALS = GUARDS.meanings
_SIGNAL_BITS = 40  # above them stands the number of a rule
_COLUMNS = "probability", "spam", "unsure", "reason_code", "category_code", "signal_bits"
_apply_guards = GUARDS.apply
_VERDICT = np.zeros(1, VERDICT)  # scratch: compiled code holds the interpreter's lock


@dataclass(frozen=True)
class Verdicts:
    """An element for each text. An unsure text is never spam."""

    probability: NDArray[np.float64]
    spam: NDArray[np.bool_]
    unsure: NDArray[np.bool_]
    reason_code: NDArray[np.uint8]  # indexes REASONS
    category_code: NDArray[np.uint8]  # indexes `categories`
    signal_bits: NDArray[np.int64]  # a bit for each of `signal_names`
    categories: tuple[str, ...]
    name_of_rule: Callable[[int], str]
    features: int  # in all the texts
    unseen: int  # of those, the ones that the model has no count for
    signal_names: tuple[str, ...] = tuple(SIGNALS)

    def __len__(self) -> int:
        return len(self.probability)

    @property
    def reason(self) -> NDArray[np.str_]:
        return np.array(REASONS)[self.reason_code]

    @property
    def category(self) -> NDArray[np.str_]:
        return np.array(self.categories)[self.category_code]

    @property
    def signals(self) -> list[tuple[str, ...]]:
        """For each text, the names of the guards that bore on it, and of the rule if one did."""
        return list(map(self.signal_sets.__getitem__, self.signal_code.tolist()))

    @property
    def signal_code(self) -> NDArray[np.intp]:
        """Indexes `signal_sets`, of which a batch has few."""
        return self._distinct_signals[1]

    @cached_property
    def signal_sets(self) -> list[tuple[str, ...]]:
        return [
            tuple(name for bit, name in enumerate(self.signal_names) if bits >> bit & 1)
            + ((self.name_of_rule(bits >> _SIGNAL_BITS),) if bits >> _SIGNAL_BITS else ())
            for bits in self._distinct_signals[0].tolist()
        ]

    def take(self, rows: Array) -> Verdicts:
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def overruled(
        self,
        rows: Array,
        signal: str,
        spam: bool | None = None,
        unsure: bool | None = None,
        reason: str | None = None,
    ) -> Verdicts:
        """For a stage of the engine: the same verdicts, with a signal added to some rows and these changes."""
        names = tuple(dict.fromkeys((*self.signal_names, signal)))
        if len(names) > _SIGNAL_BITS:
            raise ValueError(f"a batch can have {_SIGNAL_BITS} different signals")
        changed = replace(self, signal_names=names, **{name: getattr(self, name).copy() for name in _COLUMNS})
        changed.signal_bits[rows] |= 1 << names.index(signal)
        code = None if reason is None else REASONS.index(reason)
        for column, value in (changed.spam, spam), (changed.unsure, unsure), (changed.reason_code, code):
            if value is not None:
                column[rows] = value
        changed.unsure[changed.spam] = False
        return changed

    @cached_property
    def _distinct_signals(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        distinct = np.unique(self.signal_bits)
        return distinct, np.searchsorted(distinct, self.signal_bits)


class Tally:
    """The columns of `Verdicts` while they are being filled."""

    def __init__(self, count: int) -> None:
        self.probability, self.signals = np.empty(count), np.empty(count, np.int64)
        self.flags = np.empty((4, count), np.uint8)  # spam, unsure, reason, and the category's column
        self.features = self.unseen = 0

    def decide(self, texts: Array, evidence: Array, first: int, policy: tuple[Array, int, int]) -> None:
        """`policy` is a row of two thresholds, for all texts or for each; then the evidence that all share."""
        _decide(texts, evidence, _VERDICT, *policy, first, self.probability, self.flags, self.signals)

    def verdicts(self, base: Base, name_of_rule: Callable[[int], str]) -> Verdicts:
        marks, flags = self.flags.view(np.bool_), self.flags
        columns = (
            self.probability,
            marks[0],
            marks[1],
            flags[2],
            base.category_of_column.take(flags[3]),
            self.signals,
        )
        return Verdicts(*columns, base.category_names, name_of_rule, self.features, self.unseen)


@entry
def _decide(
    texts: Array,
    evidence: Array,
    verdicts: Array,
    thresholds: Array,
    fewest_messages: int,
    subscribers_to_block: int,
    first: int,
    probabilities: Array,
    flags: Array,
    signals: Array,
) -> None:
    verdict = verdicts[0]
    for number in range(len(texts)):
        found, out = evidence[number], first + number
        found.fewest_messages, found.subscribers_to_block = fewest_messages, subscribers_to_block
        verdict.log_odds, verdict.signals, verdict.reason = found.log_odds, 0, MODEL
        verdict.spared = verdict.reviewed = verdict.calmed = False
        _apply_guards(texts[number], found, verdict)

        probability = 1 / (1 + exp(min(-verdict.log_odds, 700))) if verdict.log_odds > -np.inf else 0.0
        own = min(out, len(thresholds) - 1)
        spam = probability >= thresholds[own, 0] and not verdict.spared
        doubted = probability >= thresholds[own, 1] and not verdict.calmed
        probabilities[out], flags[0, out], flags[1, out] = (
            probability,
            spam,
            not spam and (verdict.reviewed or doubted),
        )
        flags[2, out] = verdict.reason
        flags[3, out] = (
            0 if found.unfamiliar else found.spam_column if probability >= 0.5 else found.ham_column
        )
        by_sender = found.sender_rule != NO_RULE and found.link_rule != BLOCK
        signals[out] = verdict.signals | found.rule_numbers[0 if by_sender else 1] << _SIGNAL_BITS
