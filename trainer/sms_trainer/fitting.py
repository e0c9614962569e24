"""From labelled texts to a calibrated model, in one pass. It keeps a hash of each text, and a sample of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sms_agent.model import LabelError, SpamFilter, bayes
from sms_agent.model.calibration import Calibration
from sms_agent.model.counts import new_counts
from sms_agent.model.evidence import gather_evidence
from sms_agent.model.state import State
from sms_agent.model.table import Table
from sms_agent.model.tallying import fill_template_sizes, tally
from sms_agent.text.extraction import WANT_KEYS
from sms_agent.text.reading import Reader, as_list, batch
from sms_agent.text.settings import DEFAULT_SETTINGS, FeatureSettings, TextError
from sms_trainer.regression import Firmness, familiar_share, fit_calibration

_SAMPLE = 40_000  # the most texts of a class that are kept for fitting the calibration
_CHUNK = 20_000
# A correction is worth more than a training row, and one that frees a real message most of all.
LABEL_WEIGHTS = (32, 8)
_FIRMNESS_ON_A_BASE = Firmness(slopes=100, standings=20, intercept=2)
_LABELS: dict[object, bool] = {"ham": False, "spam": True, 0: False, 1: True}


class Trainer:
    """Give it labelled texts with `add`, as many as you like, then call `finish`.

    A repeated text counts once, under its last label. On top of a `base`, its settings hold and its calibration
    is where fitting starts.
    """

    def __init__(
        self, settings: FeatureSettings = DEFAULT_SETTINGS, base: SpamFilter | None = None, min_count: int = 1
    ) -> None:
        if not isinstance(base, SpamFilter | None):
            raise TypeError("base must be a SpamFilter, such as SpamFilter.starter()")
        if base and settings not in (DEFAULT_SETTINGS, base.settings):
            raise TextError(
                "a base model fixes how texts are read; drop the text options or train from nothing"
            )
        self.settings = base.settings if base else settings
        self.repeats = self.conflicts = 0
        self.counts = new_counts(self.settings.slots)
        self._base, self._min_count = base, min_count
        self._reader = Reader(self.settings)
        self._texts, self._templates = Table(2), Table(2)
        # For each class, the texts whose identity is below a bound: a fair sample, whatever their order.
        self._samples: tuple[dict[int, str], ...] = ({}, {})
        self._bounds = [1 << 62, 1 << 62]

    def add(self, texts: Sequence[str], spam: Sequence[bool]) -> None:
        texts, labels = as_list(texts), np.array(spam, np.bool_)
        if len(texts) != len(labels):
            raise LabelError(f"got {len(labels)} labels for {len(texts)} texts")
        draws = np.empty(len(texts), np.int64)
        for first, count in self._reader.read(texts, WANT_KEYS):
            part = slice(first, first + count)
            self._texts.reserve(count)
            self._templates.reserve(count)
            new, changed, templates = tally(
                self.counts,
                self._texts.rows,
                self._templates.rows,
                batch.messages,
                batch.features,
                labels[part],
            )
            self._texts.used += new
            self._templates.used += templates
            self.repeats += count - new
            self.conflicts += changed
            draws[part] = batch.messages["identity"][:count, 1]
        draws &= (1 << 62) - 1
        for at in np.flatnonzero(draws < max(self._bounds)).tolist():
            self._keep(int(draws[at]), texts[at], int(labels[at]))

    def _keep(self, draw: int, text: str, label: int) -> None:
        self._samples[1 - label].pop(draw, None)
        sample = self._samples[label]
        if draw < self._bounds[label]:
            sample[draw] = text
        if len(sample) > _SAMPLE:
            self._bounds[label] //= 2
            for dropped in [draw for draw in sample if draw >= self._bounds[label]]:
                del sample[dropped]

    def finish(self) -> SpamFilter:
        base = self._base.state.base if self._base else new_counts(self.settings.slots)
        counts = self.counts + base
        if self._min_count > 1:
            rare = np.flatnonzero(counts[:-1, 0] + counts[:-1, 1] < self._min_count)
            counts[rare] = base[rare]
        calibration = self._base.state.calibration if self._base else Calibration(label_weights=LABEL_WEIGHTS)
        if all(self._samples):
            calibration = self._calibrate(base, counts, calibration)
        model = SpamFilter(State(self.settings, calibration, counts))
        if self._base:
            model.thresholds = self._base.thresholds
            model.adopt_labels(self._base)
        return model

    def _calibrate(
        self, base: NDArray[np.int32], counts: NDArray[np.int32], start: Calibration
    ) -> Calibration:
        """Each kept text is scored with its whole template left out, as new traffic would be."""
        texts = [text for sample in self._samples for _, text in sorted(sample.items())]
        spam = np.repeat([False, True], [len(sample) for sample in self._samples])
        weights = max(self._bounds) / np.where(spam, self._bounds[1], self._bounds[0])
        sizes = np.empty((len(texts), 2), np.int64)
        fill_template_sizes(self._templates.rows, self._reader.wordings(texts), sizes)
        a = bayes.smoothing(start.alpha, *counts[-1].tolist())
        evidence = gather_evidence(self._reader, texts, counts, a, (base, sizes))
        if self._base:
            return fit_calibration(evidence, spam, weights, start, _FIRMNESS_ON_A_BASE)
        return replace(
            fit_calibration(evidence, spam, weights, start), familiar=familiar_share(evidence, spam)
        )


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
