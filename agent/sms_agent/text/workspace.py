"""The memory in which the kernel reads one message, and the steps that add to it."""

import string

import numpy as np
from numpy.typing import NDArray

from sms_agent.text import characters, kinds, knowledge
from sms_agent.text.compiled import Record, constants, inlined, wide
from sms_agent.text.hashing import hash_number, hash_span, mix
from sms_agent.text.instructions import add, load8, unsigned
from sms_agent.text.settings import MAX_TEXT_LENGTH

# Bytes that UTF-8 never uses. They fence a character that is a token by itself.
OPEN_SYMBOL, OPEN_GLYPH, CLOSE = 0xFD, 0xFE, 0xFF

# Classes of a normalised byte. JOINER may stand inside a link.
LETTER, DIGIT, FOREIGN, SPACE, JOINER, SPACER, FENCE, SIGN = (1 << bit for bit in range(8))
ALPHANUMERIC = LETTER | DIGIT
IN_WORD = ALPHANUMERIC | FOREIGN

# Sorts of token: twice the kind of the token's own feature, plus one for a capital.
SMALL_WORD, CAPITAL_WORD = 2 * kinds.WORD, 2 * kinds.WORD + 1
PUNCTUATION, VALUE, LINK = 2 * kinds.MARK, 2 * kinds.NUMBER, 2 * kinds.LINK
SPELLED_BYTES = 16

# Disguises that were undone.
ACCENTS, MANY_ACCENTS, STYLED, INVISIBLE, LOOK_ALIKE, LEETSPEAK, SPACED = (1 << bit for bit in range(7))

# How much a token looks like a one-time code: with a word for "code" near, with nothing to answer, or by itself.
CODE_IF_CALLED_SO, CODE_IF_ALONE, SURELY_CODE = constants(range(1, 4))

# How a message asks to be answered, from the least to the most suspect. The highest one stands for it.
NO_CONTACT, KNOWN_LINK, PHONE_ONLY, NAMED_LINK, PLAIN_LINK, SHORT_LINK, ODD_LINK, RISKY_LINK = constants(
    range(8)
)
STANDINGS = 8

MAX_TOKENS = MAX_TEXT_LENGTH * characters.LONGEST_ASCII_REPLACEMENT
MAX_FEATURES = 6 * MAX_TOKENS
# Past the longest text is where undisguised words are spelled out.
SPARE = MAX_TEXT_LENGTH * (characters.LONGEST_REPLACEMENT + 2) + 128
LONGEST_SPELLING = 240
BATCH_MESSAGES, BATCH_FEATURES = 256, 1 << 14

_TOKEN_ARRAYS = dict.fromkeys(("starts", "ends", "sizes", "sorts", "paired_tokens"), "i4") | {
    "hashes": "u4",
    "paired": "u4",
    "fronts": "i8",
    "backs": "i8",
}
LINK_PARTS = np.dtype(
    [(name, "i8") for name in ("token", "start", "host", "name", "suffix", "host_end", "end", "flags")]
)

# What the kernel hands to the model for each message, beside its features.
MESSAGE = np.dtype(
    [
        ("first", "i8"),  # its features are features[first:last]
        ("last", "i8"),
        ("tokens", "i8"),
        ("words", "i8"),
        ("standing", "i8"),
        ("carries_code", "i8"),  # it looks like a one-time code
        ("contacts", "i8"),  # a key of its link domains and phone numbers; 0 without any
        ("shared_host", "i8"),  # one of those domains serves anyone
        ("identity", "i8", 2),
        ("wording", "i8", 2),
        ("first_host", "i8"),  # its links' hosts are hosts[first_host:last_host]
        ("last_host", "i8"),
    ]
)

_COUNTERS = (
    "length altered token_count link_count feature_count host_count disguises standing contacts "
    "shared_host has_phone code_shape epoch"
)


def _byte_classes() -> NDArray[np.uint8]:
    classes = np.zeros(256, np.uint8)
    for members, flag in (
        ([*range(0x41, 0x5B), *range(0x61, 0x7B)], LETTER),
        (range(0x30, 0x3A), DIGIT),
        (range(0x80, OPEN_SYMBOL), FOREIGN),
        ([*range(0x21), 0x7F, CLOSE], SPACE),
        (string.punctuation.encode(), SIGN),
        (b".-_@:", JOINER),
        (b" .-_*", SPACER),
        ([OPEN_SYMBOL, OPEN_GLYPH], FENCE),
    ):
        classes[list(members)] |= flag
    return classes


BYTE_CLASSES = _byte_classes()


def new_workspace() -> NDArray[np.void]:
    """Sized for the longest text; the pages that shorter ones never touch cost no memory."""
    tables = knowledge.tables()
    layout = [
        *((name, "i8") for name in _COUNTERS.split()),
        *((name, table.dtype, table.shape) for name, table in tables.items()),
        ("path_costs", "i8", LONGEST_SPELLING + 1),
        ("path_steps", "i8", LONGEST_SPELLING + 1),
        ("text", "u1", SPARE + LONGEST_SPELLING + 64),
        ("origin", "i4", SPARE),  # for each byte of an altered text, its offset in the original
        # A token has a span. A word or sign then has its first 16 bytes and a size; any other a sort and a hash.
        # The arrays differ in length so that their beginnings do not compete for the same lines of cache.
        *(
            (name, kind, MAX_TOKENS + 80 * place)
            for place, (name, kind) in enumerate(_TOKEN_ARRAYS.items(), 1)
        ),
        ("links", LINK_PARTS, MAX_TOKENS // 4),
        ("found", "i8", MAX_FEATURES),  # features, repeats included
        ("seen", "i8", 1 << MAX_FEATURES.bit_length()),
    ]
    workspace = np.zeros(1, np.dtype(layout, align=True))
    for name, table in tables.items():
        workspace[name][0] = table
    return workspace


@inlined
def byte(work: Record, at: int) -> int:
    return wide(work.text[unsigned(at)])


@inlined
def class_at(work: Record, at: int) -> int:
    return wide(BYTE_CLASSES[work.text[unsigned(at)]])


@inlined
def run_end(work: Record, at: int, classes: int) -> int:
    while class_at(work, at) & classes:
        at += 1
    return at


@inlined
def emit(work: Record, token: int, kind: int, hashed: int) -> None:
    at = work.feature_count
    work.found[unsigned(at)] = token << 40 | kind << 32 | hashed
    work.feature_count = at + 1


@inlined
def emit_fact(work: Record, token: int, kind: int, value: int) -> None:
    """Add a feature that is a number about the text rather than a piece of it."""
    emit(work, token, kind, hash_number(value, kind))


@inlined
def add_token(work: Record, start: int, end: int, sort: int, hashed: int) -> int:
    number: int = work.token_count
    token = unsigned(number)
    work.starts[token], work.ends[token], work.sizes[token] = start, end, 0
    work.sorts[token], work.hashes[token] = sort, hashed
    work.token_count = number + 1
    return number


@inlined
def put_spelled(work: Record, number: int, start: int, end: int, spelled: int, size: int) -> None:
    """Set a token to the word or punctuation at `start:end` that is spelled at `spelled`, mostly the same place."""
    token, front, back = unsigned(number), load8(work.text, spelled), load8(work.text, spelled + 8)
    work.starts[token], work.ends[token], work.sizes[token] = start, end, size
    work.fronts[token], work.backs[token] = front, back
    if size >= SPELLED_BYTES:
        work.hashes[token] = hash_span(work.text, spelled, spelled + size, knowledge.WORD_SEED)


@inlined
def add_spelled(work: Record, start: int, end: int, spelled: int, size: int) -> None:
    number = work.token_count
    put_spelled(work, number, start, end, spelled, size)
    work.token_count = number + 1


@inlined
def role_of(work: Record, token: int) -> int:
    """What `knowledge` says of a finished token."""
    return knowledge.look_up(work.roles, wide(work.hashes[unsigned(token)]))


@inlined
def add_contact(work: Record, key: int, standing: int) -> None:
    work.contacts = add(work.contacts, mix(key))
    work.standing = max(work.standing, standing)
