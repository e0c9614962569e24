"""The kernel: a batch of texts in; each one's distinct features, identity and campaign keys out."""

import numpy as np

from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, entry, inlined, kernel, wide
from sms_agent.text.hashing import LOW32, hash128, mix
from sms_agent.text.instructions import add, load8, population, unsigned
from sms_agent.text.knowledge import CODE_WORD
from sms_agent.text.lanes import WIDTH, load_halves, squeeze, store_halves
from sms_agent.text.link_features import describe_link, host_key, is_forged
from sms_agent.text.links import label_start
from sms_agent.text.normalising import normalise
from sms_agent.text.scanning import scan
from sms_agent.text.settings import MAX_TEXT_LENGTH
from sms_agent.text.token_features import add_token_features
from sms_agent.text.workspace import (
    BATCH_FEATURES,
    CAPITAL_WORD,
    CODE_IF_ALONE,
    KNOWN_LINK,
    NAMED_LINK,
    SMALL_WORD,
    SPACE,
    SURELY_CODE,
    VALUE,
    byte,
    class_at,
    emit_fact,
    role_of,
)

WANT_KEYS, WANT_HOSTS = 1, 2
NOT_TEXT, TOO_LONG = -1, -2
END_OF_HOST, END_OF_FORGED_HOST = 0, 1

_LENGTH_BANDS = np.searchsorted([2, 4, 7, 11, 16, 22, 30, 40, 60], np.arange(64)).astype(np.int64)
_FEWEST_KEY_WORDS = 4
_LONGEST_BARE_CODE, _MOST_NUMBERS_IN_A_BARE_CODE = 36, 2  # tokens; the code, and how long it lasts


@inlined
def next_string(packed: Array, at: int) -> tuple[int, int]:
    """The bounds of the MessagePack string at `at`; its end is -1 if something else stands there."""
    head = load8(packed, at)
    tag = head & 0xFF
    if tag == 0xD9:
        return at + 2, at + 2 + (head >> 8 & 0xFF)
    if tag & 0xE0 == 0xA0:
        return at + 1, at + 1 + (tag & 0x1F)
    size = (head >> 8 & 0xFF) << 8 | (head >> 16 & 0xFF)
    if tag == 0xDA:
        return at + 3, at + 3 + size
    if tag == 0xDB:
        return at + 5, at + 5 + (size << 16 | (head >> 24 & 0xFF) << 8 | (head >> 32 & 0xFF))
    return at + 1, -1


@inlined
def _too_long(packed: Array, start: int, end: int) -> bool:
    if end - start <= MAX_TEXT_LENGTH:
        return False
    characters = 0
    for at in range(start, min(end, start + 4 * MAX_TEXT_LENGTH + 4)):
        characters += packed[at] & 0xC0 != 0x80
    return characters > MAX_TEXT_LENGTH


@kernel
def _joined_roles(work: Record) -> int:
    """Whether the message has a BRAND, and a CODE_WORD."""
    roles = 0
    for number in range(work.token_count):
        if work.has_role[unsigned(work.hashes[number] & len(work.has_role) - 1)]:
            roles |= role_of(work, number)
    return roles


@inlined
def _is_bare_code(work: Record) -> bool:
    """Whether a message has a code and little else, so that its language does not matter."""
    needed = CODE_IF_ALONE if work.standing <= KNOWN_LINK else SURELY_CODE
    if work.code_shape < needed or work.standing > NAMED_LINK or work.token_count > _LONGEST_BARE_CODE:
        return False
    numbers = 0
    for token in range(work.token_count):
        numbers += work.sorts[token] == VALUE
    return bool(numbers <= _MOST_NUMBERS_IN_A_BARE_CODE + work.has_phone)


@inlined
def _carries_code(work: Record, shouted: int) -> bool:
    """Whether the message may be a one-time code. Beside a word for one, a word in capitals can be the code."""
    candidate = work.code_shape or (shouted and work.standing <= KNOWN_LINK)
    return bool(candidate and (_is_bare_code(work) or _joined_roles(work) & CODE_WORD))


@kernel
def _drop_families(work: Record, dropped: int) -> None:
    kept = 0
    for number in range(work.feature_count):
        work.found[kept] = work.found[number]
        kept += not dropped >> kinds.family_of(work.found[number]) & 1
    work.feature_count = kept


@inlined
def _is_common(work: Record, token: int) -> int:
    hashed = wide(work.hashes[unsigned(token)])
    return wide(work.common[unsigned(hashed >> 3 & len(work.common) - 1)]) >> (hashed & 7) & 1


@inlined
def _outline(work: Record, token: int) -> int:
    """A token's sort and whether it is an ordinary word, which is enough to spot a sender's name or a sign-off."""
    sort = wide(work.sorts[unsigned(token)])
    return sort << 1 | _is_common(work, token) & (sort <= CAPITAL_WORD)


@inlined
def _describe_message(work: Record, words: int, shouted: int) -> None:
    whole = wide(kinds.WHOLE_MESSAGE)
    emit_fact(work, whole, kinds.LENGTH, _LENGTH_BANDS[min(work.token_count, 63)])
    emit_fact(work, whole, kinds.CAPITALS, (shouted > 0) + (shouted > 2) + (2 * shouted > words))
    emit_fact(work, whole, kinds.CONTACTS, min(work.link_count, 2) << 1 | work.has_phone)
    if work.token_count >= 4:
        last = work.token_count - 1
        emit_fact(
            work, whole, kinds.FRAME, _outline(work, 0) << 20 | _outline(work, 1) << 10 | _outline(work, 2)
        )
        emit_fact(work, whole, kinds.FRAME, 1 << 30 | _outline(work, last - 1) << 10 | _outline(work, last))
    disguises = work.disguises
    while disguises:
        emit_fact(work, whole, kinds.DISGUISE, disguises & -disguises)
        disguises &= disguises - 1


@inlined
def _keep_distinct(work: Record, features: Array, out: int, slot_mask: int) -> int:
    """Copy the first feature of each slot. Entries of `seen` carry the message's epoch, so it is never cleared."""
    size = 2048
    while size < 4 * work.feature_count and size < len(work.seen):
        size *= 2
    work.epoch += 1
    if work.epoch >> 31:
        work.epoch = 1
        for at in range(len(work.seen)):
            work.seen[at] = 0
    epoch = work.epoch << 32
    count = work.feature_count
    for start in range(0, count, WIDTH):
        fresh = 0
        for lane in range(min(WIDTH, count - start)):
            key = epoch | work.found[unsigned(start + lane)] & slot_mask
            at = key & (size - 1)
            while unsigned((work.seen[unsigned(at)] ^ key) - 1) < unsigned(LOW32):  # this epoch, another slot
                at = (at + 1) & (size - 1)
            fresh |= (work.seen[unsigned(at)] != key) << lane
            work.seen[unsigned(at)] = key
        hashes, described = load_halves(work.found, start)
        store_halves(features, out, squeeze(hashes, fresh), squeeze(described, fresh))
        out += population(fresh)
    return out


@kernel
def _add_keys(work: Record, message: Record) -> None:
    """The identity of the text, and two keys of its wording that a change of name or number leaves alone.

    Names are mostly capitalised and not in the lexicon, so one key skips the former and one the latter.
    """
    start, end = 0, work.length
    while start < end and class_at(work, start) & SPACE:
        start += 1
    while end > start and byte(work, end - 1) <= ord(" "):
        end -= 1
    # Features depend on these too, and equal identities must have equal features.
    seed = (work.disguises ^ work.contacts) & LOW32
    message.identity[0], message.identity[1] = hash128(work.text, start, end, seed)

    every = small = common = 1
    smalls = commons = 0
    for number in range(work.token_count):
        hashed, sort = wide(work.hashes[number]), work.sorts[number]
        is_small = wide(sort == SMALL_WORD)
        is_common = _is_common(work, number)
        is_word = wide(sort <= CAPITAL_WORD)
        is_common &= is_word
        term = (hashed + 1) * (hashed | 1 << 32)
        every, small, common = (
            add(every, term & -is_word),
            add(small, term & -is_small),
            add(common, term & -is_common),
        )
        smalls, commons = smalls + is_small, commons + is_common
    enough = max(_FEWEST_KEY_WORDS, message.words // 2)
    message.wording[0] = mix(common if commons >= enough else every)
    message.wording[1] = mix(~(small if smalls >= enough else every))


@kernel
def _add_hosts(work: Record, hosts: Array) -> None:
    """For each link, the keys of its host and of each domain above it, longest first, and an end mark."""
    for number in range(work.link_count):
        link = work.links[number]
        starts = 0
        at = link.host_end + 1
        while at > link.host and starts < 8:
            at, starts = label_start(work, link.host, at - 1), starts + 1
        while at < link.host_end:
            hosts[work.host_count] = host_key(work, at, link.host_end)
            work.host_count += 1
            while at < link.host_end and byte(work, at) != ord("."):
                at += 1
            at += 1
        hosts[work.host_count] = END_OF_FORGED_HOST if is_forged(work, link) else END_OF_HOST
        work.host_count += 1


@entry
def extract(
    workspace: Array,
    packed: Array,
    at: int,
    remaining: int,
    slot_mask: int,
    dropped: int,
    wanted: int,
    messages: Array,
    features: Array,
    hosts: Array,
) -> tuple[int, int]:
    """Read texts from `packed[at:]` until the outputs are full. Returns how many, and where the next begins.

    In place of the latter comes NOT_TEXT or TOO_LONG if the next one cannot be read.
    """
    work = workspace[0]
    count = out = work.host_count = 0
    while count < min(remaining, len(messages)) and max(out, work.host_count) < BATCH_FEATURES:
        start, at = next_string(packed, at)
        if at < 0:
            return count, NOT_TEXT
        if _too_long(packed, start, at):
            return count, TOO_LONG
        work.token_count = work.link_count = work.feature_count = work.disguises = 0
        work.standing = work.contacts = work.shared_host = work.has_phone = work.code_shape = 0

        normalise(work, packed, start, at)
        scan(work)
        words, shouted = add_token_features(work)
        roles = _joined_roles(work) if work.link_count else 0
        for number in range(work.link_count):
            describe_link(work, work.links[number], roles)
        _describe_message(work, words, shouted)
        if dropped:
            _drop_families(work, dropped)

        message = messages[count]
        message.first = out
        message.last = out = _keep_distinct(work, features, out, slot_mask)
        message.tokens, message.words, message.standing = work.token_count, words, work.standing
        message.contacts, message.shared_host = work.contacts, work.shared_host
        if wanted & WANT_KEYS:
            _add_keys(work, message)
            message.carries_code = _carries_code(work, shouted)
        else:  # leave no earlier message's keys, in case the first label arrives before this one is decided
            message.wording[0] = message.wording[1] = message.carries_code = 0
        message.first_host = work.host_count
        if wanted & WANT_HOSTS:
            _add_hosts(work, hosts)
        message.last_host = work.host_count
        count += 1
    return count, at
