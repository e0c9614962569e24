"""Cuts normalised bytes into tokens: words, runs of signs, numbers, links and single glyphs.

Most tokens are plain words and signs, whose bounds fall out of `masks`. Only the rest are read with care.
"""

from sms_agent.machine import Record, add, inlined, kernel, shift_right, trailing_zeros
from sms_agent.text import features, masks
from sms_agent.text.columns import AS_FORMAT_1
from sms_agent.text.links import may_be_link, read_link
from sms_agent.text.normalising import defanged_dot
from sms_agent.text.numerals import add_reference, is_bare_number, read_number
from sms_agent.text.spelling import read_broken, read_leetspeak, read_spaced
from sms_agent.text.workspace import (
    ALPHANUMERIC,
    DIGIT,
    FENCE,
    FOREIGN,
    IN_WORD,
    LETTER,
    OPEN_GLYPH,
    OPEN_SYMBOL,
    SHORT_TOKEN,
    SIGN,
    add_word,
    byte,
    class_at,
    put_spelled,
    run_end,
    word_hash,
)

_SURVEYED = masks.WINDOW - 6  # further on, the masks cannot see enough of what follows


@kernel
def scan(work: Record) -> None:
    at = 0
    while at < work.length:
        at = _scan_window(work, at)


@inlined
def _scan_window(work: Record, base: int) -> int:
    """Read the tokens that begin in the window at `base`. Returns where to go on."""
    letter, sign, care = _survey(work, base)
    filled = ~(masks.between(work, base, 0, ord(" ")) | masks.equal(work, base, 0x7F))
    starts = filled & ~(letter & letter << 1) & ~(sign & sign << 1)
    lasts = ~(letter & shift_right(letter, 1)) & ~(sign & shift_right(sign, 1))
    count, done = work.token_count, masks.WINDOW  # the count stays in a register while tokens are plain
    while starts:
        offset = trailing_zeros(starts)
        start, length = base + offset, trailing_zeros(lasts >> offset) + 1
        if trailing_zeros(care >> offset) >= length:
            put_spelled(
                work, count, start, start + length, features.MARK * (sign >> offset & 1), start, length
            )
            count, starts = count + 1, starts & add(starts, -1)
            continue
        if offset and offset + length > _SURVEYED:
            done = offset
            break
        work.token_count = count
        end = _read_with_care(work, start) - base
        count = work.token_count
        if end >= _SURVEYED:
            done = end
            break
        starts = (starts | filled & 1 << end) & -1 << end
    work.token_count = count
    return base + done


@inlined
def _survey(work: Record, at: int) -> tuple[int, int, int]:
    """Masks of the letters, of the signs, and of a byte in each token that may be more than a word or signs."""
    small, letter, digit = masks.small_letters(work, at), masks.letters(work, at), masks.digits(work, at)
    other = digit | masks.between(work, at, 0x80, 0xFF)
    sign = masks.between(work, at, ord("!"), ord("~")) & ~(letter | digit)
    dollar, dot = masks.equal(work, at, ord("$")), masks.equal(work, at, ord("."))
    as_letter = masks.equal(work, at, ord("@")) | dollar
    joiner = as_letter | dot | masks.equal(work, at, ord("-")) | masks.equal(work, at, ord("_"))
    joiner |= (
        masks.equal(work, at, ord("*")) | masks.equal(work, at, ord("!")) | masks.equal(work, at, ord("%"))
    )
    scheme = masks.equal(work, at, ord(":")) & masks.equal(work, at, ord("/")) >> 1
    runs_on = letter & (other | scheme | dollar | joiner & (letter | other) >> 1) >> 1  # ca$h, shop.com, N500
    alone = letter & ~(letter << 1) & ~(letter >> 1)
    spaced = alone & alone >> 2 & alone >> 4  # w i n
    capital_i = masks.equal(work, at, ord("I")) & letter << 1 & (small << 1 | small >> 1)  # deIivery
    bracket = (
        masks.equal(work, at, ord("[")) | masks.equal(work, at, ord("(")) | masks.equal(work, at, ord("{"))
    )
    defanged = (
        bracket & (dot | masks.equal(work, at, ord("d")) | masks.equal(work, at, ord("D"))) >> 1
    )  # [.], [dot]
    care = other | runs_on | spaced | capital_i | defanged | as_letter & letter >> 1
    return letter, sign, care | -1 << _SURVEYED


@inlined
def _read_with_care(work: Record, start: int) -> int:
    found = class_at(work, start)
    if found & IN_WORD:
        end = start if found & DIGIT and is_bare_number(work, start) else _read_compound(work, start)
        return end if end > start else read_number(work, start)
    return _read_fenced(work, start) if found & FENCE else _read_signs(work, start)


@kernel
def _read_compound(work: Record, start: int) -> int:
    """Read a link, a disguised word, a reference or a word. Returns its end, or `start` for a number."""
    found = class_at(work, start)
    numeric = found & DIGIT != 0
    if found & FOREIGN and not work.wanted & AS_FORMAT_1:
        end = _read_word_and_link(work, start)
        if end > start:
            return end
    head = _part_end(work, start, numeric)
    if may_be_link(work, start):
        end = read_link(work, start)
        if end > start:
            return end
    if numeric and not class_at(work, head) & (LETTER | FOREIGN):
        return start

    if head == start + 1 and not numeric:
        end = read_spaced(work, start)
        if end > start:
            return end
    if not found & FOREIGN:
        swapped = class_at(work, head) & IN_WORD or byte(work, head) in (ord("@"), ord("$"), ord("!"))
        end = read_leetspeak(work, start) if swapped else read_broken(work, start, head)
        if end > start:
            return end
    # One change between letters and digits is two tokens (N500, 150p); more make a reference.
    if head - start < 10 and class_at(work, _part_end(work, head, not numeric)) & IN_WORD:
        end = run_end(work, head, IN_WORD)
        add_reference(work, start, end)
        return end
    if numeric:
        return start
    add_word(work, start, head, start, head - start)
    return head


@inlined
def _part_end(work: Record, at: int, digits: bool) -> int:
    """Where the digits end, or the letters of any alphabet. A number may be followed only so far."""
    if digits:
        return at + masks.run(masks.digits(work, at))
    return run_end(work, at + masks.run(_alphabetic(work, at)), LETTER | FOREIGN)


@inlined
def _alphabetic(work: Record, at: int) -> int:
    return masks.letters(work, at) | masks.between(work, at, 0x80, OPEN_SYMBOL - 1)


@inlined
def _read_word_and_link(work: Record, start: int) -> int:
    """Read a word in another alphabet that a link follows with no space. Returns the link's end, or `start`."""
    link = run_end(work, start, FOREIGN)
    if not class_at(work, link) & ALPHANUMERIC:
        return start
    add_word(work, start, link, start, link - start)
    end = read_link(work, link)
    work.token_count -= end == link
    return end if end > link else start


@kernel
def _read_fenced(work: Record, start: int) -> int:
    """Read a run of emoji, symbols and letters of scripts without spaces, each as a token."""
    count, base, ends = work.token_count, start, ~_alphabetic(work, start)
    while class_at(work, start) & FENCE:
        if start - base >= masks.WINDOW - SHORT_TOKEN:
            base, ends = start, ~_alphabetic(work, start)
        length = trailing_zeros(ends >> start + 1 - base)
        if not 0 < length < SHORT_TOKEN - 1:  # rare: empty, or a letter under a heap of marks
            length = _part_end(work, start + 1, False) - start - 1
            work.hashes[count] = word_hash(work, start + 1, start + 1 + length)
        kind = features.WORD if byte(work, start) == OPEN_GLYPH else features.MARK
        put_spelled(work, count, start, start + length + 2, kind, start + 1, length)
        count, start = count + 1, start + length + 2
    work.token_count = count
    return start


@kernel
def _read_signs(work: Record, start: int) -> int:
    """Read a run of punctuation, whose last sign may be the first letter of a disguised word."""
    end = run_end(work, start + 1, SIGN)
    last = byte(work, end - 1)
    if last in (ord("@"), ord("$")) and class_at(work, end) & LETTER:
        word_end = read_leetspeak(work, start) if end == start + 1 else start
        if word_end > end:
            return word_end
        end = max(end - 1, start + 1)
    if defanged_dot(work.text, start) and start and class_at(work, start - 1) & ALPHANUMERIC:
        work.defanged = work.wanted & AS_FORMAT_1 == 0
    put_spelled(work, work.token_count, start, end, features.MARK, start, end - start)
    work.token_count += 1
    return end
