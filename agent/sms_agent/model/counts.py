"""The model's state: for each slot and class, how many messages had a feature there."""

import numpy as np
from numpy.typing import NDArray

from sms_agent.text.compiled import Array, Record, inlined
from sms_agent.text.instructions import unsigned

HAM, SPAM = 0, 1


def new_counts(slots: int) -> NDArray[np.int32]:
    """A row of (ham, spam) for each slot. The extra last row counts the messages themselves."""
    return np.zeros((slots + 1, 2), np.int32)


def occupied(counts: NDArray[np.int32]) -> NDArray[np.intp]:
    """The slots that any message has touched."""
    return np.flatnonzero(counts[:-1].view(np.int64))


@inlined
def slot_of(counts: Array, feature: int) -> int:
    return unsigned(feature & (len(counts) - 2))


@inlined
def count_message(counts: Array, features: Array, message: Record, label: int, step: int) -> int:
    """Learn a message, or with a negative step unlearn it. Returns the change in occupied slots."""
    change = 0
    for number in range(message.first, message.last):
        slot = slot_of(counts, features[unsigned(number)])
        change -= counts[slot, HAM] | counts[slot, SPAM] != 0
        counts[slot, label] += step
        change += counts[slot, HAM] | counts[slot, SPAM] != 0
    counts[-1, label] += step
    return change
