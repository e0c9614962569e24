"""The public SMS corpora, which are not part of the repository: `SMS_CORPORA`, or `../shared/corpora`."""

import json
import os
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

FOLDER = Path(os.environ.get("SMS_CORPORA", Path(__file__).parents[2] / "shared" / "corpora"))


class Corpus(NamedTuple):
    texts: list[str]
    spam: np.ndarray

    def where(self, chosen):
        chosen = np.arange(len(self.texts))[chosen]
        return Corpus([self.texts[index] for index in chosen], self.spam[chosen])

    def half(self, name):
        """`tuning` is the half on which designs are compared; `held-out` is for the published figures."""
        odd = np.array([zlib.crc32(text.encode()) & 1 for text in self.texts], bool)
        return self.where({"tuning": ~odd, "held-out": odd, "all": odd | ~odd}[name])


def joined(corpora):
    corpora = list(corpora)
    return Corpus(
        [text for corpus in corpora for text in corpus.texts], np.concatenate([c.spam for c in corpora])
    )


@cache
def load(name):
    """`thai:code` is the messages to which that corpus gives that category."""
    if not FOLDER.is_dir():
        raise SystemExit(f"the corpora are not in {FOLDER}; set SMS_CORPORA (docs/model-card.md lists them)")
    if name == "uci":
        lines = (FOLDER / "train" / "SMSSpamCollection").read_text(encoding="utf-8").split("\n")
        rows = [line.split("\t", 1) for line in lines if line]
    else:
        name, _, category = name.partition(":")
        with next(FOLDER.glob(f"*/{name}.jsonl")).open(encoding="utf-8") as lines:
            chosen = (row for row in map(json.loads, lines) if category in ("", row.get("category")))
            rows = [(row["label"], row["text"]) for row in chosen]
    return Corpus([text for _, text in rows], np.array([label == "spam" for label, _ in rows]))


def texts_of(names, half, spam):
    corpus = joined(load(name).half(half) for name in names)
    return corpus.where(corpus.spam == spam).texts


def public_training_data():
    return joined(map(load, ("uci", "mishra-soni", "chua")))


def share(flags):
    return f"{100 * np.mean(flags):.2f}% ({np.sum(flags)}/{len(flags)})"
