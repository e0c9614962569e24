"""Fits the calibration: a logistic regression over held-out evidence, whose slopes may not turn negative."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import SUMS, Calibration, length_scale
from sms_agent.model.evidence import Evidence
from sms_agent.text.workspace import STANDINGS

Floats = NDArray[np.float64]

_MOST_FAMILIAR, _UNFAMILIAR_SPAM = 0.5, 0.005


class Firmness(NamedTuple):
    """How firmly the slopes, each standing's own intercept and the common one are held to where they start."""

    slopes: float = 1
    standings: float = 2
    intercept: float = 0.1


_LOOSE = Firmness()


def familiar_share(evidence: Evidence, spam: NDArray[np.bool_]) -> float:
    """Demand as many known words as nearly all held-out spam has: few in a small or richly inflected corpus."""
    share = np.quantile(evidence.known_share[spam], _UNFAMILIAR_SPAM, method="lower")
    return min(_MOST_FAMILIAR, int(share * 100) / 100)


def fit_calibration(
    evidence: Evidence, spam: NDArray[np.bool_], weights: Floats, start: Calibration, held: Firmness = _LOOSE
) -> Calibration:
    sizes, size_of = np.unique(evidence.features, return_inverse=True)
    scales = np.array([length_scale(size) for size in sizes])[size_of]
    inputs = np.column_stack(
        [evidence.sums * scales[:, None], np.eye(STANDINGS)[evidence.standing], np.ones(len(spam))]
    )
    prior = np.array([*start.slopes, *start.intercepts, 0])
    firmness = np.repeat(held, (SUMS, STANDINGS, 1))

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
