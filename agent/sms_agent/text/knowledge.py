"""What the tokeniser knows before any training: characters, words, suffixes, brands and well-visited sites.

Features depend on it, so every model carries the `Knowledge` that made its counts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import mmh3
import numpy as np

from sms_agent.machine import Array, at_index, inlined, wide
from sms_agent.text import characters, features

DOMAIN_SEED = 100

# The roles of a word.
CALL_WORD, REFERENCE_WORD, CODE_WORD, CURRENCY, BRAND, BAIT, GREETING, PHRASE = (1 << bit for bit in range(8))

# The traits of a domain or a suffix.
SUFFIX, WILDCARD, PRIVATE, CHEAP, OPEN, PLAIN, SHORTENER, MESSENGER, OPEN_HOST, KNOWN, ORDINARY = (
    1 << bit for bit in range(11)
)
SHARED = SHORTENER | MESSENGER | OPEN_HOST

EVERYDAY = 34  # the rarity of a language's 360th word

# Each table's type, and the most cells that it may have.
TABLES = {
    "block_index": ("<u2", 0x110000 >> characters.BLOCK_BITS),  # with the next two: see `characters.py`
    "characters": ("<u4", 1 << 17),
    "replacements": ("u1", 1 << 16),
    "lexicon": ("<i8", 1 << 19),  # for `look_up`: a word's rarity, which is 4 * log2 of its rank
    "common": ("u1", 1 << 19),  # a Bloom filter of the lexicon: a quick and nearly exact test
    "roles": ("<i8", 1 << 17),  # for `look_up`
    "has_role": ("u1", 1 << 16),  # spares most words that look-up in a search for brands and talk of codes
    "domains": ("<i8", 1 << 19),  # for `look_up`
    "openings": (
        "<u2",
        1 << 16,
    ),  # for each `opening`, a bit for each length of a brand or bait that starts so
    "visited": ("<i8", 1 << 19),  # a Bloom filter of domains
}


@dataclass(frozen=True, eq=False)
class Knowledge:
    version: int  # of the features
    tables: Mapping[str, Array]

    def __post_init__(self) -> None:
        """Compiled code trusts the tables, and they may come from a file."""
        tables = self.tables
        fits = all(0 < len(tables[name]) <= most for name, (_, most) in TABLES.items())
        hashed = all(len(tables[name]).bit_count() == 1 for name in list(TABLES)[3:])
        ends = all(tables[name].reshape(-1, 2)[:, 1].min() == 0 for name in ("lexicon", "roles", "domains"))
        blocks = (int(tables["block_index"].max()) + 1) << characters.BLOCK_BITS <= len(tables["characters"])
        short = (tables["characters"] >> 12 & 15).max() <= characters.LONGEST_REPLACEMENT
        if not (1 <= self.version <= features.VERSION and fits and hashed and ends and blocks and short):
            raise ValueError("its tables are impossible")

    @cached_property
    def digest(self) -> str:
        content = b"".join(self.tables[name].tobytes() for name in TABLES)
        return mmh3.hash_bytes(content, self.version).hex()[:12]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Knowledge) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@inlined
def look_up(table: Array, mask: int, key: int) -> int:
    """The flags stored for a 32-bit hash, or 0. An entry is hash << 16 | flags, in one of two neighbours."""
    at = key & mask & ~1
    while True:
        left, right = table[at_index(at)], table[at_index(at + 1)]
        found: int = (left if left >> 16 == key else 0) | (right if right >> 16 == key else 0)
        if (found != 0) | (right == 0):
            return found & 0xFFFF
        at = (at + 2) & mask


def lookup_table(flags: Mapping[int, int], room: int = 2) -> Array:
    table = [0] * (2 << (room * len(flags) // 2).bit_length())
    for key, value in sorted(item for item in flags.items() if item[1]):
        at = key & (len(table) - 2)
        while table[at]:
            at = (at + 1) % len(table)
        table[at] = key << 16 | value
    return np.array(table, np.int64)


@inlined
def common_bits(hashed: int, version: int) -> int:
    """The bits that stand for a word in its byte of `common`: two, or one in version 1."""
    return 1 << (hashed & 7) | int(version > 1) << (hashed >> 29)


@inlined
def opening(four_letters: int, mask: int) -> int:
    """The place in `openings` of a word's first four bytes."""
    return four_letters * 0x9E3779B1 >> 19 & mask


@inlined
def visited_bits(key: int) -> int:
    """The five bits that stand for a domain's key, in the cell of `visited` that its lowest bits name."""
    bits = wide(0)
    for shift in range(32, 62, 6):
        bits |= wide(1) << (key >> shift & 63)
    return bits


def domain_key(host: str) -> int:
    """What the kernel's `host_key` gives for a host name in small letters."""
    key = mmh3.hash(host, DOMAIN_SEED + 1, True) << 32 | mmh3.hash(host, DOMAIN_SEED, False)
    return int(key)
