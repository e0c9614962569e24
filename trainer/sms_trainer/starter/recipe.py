"""Rebuilds the starter model: `python -m sms_trainer.starter.recipe CORPORA_FOLDER`."""

import argparse
import zlib
from pathlib import Path

import msgspec

from sms_agent.model import SpamFilter
from sms_agent.model.calibration import Calibration
from sms_agent.model.spam_filter import STARTER
from sms_trainer.fitting import Trainer
from sms_trainer.starter.generator import generate

SEED, COPIES = 1, 2


def build(folder: Path) -> SpamFilter:
    trainer = Trainer()
    rows = [line.split("\t", 1) for line in (folder / "SMSSpamCollection").read_text().split("\n") if line]
    trainer.add([t for _, t in rows], [l == "spam" for l, _ in rows])
    for name in ("mishra-soni.jsonl", "chua.jsonl"):
        rows = msgspec.json.Decoder().decode_lines((folder / name).read_bytes())
        trainer.add([r["text"] for r in rows], [r["label"] == "spam" for r in rows])
    examples = list(generate(SEED, COPIES))
    trainer.add(
        [e.text for e in examples],
        [e.spam for e in examples],
        [zlib.crc32(e.topic.encode()) for e in examples],
        1 / COPIES,
    )
    return trainer.finish(Calibration())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    build(parser.parse_args().folder).save(STARTER)
