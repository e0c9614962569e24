"""Naive Bayes evidence as NumPy arrays, for fitting a calibration and for the raw log-odds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import SUMS
from sms_agent.model.scoring import SCRATCH, fill_evidence
from sms_agent.text.reading import Reader, batch


class Evidence(NamedTuple):
    """A row for each text."""

    sums: NDArray[np.float64]
    known_share: NDArray[np.float64]
    features: NDArray[np.int64]
    standing: NDArray[np.int64]


def gather_evidence(
    reader: Reader, counts: NDArray[np.int32], a: tuple[float, float], texts: list[str]
) -> Evidence:
    rows = np.zeros((len(texts), SUMS + 1))
    features, standing = np.zeros((2, len(texts)), np.int64)
    for first, count in reader.read(texts):
        part, messages = slice(first, first + count), batch.messages[:count]
        fill_evidence(counts, a, batch.messages, batch.features, SCRATCH, rows[part])
        features[part], standing[part] = messages["last"] - messages["first"], messages["standing"]
    return Evidence(rows[:, :SUMS], rows[:, SUMS], features, standing)
