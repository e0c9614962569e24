"""The features that every token has: itself, its opening, and its pair with the token before.

Hashing has loops of its own, with no branches, which the compiler runs on many tokens at once.
"""

from sms_agent.machine import Record, at_index, inlined, kernel, wide
from sms_agent.text import features
from sms_agent.text.features import new_feature
from sms_agent.text.hashing import hash_number, hash_pair, hash_span, lowered
from sms_agent.text.workspace import OPEN_GLYPH, OPEN_SYMBOL, byte, emit, token_hash

_OPENING = 4  # characters


@kernel
def add_token_features(work: Record) -> tuple[int, int]:
    """Returns how many tokens are words, and how many of those are in capitals."""
    count = work.token_count
    padded = (count + 15) & ~15  # no stragglers to be hashed one at a time
    words = shouted = 0
    for token in range(padded):
        is_word, front = (token < count) & (work.kinds[token] == features.WORD), work.fronts[token]
        words += is_word
        shouted += is_word & ((lowered(front) ^ front) & 0x2020 == 0x2020) & (work.lengths[token] > 1)
        work.hashes[token] = token_hash(work, token)
        work.first_letters[token] = hash_number(lowered(front), features.OPENING)
    last = 0
    for token in range(count):
        work.partners[token], hashed = last, wide(work.hashes[token])
        last = last if work.kinds[token] == features.MARK else hashed
    for token in range(padded):
        work.pairs[token] = hash_pair(work.partners[token], work.hashes[token], features.PAIR)
    if work.altered:
        _finish_fenced(work, padded)
        if work.version > 1:  # version 1 of the features took four bytes in any alphabet
            _open_by_characters(work)

    out = work.feature_count
    for token in range(count):  # each feature is written, and kept by moving past it
        kind = wide(work.kinds[token])
        work.found[at_index(out)] = new_feature(token, kind, wide(work.hashes[token]))
        work.found[at_index(out + 1)] = new_feature(token, features.OPENING, wide(work.first_letters[token]))
        out += 1 + ((kind == features.WORD) & (work.lengths[token] > _OPENING))
        work.found[at_index(out)] = new_feature(token, features.PAIR, wide(work.pairs[token]))
        out += kind != features.MARK
    work.feature_count = out
    if last:
        emit(work, count - 1, features.PAIR, hash_pair(last, 0, features.PAIR))
    return words, shouted


@inlined
def _finish_fenced(work: Record, padded: int) -> None:
    """Glyphs and symbols have no opening and no case. One glyph says little, so three in a row stand in for a word."""
    for token in range(padded):
        work.triples[token + 1] = hash_pair(work.pairs[token], work.hashes[token + 1], features.TRIPLE)
    out, in_a_row, end = work.feature_count, 0, 0
    for token in range(work.token_count):
        fence = byte(work, work.starts[token])
        in_a_row = (in_a_row * (work.starts[token] == end) + 1) * (fence == OPEN_GLYPH)
        work.found[at_index(out)] = new_feature(token, features.TRIPLE, wide(work.triples[token]))
        out, end = out + (in_a_row >= 3), wide(work.ends[token])
        if fence >= OPEN_SYMBOL:
            work.lengths[token] = work.fronts[token] = 0
    work.feature_count = out


@inlined
def _open_by_characters(work: Record) -> None:
    """In other alphabets a character has several bytes."""
    for token in range(work.token_count):
        if work.lengths[token] > _OPENING and work.fronts[token] & 0x80808080:
            start = end = wide(work.starts[token])
            for _ in range(_OPENING):
                lead = byte(work, end)
                end += 1 + int(lead >= 0xC0) + int(lead >= 0xE0) + int(lead >= 0xF0)
            work.first_letters[token] = hash_span(work.text, start, end, features.OPENING)
            if end >= work.ends[token]:  # no longer than its opening
                work.lengths[token] = _OPENING
