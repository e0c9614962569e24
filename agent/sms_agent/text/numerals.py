"""Numbers become kinds: phone numbers, short codes, codes, amounts, dates, times and references."""

from sms_agent.text import kinds
from sms_agent.text.compiled import Record, inlined, kernel, load8, unsigned
from sms_agent.text.hashing import hash_number, hash_span
from sms_agent.text.knowledge import CALL_WORD, CURRENCY, REFERENCE_WORD
from sms_agent.text.octets import digits, first, leading
from sms_agent.text.workspace import (
    DIGIT,
    LETTER,
    PHONE_ONLY,
    PUNCTUATION,
    VALUE,
    add_contact,
    add_token,
    byte,
    class_at,
    emit,
    emit_fact,
)

SMALL, NUMBER, CODE, LONG, AMOUNT, PERCENT, DATE, TIME, PHONE, SHORT_CODE, REFERENCE = range(11)


@inlined
def digits_end(work: Record, at: int) -> int:
    while True:
        count = leading(digits(load8(work.text, at)))
        at += count
        if count < 8:
            return at


@inlined
def _role_before(work: Record) -> int:
    """The role of the token before, looking past one colon, dot or other sign."""
    at = work.token_count - 1
    if at > 0 and work.tokens[unsigned(at)].sort == PUNCTUATION and not work.tokens[unsigned(at)].role:
        at -= 1
    role: int = work.tokens[unsigned(at)].role if at >= 0 else 0
    return role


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
    hashed = hash_number(sort, kinds.NUMBER)
    token = add_token(work, start, end, VALUE, hashed, 0)
    emit(work, token, kinds.NUMBER, hashed)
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


@kernel
def read_number(work: Record, start: int) -> int:
    """Read the number whose first digit is at `start`, and return its end."""
    role = _role_before(work)
    end = digits_end(work, start)
    size = end - start
    if (
        size >= 7
        or class_at(work, end + 1) & DIGIT
        or byte(work, end) == ord(")")
        or byte(work, end + 1) == ord("(")
    ):
        phone_end = _phone_end(work, start, role)
        if phone_end > start:
            _add_phone(work, start, phone_end, PHONE)
            return phone_end

    gap, groups, last = byte(work, end), 1, size
    while (
        byte(work, end) in (ord("."), ord(","), ord(":"), ord("/"), ord("-"))
        and class_at(work, end + 1) & DIGIT
    ):
        stop = digits_end(work, end + 1)
        groups, last, end = groups + 1, stop - end - 1, stop

    if byte(work, end) == ord("%"):
        sort = PERCENT
    elif role & CURRENCY:
        sort = AMOUNT
    elif groups == 1:
        if 5 <= size <= 6 and role & CALL_WORD:
            _add_phone(work, start, end, SHORT_CODE)
            return end
        sort = SMALL if size == 1 else NUMBER if size < 4 else CODE if size <= 8 else LONG
    elif gap == ord(":"):
        sort = TIME
    elif gap == ord(",") or (gap == ord(".") and groups == 2):
        sort = AMOUNT
    else:
        sort = CODE if groups == 2 and size == last and 3 <= size <= 4 else DATE
    work.has_code |= sort == CODE or (
        size == 3 and byte(work, end) == ord(" ") and digits_end(work, end + 1) == end + 4
    )

    token = _add_value(work, start, end, sort, size)
    if end - start <= 5 and sort != DATE:
        emit(work, token, kinds.NUMBER_TEXT, hash_span(work.text, start, end, kinds.NUMBER_TEXT))
    if groups == 1 and size >= 4:
        emit_fact(work, token, kinds.DIGIT_PREFIX, min(size, 20) << 24 | first(load8(work.text, start), 1))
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
    work.has_code |= 5 <= end - start <= 8
