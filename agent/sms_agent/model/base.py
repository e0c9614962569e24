"""The trained part of a model. It never changes while running, so its weights are worked out once.

Each occupied slot has a row of weights, in eighths of a nat: its evidence for ham, its evidence for spam, and then
how much likelier it is in each category than in that category's class. Slots with equal rows share one.
"""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import mmh3
import numpy as np

from sms_agent.machine import ROW_WIDTH, Array, aligned, records
from sms_agent.model import bayes
from sms_agent.model.calibration import Calibration
from sms_agent.text.columns import RISKS
from sms_agent.text.features import FAMILIES
from sms_agent.text.reading import Reader

FOR_HAM, FOR_SPAM, FIRST_CATEGORY = range(3)
WORDS, KNOWN_WORDS = ROW_WIDTH - 2, ROW_WIDTH - 1  # columns of ones while scoring, whose sums are counts
MOST_CATEGORIES = WORDS - FIRST_CATEGORY
OF_SPAM, OF_HAM, OF_HAM_OR_CHAT = range(3)  # the rows of `leads`
STEP = 1 / 8
UNKNOWN = "unknown"
IGNORED = len(FAMILIES)  # in place of a family: its scales are zero
_NAMED_IN_CODE = "code", "notice", "personal"

# The calibration and the categories, as compiled code reads them.
NUMBERS = records(
    [
        ("intercepts", "f8", RISKS),
        *((name, "f8") for name in ("familiar", "passage_penalty", "category_slope")),
        (
            "leads",
            "f4",
            (3, ROW_WIDTH),
        ),  # each category's head start in a choice; far behind if it is not in it
        *((f"is_{name}", "u1", ROW_WIDTH) for name in _NAMED_IN_CODE),
    ]
)


class Categories(NamedTuple):
    """`notice/bank` and `notice/travel` are counted apart, and both are shown as `notice`."""

    ham: tuple[str, ...] = ()
    spam: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Base:
    reader: Reader
    calibration: Calibration
    categories: Categories
    messages: Array  # (ham, spam) that were counted. The starter's recipe weighs some as fractions.
    slots: Array  # the occupied ones, in order
    counts: Array  # (ham, spam) for each of those
    rows: Array  # in `weights`, for each of those
    weights: Array  # row 0 is zeros, for the slots that are not occupied

    def __post_init__(self) -> None:
        """Compiled code trusts these, and they may come from a file."""
        shaped = len(self.slots) == len(self.counts) == len(self.rows) and self.weights.shape[1:] == (
            ROW_WIDTH,
        )
        inside = self.slots.max(initial=0) < self.reader.settings.slots and self.rows.max(initial=0) < len(
            self.weights
        )
        counted = self.messages.shape == (2,) and self.messages.min() >= 0 and self.counts.min(initial=0) >= 0
        if not (shaped and inside and counted and sum(map(len, self.categories)) <= MOST_CATEGORIES):
            raise ValueError("its counts are impossible")

    @classmethod
    def of(
        cls,
        reader: Reader,
        calibration: Calibration,
        counts: Array,
        by_category: CategoryWeights | None = None,
    ) -> Base:
        """`counts` has (ham, spam) for every slot, and for the messages themselves in a last row."""
        slots = np.flatnonzero(counts[:-1, 0] + counts[:-1, 1]).astype(np.uint32)
        occupied, messages = counts[slots].astype(np.float32), counts[-1].astype(np.float64)
        steps = in_steps(bayes.weights(occupied, messages, bayes.smoothing(calibration.alpha, messages)))
        patterns = by_category.row_of_slot[slots] if by_category else np.zeros(len(slots), np.int64)
        distinct, rows = np.unique(patterns.astype(np.int64) << 8 | steps.view(np.uint8), return_inverse=True)
        weights = np.zeros((len(distinct) + 1, ROW_WIDTH), np.int8)
        if by_category:
            weights[1:] = by_category.weights[distinct >> 8]
        signed = distinct.astype(np.int8)
        weights[1:, FOR_HAM], weights[1:, FOR_SPAM] = np.minimum(signed, 0), np.maximum(signed, 0)
        categories = by_category.categories if by_category else Categories()
        return cls(
            reader, calibration, categories, messages, slots, occupied, (rows + 1).astype(np.uint32), weights
        )

    def all_counts(self) -> Array:
        """In the form that `of` takes."""
        counts = np.zeros((self.reader.settings.slots + 1, 2))
        counts[self.slots], counts[-1] = self.counts, self.messages
        return counts

    def raw_log_odds(self, texts: list[str], more_counts: Array, alpha: float | None) -> Array:
        """Plain naive Bayes, with some more counts added. Those may have fewer slots."""
        counts, result = self.all_counts(), np.zeros(len(texts))
        counts[:-1] += np.tile(more_counts[:-1], ((len(counts) - 1) // (len(more_counts) - 1), 1))
        counts, messages = counts[:-1], counts[-1] + more_counts[-1]
        if not messages.all():
            return result
        a = np.full(2, float(alpha)) if alpha else bayes.smoothing(self.calibration.alpha, messages)
        for reading in self.reader.read(texts):
            weights = bayes.weights(counts[reading.features & len(counts) - 1], messages, a)
            result[reading.rows] = np.bincount(reading.text_of_each_feature(), weights, len(reading.texts))
        return result + bayes.baseline(counts[counts.any(axis=1)], messages, a)

    @cached_property
    def row_of_slot(self) -> Array:
        rows = np.zeros(self.reader.settings.slots, np.uint32)
        rows[self.slots] = self.rows
        return rows

    @cached_property
    def scoring_weights(self) -> Array:
        weights = aligned(self.weights)
        weights[:, WORDS] = weights[1:, KNOWN_WORDS] = 1
        return weights

    @cached_property
    def scales(self) -> Array:
        """For each family, what one step of each column adds to the log-odds."""
        scales = np.zeros((IGNORED + 1, ROW_WIDTH), np.float32)
        scales[:IGNORED, :WORDS], scales[FAMILIES.index("words"), WORDS:] = STEP, 1
        scales[:IGNORED, [FOR_SPAM, FOR_HAM]] *= np.reshape(self.calibration.slopes, (2, -1)).T
        return aligned(scales)

    @cached_property
    def category_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._column_names))

    @cached_property
    def category_of_column(self) -> Array:
        return np.array([self.category_names.index(name) for name in self._column_names], np.uint8)

    @cached_property
    def numbers(self) -> Array:
        numbers, names = np.zeros(1, NUMBERS), self._column_names
        for name in ("intercepts", "familiar", "passage_penalty", "category_slope"):
            numbers[name] = getattr(self.calibration, name)
        leads, first_spam = numbers["leads"][0], FIRST_CATEGORY + len(self.categories.ham)
        leads[:], leads[:, 0] = -1e30, -1e20  # column 0 stands for no category
        leads[OF_SPAM, first_spam : len(names)] = leads[OF_HAM:, FIRST_CATEGORY:first_spam] = 0
        leads[OF_HAM_OR_CHAT, : len(names)] += self.calibration.chat_lead * np.equal(names, "personal")
        for name in _NAMED_IN_CODE:
            numbers[f"is_{name}"][0, : len(names)] = np.equal(names, name)
        return numbers

    @cached_property
    def identity(self) -> str:
        settings, knowledge = self.reader.settings, self.reader.knowledge
        described = repr((astuple(settings), self.categories, knowledge.digest))
        calibration = np.hstack(astuple(self.calibration), dtype=float)
        arrays = calibration, self.messages, self.slots, self.counts, self.rows, self.weights
        return mmh3.hash_bytes(
            b"".join([described.encode(), *map(mmh3.hash_bytes, map(bytes, arrays))])
        ).hex()[:12]

    @property
    def _column_names(self) -> list[str]:
        return [UNKNOWN] * FIRST_CATEGORY + [
            name.partition("/")[0] for side in self.categories for name in side
        ]


class CategoryWeights(NamedTuple):
    """The categories' columns of some rows of weights, and each slot's row."""

    categories: Categories
    row_of_slot: Array
    weights: Array


def in_steps(weights: Array) -> Array:
    return np.clip(np.rint(weights / STEP), -127, 127).astype(np.int8)
