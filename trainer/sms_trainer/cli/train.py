"""Train a model on labelled messages, from nothing or on top of another. A repeated text counts once,
with its last label."""

import sys
from dataclasses import dataclass
from pathlib import Path

from sms_agent.options import SettingsError, option
from sms_trainer.cli.settings import Data, Training


@dataclass(frozen=True, kw_only=True)
class Options:
    out: Path | None = option(None, "the model file to write (required)", "MODEL")
    json: bool = option(False, "describe the result in JSON")
    data: Data
    training: Training


def run(options: Options) -> int:
    if options.out is None:
        raise SettingsError("say where to write the model, with --out MODEL")
    options.data.check_output(options.out)
    reader = options.data.reader()

    from sms_trainer.cli.terminal import Account, chunks_of, print_json

    recipe = options.training.recipe()
    trainer = recipe.trainer()
    for chunk in chunks_of(reader, "Training"):
        trainer.add(chunk.texts, chunk.spam, chunk.categories)
    model = recipe.with_threshold(trainer.finish())
    model.save(options.out)

    account = Account(reader.summaries, trainer.repeats, trainer.conflicts)
    ham, spam = model.messages
    if options.json:
        result = {"file": str(options.out), "identity": model.identity, "ham": ham, "spam": spam}
        print_json({"read": account.as_json(), "model": result | {"trained": model.trained}})
    else:
        print(*account.lines(), sep="\n")
        print(
            f"Wrote {options.out}: model {model.identity}, of {ham:,} ham and {spam:,} spam, "
            f"using {model.slots_in_use:,} of {model.slots:,} slots."
        )
    if not model.trained:
        print(
            "This model knows too little, and will block nothing. Add more of each class, or use --base starter.",
            file=sys.stderr,
        )
    return 0
