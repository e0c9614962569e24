"""Write one self-contained HTML page about the messages, and about how well a model does on them."""

from dataclasses import dataclass
from pathlib import Path

from sms_agent.options import option
from sms_trainer.cli.settings import Data, Splitting, Testing, Training
from sms_trainer.errors import TrainerError, needing_report_extra


@dataclass(frozen=True, kw_only=True)
class Options:
    out: Path = option(Path("report.html"), "the page to write; it quotes the misclassified messages", "HTML")
    data: Data
    testing: Testing
    splitting: Splitting
    training: Training


def run(options: Options) -> int:
    from sms_trainer.cli.examination import examine
    from sms_trainer.cli.terminal import tracked

    with needing_report_extra("report"):
        from sms_trainer.report.curves import learning_curve
        from sms_trainer.report.page import render
        from sms_trainer.report.vocabulary import Vocabulary

    options.data.check_output(options.out)
    found = examine(options.data, options.training, options.splitting, options.testing)
    corpus, splitting = found.corpus, options.splitting
    print(*found.account.lines(), sep="\n")
    vocabulary = Vocabulary.of(tracked(corpus.texts, "Counting words"), corpus.spam, found.recipe.settings)
    learning = learning_curve(
        found.recipe, corpus, splitting.groups(corpus), splitting.test_share, splitting.seed, tracked
    )
    names = [Path(file.name).name for file in found.account.files]
    page = render(names, found.account.lines(), corpus, found.trial, found.evaluation, vocabulary, learning)
    try:
        options.out.write_text(page, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise TrainerError(f"cannot write {options.out}: {error.strerror}") from None
    print(f"Wrote {options.out}")
    return 0
