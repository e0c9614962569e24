"""Words, and the ASCII disguises that they wear: l33tspeak, s p a c e s and d.o.t.s."""

import numpy as np

from sms_agent.machine import Record, at_index, inlined, kernel
from sms_agent.text import masks
from sms_agent.text.knowledge import EVERYDAY
from sms_agent.text.workspace import (
    CAPITAL,
    IN_WORD,
    LEETSPEAK,
    LETTER,
    LONGEST_SPELLING,
    LOOK_ALIKE,
    SMALL,
    SPACED,
    SPACER,
    SPARE,
    add_word,
    byte,
    class_at,
    rarity,
    word_hash,
)

_LONGEST_WORD = 16
_WORD_COST, _UNKNOWN_LETTER_COST = 12, 48

_LEET = np.zeros(256, np.uint8)
_LEET[list(b"01345789@$!")] = list(b"oieastbgasi")


@kernel
def _rarity(work: Record, start: int, end: int) -> int:
    """How rare the spelled word is, or 0 if it is unknown, or too short and rare to read into a disguise."""
    found = rarity(work, word_hash(work, start, end))
    return found if end - start > 3 or found <= EVERYDAY else 0


@inlined
def _may_be_letter(work: Record, at: int) -> bool:
    return bool(
        (class_at(work, at) & LETTER != 0) | (_LEET[byte(work, at)] != 0) & (byte(work, at) != ord("!"))
    )


@kernel
def read_leetspeak(work: Record, start: int) -> int:
    """Read a known word with digits or signs for letters. Returns its end, or `start` if there is none."""
    end, letters = start, 0
    while end - start <= _LONGEST_WORD and _may_be_letter(work, end + (byte(work, end) == ord("!"))):
        end, letters = end + 1, letters + (class_at(work, end) & LETTER != 0)
    length = end - start
    if letters == length or length > min(4 * letters, _LONGEST_WORD) or class_at(work, end) & IN_WORD:
        return start
    if (
        letters == 1 and length == 4 and (class_at(work, start) | class_at(work, end - 1)) & LETTER
    ):  # N100, 150p
        return start
    if letters == 1 and class_at(work, start) & CAPITAL and work.version > 1:  # N50, P1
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
            work.spellings |= LEETSPEAK
            add_word(work, start, end, SPARE, length)
            return end
        if not seen:
            break
    return start


@kernel
def read_broken(work: Record, start: int, head: int) -> int:
    """Read a known word that is cut up (`ac.count`) or has I for l (`deIivery`). Returns its end, or `start`.

    Its first part ends at `head`.
    """
    end, length, changed = start, 0, False
    inner_i = masks.count(masks.equal(work, start + 1, ord("I")), head - start - 1)
    if not inner_i and byte(work, head) not in (ord("."), ord("_"), ord("*")):
        return start
    while end - start <= 2 * _LONGEST_WORD:
        letter = byte(work, end)
        if class_at(work, end) & LETTER:
            if letter == ord("I") and end > start and _is_among_small_letters(work, end):
                letter, changed = ord("l"), True
            work.text[at_index(SPARE + length)] = letter
            length += 1
        elif letter in (ord("."), ord("_"), ord("*")) and class_at(work, end + 1) & LETTER:
            changed = True
        else:
            break
        end += 1
    if not changed or length < 4 or end - start > 2 * _LONGEST_WORD or class_at(work, end) & IN_WORD:
        return start
    if not _rarity(work, SPARE, SPARE + length):
        return start
    if _rarity(work, start, head) and (head == end or _rarity(work, head + 1, end)):  # in.to, or LinkedIn
        return start
    work.spellings |= SPACED if head < end else LOOK_ALIKE
    add_word(work, start, end, SPARE, length)
    return end


@inlined
def _is_among_small_letters(work: Record, at: int) -> bool:
    before = class_at(work, at - 1)
    return before & LETTER != 0 and (before | class_at(work, at + 1)) & SMALL != 0


@kernel
def read_spaced(work: Record, start: int) -> int:
    """Read single letters with one repeated sign between them. Returns their end, or `start`."""
    gap, count = byte(work, start + 1), 0
    if not class_at(work, start + 1) & SPACER:
        return start
    for at in range(start, start + 2 * LONGEST_SPELLING, 2):
        if not class_at(work, at) & LETTER or class_at(work, at + 1) & IN_WORD:
            break
        work.text[SPARE + count] = byte(work, at)
        count += 1
        if byte(work, at + 1) != gap:
            break
    if count < 3:
        return start
    end = start + 2 * count - 1
    if _rarity(work, SPARE, SPARE + count) or (gap != ord(" ") and 4 < count <= _LONGEST_WORD):
        add_word(work, start, end, SPARE, count)
    elif count > 4:
        _split_into_words(work, start, count)
    else:
        return start
    work.spellings |= SPACED
    return end


@kernel
def _split_into_words(work: Record, start: int, count: int) -> None:
    """Spacing hides where words end, so take the likeliest reading. A step of 0 is a letter of no known word."""
    work.path_costs[count] = 0
    for at in range(count - 1, -1, -1):
        work.path_costs[at], work.path_steps[at] = work.path_costs[at + 1] + _UNKNOWN_LETTER_COST, 0
        for step in range(1, min(_LONGEST_WORD, count - at) + 1):
            found = _rarity(work, SPARE + at, SPARE + at + step)
            cost = work.path_costs[at + step] + found + _WORD_COST
            if found and cost < work.path_costs[at]:
                work.path_costs[at], work.path_steps[at] = cost, step
    at = 0
    while at < count:
        stop = at + max(work.path_steps[at], 1)
        while work.path_steps[at] == 0 and stop < count and work.path_steps[stop] == 0:
            stop += 1
        add_word(work, start + 2 * at, start + 2 * stop - 1, SPARE + at, stop - at)
        at = stop
