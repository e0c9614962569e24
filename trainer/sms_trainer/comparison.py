"""This model beside other models, and beside itself with each text option, on the same splits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sms_agent.text import feature_hashes
from sms_agent.text.linguistics import LinguisticsError
from sms_trainer.baselines import BASELINES
from sms_trainer.corpus import Corpus, Flags
from sms_trainer.measures import Confusion
from sms_trainer.recipe import Recipe
from sms_trainer.splits import Split
from sms_trainer.trials import Trial, try_splits

HASH_BITS = (12, 15, 18, 21, 22)
EVEN_ODDS = 0.5


@dataclass(frozen=True)
class Entry:
    section: str  # models, options or hash_bits
    name: str
    confusion: Confusion | None
    collisions: float | None = None  # the share of distinct features that share a slot with another
    not_run: str | None = None

    def as_json(self) -> dict[str, Any]:
        if self.confusion is None:
            return {"name": self.name, "not_run": self.not_run}
        extra = {} if self.collisions is None else {"collisions": self.collisions}
        return {
            "name": self.name,
            **self.confusion.measures(),
            "confusion": self.confusion._asdict(),
            **extra,
        }


class Comparison:
    def __init__(self, recipe: Recipe, corpus: Corpus, splits: Sequence[Split], seed: int) -> None:
        self._recipe, self._corpus, self._splits, self._seed = recipe, corpus, splits, seed
        self._spam = corpus.spam[np.concatenate([split.test for split in splits])]

    def jobs(self, language: str, with_options: bool) -> list[Callable[[], Entry]]:
        """One call for each row, so that the caller can show progress."""
        jobs: list[Callable[[], Entry]] = [self._ours, partial(self._ours, EVEN_ODDS)]
        jobs += [partial(self._baseline, name) for name in BASELINES]
        if with_options:
            jobs += [partial(self._option, *variant) for variant in self._variants(language)]
            bits = sorted({*HASH_BITS, self._recipe.settings.hash_bits})
            jobs += [partial(self._hash_bits, count) for count in bits]
        return jobs

    @cached_property
    def _trial(self) -> Trial:
        return try_splits(self._recipe, self._corpus, self._splits)

    @cached_property
    def _features(self) -> NDArray[np.uint32]:
        return np.unique(feature_hashes(self._corpus.texts, self._recipe.settings)[1])

    def _blocked(self, recipe: Recipe) -> Flags:
        trial = self._trial if recipe == self._recipe else try_splits(recipe, self._corpus, self._splits)
        return trial.outcomes.blocked

    def _ours(self, threshold: float | None = None) -> Entry:
        recipe = self._recipe if threshold is None else replace(self._recipe, spam_threshold=threshold)
        name = f"this model, threshold {threshold or self._trial.threshold:g}"
        return Entry("models", name, Confusion.of(self._spam, self._blocked(recipe)))

    def _baseline(self, name: str) -> Entry:
        texts_at, spam = self._corpus.texts_at, self._corpus.spam.astype(np.intp)
        try:
            blocked = [
                BASELINES[name](self._seed).fit(texts_at(train), spam[train]).predict(texts_at(test))
                for train, test in self._splits
            ]
        except ValueError as error:  # such as texts with no word in them
            return Entry("models", name, None, not_run=str(error))
        return Entry("models", name, Confusion.of(self._spam, np.concatenate(blocked) == 1))

    def _variants(self, language: str) -> Iterable[tuple[str, Recipe]]:
        yield "as it is", self._recipe
        yield f"--stop-words {language}", self._with(stop_words=language)
        yield f"--stem {language}", self._with(stem=language)
        yield "--lemmatise", self._with(lemmatise=True)
        for count in (2, 5):
            yield f"--min-count {count}", replace(self._recipe, min_count=count)
        yield "--no-digits", self._with(digits=False)
        yield "--no-punctuation", self._with(punctuation=False)
        yield "--no-pairs", self._with(pairs=False)

    def _with(self, **changes: Any) -> Recipe:
        return replace(self._recipe, settings=replace(self._recipe.settings, **changes))

    def _option(self, name: str, recipe: Recipe) -> Entry:
        try:
            return Entry("options", name, Confusion.of(self._spam, self._blocked(recipe)))
        except LinguisticsError as error:
            return Entry("options", name, None, not_run=str(error))

    def _hash_bits(self, bits: int) -> Entry:
        _, sharers = np.unique(self._features & np.uint32((1 << bits) - 1), return_counts=True)
        collisions = float(sharers[sharers > 1].sum() / max(len(self._features), 1))
        confusion = Confusion.of(self._spam, self._blocked(self._with(hash_bits=bits)))
        return Entry("hash_bits", f"--hash-bits {bits}", confusion, collisions)
