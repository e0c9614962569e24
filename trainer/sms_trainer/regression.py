"""Fits the calibration: a logistic regression over held-out evidence, whose slopes may not turn negative."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.machine import Array
from sms_agent.model import bayes
from sms_agent.model.calibration import SHORTEST, SUMS, Calibration
from sms_agent.text.columns import RISKS
from sms_agent.text.features import FAMILIES, WORD, family_of
from sms_agent.text.reading import Reader

Floats = NDArray[np.float64]

_MOST_FAMILIAR, _UNFAMILIAR_SPAM = 0.5, 0.005


class Firmness(NamedTuple):
    """How firmly the slopes, each risk's own intercept and the common one are held to where they start."""

    slopes: float = 1
    risks: float = 2
    intercept: float = 0.1


_LOOSE = Firmness()


class HeldOut(NamedTuple):
    """A row for each text."""

    sums: Floats  # each family's evidence for spam, then each one's for ham, scaled by the text's length
    known_share: Floats
    risk: NDArray[np.int64]


def held_out(
    reader: Reader, texts: list[str], counts: Array, alpha: float, floor: Array, left_out: Array
) -> HeldOut:
    """Weigh each text by `counts`, less its row of `left_out` (ham, spam) but never less than `floor`."""
    found = HeldOut(np.zeros((len(texts), SUMS)), np.zeros(len(texts)), np.zeros(len(texts), np.int64))
    a = bayes.smoothing(alpha, counts[-1])
    for reading in reader.read(texts):
        text_of, count = reading.text_of_each_feature(), len(reading.texts)
        slots, families = reading.features & len(counts) - 2, family_of(reading.features)
        out = left_out[reading.rows].take(text_of, axis=0)
        left = np.maximum(counts.take(slots, axis=0) - out, floor.take(slots, axis=0))
        weights = bayes.weights(left, counts[-1] - out, a)
        sums = np.bincount(text_of * SUMS + families + len(FAMILIES) * (weights < 0), weights, count * SUMS)
        lengths = np.maximum(reading.texts["last"] - reading.texts["first"], SHORTEST)
        found.sums[reading.rows] = sums.reshape(-1, SUMS) / np.sqrt(lengths)[:, None]
        words, new = (np.bincount(text_of, (families == WORD) & rows, count) for rows in (True, weights == 0))
        found.known_share[reading.rows], found.risk[reading.rows] = (
            1 - new / np.maximum(words, 1),
            reading.texts["risk"],
        )
    return found


def familiar_share(evidence: HeldOut, spam: NDArray[np.bool_]) -> float:
    """Demand as many known words as nearly all held-out spam has: few in a small or richly inflected corpus."""
    share = np.quantile(evidence.known_share[spam], _UNFAMILIAR_SPAM, method="lower")
    return min(_MOST_FAMILIAR, int(share * 100) / 100)


def fit_calibration(
    evidence: HeldOut, spam: NDArray[np.bool_], weights: Floats, start: Calibration, held: Firmness = _LOOSE
) -> Calibration:
    inputs = np.column_stack([evidence.sums, np.eye(RISKS)[evidence.risk], np.ones(len(spam))])
    prior = np.array([*start.slopes, *start.intercepts, 0])
    firmness = np.repeat(held, (SUMS, RISKS, 1))

    free = np.ones(len(prior), np.bool_)
    while True:
        fitted = np.zeros(len(prior))
        fitted[free] = _minimise(inputs[:, free], spam, weights, prior[free], firmness[free])
        if fitted[:SUMS].min() >= 0:
            break
        free[fitted[:SUMS].argmin()] = False  # evidence for spam must never speak for ham

    return replace(
        start,
        slopes=tuple(fitted[:SUMS].round(3).tolist()),  # rounded, so that every machine builds the same model
        intercepts=tuple((fitted[SUMS:-1] + fitted[-1]).round(3).tolist()),
    )


def _minimise(
    inputs: Floats, spam: NDArray[np.bool_], weights: Floats, prior: Floats, firmness: Floats
) -> Floats:
    """Newton's method on the log loss plus a quadratic pull toward the prior."""

    def loss(point: Floats) -> float:
        log_odds = inputs @ point
        return float(
            weights @ (np.logaddexp(0, log_odds) - spam * log_odds) + firmness @ (point - prior) ** 2 / 2
        )

    point, value = prior, loss(prior)
    for _ in range(100):
        probability = (1 + np.tanh(inputs @ point / 2)) / 2
        gradient = inputs.T @ (weights * (probability - spam)) + firmness * (point - prior)
        curvature = (inputs.T * (weights * probability * (1 - probability))) @ inputs + np.diag(firmness)
        step = np.linalg.solve(curvature, gradient)
        while (lower := loss(point - step)) > value and np.abs(step).max() > 1e-6:
            step /= 2
        point, value = point - step, lower
        if np.abs(step).max() <= 1e-6:
            break
    return point
