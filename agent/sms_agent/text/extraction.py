"""The kernel: a batch of texts in; each one's distinct features and its columns out."""

import numpy as np

from sms_agent.machine import Array, Record, at_index, entry, inlined, kernel, prefetch, wide
from sms_agent.text import features, masks, workspace
from sms_agent.text.columns import KNOWN_LINK, NAMED_LINK, WITH_HOSTS, WITH_KEYS, WITH_TEMPLATE
from sms_agent.text.features import WHOLE_TEXT
from sms_agent.text.hashing import hash_number
from sms_agent.text.keys import add_keys, add_template
from sms_agent.text.knowledge import BRAND, CODE_WORD
from sms_agent.text.link_risk import AS_WRITTEN, FORGED, describe_link, host_key, host_spelling
from sms_agent.text.links import label_start
from sms_agent.text.normalising import normalise
from sms_agent.text.scanning import scan
from sms_agent.text.settings import MAX_HASH_BITS, MAX_TEXT_LENGTH
from sms_agent.text.token_features import add_token_features
from sms_agent.text.workspace import (
    BATCH_FEATURES,
    BATCH_TEXTS,
    CODE_IF_ALONE,
    SURELY_CODE,
    emit,
    emit_fact,
    is_capitalised,
    is_ordinary,
    original_place,
    roles,
)

NOT_TEXT, TOO_LONG = -1, -2

_LENGTH_BANDS = np.searchsorted([2, 4, 7, 11, 16, 22, 30, 40, 60], np.arange(64)).astype(np.int64)
_LONGEST_BARE_CODE, _MOST_NUMBERS_IN_A_BARE_CODE = 36, 2  # tokens; the code, and how long it lasts
_SHORTEST_ENCODED = 40
_MOST_LABELS = 8  # of a host, that rules can name


@entry
def extract(
    workspaces: Array,
    packed: Array,
    at: int,
    remaining: int,
    slot_mask: int,
    dropped: int,
    wanted: int,
    by_slot: Array,
) -> tuple[int, int, int, int]:
    """Read texts from `packed[at:]` until the workspace is full. `dropped` has a bit for each unwanted family.

    Returns the number of texts, features and hosts, and where the next text begins, or NOT_TEXT or TOO_LONG.
    """
    work = workspaces[0]
    work.wanted = wanted
    count = feature_count = host_count = 0
    while count < min(remaining, BATCH_TEXTS) and max(feature_count, host_count) < BATCH_FEATURES:
        start, at = _next_string(packed, at)
        if at < 0 or _too_long(packed, start, at):
            return count, 0, 0, NOT_TEXT if at < 0 else TOO_LONG
        source, text = packed[start:], work.texts[count]
        _read_text(work, text, source, at - start)
        if dropped:
            _drop_families(work, dropped)
        text.first = feature_count
        text.last = feature_count = _keep_distinct(work, feature_count, slot_mask, by_slot)
        if wanted & WITH_HOSTS:
            host_count = _add_hosts(work, source, count, host_count)
        count += 1
    return count, feature_count, host_count, at


@inlined
def _next_string(packed: Array, at: int) -> tuple[int, int]:
    """The bounds of the MessagePack string at `at`; its end is -1 if something else stands there."""
    tag = wide(packed[at])
    if not (tag & 0xE0 == 0xA0 or 0xD9 <= tag <= 0xDB):
        return at, -1
    size, start = (tag & 0x1F, at + 1) if tag < 0xD9 else (wide(0), at + 1 + (1 << tag - 0xD9))
    for place in range(at + 1, start):
        size = size << 8 | wide(packed[place])
    return start, start + size


@inlined
def _too_long(packed: Array, start: int, end: int) -> bool:
    characters = 0
    if end - start > MAX_TEXT_LENGTH:
        for at in range(start, min(end, start + 4 * MAX_TEXT_LENGTH + 4)):
            characters += packed[at] & 0xC0 != 0x80
    return characters > MAX_TEXT_LENGTH


@kernel
def _read_text(work: Record, text: Record, source: Array, size: int) -> None:
    work.defanged = 0
    for _ in range(2):  # again, if scanning finds a link like `shop[.]com`, which normalising then mends
        work.token_count = work.link_count = work.feature_count = work.spellings = 0
        work.risk = work.shared_host = work.shared_domain = work.hostile_link = work.link_use = 0
        work.contacts = work.has_phone = work.code_shape = work.longest_reference = 0
        normalise(work, source, 0, size)
        scan(work)
        if not work.defanged:
            break
    words, shouted = add_token_features(work)
    names_brand = work.link_count > 0 and _joined_roles(work) & BRAND != 0
    for number in range(work.link_count):
        describe_link(work, work.links[number], source, names_brand)
    _add_whole_text_features(work, words, shouted)

    text.tokens, text.risk, text.contacts = work.token_count, work.risk, work.contacts
    text.has_phone, text.shared_host, text.hostile_link = work.has_phone, work.shared_host, work.hostile_link
    text.shared_domain, text.link_use, text.encoded = work.shared_domain, work.link_use, _is_encoded(work)
    text.domain = 0
    if work.link_count:
        name, end = work.links[0].name, work.links[0].host_end
        text.domain = host_key(work, name, end)
        text.domain_place[0], text.domain_place[1] = original_place(work, name), original_place(work, end)
    if work.wanted & (WITH_TEMPLATE | WITH_KEYS):
        add_template(work, text, words)
    if work.wanted & WITH_KEYS:
        candidate = work.code_shape or (shouted and work.risk <= KNOWN_LINK)  # "Your code is KWPRQX"
        text.carries_code = bool(candidate and (_is_bare_code(work) or _joined_roles(work) & CODE_WORD))
        add_keys(work, text, source)


@kernel
def _joined_roles(work: Record) -> int:
    """Whether the text has a BRAND, and a CODE_WORD. In a script without spaces, two glyphs make the word."""
    joined = 0
    for number in range(work.token_count):
        hashed = wide(work.hashes[number])
        if work.has_role[at_index(hashed & work.has_role_mask)]:
            joined |= roles(work, hashed) | (roles(work, work.pairs[number]) if work.altered else 0)
    return joined


@inlined
def _is_bare_code(work: Record) -> bool:
    """Whether a text has a code and little else, so that its language does not matter."""
    needed = CODE_IF_ALONE if work.risk <= KNOWN_LINK else SURELY_CODE
    if work.code_shape < needed or work.risk > NAMED_LINK or work.token_count > _LONGEST_BARE_CODE:
        return False
    numbers = 0
    for number in range(work.token_count):
        numbers += work.kinds[number] == features.NUMBER
    return bool(numbers <= _MOST_NUMBERS_IN_A_BARE_CODE + work.has_phone)


@inlined
def _is_encoded(work: Record) -> bool:
    """Whether it is mostly one run of letters and digits, like Base64, or opens with a line of hexadecimal."""
    others = masks.between(work, 0, ord("g"), ord("t")) | masks.between(work, 0, ord("G"), ord("T"))
    others |= masks.between(work, 0, 0x80, 0xFF)
    hexadecimal = min(masks.run(~others), work.length) >= _SHORTEST_ENCODED
    hexadecimal &= masks.count(masks.digits(work, 0), _SHORTEST_ENCODED) >= _SHORTEST_ENCODED // 3
    one_run = work.longest_reference >= max(_SHORTEST_ENCODED, work.length // 2)
    return bool(one_run or hexadecimal)


@inlined
def _outline(work: Record, number: int) -> int:
    """A token's kind, case and whether it is an ordinary word: enough to spot a sender's name or a sign-off."""
    return (
        4 * wide(work.kinds[at_index(number)]) + 2 * is_capitalised(work, number) + is_ordinary(work, number)
    )


@inlined
def _add_whole_text_features(work: Record, words: int, shouted: int) -> None:
    whole, last = wide(WHOLE_TEXT), work.token_count - 1
    emit_fact(work, whole, features.LENGTH, _LENGTH_BANDS[min(work.token_count, 63)])
    emit_fact(work, whole, features.CAPITALS, int(shouted > 0) + int(shouted > 2) + int(2 * shouted > words))
    contacts = min(work.link_count, 2) << 1 | work.has_phone
    kind = features.CONTACTS if contacts else features.NO_CONTACTS  # named apart in an explanation
    emit(work, whole, kind, hash_number(contacts, features.CONTACTS))
    if work.token_count >= 4:
        opening = _outline(work, 0) << 20 | _outline(work, 1) << 10 | _outline(work, 2)
        closing = 1 << 30 | _outline(work, last - 1) << 10 | _outline(work, last)
        emit_fact(work, whole, features.FRAME, opening)
        emit_fact(work, whole, features.FRAME, closing)
    spelling = 1
    while spelling <= work.spellings:
        if work.spellings & spelling:
            kind = features.DISGUISE if spelling > workspace.MANY_ACCENTS else features.ACCENTS
            emit(work, whole, kind, hash_number(spelling, features.DISGUISE))
        spelling *= 2


@kernel
def _drop_families(work: Record, dropped: int) -> None:
    kept = 0
    for number in range(work.feature_count):
        work.found[kept] = work.found[number]
        kept += not dropped >> features.family_of(work.found[number]) & 1
    work.feature_count = kept


@inlined
def _keep_distinct(work: Record, out: int, slot_mask: int, by_slot: Array) -> int:
    """Copy the first feature of each slot to the batch's features, from `out` on. Returns where they end.

    `seen` is a hash table of slots. Each entry carries its text's serial number, so it never has to be cleared.
    """
    size = 2048
    while size < min(4 * work.feature_count, len(work.seen)):
        size *= 2
    work.serial += 1 << MAX_HASH_BITS
    serial = work.serial
    for feature in work.found[: work.feature_count]:
        prefetch(by_slot, feature & len(by_slot) - 1)
        key = serial | feature & slot_mask
        at = at_index(key & size - 1)
        while _is_another_slot(work.seen[at] ^ key):
            at = at_index(wide(at) + 1 & size - 1)
        work.features[at_index(out)] = feature
        out += work.seen[at] != key
        work.seen[at] = key
    return out


@inlined
def _is_another_slot(difference: int) -> bool:
    """Whether two entries differ, but not in their serial number. As one comparison, it is seldom mispredicted."""
    return at_index(difference - 1) < at_index((1 << MAX_HASH_BITS) - 1)


@kernel
def _add_hosts(work: Record, source: Array, text: int, out: int) -> int:
    for number in range(work.link_count):
        link = work.links[number]
        start, spelling = link.host_end + 1, host_spelling(work, link, source)
        for labels in range(1, _MOST_LABELS + 1):
            start, host = label_start(work, link.host, start - 1), work.hosts[out]
            host.text, host.link, host.key = text, number, host_key(work, start, link.host_end)
            host.respelt, host.forged = spelling != AS_WRITTEN, spelling == FORGED
            host.is_whole = start == link.host or labels == _MOST_LABELS
            host.start, host.end = original_place(work, start), original_place(work, link.host_end)
            out += 1
            if host.is_whole:
                break
    return out
