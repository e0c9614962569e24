"""Bernoulli naive Bayes over counts.

    P(feature | class) = (count + a) / (messages + 2a)

    log-odds = log prior odds + sum over occupied slots of log(P(absent | spam) / P(absent | ham))
                              + sum over the message's features of their weight

    weight = log(odds(feature | spam) / odds(feature | ham))

The first line of the log-odds is the same for every message, so scoring costs only the message's own features.
An empty slot is in neither sum: with unequal classes, two million smoothed zeros would outvote any message.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from sms_agent.model.counts import HAM, SPAM, occupied, slot_of
from sms_agent.text.compiled import Array, inlined, kernel, portable
from sms_agent.text.instructions import prefetch, unsigned

ROWS_AT_ONCE, _LOOK_AHEAD = 256, 128
_ROOT_HALF = int(float32(0.5**0.5).view(np.int32))


@portable
def smoothing(alpha: float, ham: int, spam: int) -> tuple[float, float]:
    """Each class's `a`, in proportion to its size, so that smoothing alone favours neither."""
    return 2 * alpha * (ham + 1) / (ham + spam + 2), 2 * alpha * (spam + 1) / (ham + spam + 2)


def baseline(counts: NDArray[np.int32], a: tuple[float, float]) -> float:
    """The log-odds of a message with no features: the prior, and every occupied slot absent."""
    messages = counts[-1].astype(float)
    absent = (messages - counts[occupied(counts)] + a) / (messages + 2 * np.array(a))
    joint = np.log(messages) + np.log(absent).sum(axis=0)
    return float(joint[SPAM] - joint[HAM])


@inlined
def _log(x: float32) -> float32:
    """Exact to single precision, and unlike libm's it compiles to vector instructions."""
    bits = float32(x).view(np.int32)
    exponent = np.int32(bits - _ROOT_HALF) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(float32)
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    series = float32(2) + s * s * (float32(2 / 3) + s * s * (float32(2 / 5) + s * s * float32(2 / 7)))
    return float32(float32(np.int32(exponent)) * float32(0.6931471805599453) + s * series)


@inlined
def weight(ham: int, spam: int, hams: int, spams: int, a: tuple[float, float]) -> float32:
    """The weight of a feature that `ham` of `hams` and `spam` of `spams` messages had."""
    a_ham, a_spam = float32(a[HAM]), float32(a[SPAM])
    for_spam = (float32(np.int32(spam)) + a_spam) * (float32(np.int32(hams - ham)) + a_ham)
    for_ham = (float32(np.int32(ham)) + a_ham) * (float32(np.int32(spams - spam)) + a_spam)
    ratio = _log(for_spam / for_ham)
    return ratio if np.int32(ham | spam) else float32(0)


@kernel
def weigh(counts: Array, a: tuple[float, float], features: Array, rows: Array, weights: Array) -> None:
    """Fill `weights`. Fetching and arithmetic are separate loops, so that neither waits for the other."""
    hams, spams = counts[-1, HAM], counts[-1, SPAM]
    for start in range(0, len(weights), ROWS_AT_ONCE):
        some, their_weights = features[start:], weights[start : start + ROWS_AT_ONCE]
        for number in range(len(their_weights)):
            prefetch(counts, slot_of(counts, some[unsigned(number + _LOOK_AHEAD)]))
            slot = slot_of(counts, some[number])
            rows[2 * number], rows[2 * number + 1] = counts[slot, HAM], counts[slot, SPAM]
        for number in range(len(their_weights)):
            their_weights[number] = weight(rows[2 * number], rows[2 * number + 1], hams, spams, a)
