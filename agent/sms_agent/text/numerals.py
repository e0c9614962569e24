"""Numbers become kinds: phone numbers, short codes, codes, amounts, dates, times and references."""

import numpy as np
from numpy.typing import NDArray

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, constants, inlined, kernel, wide
from sms_agent.text.hashing import hash_number, hash_span, hash_tail
from sms_agent.text.instructions import load8, matching, population, unsigned
from sms_agent.text.knowledge import CALL_WORD, CURRENCY, REFERENCE_WORD, WORD_SEED, look_up
from sms_agent.text.octets import WINDOW, digits, equal, first, leading, lower
from sms_agent.text.workspace import (
    CODE_IF_ALONE,
    CODE_IF_CALLED_SO,
    DIGIT,
    FOREIGN,
    IN_WORD,
    JOINER,
    LETTER,
    PHONE_ONLY,
    SIGN,
    SURELY_CODE,
    VALUE,
    add_contact,
    add_token,
    byte,
    class_at,
    emit,
    emit_fact,
)

SMALL, NUMBER, CODE, LONG, AMOUNT, PERCENT, DATE, TIME, PHONE, SHORT_CODE, REFERENCE = constants(range(11))

_LONGEST = 48  # a longer number is read as several
_THIS_CENTURY = int.from_bytes(b"20", "little")
_GAPS = np.zeros(256, np.uint8)
_COLON, _COMMA, _DOT = _GAPS[list(b":,.")] = 1, 2, 3


def _sorts() -> NDArray[np.uint8]:
    """A number's sort by its first group's size, its gaps, the first of those, equal halves, and three cues."""
    size, gaps, gap, halves, cues = np.indices((10, 3, 4, 2, 8))
    whole = gaps == 0
    tests = (
        (cues & 1 != 0, PERCENT),
        (cues & 2 != 0, AMOUNT),
        (whole & (cues & 4 != 0) & (size >= 5) & (size <= 6), SHORT_CODE),
        (whole & (size == 1), SMALL),
        (whole & (size < 4), NUMBER),
        (whole & (size <= 8), CODE),
        (whole, LONG),
        (gap == _COLON, TIME),
        ((gap == _COMMA) | (gap == _DOT) & (gaps == 1), AMOUNT),
        ((gaps == 1) & (halves == 1) & (size >= 3) & (size <= 4), CODE),
    )
    return np.select([test for test, _ in tests], [sort for _, sort in tests], DATE).astype(np.uint8)


_SORTS = _sorts()


@inlined
def digits_end(work: Record, at: int) -> int:
    while True:
        count = leading(digits(work.text, at))
        at += count
        if count < WINDOW:
            return at


@inlined
def _role_before(work: Record, start: int) -> int:
    """The role of the token before, looking past punctuation other than a currency's sign."""
    at = work.token_count - 1
    if at < 0:
        return 0
    if byte(work, start - 1) == ord("$"):
        return CURRENCY
    at -= (at > 0) & (class_at(work, work.starts[unsigned(at)]) & SIGN != 0)
    size = wide(work.sizes[unsigned(at)])
    if size > 7:
        spelled = wide(work.starts[at])
        return look_up(work.roles, hash_span(work.text, spelled, spelled + size, WORD_SEED))
    hashed = hash_tail(WORD_SEED, first(lower(work.fronts[unsigned(at)]), size), size)
    return look_up(work.roles, hashed if size else wide(work.hashes[unsigned(at)]))


@kernel
def _phone_end(work: Record, start: int, role: int) -> int:
    """Where a phone number that begins here ends, or `start`."""
    plus = start > 0 and byte(work, start - 1) == ord("+")
    at, end, count, groups, last, sizes = start, start, 0, 0, 0, 0
    while count <= 15:
        end = digits_end(work, at)
        last = end - at
        count, groups, sizes = count + last, groups + 1, sizes << 4 | min(last, 15)
        gap = byte(work, end)
        if groups == 3 and sizes in (0x422, 0x224, 0x124, 0x214, 0x114) and byte(work, at - 1) != ord(" "):
            return start  # a date
        at = end + 1
        if (gap == ord(")") and byte(work, at) in (ord(" "), ord("-"))) or (
            gap == ord(" ") and byte(work, at) == ord("(")
        ):
            at += 1
        if gap not in (ord(" "), ord("-"), ord("."), ord(")"), ord("(")) or not class_at(work, at) & DIGIT:
            break
        if count >= 10 and gap != ord("-") and not (plus and count < 12 and digits_end(work, at) - at >= 3):
            break
    dialled = plus or byte(work, start) == ord("0")
    if (
        not 7 <= count <= 15
        or (last < 3 and not dialled)
        or (groups == 2 and byte(work, end - last - 1) == ord("."))
    ):
        return start
    if plus or (role & CALL_WORD and (groups == 1 or count >= 9 or sizes == 0x44)):
        return end
    if groups == 1:
        return end if 10 <= count <= 13 and not role & (REFERENCE_WORD | CURRENCY) else start
    return end if count >= 10 or sizes == 0x34 else start


@inlined
def _add_value(work: Record, start: int, end: int, sort: int, size: int) -> int:
    token = add_token(work, start, end, VALUE, hash_number(sort, kinds.NUMBER))
    emit_fact(work, token, kinds.DIGIT_RUN, sort << 8 | min(size, 20))
    return token


@kernel
def _add_phone(work: Record, start: int, end: int, sort: int) -> None:
    count = head = tail = 0
    for at in range(start, end):
        if class_at(work, at) & DIGIT:
            digit = byte(work, at) - ord("0")
            head = head << 4 | digit + 1 if count < 4 else head
            tail = (tail << 4 | digit + 1) & 0xFFFFFFFFFF  # ten digits, so a country code makes no difference
            count += 1
    token = _add_value(work, start, end, sort, count)
    for dropped in range(0, 12, 4):
        emit_fact(work, token, kinds.DIGIT_PREFIX, sort << 16 | head >> dropped + 4 * (sort == SHORT_CODE))
    emit_fact(work, token, kinds.PHONE, tail ^ tail >> 32)
    work.has_phone = 1
    add_contact(work, tail, PHONE_ONLY)


@inlined
def _grouped(work: Record, at: int) -> int:
    """Marks digits, and the signs that join them as in 1,000.50, 10:30 and 2026-03-01."""
    digit = digits(work.text, at)
    return digit | (matching(work.text, at, ord(","), ord("/")) | equal(work.text, at, ord(":"))) & digit >> 1


@inlined
def is_bare_number(work: Record, start: int) -> bool:
    """Whether a token that begins with a digit cannot be a link, a disguised word or a reference."""
    length = leading(_grouped(work, start))
    after, then = class_at(work, start + length), class_at(work, start + length + 1)
    lettered = (after & (LETTER | FOREIGN) != 0) | (after & JOINER != 0) & (then & IN_WORD != 0)
    dots = population(equal(work.text, start, ord(".")) & ~(-1 << min(length, _LONGEST)))
    return not lettered and dots < 3


@inlined
def _may_be_phone(work: Record, start: int) -> bool:
    digit = digits(work.text, start)
    gaps = equal(work.text, start, ord(" ")) | matching(work.text, start, ord("("), ord(")"))
    length = leading(digit | gaps | matching(work.text, start, ord("-"), ord(".")))
    return population(digit & ~(-1 << min(length, _LONGEST))) >= 7


@inlined
def _code_shape(work: Record, start: int, length: int, in_threes: bool, role: int) -> int:
    year = length == 4 and first(load8(work.text, start), 2) == _THIS_CENTURY
    if year or role & CALL_WORD:
        return CODE_IF_CALLED_SO
    return SURELY_CODE if in_threes or length == 6 else CODE_IF_ALONE


@inlined
def read_number(work: Record, start: int) -> int:
    """Read the number whose first digit is at `start`, and return its end."""
    role = _role_before(work, start)
    if _may_be_phone(work, start):
        end = _phone_end(work, start, role)
        if end > start:
            _add_phone(work, start, end, PHONE)
            return end

    digit, length = digits(work.text, start), min(leading(_grouped(work, start)), _LONGEST)
    size, end = min(leading(digit), length), start + length
    gaps = population(~digit & ~(-1 << length))
    gap, after = _GAPS[byte(work, start + size)], byte(work, end)
    cues = (after == ord("%")) | (role & CURRENCY != 0) << 1 | (role & CALL_WORD != 0) << 2
    sort = wide(
        _SORTS[
            unsigned(min(size, 9)),
            unsigned(min(gaps, 2)),
            gap,
            unsigned(int(length == 2 * size + 1)),
            unsigned(cues),
        ]
    )
    if sort == SHORT_CODE:
        _add_phone(work, start, end, sort)
        return end
    in_threes = digit & 0xFF == 0b01110111  # 123 456
    if (sort == CODE) | in_threes:
        work.code_shape = max(work.code_shape, _code_shape(work, start, length, in_threes, role))

    token = _add_value(work, start, end, sort, size)
    octet = load8(work.text, start)
    emit(work, token, kinds.NUMBER_TEXT, hash_tail(kinds.NUMBER_TEXT, first(octet, length & 7), length))
    work.feature_count -= (length > 5) | (sort == DATE)
    emit_fact(work, token, kinds.DIGIT_PREFIX, min(size, 20) << 24 | first(octet, 1))
    work.feature_count -= (gaps > 0) | (size < 4)
    return end


@kernel
def add_reference(work: Record, start: int, end: int) -> None:
    """Add a run of letters and digits, such as a tracking number, by its shape."""
    shape = previous = 0
    for at in range(start, min(end, start + 16)):
        sort = 1 if not class_at(work, at) & LETTER else 2 if byte(work, at) & 0x20 else 3
        if sort != previous and shape < 64:
            shape = shape << 2 | sort
        previous = sort
    token = _add_value(work, start, end, REFERENCE, (end - start) // 3)
    emit_fact(work, token, kinds.SHAPE, shape)
    emit(work, token, kinds.NUMBER_TEXT, hash_span(work.text, start, end, kinds.NUMBER_TEXT))
    work.code_shape = max(work.code_shape, CODE_IF_ALONE * (5 <= end - start <= 8))
