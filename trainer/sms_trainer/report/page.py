"""Puts the figures, words, charts and mistakes into one page."""

from collections.abc import Iterator, Sequence

import jinja2
import numpy as np
from markupsafe import Markup

from sms_agent.logs import printable
from sms_trainer.baselines import length_and_punctuation
from sms_trainer.corpus import Corpus
from sms_trainer.evaluation import Evaluation
from sms_trainer.measures import shown
from sms_trainer.report import charts
from sms_trainer.report.curves import Lesson, calibration_curve
from sms_trainer.report.vocabulary import Vocabulary
from sms_trainer.trials import Mistake, Trial


def render(
    names: Sequence[str],
    account: Sequence[str],
    corpus: Corpus,
    trial: Trial,
    evaluation: Evaluation,
    vocabulary: Vocabulary,
    lessons: Sequence[Lesson],
) -> str:
    lengths, punctuation = length_and_punctuation(corpus.texts).T
    tested, probability = corpus.spam[trial.rows], trial.outcomes.probability
    drawn = {
        "length": charts.histogram(lengths, corpus.spam, "characters", is_share=False),
        "punctuation": charts.histogram(punctuation, corpus.spam, "share that is punctuation", is_share=True),
        "calibration": charts.calibration(calibration_curve(tested, probability)),
    }
    if tested.any() and not tested.all():
        drawn["precision_recall"] = charts.precision_recall(
            tested, probability * trial.outcomes.blockable, evaluation.choices, evaluation.threshold
        )
    if lessons:
        drawn["learning"] = charts.learning(lessons)
    classes = [
        (name, int(rows.sum()), rows.mean(), np.median(lengths[rows]), np.median(punctuation[rows]))
        for name, rows in (("ham", ~corpus.spam), ("spam", corpus.spam))
        if rows.any()
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters.update(printable=printable, count="{:,}".format, marked=_marked)
    return environment.get_template("page.html").render(
        names=names,
        account=account,
        classes=classes,
        evaluation=evaluation,
        measures=evaluation.confusion.measures(),
        shown=shown,
        vocabulary=vocabulary,
        charts={name: Markup(svg) for name, svg in drawn.items()},
    )


def _marked(mistake: Mistake) -> Iterator[tuple[str, str | None]]:
    """The text in stretches, each with the class that it pointed to, if it weighed."""
    sides: list[str | None] = [None] * len(mistake.text)
    for piece in reversed(mistake.pieces):
        sides[piece.start : piece.end] = ["spam" if piece.weight > 0 else "ham"] * (piece.end - piece.start)
    start = 0
    for end in range(1, len(sides) + 1):
        if end == len(sides) or sides[end] != sides[start]:
            yield mistake.text[start:end], sides[start]
            start = end
