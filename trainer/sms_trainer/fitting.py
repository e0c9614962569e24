"""From labelled texts to a calibrated model, in one pass and bounded memory."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model import LabelError, SpamFilter, bayes
from sms_agent.model.calibration import Calibration
from sms_agent.model.counts import new_counts
from sms_agent.model.evidence import Evidence, gather_evidence
from sms_agent.model.state import State
from sms_agent.model.table import Table
from sms_agent.model.tallying import tally
from sms_agent.text.extraction import WANT_KEYS
from sms_agent.text.reading import Reader, as_list, batch
from sms_agent.text.settings import DEFAULT_SETTINGS, FeatureSettings, TextError
from sms_trainer.regression import fit_calibration

FOLDS = 5
_SAMPLE = 40_000  # the most texts of a class that are kept for fitting the calibration
_CHUNK = 20_000
_LABELS: dict[object, bool] = {"ham": False, "spam": True, 0: False, 1: True}


class _Kept(NamedTuple):
    text: str
    fold: int
    weight: float


class Trainer:
    """Give it labelled texts with `add`, as many as you like, then call `finish`.

    A repeated text counts once, under its last label. On top of a `base`, its settings hold and its calibration
    is where fitting starts.
    """

    def __init__(
        self, settings: FeatureSettings = DEFAULT_SETTINGS, base: SpamFilter | None = None, min_count: int = 1
    ) -> None:
        if base and settings not in (DEFAULT_SETTINGS, base.settings):
            raise TextError(
                "a base model fixes how texts are read; drop the text options or train from nothing"
            )
        self.settings = base.settings if base else settings
        self.repeats = self.conflicts = 0
        self._base, self._min_count = base, min_count
        self._reader = Reader(self.settings)
        self._folds = np.zeros((FOLDS, *new_counts(self.settings.slots).shape), np.int32)
        self._seen = Table(2)
        # For each class, the texts whose identity is below a bound: a fair sample, whatever their order.
        self._samples: tuple[dict[int, _Kept], ...] = ({}, {})
        self._bounds = np.full(2, 1 << 62)

    def add(
        self,
        texts: Sequence[str],
        spam: Sequence[bool],
        groups: Sequence[int] | None = None,
        weight: float = 1,
    ) -> None:
        """The calibration is fitted across `groups` (by default templates), and gives these texts `weight`."""
        texts, labels = as_list(texts), np.array(spam, np.bool_)
        if len(texts) != len(labels):
            raise LabelError(f"got {len(labels)} labels for {len(texts)} texts")
        for first, count in self._reader.read(texts, WANT_KEYS):
            part, messages = slice(first, first + count), batch.messages[:count]
            folds = (
                messages["wording"][:, 0] if groups is None else np.array(groups[part], np.int64)
            ) % FOLDS
            self._seen.reserve(count)
            new, changed = tally(
                self._folds, self._seen.rows, batch.messages, batch.features, labels[part], folds
            )
            self._seen.used += new
            self.repeats += count - new
            self.conflicts += changed
            draws = messages["identity"][:, 1] & ((1 << 62) - 1)
            for at in np.flatnonzero(draws < self._bounds.max()).tolist():
                self._keep(
                    int(draws[at]), int(labels[first + at]), _Kept(texts[first + at], folds[at], weight)
                )

    def _keep(self, draw: int, label: int, kept: _Kept) -> None:
        self._samples[1 - label].pop(draw, None)
        sample = self._samples[label]
        if draw < self._bounds[label]:
            sample[draw] = kept
        if len(sample) > _SAMPLE:
            self._bounds[label] //= 2
            for dropped in [draw for draw in sample if draw >= self._bounds[label]]:
                del sample[dropped]

    def finish(self, start: Calibration | None = None) -> SpamFilter:
        """The model. `start` overrides the calibration from which fitting starts."""
        start = start or (self._base.state.calibration if self._base else Calibration())
        added = self._folds.sum(axis=0, dtype=np.int32)
        calibration = start
        if all(self._samples):
            calibration = fit_calibration(
                *self.held_out_evidence(added, start.alpha), start, self._base is not None
            )
        model = SpamFilter(State(self.settings, calibration, self._on_base(added)))
        if self._base:
            model.thresholds = self._base.thresholds
            model.adopt_labels(self._base)
        return model

    def _on_base(self, added: NDArray[np.int32]) -> NDArray[np.int32]:
        if self._min_count > 1:
            added[:-1][added[:-1, 0] + added[:-1, 1] < self._min_count] = 0
        return added + self._base.state.base if self._base else added

    def held_out_evidence(
        self, added: NDArray[np.int32], alpha: float
    ) -> tuple[Evidence, NDArray[np.bool_], NDArray[np.float64]]:
        """Each kept text's evidence under the counts of the other folds, its label, and its weight."""
        parts, labels, weights = [], [], []
        for fold in range(FOLDS):
            counts = self._on_base(added - self._folds[fold])
            a = bayes.smoothing(alpha, *counts[-1].tolist())
            for label, sample in enumerate(self._samples):
                held = [kept for _, kept in sorted(sample.items()) if kept.fold == fold]
                parts.append(gather_evidence(self._reader, counts, a, [kept.text for kept in held]))
                labels += [label] * len(held)
                weights += [kept.weight * int(self._bounds.max() // self._bounds[label]) for kept in held]
        evidence = Evidence(*map(np.concatenate, zip(*parts, strict=True)))
        return evidence, np.array(labels, np.bool_), np.array(weights, float)


def train(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    settings: FeatureSettings = DEFAULT_SETTINGS,
    base: SpamFilter | None = None,
    min_count: int = 1,
) -> SpamFilter:
    """Labels are "ham" and "spam", booleans, or 0 and 1. Features in fewer than `min_count` texts are dropped."""
    trainer = Trainer(settings, base, min_count)
    missing = object()
    rows = zip_longest(as_list(texts) if isinstance(texts, str) else texts, labels, fillvalue=missing)
    while chunk := list(islice(rows, _CHUNK)):
        if any(value is missing for value in chunk[-1]):
            raise LabelError("the texts and the labels differ in number")
        some_texts, some_labels = zip(*chunk, strict=True)
        trainer.add(some_texts, [_is_spam(label) for label in some_labels])
    return trainer.finish()


def _is_spam(label: object) -> bool:
    spam = _LABELS.get(label.strip().lower() if isinstance(label, str) else label)
    if spam is None:
        raise LabelError(f'a label is "ham" or "spam", a boolean, or 0 or 1, not {label!r:.20}')
    return spam
