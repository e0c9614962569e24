"""The numbers behind the calibration and learning curves."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_trainer.corpus import Corpus, Flags, Rows
from sms_trainer.measures import Confusion
from sms_trainer.recipe import Recipe
from sms_trainer.splits import Split, places
from sms_trainer.trials import try_splits

# Most scores are near 0 or 1, so the bands are narrowest there.
BAND_EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)


class Band(NamedTuple):
    predicted: float
    observed: float
    messages: int


class Lesson(NamedTuple):
    learned: int
    confusion: Confusion


def calibration_curve(spam: Flags, probability: NDArray[np.float64]) -> list[Band]:
    band = np.digitize(probability, BAND_EDGES)
    members = (band == number for number in np.unique(band))
    return [
        Band(float(probability[rows].mean()), float(spam[rows].mean()), int(rows.sum())) for rows in members
    ]


def learning_curve(
    recipe: Recipe,
    corpus: Corpus,
    groups: Rows,
    test_share: float,
    seed: int,
    track: Callable[[Sequence[float], str], Iterable[float]],
) -> list[Lesson]:
    """Train on more and more of one split's training side, and test on the same messages each time."""
    place = places(corpus.spam, groups, seed)
    test = np.flatnonzero(place < test_share)
    lessons: dict[int, Lesson] = {}
    for share in track(SHARES, "Drawing the learning curve"):
        train = np.flatnonzero((place >= test_share) & (place <= test_share + share * (1 - test_share)))
        if len(np.unique(corpus.spam[train])) == len(np.unique(corpus.spam[test])) == 2:
            trial = try_splits(recipe, corpus, [Split(train, test)])
            lessons[len(train)] = Lesson(len(train), Confusion.of(corpus.spam[test], trial.outcomes.blocked))
    return list(lessons.values())
