"""What the tokeniser knows before any training: characters, words, suffixes, brands and well-visited sites."""

import tomllib
from collections import defaultdict
from functools import cache
from math import log2
from pathlib import Path

import mmh3
import numpy as np
from numpy.typing import NDArray

from sms_agent.text.compiled import Array, inlined, portable
from sms_agent.text.instructions import signed, unsigned

DATA = Path(__file__).parent / "data"

WORD_SEED, DOMAIN_SEED = 0, 100

# The roles of a word.
CALL_WORD, REFERENCE_WORD, CODE_WORD, CURRENCY, BRAND, BAIT = (1 << bit for bit in range(6))

# Of a domain or a suffix.
SUFFIX, WILDCARD, PRIVATE, CHEAP, OPEN, PLAIN, SHORTENER, MESSENGER, OPEN_HOST, KNOWN, ORDINARY = (
    1 << bit for bit in range(11)
)

OPENING_BITS = 13
COMMON_BITS = 18
VISITED_WORDS = 1 << 17
EVERYDAY = 34  # the rarity of the 360th word


@inlined
def look_up(table: Array, key: int) -> int:
    """The flags stored for a 32-bit hash, or 0. An entry is hash << 16 | flags, in one of two neighbours."""
    at = key & (len(table) - 2)
    while True:
        left, right = table[unsigned(at)], table[unsigned(at + 1)]
        found: int = (left if left >> 16 == key else 0) | (right if right >> 16 == key else 0)
        if (found != 0) | (right == 0):
            return found & 0xFFFF
        at = (at + 2) & (len(table) - 2)


@portable
def opening(four_letters: int) -> int:
    """The place in `openings` of a word's first four bytes."""
    return (four_letters * 0x9E3779B1 >> (32 - OPENING_BITS)) & ((1 << OPENING_BITS) - 1)


@portable
def visited_bits(key: int) -> tuple[int, int]:
    """The word of `visited`, a Bloom filter, that holds a domain's key, and the key's five bits in it."""
    bits = 0
    for shift in range(32, 62, 6):
        bits |= 1 << (key >> shift & 63)
    return key & (VISITED_WORDS - 1), bits


def domain_key(host: str) -> int:
    """What the kernel's `host_key` gives for a host name in small letters."""
    return signed(mmh3.hash(host, DOMAIN_SEED + 1, False) << 32 | mmh3.hash(host, DOMAIN_SEED, False))


def _table(flags: dict[int, int], room: int = 2) -> NDArray[np.int64]:
    table = [0] * (1 << (room * len(flags)).bit_length())
    for key, value in flags.items():
        at = key & (len(table) - 2)
        while table[at]:
            at = (at + 1) % len(table)
        table[at] = key << 16 | value
    return np.array(table, np.int64)


def _mark(flags: dict[int, int], names: str, seed: int, flag: int) -> None:
    for name in names.split():
        flags[mmh3.hash(name, seed, False)] |= flag


@cache
def tables() -> dict[str, NDArray[np.generic]]:
    with np.load(DATA / "tables.npz") as stored:
        arrays = dict(stored)
    links = tomllib.loads((DATA / "domains.toml").read_text(encoding="utf-8"))
    cues = tomllib.loads((DATA / "words.toml").read_text(encoding="utf-8"))
    lexicon = (DATA / "lexicon.txt").read_text(encoding="utf-8").split()

    # A word's rarity is 4 * log2 of its rank. `common` has a bit for each word, for a quick and nearly exact test.
    hashes = [mmh3.hash(word, WORD_SEED, False) for word in lexicon]
    rarities = dict.fromkeys((mmh3.hash(brand, WORD_SEED, False) for brand in links["brands"]), EVERYDAY)
    rarities |= {hashed: int(4 * log2(rank)) for rank, hashed in enumerate(hashes, 2)}
    common = np.zeros(1 << COMMON_BITS, np.bool_)
    common[np.array(hashes) % len(common)] = True

    roles: dict[int, int] = defaultdict(int)
    for names, flag in (
        (cues["call"], CALL_WORD),
        (cues["reference"], REFERENCE_WORD),
        (cues["code"], CODE_WORD),
        (cues["currency"], CURRENCY),
        (" ".join(links["brands"]), BRAND),
        (links["bait"], BAIT),
    ):
        _mark(roles, names, WORD_SEED, flag)

    # Spares most words a look-up when a whole message is searched for brands and talk of codes.
    has_role = np.zeros(1 << 13, np.uint8)
    has_role[[hashed % len(has_role) for hashed, role in roles.items() if role & (CODE_WORD | BRAND)]] = True

    domains: dict[int, int] = defaultdict(int, arrays.pop("suffixes").tolist())
    for names, flag in (
        (links["reserved_suffixes"], SUFFIX),
        (links["ordinary_suffixes"], ORDINARY),
        (links["cheap_countries"], CHEAP),
        (links["open_suffixes"], OPEN),
        (links["plain_suffixes"], PLAIN),
        (links["shorteners"], SHORTENER),
        (links["messengers"], MESSENGER),
        (links["open_hosts"], OPEN_HOST),
        (" ".join([*links["brands"].values(), *links["established"].values()]), KNOWN),
    ):
        _mark(domains, names, DOMAIN_SEED, flag)

    # For each opening, a bit for each length of a brand or bait that starts so.
    openings = np.zeros(1 << OPENING_BITS, np.uint16)
    for name in [*links["brands"], *links["bait"].split()]:
        if len(name) >= 4:
            openings[opening(int.from_bytes(name[:4].encode(), "little"))] |= 1 << len(name)

    return arrays | {
        "lexicon": _table(rarities),
        "common": np.packbits(common, bitorder="little"),
        "roles": _table(roles, 4),
        "domains": _table(domains),
        "openings": openings,
        "has_role": has_role,
    }
