"""Measure a model on messages that it has not learned: by default, train on 80% and test on the rest."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sms_agent.logs import printable
from sms_agent.options import SettingsError, option
from sms_trainer.cli.settings import Data, Splitting, Testing, Training

if TYPE_CHECKING:
    from sms_trainer.evaluation import Evaluation


@dataclass(frozen=True, kw_only=True)
class Options:
    json: bool = option(False, "print one JSON object, for scripts")
    candidate: str | None = option(None, "compare --model with this second model", "MODEL")
    by: str | None = option(None, "count --model's errors for each value of this column", "COLUMN")
    data: Data
    testing: Testing
    splitting: Splitting
    training: Training


def run(options: Options) -> int:
    from sms_trainer.cli.contrast import contrast
    from sms_trainer.cli.examination import examine
    from sms_trainer.cli.terminal import print_json

    if options.candidate or options.by:
        model = options.testing.model
        if not model or options.testing.online or options.training.base or options.splitting != Splitting():
            raise SettingsError(
                "--candidate and --by need --model, and take no --online, --base or splitting option"
            )
        names = {"model": model} | ({"candidate": options.candidate} if options.candidate else {})
        contrast(options.data, options.training, names, options.by, options.json)
        return 0

    found = examine(options.data, options.training, options.splitting, options.testing)
    if options.json:
        print_json({"read": found.account.as_json(), **found.evaluation.as_json()})
    else:
        print(*found.account.lines(), sep="\n", end="\n\n")
        _print_figures(found.evaluation)
        _print_mistakes(found.evaluation)
    return 0


def _print_figures(evaluation: Evaluation) -> None:
    from sms_trainer.cli.terminal import print_table

    delivered, blocked, missed, caught = evaluation.confusion
    print(printable(f"Tested {sum(evaluation.confusion):,} messages: {evaluation.method}."))
    print(*map(printable, evaluation.cautions), sep="\n", end="\n\n" if evaluation.cautions else "\n")
    print_table(
        (f"at threshold {evaluation.threshold:g}", "this model", "95% interval", "always ham"),
        evaluation.table(),
    )
    print_table(
        ("confusion matrix", "delivered", "blocked", "delivered as unsure"),
        [
            ("ham", f"{delivered:,}", f"{blocked:,}", f"{evaluation.unsure['ham']:,}"),
            ("spam", f"{missed:,}", f"{caught:,}", f"{evaluation.unsure['spam']:,}"),
        ],
    )
    print(evaluation.advice_in_words())
    print("To set a threshold, give --spam-threshold to sms-trainer train or to sms-agent.")


def _print_mistakes(evaluation: Evaluation) -> None:
    confusion = evaluation.confusion
    for label, title, count in (
        ("ham", "Blocked ham", confusion.ham_blocked),
        ("spam", "Missed spam", confusion.spam_missed),
    ):
        mistakes = [mistake for mistake in evaluation.mistakes if mistake.label == label]
        if mistakes:
            part = f"the worst {len(mistakes):,} of {count:,} (--mistakes N shows more)"
            print(f"\n{title}: {part if len(mistakes) < count else count}")
        for mistake in mistakes:
            why = ", ".join(f"{piece.text} {piece.weight:+.1f}" for piece in mistake.pieces)
            if mistake.reason != "model":
                why += f" (but a {mistake.reason} decided)"
            print(printable(f"  {mistake.spam_probability:.3f}  {mistake.file}:{mistake.line}"))
            print(f"    {printable(mistake.text)}\n    weighed: {printable(why)}")
