"""Everything that decides which model comes out of a set of messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from sms_agent.model import SpamFilter, Thresholds
from sms_agent.text import FeatureSettings
from sms_trainer.fitting import Trainer

TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Recipe:
    settings: FeatureSettings
    base: SpamFilter | None = None
    min_count: int = 1
    spam_threshold: float | None = None

    def trainer(self) -> Trainer:
        return Trainer(settings=self.settings, base=self.base, min_count=self.min_count)

    def fit(self, texts: Sequence[str], spam: Sequence[bool]) -> SpamFilter:
        trainer = self.trainer()
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            trainer.add(texts[start : start + TEXTS_AT_ONCE], spam[start : start + TEXTS_AT_ONCE])
        return self.with_threshold(trainer.finish())

    def untrained(self) -> SpamFilter:
        return self.with_threshold(
            self.base.copy() if self.base else SpamFilter.empty(settings=self.settings)
        )

    def with_threshold(self, model: SpamFilter) -> SpamFilter:
        if self.spam_threshold is not None:
            unsure = min(model.thresholds.unsure, self.spam_threshold)
            model.thresholds = Thresholds(spam=self.spam_threshold, unsure=unsure)
        return model
