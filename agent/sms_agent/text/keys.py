"""The keys by which a text is known again: itself, its template, and texts that differ from it in a few words."""

import mmh3
import numpy as np

from sms_agent.machine import Array, Record, add, at_index, inlined, kernel, times32, wide
from sms_agent.text import features
from sms_agent.text.columns import AS_FORMAT_1, BANDS, SKETCH_CELLS
from sms_agent.text.hashing import LOW32, chain, hash128, hash_pair, mix
from sms_agent.text.knowledge import GREETING, PHRASE
from sms_agent.text.workspace import (
    SPACE,
    byte,
    class_at,
    is_capitalised,
    is_ordinary,
    is_word,
    original_place,
    rarity,
    roles,
)

_FEWEST_WORDS, _MOST_EVERYDAY_WORDS = 4, 5
_COMMON = 36  # the rarity of a language's 500th word
_GREETING_TOKENS = 4
# MinHash: under each of these orders of words, two texts have the same first word as often as they share words.
_ORDERS_A_BAND = 3
_ORDERS = np.array([mmh3.hash(bytes([number]), signed=False) | 1 for number in range(24)], np.uint32)


@kernel
def add_keys(work: Record, text: Record, source: Array) -> None:
    _add_identity(work, text, source)
    words = ordinary = 0
    for number in range(work.token_count):
        words, ordinary = words + is_word(work, number), ordinary + is_ordinary(work, number)
    text.words, text.has_ordinary_words = words, ordinary >= max(_FEWEST_WORDS, words // 2)

    template = phrase = before = earlier = 1
    text.sketch[:], work.smallest[:] = 0, LOW32
    for number in range(work.token_count):
        if not is_word(work, number):
            continue
        word = hashed = wide(work.hashes[number])
        phrase = chain(phrase, hashed)
        if not work.lengths[number]:  # a glyph says little without the two before it
            word, earlier, before = hash_pair(earlier ^ 31 * before, hashed, features.TRIPLE), before, hashed
        text.sketch[at_index(word >> 6 & SKETCH_CELLS - 1)] |= wide(1) << (word & 63)
        if (is_ordinary(work, number) or not text.has_ordinary_words) and not _is_greeted(work, number):
            template = add(template, (hashed + 1) * (hashed | 1 << 32))
            for order in range(len(_ORDERS)):
                work.smallest[order] = min(work.smallest[order], np.uint32(times32(word, _ORDERS[order])))
    text.template, text.phrase = mix(template), mix(phrase) & LOW32
    for band in range(BANDS):
        key = band + 1
        for order in range(_ORDERS_A_BAND * band, _ORDERS_A_BAND * (band + 1)):
            key = chain(key, wide(work.smallest[order]))
        text.bands[band] = mix(key)
    text.everyday = not (text.contacts or text.carries_code) and _is_everyday(work, text)


@inlined
def _add_identity(work: Record, text: Record, source: Array) -> None:
    start, end = 0, work.length
    while start < end and class_at(work, start) & SPACE:
        start += 1
    while end > start and byte(work, end - 1) <= ord(" "):
        end -= 1
    if work.wanted & AS_FORMAT_1:
        low, high = hash128(work.text, start, end, (work.spellings ^ work.contacts) & LOW32)
    else:  # of the bytes as they came, so that it outlives any change to the tokeniser or its tables
        low, high = hash128(source, original_place(work, start), original_place(work, end), 0)
    text.identity[0], text.identity[1] = low, high


@inlined
def _is_greeted(work: Record, number: int) -> bool:
    """Whether a word is the name in `Mark, you have won` or `Dear Mark`, though the lexicon has it too."""
    if number >= _GREETING_TOKENS or work.wanted & AS_FORMAT_1 or not is_capitalised(work, number):
        return False
    greeted = number > 0 and roles(work, work.hashes[number - 1]) & GREETING != 0
    return greeted or (number <= 1 and byte(work, work.ends[number]) == ord(","))


@inlined
def _is_everyday(work: Record, text: Record) -> bool:
    """Under four words, or five common ones and no number, or a phrase that the tables list."""
    if text.words > 4 * _MOST_EVERYDAY_WORDS:
        return False
    sixths, common = 0, True  # a Chinese character is about half a word, and another glyph a third
    for number in range(work.token_count):
        if is_word(work, number):
            sixths += (
                6 if work.lengths[number] else 3 if 0xE4 <= byte(work, work.starts[number] + 1) <= 0xE9 else 2
            )
        if work.kinds[number] != features.MARK:
            common = common and work.lengths[number] > 0 and 0 < rarity(work, work.hashes[number]) <= _COMMON
    short = sixths < 6 * _FEWEST_WORDS or (common and sixths <= 6 * _MOST_EVERYDAY_WORDS)
    return short or roles(work, text.phrase) & PHRASE != 0
