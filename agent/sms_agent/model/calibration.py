"""From naive Bayes weights to a probability that can be trusted.

Features are far from independent, so their plain sum is wildly overconfident. Instead each family's evidence for
spam and for ham is summed apart, scaled by the text's length, and given to a logistic regression, along with the
text's risk.
"""

from dataclasses import dataclass
from math import isfinite, sqrt

import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.machine import Array, inlined
from sms_agent.text.columns import RISKS
from sms_agent.text.features import FAMILIES

SUMS = 2 * len(FAMILIES)
SHORTEST = 16  # features: a text with fewer is scaled as if it had these


class ThresholdError(SmsFilterError, ValueError):
    """The thresholds are not probabilities."""


@dataclass(frozen=True)
class Thresholds:
    """Blocking a real message counts as nine missed spams, so a message is blocked from odds of nine to one."""

    spam: float = 0.9
    unsure: float = 0.5

    def __post_init__(self) -> None:
        if not (0 < self.spam <= 1 and 0 < self.unsure <= 1):
            raise ThresholdError(
                f"thresholds must be above 0 and at most 1, not spam {self.spam} and unsure {self.unsure}"
            )

    def as_row(self) -> Array:
        return np.array([[self.spam, self.unsure]], float)


@dataclass(frozen=True)
class Calibration:
    """The defaults serve a model that was never fitted, and are where fitting starts."""

    slopes: tuple[float, ...] = (
        0.5,
    ) * SUMS  # of each family's evidence for spam, then of its evidence for ham
    intercepts: tuple[float, ...] = (-1.5,) * RISKS
    alpha: float = 0.1
    familiar: float = 0.5  # the share of its words that must be known for a text to be blocked on them
    passage_penalty: float = 3.0  # in log-odds: any text looks worse by its worst passage
    category_slope: float = 0.0  # of how much better a text fits its kind of spam than its kind of ham
    chat_lead: float = 0.0  # in summed weights, over other kinds of ham, for a text with no link or number

    def __post_init__(self) -> None:
        shaped = (len(self.slopes), len(self.intercepts)) == (SUMS, RISKS)
        numbers = self.alpha, self.familiar, self.passage_penalty, self.category_slope, self.chat_lead
        if not (shaped and all(map(isfinite, (*self.slopes, *self.intercepts, *numbers))) and self.alpha > 0):
            raise ValueError("the calibration is out of range")


@inlined
def length_scale(features: int) -> float:
    return 1 / sqrt(max(features, SHORTEST))
