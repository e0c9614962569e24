"""From labelled texts to a calibrated model, in one pass. It keeps a hash of each text, and a sample of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from sms_agent.machine import Array
from sms_agent.model import LabelError, SpamFilter
from sms_agent.model.base import UNKNOWN, Base, CategoryWeights
from sms_agent.model.calibration import Calibration
from sms_agent.text import new_reader
from sms_agent.text.columns import WITH_KEYS
from sms_agent.text.reading import as_list
from sms_agent.text.settings import DEFAULT_SETTINGS, FeatureSettings, TextError
from sms_trainer.categories import category_name, check_count, weigh_categories
from sms_trainer.regression import Firmness, familiar_share, fit_calibration, held_out
from sms_trainer.tallying import Tallies

_SAMPLE = 40_000  # the most texts of a class that are kept for fitting the calibration and the categories
_CHUNK = 20_000
_FIRMNESS_ON_A_BASE = Firmness(slopes=100, risks=20, intercept=2)
_LABELS: dict[object, bool] = {"ham": False, "spam": True, 0: False, 1: True}


class Trainer:
    """Give it labelled texts with `add`, as many as you like, then call `finish`.

    A repeated text counts once, under its last label. On top of a `base`, its settings hold and its calibration
    is where fitting starts; its categories stay, unless the texts bring their own.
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
        self._base, self._min_count = base, min_count
        self._reader = base.base.reader if base else new_reader(settings)
        self._tallies = Tallies(self.settings.slots)
        self._categories: dict[tuple[int, object], str] = {}  # by class and as given
        # For each class, the texts whose identity is below a bound: a fair sample, whatever their order.
        self._samples: tuple[dict[int, tuple[str, str]], ...] = ({}, {})
        self._bounds = [1 << 62, 1 << 62]

    @property
    def counts(self) -> Array:
        return self._tallies.counts

    def add(
        self, texts: Sequence[str], spam: Sequence[bool], categories: Sequence[object] | None = None
    ) -> None:
        texts, labels = as_list(texts), np.array(spam, np.bool_)
        if len(texts) != len(labels) or len(texts) != len(categories or texts):
            raise LabelError(f"got {len(labels)} labels for {len(texts)} texts")
        draws = np.empty(len(texts), np.int64)
        for reading in self._reader.read(texts, WITH_KEYS):
            repeats, conflicts = self._tallies.add(reading, labels[reading.rows])
            self.repeats, self.conflicts = self.repeats + repeats, self.conflicts + conflicts
            draws[reading.rows] = reading.texts["identity"][:, 1] & (1 << 62) - 1
        for at in np.flatnonzero(draws < max(self._bounds)).tolist():
            label = int(labels[at])
            self._keep(
                int(draws[at]), texts[at], label, self._category(label, categories[at]) if categories else ""
            )

    def _category(self, label: int, given: object) -> str:
        if (label, given) not in self._categories:
            self._categories[label, given] = category_name(given) if str(given or "").strip() else ""
            check_count(len({(label, name) for (label, _), name in self._categories.items()}))
        return self._categories[label, given]

    def _keep(self, draw: int, text: str, label: int, category: str) -> None:
        self._samples[1 - label].pop(draw, None)
        sample = self._samples[label]
        if draw < self._bounds[label]:
            sample[draw] = text, category
        if len(sample) > _SAMPLE:
            self._bounds[label] //= 2
            for dropped in [draw for draw in sample if draw >= self._bounds[label]]:
                del sample[dropped]

    def finish(self) -> SpamFilter:
        base = self._base.base if self._base else None
        floor = base.all_counts() if base else np.zeros_like(self.counts)
        counts = self.counts + floor
        if self._min_count > 1:
            rare = np.flatnonzero(counts[:-1, 0] + counts[:-1, 1] < self._min_count)
            counts[rare] = floor[rare]
        kept = [row for sample in self._samples for _, row in sorted(sample.items())]
        texts, names = [text for text, _ in kept], [name for _, name in kept]
        spam = np.repeat([False, True], [len(sample) for sample in self._samples])
        weights = max(self._bounds) / np.where(spam, self._bounds[1], self._bounds[0])

        calibration = base.calibration if base else Calibration()
        if all(self._samples):
            calibration = self._calibrate(texts, spam, weights, floor, counts, calibration)
        by_category = CategoryWeights(base.categories, base.row_of_slot, base.weights) if base else None
        if any(names):
            names = [name or UNKNOWN for name in names]
            calibration = replace(calibration, category_slope=0, chat_lead=0)
            by_category = weigh_categories(
                self._reader, texts, spam, names, weights, np.zeros(len(texts), int)
            )
        model = SpamFilter(Base.of(self._reader, calibration, counts, by_category))
        if self._base:
            model.thresholds = self._base.thresholds
            model.adopt_labels(self._base)
        return model

    def _calibrate(
        self, texts: list[str], spam: Array, weights: Array, floor: Array, counts: Array, start: Calibration
    ) -> Calibration:
        """Each kept text is scored with its whole template left out, as new traffic would be."""
        sizes = self._tallies.template_sizes(self._reader.columns(texts, WITH_KEYS)["template"])
        evidence = held_out(self._reader, texts, counts, start.alpha, floor, sizes)
        if self._base:
            return fit_calibration(evidence, spam, weights, start, _FIRMNESS_ON_A_BASE)
        return replace(
            fit_calibration(evidence, spam, weights, start), familiar=familiar_share(evidence, spam)
        )


def train(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    categories: Iterable[str | None] | None = None,
    settings: FeatureSettings = DEFAULT_SETTINGS,
    base: SpamFilter | None = None,
    min_count: int = 1,
) -> SpamFilter:
    """Labels are "ham" and "spam", booleans, or 0 and 1. Features in fewer than `min_count` texts are dropped."""
    trainer = Trainer(settings, base, min_count)
    missing = object()
    columns = [
        as_list(texts) if isinstance(texts, str) else texts,
        labels,
        *([] if categories is None else [categories]),
    ]
    rows = zip_longest(*columns, fillvalue=missing)
    while chunk := list(islice(rows, _CHUNK)):
        if any(value is missing for value in chunk[-1]):
            raise LabelError("the texts and the labels differ in number")
        some_texts, some_labels, *some_categories = zip(*chunk, strict=True)
        trainer.add(some_texts, [_is_spam(label) for label in some_labels], *some_categories)
    return trainer.finish()


def _is_spam(label: object) -> bool:
    spam = _LABELS.get(label.strip().lower() if isinstance(label, str) else label)
    if spam is None:
        raise LabelError(f'a label is "ham" or "spam", a boolean, or 0 or 1, not {label!r:.20}')
    return spam
