"""Numbers become types: phone numbers, short codes, codes, amounts, dates, times and references."""

import mmh3

from sms_agent.machine import Record, at_index, constants, inlined, kernel, load8
from sms_agent.text import features, masks
from sms_agent.text.columns import PHONE_ONLY
from sms_agent.text.hashing import hash_number, hash_short, hash_span
from sms_agent.text.knowledge import CALL_WORD, CURRENCY, REFERENCE_WORD
from sms_agent.text.workspace import (
    CODE_IF_ALONE,
    CODE_IF_CALLED_SO,
    DIGIT,
    FOREIGN,
    IN_WORD,
    JOINER,
    LETTER,
    SIGN,
    SMALL,
    SURELY_CODE,
    add_contact,
    add_token,
    byte,
    class_at,
    emit,
    emit_fact,
    roles,
    token_hash,
    withdraw_if,
)

SINGLE, NUMBER, CODE, LONG, AMOUNT, PERCENT, DATE, TIME, PHONE, SHORT_CODE, REFERENCE = constants(range(11))
AMOUNT_TOKEN = mmh3.hash(int(AMOUNT).to_bytes(4, "little"), int(features.NUMBER), signed=False)

_LONGEST = 48  # a longer number is read as several
_DATE_SHAPES = (0x422, 0x224, 0x124, 0x214, 0x114)  # the sizes of three groups, a hexadecimal digit each


@inlined
def _digit_run(work: Record, at: int) -> int:
    return masks.run(masks.digits(work, at))


@inlined
def _grouped_length(work: Record, at: int) -> int:
    """Of digits, and the signs that join them as in 1,000.50, 10:30 and 2026-03-01."""
    digit = masks.digits(work, at)
    return min(masks.run(digit | masks.between(work, at, ord(","), ord(":")) & digit >> 1), _LONGEST)


@inlined
def is_bare_number(work: Record, start: int) -> bool:
    """Whether a token that begins with a digit cannot be a link, a disguised word or a reference."""
    length = _grouped_length(work, start)
    after, then = class_at(work, start + length), class_at(work, start + length + 1)
    lettered = (after & (LETTER | FOREIGN) != 0) | (after & JOINER != 0) & (then & IN_WORD != 0)
    return not lettered and masks.count(masks.equal(work, start, ord(".")), length) < 3


@inlined
def _may_be_phone(work: Record, start: int) -> bool:
    digit, gap = masks.digits(work, start), masks.equal(work, start, ord(" "))
    gap |= masks.between(work, start, ord("("), ord(")")) | masks.between(work, start, ord("-"), ord("."))
    return masks.count(digit, masks.run(digit | gap)) >= 7


@inlined
def _role_before(work: Record, start: int) -> int:
    """The role of the token before, looking past punctuation other than a currency's sign."""
    before = work.token_count - 1
    if before < 0:
        return 0
    if byte(work, start - 1) == ord("$"):
        return CURRENCY
    before -= (before > 0) & (class_at(work, work.starts[at_index(before)]) & SIGN != 0)
    return roles(work, token_hash(work, before))


@inlined
def read_number(work: Record, start: int) -> int:
    """Read the number whose first digit is at `start`, and return its end."""
    role = _role_before(work, start)
    end = _phone_end(work, start, role) if _may_be_phone(work, start) else start
    if end > start:
        _add_phone(work, start, end, PHONE)
        return end

    length, digit = _grouped_length(work, start), masks.digits(work, start)
    end, gaps, size = (
        start + length,
        masks.count(~digit, length),
        min(masks.run(digit), length),
    )  # of the first group
    what = _type_of(work, start, end, size, gaps, role)
    if what == SHORT_CODE:
        _add_phone(work, start, end, what)
        return end
    in_threes = digit & 0xFF == 0b01110111  # 123 456
    if (what == CODE) | in_threes:
        work.code_shape = max(work.code_shape, _code_shape(work, start, length, in_threes, role))

    token = _add_value(work, start, end, what, size)
    emit(
        work,
        token,
        features.NUMBER_TEXT,
        hash_short(load8(work.text, start), 0, length & 7, features.NUMBER_TEXT),
    )
    withdraw_if(work, (length > 5) | (what == DATE))
    emit_fact(work, token, features.DIGIT_PREFIX, min(size, 20) << 24 | byte(work, start))
    withdraw_if(work, (gaps > 0) | (size < 4))
    return end


@inlined
def _type_of(work: Record, start: int, end: int, size: int, gaps: int, role: int) -> int:
    """The later lines win. They are choices rather than early returns, which would often be mispredicted."""
    gap = byte(work, start + size)
    grouped = CODE if (gaps == 1) & (end - start == 2 * size + 1) & (size >= 3) & (size <= 4) else DATE
    grouped = AMOUNT if (gap == ord(",")) | (gap == ord(".")) & (gaps == 1) else grouped
    grouped = TIME if gap == ord(":") else grouped
    whole = SINGLE + int(size > 1) + int(size > 3) + int(size > 8)  # NUMBER, CODE, LONG
    whole = SHORT_CODE if (role & CALL_WORD != 0) & (size >= 5) & (size <= 6) else whole
    what = AMOUNT if role & CURRENCY else grouped if gaps else whole
    return PERCENT if byte(work, end) == ord("%") else what


@inlined
def _code_shape(work: Record, start: int, length: int, in_threes: bool, role: int) -> int:
    year = length == 4 and byte(work, start) == ord("2") and byte(work, start + 1) == ord("0")
    if year or role & CALL_WORD:
        return CODE_IF_CALLED_SO
    return SURELY_CODE if in_threes or length == 6 else CODE_IF_ALONE


@kernel
def _phone_end(work: Record, start: int, role: int) -> int:
    """Where a phone number that begins here ends, or `start`."""
    plus = start > 0 and byte(work, start - 1) == ord("+")
    at, end, count, groups, last, sizes = start, start, 0, 0, 0, 0
    while count <= 15:
        last = _digit_run(work, at)
        end, count, groups, sizes = at + last, count + last, groups + 1, sizes << 4 | min(last, 15)
        gap = byte(work, end)
        if groups == 3 and sizes in _DATE_SHAPES and byte(work, at - 1) != ord(" "):
            return start
        at = end + 1
        if (gap == ord(")") and byte(work, at) in (ord(" "), ord("-"))) or (
            gap == ord(" ") and byte(work, at) == ord("(")
        ):
            at += 1
        if gap not in (ord(" "), ord("-"), ord("."), ord(")"), ord("(")) or not class_at(work, at) & DIGIT:
            break
        if count >= 10 and gap != ord("-") and not (plus and count < 12 and _digit_run(work, at) >= 3):
            break
    dialled = plus or byte(work, start) == ord("0")
    decimal = groups == 2 and byte(work, end - last - 1) == ord(".")
    if not 7 <= count <= 15 or (last < 3 and not dialled) or decimal:
        return start
    if plus or (role & CALL_WORD and (groups == 1 or count >= 9 or sizes == 0x44)):
        return end
    if groups == 1:
        return end if 10 <= count <= 13 and not role & (REFERENCE_WORD | CURRENCY) else start
    return end if count >= 10 or sizes == 0x34 else start


@inlined
def _add_value(work: Record, start: int, end: int, what: int, size: int) -> int:
    token = add_token(work, start, end, features.NUMBER, hash_number(what, features.NUMBER))
    emit_fact(work, token, features.DIGIT_RUN, what << 8 | min(size, 20))
    return token


@kernel
def _add_phone(work: Record, start: int, end: int, what: int) -> None:
    count = head = tail = 0
    for at in range(start, end):
        if class_at(work, at) & DIGIT:
            digit = byte(work, at) - ord("0")
            head = head << 4 | digit + 1 if count < 4 else head
            tail = (tail << 4 | digit + 1) & 0xFFFFFFFFFF  # ten digits, so a country code makes no difference
            count += 1
    token = _add_value(work, start, end, what, count)
    for dropped in range(0, 12, 4):
        emit_fact(work, token, features.DIGIT_PREFIX, what << 16 | head >> dropped + 4 * (what == SHORT_CODE))
    emit_fact(work, token, features.PHONE, tail ^ tail >> 32)
    work.has_phone = 1
    add_contact(work, tail, PHONE_ONLY)


@kernel
def add_reference(work: Record, start: int, end: int) -> None:
    """Add a run of letters and digits, such as a tracking number, by its shape."""
    shape = previous = 0
    for at in range(start, min(end, start + 16)):
        found = class_at(work, at)
        part = 1 if not found & LETTER else 2 if found & SMALL else 3
        if part != previous and shape < 64:
            shape = shape << 2 | part
        previous = part
    token = _add_value(work, start, end, REFERENCE, (end - start) // 3)
    emit_fact(work, token, features.SHAPE, shape)
    emit(work, token, features.NUMBER_TEXT, hash_span(work.text, start, end, features.NUMBER_TEXT))
    work.code_shape = max(work.code_shape, CODE_IF_ALONE * (5 <= end - start <= 8))
    work.longest_reference = max(work.longest_reference, end - start)
