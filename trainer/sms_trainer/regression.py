"""Fits the calibration: a logistic regression over held-out evidence, whose slopes may not turn negative."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import SUMS, Calibration, length_scale
from sms_agent.model.evidence import Evidence
from sms_agent.text.workspace import STANDINGS

Floats = NDArray[np.float64]

# How firmly the slopes, each standing's own intercept, and the common intercept are held to where they start.
_FIRMNESS = (2.0, 2.0, 0.1)
_FIRMNESS_OF_A_FITTED_START = 10
_MOST_FAMILIAR, _UNFAMILIAR_SPAM = 0.6, 0.005


def fit_calibration(
    evidence: Evidence, spam: NDArray[np.bool_], weights: Floats, start: Calibration, start_was_fitted: bool
) -> Calibration:
    sizes, size_of = np.unique(evidence.features, return_inverse=True)
    scales = np.array([length_scale.py_func(size) for size in sizes])[size_of]  # type: ignore[attr-defined]
    inputs = np.column_stack(
        [evidence.sums * scales[:, None], np.eye(STANDINGS)[evidence.standing], np.ones(len(spam))]
    )
    prior = np.array([*start.slopes, *start.intercepts, 0])
    firmness = np.repeat(_FIRMNESS, (SUMS, STANDINGS, 1)) * (
        _FIRMNESS_OF_A_FITTED_START if start_was_fitted else 1
    )

    free = np.ones(len(prior), np.bool_)
    while True:
        fitted = np.zeros(len(prior))
        fitted[free] = _minimise(inputs[:, free], spam, weights, prior[free], firmness[free])
        if fitted[:SUMS].min() >= 0:
            break
        free[fitted[:SUMS].argmin()] = False  # evidence for spam must never speak for ham

    # Demand as many known words as nearly all held-out spam has: few in a small or richly inflected corpus.
    familiar = min(
        _MOST_FAMILIAR, float(np.quantile(evidence.known_share[spam], _UNFAMILIAR_SPAM, method="lower"))
    )
    return replace(
        start,
        slopes=tuple(fitted[:SUMS].round(3).tolist()),  # rounded, so that every machine builds the same model
        intercepts=tuple((fitted[SUMS:-1] + fitted[-1]).round(3).tolist()),
        familiar=start.familiar if start_was_fitted else int(familiar * 100) / 100,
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
