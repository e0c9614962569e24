"""From naive Bayes weights to a probability that can be trusted.

Features are far from independent, so their plain sum is wildly overconfident. Instead each family's evidence for
spam and for ham is summed apart, scaled by the message's length, and given to a logistic regression, along with
the standing of the message's links.
"""

from dataclasses import dataclass
from math import exp, isfinite

import numpy as np
from numpy import float32

from sms_agent.errors import SmsFilterError
from sms_agent.text.compiled import Record, inlined, portable
from sms_agent.text.instructions import unsigned
from sms_agent.text.kinds import FAMILIES, family_of
from sms_agent.text.lanes import Lanes, load, pick, where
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

    slopes: tuple[float, ...] = (
        0.5,
    ) * SUMS  # of each family's evidence for spam, then of each one's for ham
    intercepts: tuple[float, ...] = (-1.5,) * STANDINGS
    alpha: float = 0.1
    familiar: float = 0.5  # the share of its words that must be known for a text to be blocked
    passage_penalty: float = 3.0  # in log-odds: any message looks worse by its worst passage
    label_weights: tuple[int, int] = (1, 1)  # the training messages that a ham and a spam label count as

    def __post_init__(self) -> None:
        shaped = (len(self.slopes), len(self.intercepts)) == (SUMS, STANDINGS)
        finite = all(
            map(isfinite, (*self.slopes, *self.intercepts, self.alpha, self.familiar, self.passage_penalty))
        )
        if not (shaped and finite and self.alpha > 0 and min(self.label_weights) > 0):
            raise ValueError("the calibration is out of range")


@inlined
def sum_of(feature: int, weight: float32) -> int:
    """Which of the sums a feature's weight goes to."""
    return unsigned(family_of(feature) + len(FAMILIES) * bool(weight < 0))


@portable
def length_scale(features: int) -> float:
    return float(1 / np.sqrt(max(features, 16)))


@inlined
def shares_of(state: Record, families: Lanes, weights: Lanes) -> Lanes:
    """What eight features add to the log-odds, before scaling by length."""
    for_spam, for_ham = (
        pick(load(state.slopes, 0), families),
        pick(load(state.slopes, len(FAMILIES)), families),
    )
    return where(weights < 0, for_ham, for_spam) * weights


@inlined
def calibrated_log_odds(state: Record, standing: int, shares: float, features: int) -> float:
    return float(state.intercepts[standing] + shares * length_scale(features))


@inlined
def logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
