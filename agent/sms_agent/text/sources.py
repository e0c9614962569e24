"""Builds today's `Knowledge` from the files in `data/`. Stored models carry their own, so these are safe to edit.

A file in `data/languages/` has words separated by spaces under these keys, beside any of `domains.toml`:

    call        stand before a number to contact        reference   stand before an order's or account's number
    currency    stand before an amount                  code        mean a one-time code
    greeting    stand before a name                     everyday    whole phrases that anyone might write
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from math import log2
from pathlib import Path
from typing import Any

import mmh3
import numpy as np

from sms_agent.machine import Array
from sms_agent.text import features, knowledge
from sms_agent.text.columns import WITH_KEYS
from sms_agent.text.knowledge import DOMAIN_SEED, Knowledge, lookup_table
from sms_agent.text.reading import Reader
from sms_agent.text.settings import MAX_HASH_BITS, FeatureSettings

DATA = Path(__file__).parent / "data"

_ROLES = {
    "call": knowledge.CALL_WORD,
    "reference": knowledge.REFERENCE_WORD,
    "currency": knowledge.CURRENCY,
    "greeting": knowledge.GREETING,
    "bait": knowledge.BAIT,
    "brand_names": knowledge.BRAND,
}
_TRAITS = {
    "reserved_suffixes": knowledge.SUFFIX,
    "ordinary_suffixes": knowledge.ORDINARY,
    "cheap_countries": knowledge.CHEAP,
    "open_suffixes": knowledge.OPEN,
    "plain_suffixes": knowledge.PLAIN,
    "shorteners": knowledge.SHORTENER,
    "messengers": knowledge.MESSENGER,
    "open_hosts": knowledge.OPEN_HOST,
    "brands": knowledge.KNOWN,
    "established": knowledge.KNOWN,
}


@cache
def current_knowledge() -> Knowledge:
    with np.load(DATA / "tables.npz") as stored:
        tables = dict(stored)
    lists = _merged([DATA / "domains.toml", *sorted(DATA.glob("languages/*.toml"))])
    domains: dict[int, int] = defaultdict(int, tables.pop("suffixes").tolist())
    for key, trait in _TRAITS.items():
        for domain in lists[key]:
            domains[mmh3.hash(domain, DOMAIN_SEED, False)] |= trait

    # A word is known by the hash that the tokeniser gives it, so the lists are read by one that knows no words.
    blank = {name: np.zeros(2, kind) for name, (kind, _) in knowledge.TABLES.items()}
    reader = Reader(FeatureSettings(MAX_HASH_BITS), Knowledge(features.VERSION, blank | tables))
    tables |= _word_tables(reader, lists) | _role_tables(reader, lists)
    return Knowledge(features.VERSION, tables | {"domains": lookup_table(domains)})


def _merged(paths: list[Path]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        content: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8"))
        lists["brand_names"] += content.get("brands", {})
        for key, value in content.items():
            joined = " ".join(value.values()) if isinstance(value, dict) else value
            lists[key] += joined.split() if isinstance(joined, str) else joined
    return lists


def _hashes(reader: Reader, words: list[str], kind: int = features.WORD) -> Iterator[list[int]]:
    """For each of the words, its features of one kind. A sign such as £ counts as a word."""
    for reading in reader.read(words):
        found = reading.features.tolist()
        kinds = (kind, features.MARK) if kind == features.WORD else (kind,)
        for first, last in reading.texts[["first", "last"]].tolist():
            yield [feature & 0xFFFFFFFF for feature in found[first:last] if feature >> 32 & 255 in kinds]


def _single(hashes: Iterable[list[int]]) -> list[int]:
    return [found[0] for found in hashes if len(found) == 1]


def _word_tables(reader: Reader, lists: dict[str, list[str]]) -> dict[str, Array]:
    rarities: dict[int, int] = {}
    for language in (DATA / "lexicon.txt").read_text(encoding="utf-8").splitlines():
        for rank, hashed in enumerate(_single(_hashes(reader, language.split()[1:])), 2):
            rarities[hashed] = min(int(4 * log2(rank)), rarities.get(hashed, 255))
    common = np.zeros(4 << len(rarities).bit_length(), np.uint8)
    hashes: Array = np.array(list(rarities))
    np.bitwise_or.at(
        common, (hashes >> 3) % len(common), np.uint8(knowledge.common_bits(hashes, features.VERSION))
    )
    brands = dict.fromkeys(_single(_hashes(reader, lists["brand_names"])), knowledge.EVERYDAY)
    return {"lexicon": lookup_table(brands | rarities), "common": common}


def _role_tables(reader: Reader, lists: dict[str, list[str]]) -> dict[str, Array]:
    roles: dict[int, int] = defaultdict(int)
    for key, role in _ROLES.items():
        for hashed in _single(_hashes(reader, lists[key])):
            roles[hashed] |= role
    for hashed in reader.columns(lists["everyday"], WITH_KEYS)["phrase"].tolist():
        roles[hashed] |= knowledge.PHRASE if hashed else 0
    has_role = np.zeros(1 << 15, np.uint8)
    has_role[[hashed % len(has_role) for hashed, role in roles.items() if role & knowledge.BRAND]] = True
    for words, pairs in zip(
        *(_hashes(reader, lists["code"], k) for k in (features.WORD, features.PAIR)), strict=True
    ):
        roles[pairs[-2] if words[1:] else words[0]] |= (
            knowledge.CODE_WORD
        )  # a word of glyphs, by its last two
        has_role[words[-1] % len(has_role)] = True

    openings = np.zeros(1 << 13, np.uint16)
    for name in (name.encode() for name in lists["brand_names"] + lists["bait"] if 4 <= len(name) < 16):
        openings[knowledge.opening(int.from_bytes(name[:4], "little"), len(openings) - 1)] |= 1 << len(name)
    return {"roles": lookup_table(roles, 4), "has_role": has_role, "openings": openings}
