"""Cuts normalised bytes into tokens."""

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined, kernel, load8
from sms_agent.text.hashing import hash_span, hash_tail
from sms_agent.text.knowledge import CURRENCY, WORD_SEED, look_up
from sms_agent.text.links import read_link
from sms_agent.text.numerals import add_reference, digits_end, read_number
from sms_agent.text.octets import leading, letters
from sms_agent.text.spelling import add_rare_word, add_word, read_leetspeak, read_spaced, stands_alone
from sms_agent.text.workspace import (
    ALPHANUMERIC,
    CLOSE,
    DIGIT,
    FENCE,
    FOREIGN,
    IN_WORD,
    JOINER,
    LETTER,
    OPEN_GLYPH,
    PUNCTUATION,
    SMALL_WORD,
    SPACE,
    add_token,
    byte,
    class_at,
    emit,
    run_end,
)


@kernel
def scan(work: Record) -> None:
    at = 0
    while at < work.length:
        found = class_at(work, at)
        if found & LETTER:
            end = _letters_end(work, at)
            if _runs_on(work, end) | ((end - at == 1) & stands_alone(work, end + 1)):
                end = _read_compound(work, at)
            else:
                add_word(work, at, end, at, end - at)
        elif found & SPACE:
            end = at + 1
        elif found & (DIGIT | FOREIGN):
            end = _read_compound(work, at)
        elif found & FENCE:
            end = _read_fenced(work, at)
        else:
            end = _read_sign(work, at)
        at = end + (byte(work, end) == ord(" "))


@inlined
def _letters_end(work: Record, at: int) -> int:
    count = leading(letters(load8(work.text, at)))
    at += count + (count >> 3) * leading(letters(load8(work.text, at + 8)))
    return run_end(work, at, LETTER)


@inlined
def _runs_on(work: Record, end: int) -> bool:
    """Whether what follows some letters may belong with them."""
    after = class_at(work, end)
    joined = (after & JOINER != 0) & (class_at(work, end + 1) & SPACE == 0)
    return (after & IN_WORD != 0) | joined


@kernel
def _read_compound(work: Record, start: int) -> int:
    """Read what is more than plain letters: a link, a disguised word, a number or a reference."""
    run = run_end(work, start, IN_WORD)
    if (
        class_at(work, run) & JOINER
        and not class_at(work, run + 1) & SPACE
        and not class_at(work, start) & FOREIGN
    ):
        end = read_link(work, start)
        if end > start:
            return end
    if run == start + 1:
        end = read_spaced(work, start)
        if end > start:
            return end

    numeric = class_at(work, start) & DIGIT
    head = digits_end(work, start) if numeric else run_end(work, start, LETTER | FOREIGN)
    if head < run or byte(work, run) in (ord("@"), ord("$"), ord("!")):
        end = read_leetspeak(work, start)
        if end > start:
            return end
    # One change between letters and digits is two tokens (N500, 150p); more make a reference.
    if (
        run_end(work, head, LETTER | FOREIGN) if numeric else digits_end(work, head)
    ) < run and run - start < 40:
        if head - start < 10:
            add_reference(work, start, run)
            return run
    if numeric:
        return read_number(work, start)
    add_rare_word(work, start, head, start, head - start)
    return head


@kernel
def _read_fenced(work: Record, start: int) -> int:
    """Read an emoji, a symbol, or a letter of a script without spaces."""
    end = start + 1
    while byte(work, end) != CLOSE:
        end += 1
    hashed = hash_span(work.text, start + 1, end, WORD_SEED)
    glyph = byte(work, start) == OPEN_GLYPH
    token = add_token(
        work, start, end + 1, SMALL_WORD if glyph else PUNCTUATION, hashed, look_up(work.words, hashed)
    )
    emit(work, token, kinds.WORD if glyph else kinds.MARK, hashed)
    return end + 1


@inlined
def _read_sign(work: Record, start: int) -> int:
    sign = byte(work, start)
    if sign in (ord("@"), ord("$")) and class_at(work, start + 1) & ALPHANUMERIC:
        end = read_leetspeak(work, start)
        if end > start:
            return end
    end = start + 1
    while byte(work, end) == sign:
        end += 1
    hashed = hash_tail(WORD_SEED, sign | sign << 8, 2) if end > start + 1 else hash_tail(WORD_SEED, sign, 1)
    emit(
        work,
        add_token(work, start, end, PUNCTUATION, hashed, CURRENCY * (sign == ord("$"))),
        kinds.MARK,
        hashed,
    )
    return end
