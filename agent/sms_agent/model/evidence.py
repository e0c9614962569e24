"""Naive Bayes evidence as NumPy arrays, for fitting a calibration and for the raw log-odds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import SUMS, sum_of
from sms_agent.model.scoring import SCRATCH, known_share, weigh_without
from sms_agent.text.compiled import Array, entry
from sms_agent.text.reading import Reader, batch


class Evidence(NamedTuple):
    """A row for each text."""

    sums: NDArray[np.float64]
    known_share: NDArray[np.float64]
    features: NDArray[np.int64]
    standing: NDArray[np.int64]


@entry
def _fill(
    base: Array,
    counts: Array,
    a: tuple[float, float],
    messages: Array,
    features: Array,
    scratches: Array,
    out: Array,
    rows: Array,
) -> None:
    weights = scratches[0].weights
    for number in range(len(rows)):
        message = messages[number]
        weigh_without(base, counts, a, features, weights, message, (out[number, 0], out[number, 1]))
        for at in range(message.first, message.last):
            rows[number, sum_of(features[at], weights[at])] += weights[at]
        rows[number, SUMS] = known_share(features, weights, message, 0, message.tokens)


def gather_evidence(
    reader: Reader,
    texts: list[str],
    counts: NDArray[np.int32],
    a: tuple[float, float],
    left_out: tuple[NDArray[np.int32], NDArray[np.int64]] | None = None,
) -> Evidence:
    """`left_out` is a base of the counts and, for each text, how many (ham, spam) like it to take off them."""
    base, out = left_out or (counts, np.zeros((len(texts), 2), np.int64))
    rows = np.zeros((len(texts), SUMS + 1))
    features, standing = np.zeros((2, len(texts)), np.int64)
    for first, count in reader.read(texts):
        part, messages = slice(first, first + count), batch.messages[:count]
        _fill(base, counts, a, batch.messages, batch.features, SCRATCH, out[part], rows[part])
        features[part], standing[part] = messages["last"] - messages["first"], messages["standing"]
    return Evidence(rows[:, :SUMS], rows[:, SUMS], features, standing)
