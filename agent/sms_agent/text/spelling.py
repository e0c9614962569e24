"""Words, and the ASCII disguises that they wear: l33tspeak, s p a c e s and d.o.t.s."""

import numpy as np

from sms_agent.text.compiled import Record, inlined, kernel
from sms_agent.text.hashing import hash_span
from sms_agent.text.instructions import matching, population, unsigned
from sms_agent.text.knowledge import EVERYDAY, WORD_SEED, look_up
from sms_agent.text.octets import digits, equal, leading, letters
from sms_agent.text.workspace import (
    IN_WORD,
    LEETSPEAK,
    LETTER,
    LONGEST_SPELLING,
    LOOK_ALIKE,
    SPACED,
    SPACER,
    SPARE,
    add_spelled,
    byte,
    class_at,
)

_LONGEST_WORD = 16
_WORD_COST, _UNKNOWN_LETTER_COST = 12, 48

_LEET = np.zeros(256, np.uint8)
_LEET[list(b"01345789@$!")] = list(b"oieastbgasi")


@kernel
def _rarity(work: Record, start: int, end: int) -> int:
    """How rare the spelled word is, or 0 if it is unknown, or too short and rare to read into a disguise."""
    rarity = look_up(work.lexicon, hash_span(work.text, start, end, WORD_SEED))
    return rarity if end - start > 3 or rarity <= EVERYDAY else 0


@kernel
def read_leetspeak(work: Record, start: int) -> int:
    """Read a known word with digits or signs for letters. Returns its end, or `start` if there is none."""
    text = work.text
    plain = letters(text, start)
    swapped = digits(text, start) & ~(equal(text, start, ord("2")) | equal(text, start, ord("6")))
    swapped |= equal(text, start, ord("@")) | equal(text, start, ord("$"))
    swapped |= equal(text, start, ord("!")) & (plain | swapped) >> 1
    length = min(leading(plain | swapped), _LONGEST_WORD + 1)
    end, count = start + length, population(plain & ~(-1 << length))
    amount = (count == 1) & (length == 4) & (plain & 0b1001 != 0)  # N100, 150p
    not_leet = amount | (count == length) | (length > 4 * count)
    if not_leet | (length > _LONGEST_WORD) | (class_at(work, end) & IN_WORD != 0):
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
            add_spelled(work, start, end, SPARE, length)
            return end
        if not seen:
            break
    return start


@kernel
def read_broken(work: Record, start: int, head: int) -> int:
    """Read a known word that is cut up (`ac.count`) or has I for l (`deIivery`). Returns its end, or `start`.

    Its first part ends at `head`.
    """
    text = work.text
    letter, small = letters(text, start), matching(text, start, ord("a"), ord("z"))
    cuts = (
        equal(text, start, ord(".")) | equal(text, start, ord("_")) | equal(text, start, ord("*"))
    ) & letter >> 1
    size = leading(letter | cuts)
    inside = (1 << min(size, 2 * _LONGEST_WORD)) - 1
    posing = equal(text, start, ord("I")) & letter << 1 & (small << 1 | small >> 1) & inside
    if not (cuts & inside or posing) or size > 2 * _LONGEST_WORD or class_at(work, start + size) & IN_WORD:
        return start
    length = 0
    for step in range(size):
        text[unsigned(SPARE + length)] = ord("l") if posing >> step & 1 else byte(work, start + step)
        length += letter >> step & 1
    if length < 4 or not _rarity(work, SPARE, SPARE + length):
        return start
    end = start + size
    if _rarity(work, start, head) and (head == end or _rarity(work, head + 1, end)):  # in.to, or LinkedIn
        return start
    work.disguises |= SPACED if head < end else LOOK_ALIKE
    add_spelled(work, start, end, SPARE, length)
    return end


@inlined
def _stands_alone(work: Record, at: int) -> bool:
    return (class_at(work, at) & LETTER != 0) & (class_at(work, at + 1) & IN_WORD == 0)


@kernel
def read_spaced(work: Record, start: int) -> int:
    """Read single letters with one repeated sign between them. Returns their end, or `start`."""
    gap, count = byte(work, start + 1), 0
    if not class_at(work, start + 1) & SPACER:
        return start
    while count < LONGEST_SPELLING and _stands_alone(work, start + 2 * count):
        work.text[SPARE + count] = byte(work, start + 2 * count)
        count += 1
        if byte(work, start + 2 * count - 1) != gap:
            break
    if count < 3:
        return start
    end = start + 2 * count - 1
    if _rarity(work, SPARE, SPARE + count) or (gap != ord(" ") and 4 < count <= _LONGEST_WORD):
        add_spelled(work, start, end, SPARE, count)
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
        add_spelled(work, start + 2 * at, start + 2 * stop - 1, SPARE + at, stop - at)
        at = stop
