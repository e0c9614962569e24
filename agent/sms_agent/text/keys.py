"""The keys by which a text is known again: itself, its template, and texts that differ from it in a few words."""

import mmh3
import numpy as np

from sms_agent.machine import Array, Record, add, at_index, inlined, kernel, times32, wide
from sms_agent.text import features
from sms_agent.text.columns import AS_FORMAT_1, BANDS, SKETCH_CELLS
from sms_agent.text.hashing import LOW32, chain, hash128, mix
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
# A band is three of those.
_ORDERS = np.array([mmh3.hash(bytes([n]), signed=False) | 1 for n in range(3 * BANDS)], np.uint32)


@kernel
def add_template(work: Record, text: Record, words: int) -> None:
    ordinary = 0
    for token in range(work.token_count):
        work.in_template[token] = is_ordinary(work, token)
        ordinary += work.in_template[token]
    text.words, text.has_ordinary_words = words, ordinary >= max(_FEWEST_WORDS, words // 2)
    if not text.has_ordinary_words:
        for token in range(work.token_count):
            work.in_template[token] = is_word(work, token)
    for token in range(min(work.token_count, _GREETING_TOKENS)):
        if work.in_template[token] and _is_greeted(work, token):
            work.in_template[token] = 0
    template = 1
    for token in range(work.token_count):
        hashed = wide(work.hashes[token])
        template = add(template, (hashed + 1) * (hashed | 1 << 32) * wide(work.in_template[token]))
    text.template = mix(template)


@kernel
def add_keys(work: Record, text: Record, source: Array) -> None:
    """After `add_template`."""
    _add_identity(work, text, source)
    _add_bands(work, text, _add_sketch(work, text))
    text.phrase = 0
    text.everyday = not (text.contacts or text.carries_code) and _is_everyday(work, text)


@inlined
def _add_sketch(work: Record, text: Record) -> int:
    """Also fill `work.wording` with the template's words. Returns how many."""
    count = 0
    text.sketch[:] = 0
    for token in range(work.token_count):
        word = wide(work.hashes[token])
        if work.altered and not work.lengths[token] and token > 1:
            # A glyph says little without two before it.
            word = wide(work.pairs[token] ^ work.hashes[token - 2])
        text.sketch[at_index(word >> 6 & SKETCH_CELLS - 1)] |= wide(is_word(work, token)) << (word & 63)
        work.wording[at_index(count)] = word
        count += wide(work.in_template[token])
    return count


@inlined
def _add_bands(work: Record, text: Record, count: int) -> None:
    padded = (count + 15) & ~15  # repeats change no minimum, and leave the compiler no stragglers
    work.wording[count:padded] = work.wording[0]
    for band in range(BANDS):
        one, two, three = _ORDERS[3 * band], _ORDERS[3 * band + 1], _ORDERS[3 * band + 2]
        first = second = third = np.uint32(LOW32)
        for number in range(padded):
            word = work.wording[number]
            first = min(first, np.uint32(times32(word, one)))
            second = min(second, np.uint32(times32(word, two)))
            third = min(third, np.uint32(times32(word, three)))
        text.bands[band] = mix(chain(wide(first) << 32 | wide(second), wide(third) + band))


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
    if work.wanted & AS_FORMAT_1 or not is_capitalised(work, number):
        return False
    greeted = number > 0 and roles(work, work.hashes[number - 1]) & GREETING != 0
    return greeted or (number <= 1 and byte(work, work.ends[number]) == ord(","))


@inlined
def _is_everyday(work: Record, text: Record) -> bool:
    """Under four words, or five common ones and no number, or a phrase that the tables list."""
    if text.words > (4 if work.altered else 2) * _MOST_EVERYDAY_WORDS:
        return False
    sixths, common, phrase = 0, True, 1  # a Chinese character is about half a word, and another glyph a third
    for number in range(work.token_count):
        if is_word(work, number):
            phrase = chain(phrase, wide(work.hashes[number]))
            sixths += (
                6 if work.lengths[number] else 3 if 0xE4 <= byte(work, work.starts[number] + 1) <= 0xE9 else 2
            )
        if work.kinds[number] != features.MARK:
            common = common and work.lengths[number] > 0 and 0 < rarity(work, work.hashes[number]) <= _COMMON
    text.phrase = mix(phrase) & LOW32
    short = sixths < 6 * _FEWEST_WORDS or (common and sixths <= 6 * _MOST_EVERYDAY_WORDS)
    return short or roles(work, text.phrase) & PHRASE != 0
