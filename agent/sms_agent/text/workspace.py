"""The memory in which the kernel reads one text, and the steps that look into it and add to it."""

import string

import numpy as np

from sms_agent.machine import Array, Record, add, at_index, constants, inlined, load8, records, wide
from sms_agent.text import characters, features
from sms_agent.text.columns import HOST, MOST_FEATURES, MOST_TOKENS, TEXT
from sms_agent.text.hashing import hash_number, hash_short, hash_span, mix
from sms_agent.text.knowledge import TABLES, Knowledge, common_bits, look_up
from sms_agent.text.settings import MAX_TEXT_LENGTH

# Bytes that UTF-8 never uses. They fence a character that is a token by itself.
OPEN_SYMBOL, OPEN_GLYPH, CLOSE = 0xFD, 0xFE, 0xFF

# Classes of a normalised byte. JOINER may stand inside a link, and SPACER between s.p.a.c.e.d letters.
SMALL, CAPITAL, DIGIT, FOREIGN, SPACE, JOINER, SPACER, FENCE, SIGN, VOWEL = (1 << bit for bit in range(10))
LETTER = SMALL | CAPITAL
ALPHANUMERIC = LETTER | DIGIT
IN_WORD = ALPHANUMERIC | FOREIGN

# Spellings that were undone.
ACCENTS, MANY_ACCENTS, STYLED, INVISIBLE, LOOK_ALIKE, LEETSPEAK, SPACED = (1 << bit for bit in range(7))

# How much a token looks like a one-time code: with a word for "code" near, with nothing to answer, or by itself.
CODE_IF_CALLED_SO, CODE_IF_ALONE, SURELY_CODE = constants(range(1, 4))

BATCH_TEXTS, BATCH_FEATURES = 384, 24_000
# Past the longest text is where undisguised words are spelled out.
SPARE = MAX_TEXT_LENGTH * (characters.LONGEST_REPLACEMENT + 2) + 128
LONGEST_SPELLING = 240

SHORT_TOKEN = 16  # bytes. Shorter words and signs are hashed together, once the text has been scanned.

_TOKEN_COLUMNS = {
    "starts": "i4",
    "ends": "i4",
    "kinds": "i4",
    "hashes": "u4",
    # Of a word or a run of signs as spelled out: its bytes, and the first sixteen of them. Else zeros.
    "lengths": "i4",
    "fronts": "i8",
    "backs": "i8",
    "first_letters": "u4",  # the hash of a word's opening
    "partners": "u4",  # the hash of the token before, looking past punctuation
    "pairs": "u4",
    "triples": "u4",
    "in_template": "u4",  # 1 for the words that `keys.py` goes by
    "wording": "u4",  # those words' hashes, with no gaps
}
# Places in `https://www.name.co.uk/path`: start, host (www), name, suffix (co), host_end (/), end.
_LINK = records(
    [(name, "i8") for name in ["token", "start", "host", "name", "suffix", "host_end", "end", "traits"]]
)
_COUNTERS = """
    version wanted serial length altered defanged token_count link_count feature_count spellings risk contacts
    shared_host shared_domain hostile_link has_phone code_shape link_use longest_reference
"""
_WORKSPACE = records(
    [
        *((name, "i8") for name in _COUNTERS.split()),
        *((f"{name}_mask", "i8") for name in TABLES),
        *((name, kind, most + 8) for name, (kind, most) in TABLES.items()),
        ("path_costs", "i8", LONGEST_SPELLING + 1),
        ("path_steps", "i8", LONGEST_SPELLING + 1),
        ("text", "u1", SPARE + LONGEST_SPELLING + 64),
        ("origin", "i4", SPARE),  # for each byte of an altered text, its offset in the original
        # The columns differ in length so that their beginnings do not compete for the same lines of cache.
        *((name, kind, MOST_TOKENS + 80 * n) for n, (name, kind) in enumerate(_TOKEN_COLUMNS.items(), 1)),
        ("links", _LINK, MOST_TOKENS // 4),
        ("found", "i8", MOST_FEATURES),  # features, repeats included
        ("seen", "i8", 1 << MOST_FEATURES.bit_length()),
        # What the batch has given so far.
        ("texts", TEXT, BATCH_TEXTS),
        ("features", "i8", MOST_FEATURES),
        ("hosts", HOST, BATCH_FEATURES + MOST_TOKENS),
    ]
)


def new_workspace(knowledge: Knowledge) -> Array:
    """Sized for the longest text and the largest tables; pages that are never touched cost no memory."""
    workspace = np.zeros(1, _WORKSPACE)
    workspace["version"] = knowledge.version
    for name, table in knowledge.tables.items():
        workspace[name][0, : len(table)], workspace[f"{name}_mask"] = table, len(table) - 1
    return workspace


def _byte_classes() -> Array:
    classes = np.zeros(256, np.uint16)
    for members, flag in (
        (string.ascii_lowercase.encode(), SMALL),
        (string.ascii_uppercase.encode(), CAPITAL),
        (b"aeiouyAEIOUY", VOWEL),
        (string.digits.encode(), DIGIT),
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


@inlined
def byte(work: Record, at: int) -> int:
    return wide(work.text[at_index(at)])


@inlined
def class_at(work: Record, at: int) -> int:
    return wide(BYTE_CLASSES[work.text[at_index(at)]])


@inlined
def run_end(work: Record, at: int, classes: int) -> int:
    while class_at(work, at) & classes:
        at += 1
    return at


@inlined
def original_place(work: Record, at: int) -> int:
    return wide(work.origin[at]) if work.altered else at


@inlined
def rarity(work: Record, hashed: int) -> int:
    """0 for what is not a known word."""
    return look_up(work.lexicon, work.lexicon_mask, wide(hashed))


@inlined
def is_word(work: Record, token: int) -> bool:
    return bool(work.kinds[at_index(token)] == features.WORD)


@inlined
def is_ordinary(work: Record, token: int) -> bool:
    """Whether it is a word of the lexicon."""
    hashed = wide(work.hashes[at_index(token)])
    bits = common_bits(hashed, work.version)
    return bool(work.common[at_index(hashed >> 3 & work.common_mask)] & bits == bits) & is_word(work, token)


@inlined
def is_capitalised(work: Record, token: int) -> bool:
    return bool(BYTE_CLASSES[at_index(work.fronts[at_index(token)] & 0xFF)] & CAPITAL)


@inlined
def roles(work: Record, hashed: int) -> int:
    return look_up(work.roles, work.roles_mask, wide(hashed))


@inlined
def word_hash(work: Record, start: int, end: int) -> int:
    return hash_span(work.text, start, end, features.WORD)


@inlined
def emit(work: Record, token: int, kind: int, hashed: int) -> None:
    work.found[at_index(work.feature_count)] = features.new_feature(token, kind, hashed)
    work.feature_count += 1


@inlined
def emit_fact(work: Record, token: int, kind: int, value: int) -> None:
    """Add a feature that is a number about the text rather than a piece of it."""
    emit(work, token, kind, hash_number(value, kind))


@inlined
def withdraw_if(work: Record, unwanted: bool) -> None:
    """Take back the last feature. That is quicker than a branch around it, which would often be mispredicted."""
    work.feature_count -= unwanted


@inlined
def add_token(work: Record, start: int, end: int, kind: int, hashed: int) -> int:
    number: int = work.token_count
    token = at_index(number)
    work.starts[token], work.ends[token], work.kinds[token], work.hashes[token] = start, end, kind, hashed
    work.lengths[token] = work.fronts[token] = 0
    work.token_count = number + 1
    return number


@inlined
def put_spelled(
    work: Record, number: int, start: int, end: int, kind: int, spelled: int, length: int
) -> None:
    """Set a token to the word or signs at `start:end`. It is spelled at `spelled`: there, unless it was disguised."""
    token, front, back = at_index(number), load8(work.text, spelled), load8(work.text, spelled + 8)
    work.starts[token], work.ends[token], work.kinds[token] = start, end, kind
    work.lengths[token], work.fronts[token], work.backs[token] = length, front, back
    if length >= SHORT_TOKEN:
        work.hashes[token] = word_hash(work, spelled, spelled + length)


@inlined
def add_word(work: Record, start: int, end: int, spelled: int, length: int) -> None:
    put_spelled(work, work.token_count, start, end, features.WORD, spelled, length)
    work.token_count += 1


@inlined
def token_hash(work: Record, number: int) -> int:
    token = at_index(number)
    length, given = wide(work.lengths[token]), wide(work.hashes[token])
    hashed = hash_short(work.fronts[token], work.backs[token], length, features.WORD)
    return hashed if (length > 0) & (length < SHORT_TOKEN) else given


@inlined
def add_contact(work: Record, key: int, risk: int) -> None:
    work.contacts = add(work.contacts, mix(key))
    work.risk = max(work.risk, risk)
