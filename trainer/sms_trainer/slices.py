"""Saved models side by side on the same messages, over all of them and for each value of a column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sms_trainer.corpus import Flags

MOST_SLICES = 50


def sliced(spam: Flags, blocked: Mapping[str, Flags], values: Sequence[str]) -> list[dict[str, Any]]:
    """The largest slices first. Those beyond the limit are one last slice, whose value is None."""
    names, codes, sizes = np.unique(np.array(values, object), return_inverse=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:MOST_SLICES]
    masks = {names[code]: codes == code for code in largest}
    if len(names) > MOST_SLICES:
        masks[None] = ~np.isin(codes, largest)
    return [
        {"value": value} | errors(spam[rows], {model: flags[rows] for model, flags in blocked.items()})
        for value, rows in masks.items()
    ]


def errors(spam: Flags, blocked: Mapping[str, Flags]) -> dict[str, Any]:
    """With two models, each also gets the mistakes that the other does not make."""
    wrong = {model: flags != spam for model, flags in blocked.items()}
    alone = np.sum(list(wrong.values()), axis=0) == 1
    models = {
        model: {"ham_blocked": int((flags & ~spam).sum()), "spam_missed": int((flags & spam).sum())}
        | ({"only_its_mistakes": int((flags & alone).sum())} if len(wrong) > 1 else {})
        for model, flags in wrong.items()
    }
    return {"ham": int((~spam).sum()), "spam": int(spam.sum()), "models": models}
