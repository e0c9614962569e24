"""How good a set of verdicts was, and how far that can be trusted. Spam is the positive class."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_trainer.corpus import Flags, Rows

DRAWS = 4000
TITLES = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "mcc": "MCC",
    "spam_caught": "spam caught",
    "ham_blocked": "ham blocked",
}


class Confusion(NamedTuple):
    ham_delivered: int
    ham_blocked: int
    spam_missed: int
    spam_caught: int

    @classmethod
    def of(cls, spam: Flags, blocked: Flags) -> Confusion:
        return cls(*np.bincount(2 * spam + blocked, minlength=4).tolist())

    def measures(self) -> dict[str, float | None]:
        """None stands for a share of nothing, such as the precision of a model that never blocks."""
        values = _measures(np.array(self, np.float64))
        return {name: None if np.isnan(value) else float(value) for name, value in values.items()}


def _measures(cells: NDArray[np.float64]) -> dict[str, Any]:
    delivered, wronged, missed, caught = cells
    spread = np.sqrt((caught + wronged) * (caught + missed) * (delivered + wronged) * (delivered + missed))
    both_classes = (caught + missed > 0) & (delivered + wronged > 0)
    with np.errstate(invalid="ignore"):
        return {
            "accuracy": (delivered + caught) / cells.sum(axis=0),
            "precision": caught / (caught + wronged),
            "recall": caught / (caught + missed),
            "f1": 2 * caught / (2 * caught + wronged + missed),
            "mcc": np.where(
                both_classes, np.nan_to_num((caught * delivered - wronged * missed) / spread), np.nan
            ),
            "spam_caught": caught / (caught + missed),
            "ham_blocked": wronged / (wronged + delivered),
        }


def intervals(spam: Flags, blocked: Flags, templates: Rows) -> dict[str, tuple[float, float] | None]:
    """95% intervals from a Bayesian bootstrap over templates, since copies of one message err together.

    Half a message is added to each cell (Jeffreys' prior), so that a run without mistakes still shows doubt.
    """
    _, template = np.unique(templates, return_inverse=True)
    cells = np.bincount(4 * template + 2 * spam + blocked, minlength=4 * (template.max() + 1)).reshape(-1, 4)
    patterns, counts = np.unique(cells, axis=0, return_counts=True)
    random = np.random.RandomState(0)
    drawn = random.gamma(counts, size=(DRAWS, len(counts))) @ patterns + random.gamma(0.5, size=(DRAWS, 4))
    draws = _measures(drawn.T)
    found: dict[str, tuple[float, float] | None] = {}
    for name, value in Confusion.of(spam, blocked).measures().items():
        low, high = np.quantile(draws[name], [0.025, 0.975]).tolist()
        found[name] = None if value is None else (min(low, value), max(high, value))
    return found


@dataclass(frozen=True)
class ThresholdAdvice:
    wanted_ham_blocked: float
    threshold: float | None  # None if even 1 blocks more than is wanted
    ham_blocked: float
    ham_blocked_at_most: float  # the top of its interval
    spam_caught: float | None
    ham_needed: int  # to see so small a rate at all: the rule of three
    enough_ham: bool


def advise_threshold(
    spam: Flags, probability: NDArray[np.float64], templates: Rows, wanted: float
) -> ThresholdAdvice | None:
    """The lowest threshold that blocks no more than the wanted share of this ham; None without ham."""
    ham = np.sort(probability[~spam])[::-1]
    if not len(ham):
        return None
    highest_to_pass = ham[min(int(wanted * len(ham) + 1e-9), len(ham) - 1)]
    threshold = _just_above(float(highest_to_pass))
    blocked = probability >= (1 if threshold is None else threshold)
    values = Confusion.of(spam, blocked).measures()
    interval = intervals(spam, blocked, templates)["ham_blocked"] or (0, 1)
    needed = math.ceil(3 / wanted)
    enough = len(np.unique(templates[~spam])) >= needed
    return ThresholdAdvice(
        wanted, threshold, values["ham_blocked"] or 0, interval[1], values["spam_caught"], needed, enough
    )


def _just_above(probability: float) -> float | None:
    """A number that is short enough to type, with more digits the nearer it is to 0 or 1."""
    if probability >= 1:
        return None
    digits = min(15, 2 - math.floor(math.log10(max(min(probability, 1 - probability), 1e-6))))
    return min(1.0, round((math.floor(probability * 10**digits) + 1) / 10**digits, digits))


def shown(name: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.3f}" if name in ("f1", "mcc") else f"{value:.2%}"
