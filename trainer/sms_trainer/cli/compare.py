"""Set this model beside the usual ones on the same split, and show what each text option does."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sms_agent.logs import printable
from sms_agent.options import option
from sms_trainer.cli.settings import Data, Splitting, Training
from sms_trainer.errors import needing_report_extra

if TYPE_CHECKING:
    from sms_trainer.comparison import Entry

SECTIONS = {"models": "model", "options": "train option", "hash_bits": "slots"}
MEASURES = ("accuracy", "precision", "recall", "f1", "mcc")


@dataclass(frozen=True, kw_only=True)
class Options:
    json: bool = option(False, "print one JSON object, for scripts")
    markdown: bool = option(False, "print the tables in Markdown")
    text_options: bool = option(True, "also try each text option")
    language: str = option("english", "of the stop words and the stemmer to try", "LANGUAGE")
    data: Data
    splitting: Splitting
    training: Training


def run(options: Options) -> int:
    from sms_trainer.cli.examination import read_corpus
    from sms_trainer.cli.terminal import print_json, tracked

    with needing_report_extra("compare"):
        from sms_trainer.comparison import Comparison

    recipe = options.training.recipe()
    corpus, account = read_corpus(options.data)
    splits = options.splitting.splits(corpus)
    comparison = Comparison(recipe, corpus, splits, options.splitting.seed)
    jobs = comparison.jobs(options.language, with_options=options.text_options and recipe.base is None)
    entries = [job() for job in tracked(jobs, "Comparing")]
    sections = {name: [entry for entry in entries if entry.section == name] for name in SECTIONS}
    method, tested = options.splitting.describe(), sum(len(split.test) for split in splits)

    if options.json:
        tables = {name: [entry.as_json() for entry in section] for name, section in sections.items()}
        print_json({"read": account.as_json(), "method": method, "tested": tested, **tables})
        return 0
    print(*account.lines(), "", f"Tested {tested:,} messages: {method}.", "", sep="\n")
    for name, section in sections.items():
        if section:
            _print_section(name, section, options.markdown)
    for entry in entries:
        if entry.not_run:
            print(printable(f"Not run: {entry.name}: {entry.not_run}"))
    if recipe.base is not None:
        print("Only this model had the base to build on. It fixes the text options, so they were not tried.")
    return 0


def _print_section(name: str, entries: list[Entry], markdown: bool) -> None:
    from sms_trainer.cli.terminal import print_markdown_table, print_table
    from sms_trainer.measures import TITLES, shown

    header = [SECTIONS[name], *(TITLES[measure] for measure in MEASURES), "ham\nblocked", "spam\nmissed"]
    rows = []
    for entry in entries:
        if entry.confusion is not None:
            values = entry.confusion.measures()
            errors = entry.confusion.ham_blocked, entry.confusion.spam_missed
            rows.append([entry.name, *(shown(m, values[m]) for m in MEASURES), *(f"{n:,}" for n in errors)])
            if entry.collisions is not None:
                rows[-1].append(f"{entry.collisions:.1%}")
    if name == "hash_bits":
        header.append("features\ncolliding")
    (print_markdown_table if markdown else print_table)(header, rows)
