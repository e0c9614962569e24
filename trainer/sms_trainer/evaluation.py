"""What a trial comes to: the figures that `evaluate` prints and `report` draws."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from sms_trainer.corpus import Corpus
from sms_trainer.measures import TITLES, Confusion, ThresholdAdvice, advise_threshold, intervals, shown
from sms_trainer.trials import Mistake, Trial

USUAL_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999)


class Choice(NamedTuple):
    threshold: float
    confusion: Confusion


@dataclass(frozen=True)
class Evaluation:
    method: str
    threshold: float
    confusion: Confusion
    always_ham: Confusion
    intervals: dict[str, tuple[float, float] | None]
    unsure: dict[str, int]
    advice: ThresholdAdvice | None
    choices: list[Choice]
    cautions: list[str]
    mistakes: list[Mistake]

    @classmethod
    def of(cls, trial: Trial, corpus: Corpus, method: str, wanted_ham_blocked: float) -> Evaluation:
        spam, templates = corpus.spam[trial.rows], corpus.templates[trial.rows]
        probability, blocked, unsure, blockable = trial.outcomes
        cautions = [
            f"No {name} was tested, so these figures say nothing about it."
            for name, tested in (("ham", ~spam), ("spam", spam))
            if not tested.any()
        ]
        if not trial.trained:
            cautions.append("The model knew too little to block anything. It needs more of each class.")
        advice, choices, scores = None, [], probability * blockable
        if trial.trained:
            advice = advise_threshold(spam, scores, templates, wanted_ham_blocked)
            offered = {*USUAL_THRESHOLDS, trial.threshold, (advice and advice.threshold) or trial.threshold}
            choices = [Choice(at, Confusion.of(spam, scores >= at)) for at in sorted(offered)]
        return cls(
            method,
            trial.threshold,
            Confusion.of(spam, blocked),
            Confusion.of(spam, np.zeros_like(spam)),
            intervals(spam, blocked, templates),
            {"ham": int((unsure & ~spam).sum()), "spam": int((unsure & spam).sum())},
            advice,
            choices,
            cautions,
            trial.mistakes,
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "tested": sum(self.confusion),
            "threshold": self.threshold,
            **self.confusion.measures(),
            "intervals": self.intervals,
            "confusion": self.confusion._asdict(),
            "unsure": self.unsure,
            "always_ham": self.always_ham.measures(),
            "threshold_advice": self.advice and asdict(self.advice),
            "thresholds": [{"threshold": at, **confusion._asdict()} for at, confusion in self.choices],
            "cautions": self.cautions,
            "mistakes": [
                vars(mistake) | {"pieces": [{"text": p.text, "weight": p.weight} for p in mistake.pieces]}
                for mistake in self.mistakes
            ],
        }

    def table(self) -> list[tuple[str, str, str, str]]:
        """For each measure: its title, its value, its interval, and always-ham's value."""
        ours, baseline = self.confusion.measures(), self.always_ham.measures()
        return [
            (
                title,
                shown(name, ours[name]),
                " to ".join(shown(name, end) for end in self.intervals[name] or ()),
                shown(name, baseline[name]),
            )
            for name, title in TITLES.items()
        ]

    def advice_in_words(self) -> str:
        advice = self.advice
        if advice is None:
            return "There is no threshold to advise without a trained model and some ham."
        wanted = f"{advice.wanted_ham_blocked * 100:g}%"
        if advice.threshold is None:
            return (
                f"No threshold blocks at most {wanted} of this ham: even 1 blocks {advice.ham_blocked:.2%}."
            )
        caught = "" if advice.spam_caught is None else f" and catches {advice.spam_caught:.2%} of spam"
        words = (
            f"The lowest threshold that blocks at most {wanted} of this ham is {advice.threshold}. "
            f"It blocks {advice.ham_blocked:.2%} of ham (on new messages, up to {advice.ham_blocked_at_most:.2%})"
            f"{caught}."
        )
        if not advice.enough_ham:
            lower = advice.threshold < self.threshold
            words += (
                f" {'Do not lower your threshold on this evidence' if lower else 'Take that as rough'}: so small"
                f" a rate takes {advice.ham_needed:,} different ham messages to measure."
            )
        return words
