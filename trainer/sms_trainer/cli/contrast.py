"""`evaluate` with --candidate or --by: the errors of saved models, in one table."""

from dataclasses import replace

from sms_agent.logs import printable
from sms_trainer.cli.settings import Data, Training, load_model
from sms_trainer.cli.terminal import Account, chunks_of, print_json, print_table
from sms_trainer.corpus import Corpus
from sms_trainer.slices import errors, sliced


def contrast(data: Data, training: Training, names: dict[str, str], by: str | None, as_json: bool) -> None:
    """`names` has the file of each role: model, and perhaps candidate."""
    models = {role: load_model(name) for role, name in names.items()}
    # The category is the one role that any column may have, beside its own.
    reader = replace(data, reading=replace(data.reading, category_column=by)).reader()
    chunks = list(chunks_of(reader, "Reading"))
    corpus = Corpus.of(chunks)
    account = Account(reader.summaries, *corpus.repeats_and_conflicts())
    blocked = {
        role: training.recipe(like=model).with_threshold(model).classify(corpus.texts).spam
        for role, model in models.items()
    }
    whole = errors(corpus.spam, blocked)
    values = [value for chunk in chunks for value in chunk.categories or [""] * len(chunk.texts)]
    slices = sliced(corpus.spam, blocked, values) if by else []
    if as_json:
        print_json({"read": account.as_json(), "files": names, "all": whole, "slices": slices})
        return
    print(*account.lines(), sep="\n", end="\n\n")
    print("A model that learned from these messages is flattered.\n")
    named = [("all", whole)] + [
        ("(others)" if s["value"] is None else s["value"] or "(empty)", s) for s in slices
    ]
    print_table(
        ("slice", "ham", "spam", "judged by", *(name.replace("_", " ") for name in whole["models"]["model"])),
        [
            (
                printable(name),
                f"{part['ham']:,}",
                f"{part['spam']:,}",
                role,
                *(f"{n:,}" for n in counts.values()),
            )
            for name, part in named
            for role, counts in part["models"].items()
        ],
    )
