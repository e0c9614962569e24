"""Bernoulli naive Bayes over counts.

    P(feature | class) = (count + a) / (messages + 2a)

    log-odds = log prior odds + sum over occupied slots of log(P(absent | spam) / P(absent | ham))
                              + sum over the message's features of their weight

    weight = log(odds(feature | spam) / odds(feature | ham))

The first line of the log-odds is the same for every message, so scoring costs only the message's own features.
An empty slot is in neither sum: with unequal classes, two million smoothed zeros would outvote any message.

In every array here, the last axis is (ham, spam). A word in two of three ham and in the only spam:

>>> weights(np.array([2, 1]), np.array([3, 1]), np.array([1, 1])).round(3).item()  # log((2/1) / (3/2))
0.288
"""

import numpy as np

from sms_agent.machine import Array


def smoothing(alpha: float, messages: Array) -> Array:
    """Each class's `a`, in proportion to its size, so that smoothing alone favours neither."""
    return 2 * alpha * (messages + 1) / (messages.sum() + 2)


def weights(counts: Array, messages: Array, a: Array) -> Array:
    odds = (counts + a) / (np.maximum(messages - counts, 0) + a)
    return np.log(odds[..., 1] / odds[..., 0]) * (counts[..., 0] + counts[..., 1] > 0)


def baseline(counts: Array, messages: Array, a: Array) -> float:
    """The log-odds of a message with no features, from the counts of the occupied slots."""
    joint = np.log(messages) + np.log((np.maximum(messages - counts, 0) + a) / (messages + 2 * a)).sum(axis=0)
    return float(joint[1] - joint[0])
