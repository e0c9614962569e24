"""Rebuilds the starter model: `python -m sms_trainer.starter.recipe FOLDER`, with the public corpora in FOLDER."""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.files import MessageReader
from sms_agent.model import SpamFilter, bayes
from sms_agent.model.calibration import Calibration
from sms_agent.model.evidence import Evidence, gather_evidence
from sms_agent.model.spam_filter import STARTER
from sms_agent.model.state import State
from sms_agent.text import template_keys
from sms_agent.text.reading import Reader
from sms_agent.text.settings import DEFAULT_SETTINGS
from sms_trainer.fitting import LABEL_WEIGHTS, Trainer
from sms_trainer.regression import Firmness, fit_calibration
from sms_trainer.starter.disguises import DISGUISES
from sms_trainer.starter.generator import generate

# Each file and its source. Many rows of the second are near copies of the first.
CORPORA = {"SMSSpamCollection": 0, "mishra-soni.jsonl": 0, "chua.jsonl": 1}
WRITTEN = 2

SEED, COPIES, FOLDS = 1, 2, 5
DISGUISED_SHARE = 0.05  # of the written spam, so that each disguise is evidence
START = Calibration(passage_penalty=0.3, label_weights=LABEL_WEIGHTS)
FIRMNESS = Firmness(slopes=100)  # looser slopes learn the quirks of these sources
SOURCE_SHARE = 0.05  # of the calibration's weight, for holding out whole sources rather than templates

# The written corpus has a real notice for every kind of scam link; in real traffic odd links are mostly scams.
# So these are added to the log-odds of each standing: no contact, known link, phone, named, plain, shortened,
# odd and risky link. They were chosen on the tuning half of the measuring corpora.
STANDING_SHIFTS = (0, 0, 0.3, 0.5, 1, 0.8, 2.2, 1.5)


class Row(NamedTuple):
    text: str
    spam: bool
    source: int
    template: int


def read_rows(folder: Path) -> Iterator[Row]:
    for name, source in CORPORA.items():
        for chunk in MessageReader([str(folder / name)], labelled=True):
            for text, spam, key in zip(
                chunk.texts, chunk.spam, template_keys(chunk.texts).tolist(), strict=True
            ):
                yield Row(text, spam, source, key)
    disguises = list(DISGUISES.values())
    for example in generate(SEED, COPIES):
        text, chance = example.text, Random(zlib.crc32(example.text.encode()))
        if example.spam and chance.random() < DISGUISED_SHARE:
            text = disguises[int(chance.random() * len(disguises))](text, chance)
        yield Row(text, example.spam, WRITTEN, example.template)


def _count(rows: list[Row]) -> NDArray[np.int32]:
    trainer = Trainer()
    trainer.add([row.text for row in rows], [row.spam for row in rows])
    return trainer.counts


def _held_out(rows: list[Row], folds: list[int]) -> Iterator[tuple[Evidence, list[Row]]]:
    for fold in sorted(set(folds)):
        counts = _count([row for row, its in zip(rows, folds, strict=True) if its != fold])
        held = [row for row, its in zip(rows, folds, strict=True) if its == fold]
        a = bayes.smoothing(START.alpha, *counts[-1].tolist())
        yield gather_evidence(Reader(), [row.text for row in held], counts, a), held


def calibrate(rows: list[Row]) -> Calibration:
    """Every row is scored twice: by counts that never saw its template, and by counts that never saw its source."""
    parts, spam, weights = [], [], []
    for folds, share in (
        ([row.template % FOLDS for row in rows], 1 - SOURCE_SHARE),
        ([row.source for row in rows], SOURCE_SHARE),
    ):
        for evidence, held in _held_out(rows, folds):
            parts.append(evidence)
            spam += [row.spam for row in held]
            weights += [share / (COPIES if row.source == WRITTEN else 1) for row in held]
    evidence = Evidence(*map(np.concatenate, zip(*parts, strict=True)))
    fitted = fit_calibration(evidence, np.array(spam), np.array(weights), START, FIRMNESS)
    return replace(fitted, intercepts=tuple(np.add(fitted.intercepts, STANDING_SHIFTS).round(3).tolist()))


def build(folder: Path) -> SpamFilter:
    rows = list(dict.fromkeys(read_rows(folder)))
    return SpamFilter(State(DEFAULT_SETTINGS, calibrate(rows), _count(rows)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    starter = build(parser.parse_args().folder)
    starter.save(STARTER)
    print(f"wrote {STARTER.name}: model {starter.identity}")
