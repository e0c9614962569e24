"""Rebuilds the starter model: `python -m sms_trainer.starter.recipe FOLDER`, with the public corpora in FOLDER."""

import argparse
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from sms_agent.files import MessageReader
from sms_agent.model import SpamFilter
from sms_agent.model.base import Base
from sms_agent.model.calibration import Calibration
from sms_agent.model.spam_filter import STARTER
from sms_agent.text import FeatureSettings, new_reader
from sms_trainer.categories import weigh_categories
from sms_trainer.starter.disguises import DISGUISES
from sms_trainer.starter.generator import generate

# Each public corpus, and the categories that its ham and its spam are counted under.
CORPORA = {
    "SMSSpamCollection": ("personal/real", "prize/premium"),
    "mishra-soni.jsonl": ("personal/real", "prize/premium"),
    "chua.jsonl": ("promotion/real", "gambling/real"),
}
# The topics of the written corpus that are counted under each category.
CATEGORIES = {
    "code": "ham-codes",
    "notice/bank": "ham-bank ham-wallet ham-finance ham-india",
    "notice/delivery": "ham-delivery ham-orders",
    "notice/link": "ham-links ham-surveys",
    "notice/operator": "ham-operator",
    "notice/public": "ham-government ham-community",
    "notice/security": "ham-security",
    "notice/service": "ham-service ham-bills ham-health ham-housing ham-trades ham-travel",
    "personal": "ham-chat",
    "promotion": "ham-offers",
    "adult": "spam-adult",
    "gambling": "spam-gambling",
    "illicit": "spam-marketing spam-health",
    "impersonation": "spam-impersonation",
    "investment": "spam-invest",
    "job": "spam-jobs",
    "loan": "spam-loans",
    "phishing/account": "spam-account spam-kyc spam-callback",
    "phishing/lure": "spam-lure spam-gateway",
    "phishing/parcel": "spam-parcel",
    "phishing/refund": "spam-refund spam-toll",
    "prize": "spam-prize",
    "prize/premium": "spam-premium",
}

SEED, COPIES = 1, 4
SETTINGS = FeatureSettings(hash_bits=22)
DISGUISED_SHARE = 0.05  # of the written spam, so that each disguise is evidence
PUBLIC_WEIGHT = (
    0.4  # of a public message, against a template: UCI's chat of 2011 would otherwise outweigh the rest
)
HAM_WEIGHT_ABROAD = 1.2  # other languages have no real messages to learn from, so their words lean to ham

# Chosen by hand on the tuning halves of the measuring corpora. Fitting on the written corpus would learn its quirks:
# it has a real notice for every kind of scam link, and in real traffic odd links are mostly scams.
CALIBRATION = Calibration(
    # words, pairs, word parts, punctuation, numbers, links, shapes, spelling
    slopes=(*(1, 0.9, 1, 1, 1, 1, 0.5, 1), *(0.8, 0.7, 1, 1, 1, 1, 1.5, 1)),
    # no contact, known link, phone, named, plain, shortened, odd and risky link
    intercepts=(-0.9, -2.2, -0.8, -1.4, 0.8, 1.2, 2.3, 2.3),
    passage_penalty=0.3,
    category_slope=0.2,
    chat_lead=3.0,
)


class Row(NamedTuple):
    text: str
    spam: bool
    category: str
    language: str
    weight: float  # how many messages it counts as


def read_rows(folder: Path) -> Iterator[Row]:
    for name, categories in CORPORA.items():
        for chunk in MessageReader([str(folder / name)], labelled=True):
            for text, spam in zip(chunk.texts, chunk.spam, strict=True):
                yield Row(text, spam, categories[spam], "en", PUBLIC_WEIGHT)
    disguises = list(DISGUISES.values())
    category_of = {topic: category for category, topics in CATEGORIES.items() for topic in topics.split()}
    written = list(generate(SEED, COPIES))
    for start in range(0, len(written), COPIES):
        distinct = {example.text: example for example in written[start : start + COPIES]}
        for text, example in distinct.items():
            chance = Random(zlib.crc32(text.encode()))
            if example.spam and chance.random() < DISGUISED_SHARE:
                text = disguises[int(chance.random() * len(disguises))](text, chance)
            yield Row(text, example.spam, category_of[example.topic], example.language, 1 / len(distinct))


def build(folder: Path) -> SpamFilter:
    return SpamFilter(base_of(list(dict.fromkeys(read_rows(folder)))))


def base_of(rows: list[Row]) -> Base:
    texts, reader = [row.text for row in rows], new_reader(SETTINGS)
    spam, weights = np.array([row.spam for row in rows]), np.array([row.weight for row in rows])
    _, languages = np.unique([row.language for row in rows], return_inverse=True)

    # Each language's ham and spam are given equal weight, or its everyday words would speak for the larger class.
    sizes = np.bincount(2 * languages + spam, weights).reshape(-1, 2)
    balanced = weights * (sizes.mean(axis=1, keepdims=True) / sizes)[languages, spam.astype(int)]
    balanced[~spam & np.not_equal([row.language for row in rows], "en")] *= HAM_WEIGHT_ABROAD
    counts = np.zeros((SETTINGS.slots + 1, 2))
    for reading in reader.read(texts):
        of_text = reading.text_of_each_feature() + reading.rows.start
        np.add.at(
            counts, (reading.features & SETTINGS.slots - 1, spam[of_text].astype(int)), balanced[of_text]
        )
    counts[-1] = np.bincount(spam, balanced)
    by_category = weigh_categories(reader, texts, spam, [row.category for row in rows], weights, languages)
    return Base.of(
        reader, CALIBRATION, np.round(counts * 64) / 64, by_category
    )  # rounded, so that machines agree


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    starter = build(parser.parse_args().folder)
    starter.save(STARTER)
    print(f"wrote {STARTER.name}: model {starter.identity}")
