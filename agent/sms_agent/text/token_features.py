"""The features that every token has: itself, its opening, and its pair with the token before. Eight at a time."""

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined
from sms_agent.text.hashing import hash_blocks, hash_number, hash_pair
from sms_agent.text.instructions import population
from sms_agent.text.knowledge import WORD_SEED
from sms_agent.text.lanes import (
    WIDTH,
    Lanes,
    bits,
    count_from,
    load,
    load_halves,
    squeeze,
    store,
    store_halves,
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
def _finish(work: Record, at: int, sizes: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Hash and sort the tokens that are only spelled. Returns that, their first four bytes, and their capitals."""
    one, two = load_halves(work.fronts, at)
    three, four = load_halves(work.backs, at)
    small = lower4(one)
    hashed = hash_blocks((small, lower4(two), lower4(three), lower4(four)), sizes, WORD_SEED)
    hashes = where((sizes < SPELLED_BYTES) ^ (sizes == 0), hashed, load(work.hashes, at))

    capitals, lead = small ^ one, small & 0xFF
    is_sign = (lead < ord("a")) | (lead < 0x80) ^ (lead < ord("z") + 1)
    sorts = where(
        sizes == 0, load(work.sorts, at), where(is_sign, (lead & 0) + PUNCTUATION, capitals >> 5 & 1)
    )
    store(work.hashes, at, hashes)
    store(work.sorts, at, sorts)
    return hashes, sorts, small, capitals


@inlined
def add_token_features(work: Record) -> tuple[int, int]:
    """Returns how many tokens are words, and how many of those are in capitals."""
    count, out = work.token_count, work.feature_count
    words = shouted = paired = 0
    for at in range(0, count, WIDTH):
        tokens, sizes = count_from(at), load(work.sizes, at)
        hashes, sorts, small, capitals = _finish(work, at, sizes)
        present = bits(tokens < count)
        store_halves(work.found, out, hashes, _described(tokens, sorts >> 1))
        out += population(present)

        is_word = bits(sorts < CAPITAL_WORD + 1) & present
        words += population(is_word)
        shouted += population(is_word & bits(capitals & 0x2020 == 0x2020) & ~bits(sizes < 2))
        stemmed = is_word & ~bits(sizes < _SHORTEST_STEMMED)
        openings = squeeze(hash_number(small, kinds.OPENING), stemmed)
        store_halves(work.found, out, openings, _described(squeeze(tokens, stemmed), kinds.OPENING))
        out += population(stemmed)

        pairing = present & ~bits(sorts == PUNCTUATION)
        store(work.paired, paired + 1, squeeze(hashes, pairing))
        store(work.paired_tokens, paired, squeeze(tokens, pairing))
        paired += population(pairing)
    work.feature_count = _add_pairs(work, paired, out)
    return words, shouted


@inlined
def _add_pairs(work: Record, length: int, out: int) -> int:
    """Pairs look past punctuation, and the first and last token pair with nothing. Returns where they end."""
    work.paired[length + 1], work.paired_tokens[length] = 0, work.token_count - 1
    for at in range(0, length + 1, WIDTH):
        pairs = hash_pair(load(work.paired, at), load(work.paired, at + 1), kinds.PAIR)
        store_halves(work.found, out + at, pairs, _described(load(work.paired_tokens, at), kinds.PAIR))
    return out + length + (length > 0)
