"""The settings that the trainer's commands share. Importing this loads no model."""

import os
import sys
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sms_agent.files import STANDARD_INPUT, ReadOptions
from sms_agent.options import SettingsError, argument, option
from sms_agent.text.settings import DEFAULT_SETTINGS, MAX_HASH_BITS, MIN_HASH_BITS, FeatureSettings

if TYPE_CHECKING:
    from sms_agent.files import MessageReader
    from sms_agent.model import SpamFilter
    from sms_trainer.corpus import Corpus, Rows
    from sms_trainer.recipe import Recipe
    from sms_trainer.splits import Split

STARTER = "starter"


@dataclass(frozen=True, kw_only=True)
class Data:
    """Labelled messages."""

    files: tuple[str, ...] = argument(
        "CSV, TSV, JSON Lines or xlsx, gzipped or not (default, or -: standard input)", "FILE...", default=()
    )
    dataset: Literal["uci"] | None = option(None, "a public collection, downloaded once")
    dataset_url: str | None = option(None, "a mirror of its zip archive", "URL")
    dataset_dir: Path | None = option(None, "where it is kept (default: ~/.cache/sms-filter-agent)", "DIR")
    reading: ReadOptions

    def reader(self) -> MessageReader:
        from sms_agent.files import MessageReader

        paths = list(self.files)
        if self.dataset:
            from sms_trainer.datasets import DATASETS, default_folder, fetch

            dataset = DATASETS[self.dataset]
            paths.append(str(fetch(dataset, self.dataset_dir or default_folder(), self.dataset_url)))
            print(f"Using {dataset.credit}", file=sys.stderr)
        if not paths and sys.stdin.isatty():
            raise SettingsError("name a file of labelled messages, pipe one in, or use --dataset uci")
        return MessageReader(paths or [STANDARD_INPUT], self.reading, labelled=True)

    def check_output(self, out: Path) -> None:
        """Fail before the work, not after it."""
        if out.is_dir():
            raise SettingsError(f"--out {out} is a folder: give the name of a file")
        if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
            raise SettingsError(f"--out {out}: {out.parent} is not a folder that can be written to")
        if out.exists() and any(os.path.exists(file) and out.samefile(file) for file in self.files):
            raise SettingsError(f"--out {out} would overwrite the messages")


@dataclass(frozen=True)
class Training:
    """Training (the text options are stored in the model, and the agent applies them)."""

    base: str | None = option(None, "train on top of this model file, or of the word starter", "MODEL")
    spam_threshold: float | None = option(
        None, "block from this probability up (default: 0.9, or the given model's)", "P", within=(0, 1)
    )
    min_count: int = option(1, "drop features that are in fewer messages than this", "N", within=(1, 10**9))
    pairs: bool | None = option(None, "use pairs of words as well as words (default: yes)")
    digits: bool | None = option(None, "use numbers (default: yes)")
    punctuation: bool | None = option(None, "use punctuation (default: yes)")
    stop_words: str | None = option(None, "drop NLTK's stop words of a language, such as english", "LANGUAGE")
    stem: str | None = option(None, "reduce words with NLTK's Snowball stemmer", "LANGUAGE")
    lemmatise: bool | None = option(None, "reduce English words with NLTK's WordNet lemmatiser")
    hash_bits: int | None = option(
        None,
        f"hash features into 2^N slots (default: {DEFAULT_SETTINGS.hash_bits})",
        "N",
        within=(MIN_HASH_BITS, MAX_HASH_BITS),
    )

    def recipe(self, like: SpamFilter | None = None) -> Recipe:
        """The text options of a base model, or else of `like`, cannot be changed."""
        from sms_agent.text.linguistics import word_rewriter
        from sms_trainer.recipe import Recipe

        base = load_model(self.base) if self.base else None
        fixed = base or like
        names = {field.name for field in fields(FeatureSettings)}
        given = {name: value for name, value in vars(self).items() if name in names and value is not None}
        for name, value in given.items():
            if fixed and value != getattr(fixed.settings, name):
                raise SettingsError(
                    f"--{name.replace('_', '-')} cannot differ from that of the model given "
                    f"({getattr(fixed.settings, name)}). To change it, train from nothing"
                )
        settings = replace(fixed.settings if fixed else DEFAULT_SETTINGS, **given)
        word_rewriter(settings)  # whatever NLTK lacks is named before any file is read
        return Recipe(settings, base, self.min_count, self.spam_threshold)


@dataclass(frozen=True)
class Splitting:
    """Splitting into training and test messages."""

    test_share: float = option(0.2, "the share of each class to test on", "SHARE", within=(0.001, 0.999))
    folds: int | None = option(None, "instead, test on every message, in K turns", "K", within=(2, 100))
    seed: int = option(0, "decides the split", "N", within=(0, 2**32 - 1))
    group_templates: bool = option(True, "keep the repeats of a template on one side")

    def groups(self, corpus: Corpus) -> Rows:
        import numpy as np

        return corpus.templates if self.group_templates else np.arange(len(corpus))

    def splits(self, corpus: Corpus) -> list[Split]:
        from sms_trainer.splits import folds, holdout

        if self.folds:
            return folds(corpus.spam, self.groups(corpus), self.folds, self.seed)
        return holdout(corpus.spam, self.groups(corpus), self.test_share, self.seed)

    def describe(self) -> str:
        percent = self.test_share * 100
        split = (
            f"{self.folds} stratified folds"
            if self.folds
            else f"a stratified {100 - percent:g}/{percent:g} split"
        )
        repeats = "repeats of a template on one side" if self.group_templates else "repeats on both sides"
        return f"{split}, seed {self.seed}, {repeats}"


@dataclass(frozen=True)
class Testing:
    """Testing."""

    model: str | None = option(None, "test this model file, or the word starter, on every message", "MODEL")
    online: bool = option(False, "judge and observe each message and then learn its label, in file order")
    reported: float | None = option(
        None,
        "with --online, learn only this share of the mistakes (default: every label)",
        "SHARE",
        within=(0, 1),
    )
    max_ham_blocked: float = option(
        0.001, "find the threshold that blocks at most this share of ham", "SHARE", within=(1e-7, 0.999)
    )
    mistakes: int = option(20, "how many of each kind of mistake to explain", "N", within=(0, 10**9))


def load_model(name: str) -> SpamFilter:
    from sms_agent.model import SpamFilter

    return SpamFilter.starter() if name == STARTER else SpamFilter.load(Path(name).expanduser())
