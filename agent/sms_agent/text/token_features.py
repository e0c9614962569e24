"""The features that every token has: itself, its opening, and its pair with the token before. Eight at a time."""

import numpy as np

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined
from sms_agent.text.hashing import hash_blocks, hash_number, hash_pair
from sms_agent.text.instructions import unsigned
from sms_agent.text.knowledge import WORD_SEED
from sms_agent.text.lanes import (
    WIDTH,
    Lanes,
    count_from,
    load,
    load_halves,
    store,
    store_halves,
    total,
    where,
)
from sms_agent.text.octets import lower4
from sms_agent.text.workspace import CAPITAL_WORD, PUNCTUATION, SPELLED_BYTES

_SHORTEST_STEMMED = 5  # from this length, a word's first four bytes are a feature too


@inlined
def _described(tokens: Lanes, kind: Lanes) -> Lanes:
    """The upper half of a feature."""
    return tokens << 8 | kind


@inlined
def add_tokens(work: Record) -> tuple[int, int]:
    """Finish the tokens that are only spelled. Returns how many are words, and how many of those are in capitals."""
    count, out = work.token_count, work.feature_count
    words = shouted = count_from(0) & 0
    for at in range(0, count, WIDTH):
        tokens, sizes = count_from(at), load(work.sizes, at)
        one, two = load_halves(work.fronts, at)
        three, four = load_halves(work.backs, at)
        small = lower4(one)
        hashed = hash_blocks((small, lower4(two), lower4(three), lower4(four)), sizes, WORD_SEED)
        hashes = where((sizes < SPELLED_BYTES) ^ (sizes == 0), hashed, load(work.hashes, at))

        capitals, lead = small ^ one, small & 0xFF
        is_sign = (lead < ord("a")) | (lead < 0x80) & ((lead < ord("z") + 1) == 0)
        sorts = where(
            sizes == 0, load(work.sorts, at), where(is_sign, (lead & 0) + PUNCTUATION, capitals >> 5 & 1)
        )
        store(work.hashes, at, hashes)
        store(work.sorts, at, sorts)
        store_halves(work.found, out + at, hashes, _described(tokens, sorts >> 1))

        is_word = (sorts < CAPITAL_WORD + 1) & (tokens < count)
        stemmed = is_word & ((sizes < _SHORTEST_STEMMED) == 0)
        store_halves(
            work.fronts, at, hash_number(small, kinds.OPENING), _described(tokens, kinds.OPENING) & stemmed
        )
        words = words - is_word
        shouted = shouted - (is_word & (capitals & 0x2020 == 0x2020) & ((sizes < 2) == 0))
    work.feature_count = out + count
    return total(words), total(shouted)


@inlined
def add_openings_and_pairs(work: Record) -> None:
    """Pairs look past punctuation, and the first and last token pair with nothing."""
    out, length = work.feature_count, 0
    for token in range(work.token_count):
        work.found[unsigned(out)] = work.fronts[token]
        out += work.fronts[token] >> 32 != 0
        work.paired[unsigned(length + 1)], work.sizes[unsigned(length)] = work.hashes[token], token
        length += work.sorts[token] != PUNCTUATION
    work.paired[length + 1], work.sizes[length] = 0, np.int32(work.token_count - 1)
    for at in range(0, length + 1, WIDTH):
        pairs = hash_pair(load(work.paired, at), load(work.paired, at + 1), kinds.PAIR)
        store_halves(work.found, out + at, pairs, _described(load(work.sizes, at), kinds.PAIR))
    work.feature_count = out + length + (length > 0)
