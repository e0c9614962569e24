"""Seeded, stratified splits that keep each group of messages on one side."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_trainer.corpus import Flags, Rows
from sms_trainer.errors import TrainerError


class Split(NamedTuple):
    train: Rows
    test: Rows


def places(spam: Flags, groups: Rows, seed: int) -> NDArray[np.float64]:
    """Shuffle each class's groups along 0 to 1, each taking room in proportion to its messages.

    Any stretch of that line is then a stratified sample. Groups are numbered from 0 with no gaps.
    """
    sizes = np.bincount(groups)
    mostly_spam = 2 * np.bincount(groups, weights=spam) > sizes
    # RandomState, because NumPy promises that its stream never changes.
    order = np.random.RandomState(seed).permutation(len(sizes))
    place = np.empty(len(sizes))
    for members in (order[mostly_spam[order]], order[~mostly_spam[order]]):
        place[members] = (np.cumsum(sizes[members]) - sizes[members] / 2) / sizes[members].sum()
    return place[groups]


def holdout(spam: Flags, groups: Rows, test_share: float, seed: int) -> list[Split]:
    return [_split(spam, places(spam, groups, seed) < test_share)]


def folds(spam: Flags, groups: Rows, count: int, seed: int) -> list[Split]:
    fold = (places(spam, groups, seed) * count).astype(np.intp)
    return [_split(spam, fold == number) for number in np.unique(fold)]


def _split(spam: Flags, tested: Flags) -> Split:
    if len(np.unique(spam[~tested])) < 2 or not tested.any():
        raise TrainerError(
            f"{(~spam).sum():,} ham and {spam.sum():,} spam, with their repeats, are too few to split: "
            "each class needs several different messages. Add more, or test a saved model with --model"
        )
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))
