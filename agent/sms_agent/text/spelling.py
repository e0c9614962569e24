"""Words, and the ASCII disguises that they wear: l33tspeak, s p a c e s and d.o.t.s."""

import numpy as np

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined, kernel, load8, unsigned
from sms_agent.text.hashing import hash_number, hash_span, hash_tail
from sms_agent.text.knowledge import BRAND, RARITY, WORD_SEED, look_up
from sms_agent.text.octets import capitals, first, lower
from sms_agent.text.workspace import (
    ALPHANUMERIC,
    CAPITAL_WORD,
    IN_WORD,
    LEETSPEAK,
    LETTER,
    LONGEST_SPELLING,
    SMALL_WORD,
    SPACED,
    SPACER,
    SPARE,
    add_token,
    byte,
    class_at,
    emit,
)

_EVERYDAY = 34  # the rarity of the 360th word: a short word must be this common to be read into a disguise
_LONGEST_WORD = 16
_WORD_COST, _UNKNOWN_LETTER_COST = 12, 48

_LEET = np.zeros(256, np.uint8)
_LEET[list(b"01345789@$!")] = list(b"oieastbgasi")


@inlined
def add_word(work: Record, start: int, end: int, spelled: int, length: int) -> None:
    """Add the word that stands at `start:end` and is spelled out at `spelled`, mostly the same place."""
    octet = load8(work.text, spelled)
    small = lower(octet)
    if length < 8:
        hashed = hash_tail(WORD_SEED, first(small, length), length)
    else:
        hashed = hash_span(work.text, spelled, spelled + length, WORD_SEED)
    upper = capitals(octet)
    sort = CAPITAL_WORD if upper & 0x80 else SMALL_WORD
    token = add_token(work, start, end, sort, hashed, look_up(work.words, hashed))
    emit(work, token, kinds.WORD, hashed)
    # Written in any case and kept by arithmetic, since a branch on a word's length cannot be predicted.
    emit(work, token, kinds.OPENING, hash_number(small, kinds.OPENING))
    work.feature_count -= length < 4
    emit(
        work,
        token,
        kinds.ENDING,
        hash_number(lower(load8(work.text, spelled + max(length - 4, 0))), kinds.ENDING),
    )
    work.feature_count -= length < 5
    shouted = (length > 1) & (upper & 0x8080 == 0x8080)
    emit(work, token, kinds.SHOUTED, hash_number(hashed, kinds.SHOUTED))
    work.feature_count -= not shouted
    work.shouted += shouted


@kernel
def add_rare_word(work: Record, start: int, end: int, spelled: int, length: int) -> None:
    """`add_word` as a call, to keep its code out of paths that few words take."""
    add_word(work, start, end, spelled, length)


@kernel
def _rarity(work: Record, start: int, end: int) -> int:
    """How rare the spelled word is, or 0 if it is not one to read into a disguise."""
    role = look_up(work.words, hash_span(work.text, start, end, WORD_SEED))
    rarity = _EVERYDAY if role & BRAND else role & RARITY
    return rarity if end - start > 3 or rarity <= _EVERYDAY else 0


@kernel
def read_leetspeak(work: Record, start: int) -> int:
    """Read a known word with digits or signs for letters. Returns its end, or `start` if there is none."""
    end, letters, swapped = start, 0, 0
    while end - start <= _LONGEST_WORD:
        if class_at(work, end) & LETTER:
            letters += 1
        elif _LEET[byte(work, end)] and (
            byte(work, end) != ord("!") or class_at(work, end + 1) & ALPHANUMERIC
        ):
            swapped += 1
        else:
            break
        end += 1
    length = end - start
    if not letters or not swapped or length > _LONGEST_WORD or class_at(work, end) & IN_WORD:
        return start
    if length <= 2 and not class_at(work, start) & LETTER:  # 4g, 1s, 5t
        return start
    for ones in range(4):  # a 1 is an i or an l: try each for the first and for the later ones
        seen = 0
        for step in range(length):
            letter = byte(work, start + step)
            if letter == ord("1"):
                letter = ord("l") if ones >> seen & 1 else ord("i")
                seen = 1
            work.text[SPARE + step] = _LEET[letter] if _LEET[letter] else letter
        if _rarity(work, SPARE, SPARE + length):
            work.disguises |= LEETSPEAK
            add_rare_word(work, start, end, SPARE, length)
            return end
        if not seen:
            break
    return start


@inlined
def stands_alone(work: Record, at: int) -> bool:
    return (class_at(work, at) & LETTER != 0) & (class_at(work, at + 1) & IN_WORD == 0)


@kernel
def read_spaced(work: Record, start: int) -> int:
    """Read single letters with one repeated sign between them. Returns their end, or `start`."""
    gap, count = byte(work, start + 1), 0
    if not class_at(work, start + 1) & SPACER:
        return start
    while count < LONGEST_SPELLING and stands_alone(work, start + 2 * count):
        work.text[SPARE + count] = byte(work, start + 2 * count)
        count += 1
        if byte(work, start + 2 * count - 1) != gap:
            break
    if count < 3:
        return start
    end = start + 2 * count - 1
    if _rarity(work, SPARE, SPARE + count) or (gap != ord(" ") and 4 < count <= _LONGEST_WORD):
        add_rare_word(work, start, end, SPARE, count)
    elif count > 4:
        _split_into_words(work, start, count)
    else:
        return start
    work.disguises |= SPACED
    return end


@kernel
def _split_into_words(work: Record, start: int, count: int) -> None:
    """Spacing hides where words end, so take the likeliest reading. A step of 0 is a letter of no known word."""
    work.path_costs[count] = 0
    for at in range(count - 1, -1, -1):
        work.path_costs[at], work.path_steps[at] = work.path_costs[at + 1] + _UNKNOWN_LETTER_COST, 0
        for step in range(1, min(_LONGEST_WORD, count - at) + 1):
            rarity = _rarity(work, SPARE + at, SPARE + at + step)
            cost = work.path_costs[at + step] + rarity + _WORD_COST
            if rarity and cost < work.path_costs[at]:
                work.path_costs[at], work.path_steps[at] = cost, step
    at = 0
    while at < count:
        stop = at + max(work.path_steps[unsigned(at)], 1)
        while work.path_steps[at] == 0 and stop < count and work.path_steps[stop] == 0:
            stop += 1
        add_rare_word(work, start + 2 * at, start + 2 * stop - 1, SPARE + at, stop - at)
        at = stop
