"""The ways of getting verdicts on messages that the model has not yet learned."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model import Piece, SpamFilter, Thresholds
from sms_trainer.corpus import Corpus, Flags, Rows
from sms_trainer.recipe import Recipe
from sms_trainer.splits import Split

PIECES = 6
_BLOCK_ALL = Thresholds(spam=1e-300, unsure=1e-300)


@dataclass(frozen=True)
class Mistake:
    file: str
    line: int
    label: str
    spam_probability: float
    reason: str
    text: str
    pieces: list[Piece]


class Outcomes(NamedTuple):
    probability: NDArray[np.float64]
    blocked: Flags
    unsure: Flags
    blockable: Flags  # False for what no threshold would block, such as text in unknown words

    @classmethod
    def of(cls, model: SpamFilter, texts: list[str]) -> Outcomes:
        verdicts, thresholds = model.classify(texts), model.thresholds
        model.thresholds = _BLOCK_ALL
        blockable = model.classify(texts).spam
        model.thresholds = thresholds
        return cls(verdicts.probability, verdicts.spam, verdicts.unsure, blockable)


@dataclass(frozen=True)
class Trial:
    """The verdicts on some rows of a corpus, and the worst of the mistakes."""

    rows: Rows
    outcomes: Outcomes
    threshold: float
    trained: bool
    mistakes: list[Mistake]


def try_model(model: SpamFilter, corpus: Corpus, rows: Rows, explained: int) -> Trial:
    outcomes = Outcomes.of(model, corpus.texts_at(rows))
    wrong = np.flatnonzero(outcomes.blocked != corpus.spam[rows])
    mistakes = []
    for is_spam, sign in ((False, -1), (True, 1)):
        kind = wrong[corpus.spam[rows[wrong]] == is_spam]
        surest = kind[np.argsort(sign * outcomes.probability[kind], kind="stable")[:explained]]
        mistakes += [_explain(model, corpus, row) for row in rows[surest].tolist()]
    return Trial(rows, outcomes, model.thresholds.spam, model.trained, mistakes)


def try_splits(recipe: Recipe, corpus: Corpus, splits: Iterable[Split], explained: int = 0) -> Trial:
    trials = []
    for train, test in splits:
        model = recipe.fit(corpus.texts_at(train), corpus.spam[train].tolist())
        trials.append(try_model(model, corpus, test, explained))
    return Trial(
        np.concatenate([trial.rows for trial in trials]),
        Outcomes(*map(np.concatenate, zip(*(trial.outcomes for trial in trials), strict=True))),
        trials[0].threshold,
        all(trial.trained for trial in trials),
        _worst([mistake for trial in trials for mistake in trial.mistakes], explained),
    )


def try_online(
    model: SpamFilter,
    corpus: Corpus,
    explained: int,
    reported: float | None = None,
    track: Callable[[range], Iterable[int]] = iter,
) -> Trial:
    """Judge and observe each message as an agent would. Then learn its label: always, or for that share of mistakes."""
    draws = np.random.default_rng(0).random(len(corpus))
    outcomes = Outcomes(np.empty(len(corpus)), *np.empty((3, len(corpus)), np.bool_))
    mistakes: list[Mistake] = []
    for row in track(range(len(corpus))):
        text, is_spam = corpus.texts[row], corpus.spam[row]
        for column, value in zip(outcomes, Outcomes.of(model, [text]), strict=True):
            column[row] = value[0]
        if explained and outcomes.blocked[row] != is_spam:
            mistakes.append(_explain(model, corpus, row))
            if len(mistakes) > 4 * explained:
                mistakes = _worst(mistakes, explained)
        model.observe([text], at=0)
        if reported is None or (outcomes.blocked[row] != is_spam and draws[row] < reported):
            model.learn(text, "spam" if is_spam else "ham")
    worst = _worst(mistakes, explained)
    return Trial(np.arange(len(corpus)), outcomes, model.thresholds.spam, model.trained, worst)


def _explain(model: SpamFilter, corpus: Corpus, row: int) -> Mistake:
    text, label = corpus.texts[row], "spam" if corpus.spam[row] else "ham"
    explanation = model.explain(text)
    pieces = list(explanation)[:PIECES]
    return Mistake(
        corpus.files[row], corpus.lines[row], label, explanation.probability, explanation.reason, text, pieces
    )


def _worst(mistakes: list[Mistake], count: int) -> list[Mistake]:
    """The surest mistakes of each kind, blocked ham first because it costs most."""
    ordered = sorted(mistakes, key=lambda mistake: mistake.spam_probability)
    blocked = [mistake for mistake in reversed(ordered) if mistake.label == "ham"]
    missed = [mistake for mistake in ordered if mistake.label == "spam"]
    return blocked[:count] + missed[:count]
