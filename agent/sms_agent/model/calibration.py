"""From naive Bayes weights to a probability that can be trusted.

Features are far from independent, so their plain sum is wildly overconfident. Instead each family's evidence for
spam and for ham is summed apart, scaled by the message's length, and given to a logistic regression, along with
the standing of the message's links.
"""

from dataclasses import dataclass
from math import exp, isfinite

import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.text.compiled import Array, Record, inlined, kernel, unsigned
from sms_agent.text.kinds import FAMILIES
from sms_agent.text.workspace import STANDINGS

SUMS = 2 * len(FAMILIES)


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


@dataclass(frozen=True)
class Calibration:
    """The defaults serve a model that was never fitted, and are where fitting starts."""

    slopes: tuple[float, ...] = (0.5,) * SUMS  # for each family: of its evidence for spam, then for ham
    intercepts: tuple[float, ...] = (-1.5,) * STANDINGS
    alpha: float = 0.2
    familiar: float = 0.5  # the share of its words that must be known for a text to be blocked
    label_weight: int = 1  # how many training messages one label counts as

    def __post_init__(self) -> None:
        shaped = (len(self.slopes), len(self.intercepts)) == (SUMS, STANDINGS)
        finite = all(map(isfinite, (*self.slopes, *self.intercepts, self.alpha, self.familiar)))
        if not (shaped and finite and self.alpha > 0 and self.label_weight > 0):
            raise ValueError("the calibration is out of range")


@inlined
def sum_of(feature: int, weight: float) -> int:
    """Which of the sums a feature's weight goes to."""
    return unsigned((feature >> 35 & 30) + (weight < 0))


@inlined
def length_scale(features: int) -> float:
    return float(1 / np.sqrt(max(features, 16)))


@inlined
def sum_evidence(features: Array, weights: Array, message: Record, sums: Array) -> None:
    for number in range(SUMS):
        sums[number] = 0
    for number in range(message.first, message.last):
        at = unsigned(number)
        sums[sum_of(features[at], weights[at])] += weights[at]


@kernel
def calibrated_log_odds(state: Record, features: Array, weights: Array, message: Record) -> float:
    sum_evidence(features, weights, message, state.sums)
    total = 0.0
    for number in range(SUMS):
        total += state.slopes[number] * state.sums[number]
    return float(state.intercepts[message.standing] + total * length_scale(message.last - message.first))


@inlined
def logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
