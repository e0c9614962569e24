"""Cuts normalised bytes into tokens.

Most tokens are plain words and punctuation, whose bounds fall out of bit masks over 64 bytes at a time. The masks
also mark whatever may be more than that, and only those tokens are read with care.
"""

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined, kernel
from sms_agent.text.hashing import hash_pair, hash_span, hash_tail
from sms_agent.text.instructions import load8, matching, shift_right, trailing_zeros
from sms_agent.text.knowledge import WORD_SEED
from sms_agent.text.links import may_be_link, read_link
from sms_agent.text.numerals import add_reference, digits_end, is_bare_number, read_number
from sms_agent.text.octets import WINDOW, digits, equal, first, leading, letters
from sms_agent.text.spelling import read_broken, read_leetspeak, read_spaced
from sms_agent.text.workspace import (
    CLOSE,
    DIGIT,
    FENCE,
    FOREIGN,
    IN_WORD,
    JOINER,
    LETTER,
    OPEN_GLYPH,
    OPEN_SYMBOL,
    PUNCTUATION,
    SIGN,
    SMALL_WORD,
    add_spelled,
    add_token,
    byte,
    class_at,
    emit,
    put_spelled,
    run_end,
)

_SURVEYED = WINDOW - 6  # further on, the masks cannot see enough of what follows


@kernel
def scan(work: Record) -> None:
    at = 0
    while at < work.length:
        at = _scan_window(work, at)


@inlined
def _survey(work: Record, at: int) -> tuple[int, int, int]:
    """Masks of the letters, of the signs, and of a byte in each token that needs care."""
    text = work.text
    small, letter, digit = matching(text, at, ord("a"), ord("z")), letters(text, at), digits(text, at)
    other = digit | matching(text, at, 0x80, 0xFF)
    sign = matching(text, at, ord("!"), ord("~")) & ~(letter | digit)
    as_letter = equal(text, at, ord("@")) | equal(text, at, ord("$"))
    joiner = as_letter | matching(text, at, ord("-"), ord("."))
    joiner |= equal(text, at, ord("_")) | equal(text, at, ord("*")) | equal(text, at, ord("!"))
    scheme = equal(text, at, ord(":")) & equal(text, at, ord("/")) >> 1
    runs_on = letter & (other | scheme | joiner & (letter | other) >> 1 | equal(text, at, ord("$"))) >> 1
    alone = letter & ~(letter << 1) & ~(letter >> 1)
    spaced = alone & alone >> 2 & alone >> 4
    capital_i = equal(text, at, ord("I")) & letter << 1 & (small << 1 | small >> 1)
    return letter, sign, other | runs_on | spaced | capital_i | as_letter & letter >> 1 | -1 << _SURVEYED


@inlined
def _scan_window(work: Record, base: int) -> int:
    """Read the tokens that begin in the window at `base`. Returns where to go on."""
    letter, sign, care = _survey(work, base)
    filled = ~(matching(work.text, base, 0, ord(" ")) | equal(work.text, base, 0x7F))
    starts = filled & ~(letter & letter << 1) & ~(sign & sign << 1)
    lasts = ~(letter & shift_right(letter, 1)) & ~(sign & shift_right(sign, 1))
    count, done = work.token_count, WINDOW  # the count stays in a register while tokens are plain
    while starts:
        offset = trailing_zeros(starts)
        length = trailing_zeros(lasts >> offset) + 1
        if trailing_zeros(care >> offset) >= length:
            put_spelled(work, count, base + offset, base + offset + length, base + offset, length)
            count, starts = count + 1, starts & starts - 1
            continue
        if offset and offset + length > _SURVEYED:
            done = offset
            break
        work.token_count = count
        end = _read_with_care(work, base + offset) - base
        count = work.token_count
        if end >= _SURVEYED:
            done = end
            break
        starts = (starts | filled & 1 << end) & -1 << end
    work.token_count = count
    return base + done


@inlined
def _read_with_care(work: Record, start: int) -> int:
    found = class_at(work, start)
    if found & IN_WORD:
        end = start if found & DIGIT and is_bare_number(work, start) else _read_compound(work, start)
        return end if end > start else read_number(work, start)
    if found & FENCE:
        return _read_fenced(work, start)
    return _read_signs(work, start)


@inlined
def _alphabetic_end(work: Record, at: int, with_digits: bool) -> int:
    while True:
        marks = letters(work.text, at) | matching(work.text, at, 0x80, OPEN_SYMBOL - 1)
        count = leading(marks | digits(work.text, at) * with_digits)
        at += count
        if count < WINDOW:
            return at


@kernel
def _read_compound(work: Record, start: int) -> int:
    """Read a link, a disguised word, a reference or a word. Returns its end, or `start` for a number."""
    numeric = class_at(work, start) & DIGIT
    head = digits_end(work, start) if numeric else _alphabetic_end(work, start, False)
    joined = class_at(work, head) & (IN_WORD | JOINER)
    if joined and may_be_link(work, start):
        end = read_link(work, start)
        if end > start:
            return end
    if numeric and not class_at(work, head) & (LETTER | FOREIGN):
        return start

    if head == start + 1 and not numeric:
        end = read_spaced(work, start)
        if end > start:
            return end
    if not class_at(work, start) & FOREIGN:
        swapped = class_at(work, head) & IN_WORD or byte(work, head) in (ord("@"), ord("$"), ord("!"))
        end = read_leetspeak(work, start) if swapped else read_broken(work, start, head)
        if end > start:
            return end
    # One change between letters and digits is two tokens (N500, 150p); more make a reference.
    tail = _alphabetic_end(work, head, False) if numeric else digits_end(work, head)
    if class_at(work, tail) & IN_WORD and head - start < 10:
        end = _alphabetic_end(work, tail, True)
        add_reference(work, start, end)
        return end
    if numeric:
        return start
    add_spelled(work, start, head, start, head - start)
    return head


@kernel
def _read_fenced(work: Record, start: int) -> int:
    """Read a run of emoji, symbols and letters of scripts without spaces, each as a token."""
    before = pair = 0
    while class_at(work, start) & FENCE:
        length = trailing_zeros(equal(work.text, start + 1, CLOSE))
        if length < 8:
            hashed = hash_tail(WORD_SEED, first(load8(work.text, start + 1), length), length)
        else:  # a pile of combining marks
            length = run_end(work, start + 1, FOREIGN) - start - 1
            hashed = hash_span(work.text, start + 1, start + 1 + length, WORD_SEED)
        glyph = byte(work, start) == OPEN_GLYPH
        token = add_token(work, start, start + length + 2, SMALL_WORD if glyph else PUNCTUATION, hashed)
        if glyph and pair:  # one letter says little, so three in a row stand in for a word
            emit(work, token, kinds.TRIPLE, hash_pair(pair, hashed, kinds.TRIPLE))
        pair = hash_pair(before, hashed, kinds.PAIR) if glyph and before else 0
        before = hashed * glyph
        start += length + 2
    return start


@kernel
def _read_signs(work: Record, start: int) -> int:
    """Read a run of punctuation, whose last sign may be the first letter of a disguised word."""
    end = run_end(work, start, SIGN)
    if byte(work, end - 1) in (ord("@"), ord("$")):
        if end - 1 > start:
            end -= 1
        else:
            end = max(end, read_leetspeak(work, start))
            if end > start + 1:
                return end
    add_spelled(work, start, end, start, end - start)
    return end
