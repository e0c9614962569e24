"""Finding links and e-mail addresses, with or without a scheme, and their registered domains."""

from sms_agent.text import kinds, knowledge
from sms_agent.text.compiled import Record, inlined, kernel
from sms_agent.text.hashing import hash_number, hash_span
from sms_agent.text.instructions import leading_zeros, load8, matching, trailing_zeros, unsigned
from sms_agent.text.knowledge import DOMAIN_SEED, WORD_SEED, look_up
from sms_agent.text.octets import WINDOW, digits, equal, first, leading, letters, lower
from sms_agent.text.workspace import ALPHANUMERIC, DIGIT, LETTER, LINK, OPEN_SYMBOL, add_token, byte, class_at

# A link's flags are those of its domain in `knowledge`, and these.
ADDRESS, EMAIL, USER_INFO = 1 << 16, 1 << 17, 1 << 18

LONGEST_HOST = 253
_COMMONEST, _COMMON = 24, 44  # the rarities of the 64th and the 2,000th word
_STRIDE = WINDOW - 2  # whether a dot belongs to a host depends on the byte after it
WWW = int.from_bytes(b"www.", "little")
_HTTP, _HTTPS = int.from_bytes(b"http://", "little"), int.from_bytes(b"https://", "little")


@inlined
def domain_flags(work: Record, start: int, end: int) -> int:
    return look_up(work.domains, hash_span(work.text, start, end, DOMAIN_SEED))


@inlined
def label_start(work: Record, host: int, end: int) -> int:
    """Where the label that ends at `end` begins."""
    while True:
        start = max(host, end - _STRIDE)
        dots = equal(work.text, start, ord(".")) & ~(-1 << (end - start))
        if dots or start == host:
            return start + WINDOW - leading_zeros(dots)
        end = start


@inlined
def _host_bytes(work: Record, at: int) -> int:
    plain = letters(work.text, at) | digits(work.text, at)
    dots = equal(work.text, at, ord(".")) | equal(work.text, at, ord("_"))
    return plain | equal(work.text, at, ord("-")) | dots & plain >> 1


@inlined
def may_be_link(work: Record, start: int) -> bool:
    """A quick test that spares most hyphenated words, amounts and dates a closer look."""
    size = leading(_host_bytes(work, start))
    named = trailing_zeros(equal(work.text, start, ord(".")) & letters(work.text, start) >> 1) < size
    dotted = trailing_zeros(equal(work.text, start, ord("."))) < size
    after = byte(work, start + size)
    scheme = load8(work.text, start + size) & 0xFFFF == ord(":") | ord("/") << 8
    return named | scheme | (size > _STRIDE) | (after == ord("@")) | dotted & (after in (ord("/"), ord(":")))


@kernel
def _host_end(work: Record, start: int, any_script: bool) -> int:
    end = start
    while end - start <= LONGEST_HOST:
        count = leading(_host_bytes(work, end) | matching(work.text, end, 0x80, OPEN_SYMBOL - 1) * any_script)
        end += min(count, _STRIDE)
        if count < _STRIDE:
            break
    while end > start and byte(work, end - 1) == ord("-"):
        end -= 1
    return end


@inlined
def _after_user_info(work: Record, host: int) -> int:
    """A browser ignores all before an @, so `https://bank.com@evil.top` goes to the latter."""
    if trailing_zeros(equal(work.text, host, ord("/"))) < trailing_zeros(equal(work.text, host, ord("@"))):
        return host
    for at in range(host, host + LONGEST_HOST):
        if byte(work, at) == ord("@"):
            host = at + 1
        elif byte(work, at) <= ord(" ") or byte(work, at) in (ord("/"), ord("?"), ord("#"), ord("\\")):
            break
    return host


@inlined
def _is_address(work: Record, host: int, end: int) -> bool:
    if not class_at(work, end - 1) & DIGIT:
        return False
    dots = size = 0
    for at in range(host, end):
        size = 0 if byte(work, at) == ord(".") else size + 1
        dots += size == 0
        if size > 3 or (size and not class_at(work, at) & DIGIT):
            return False
    return dots == 3


@inlined
def _capitalised(work: Record, at: int) -> bool:
    return class_at(work, at + 1) & LETTER != 0 and byte(work, at) & 0x20 < byte(work, at + 1) & 0x20


@inlined
def _rarity(work: Record, start: int, end: int) -> int:
    """0 for what is not a known word."""
    return look_up(work.lexicon, hash_span(work.text, start, end, WORD_SEED))


@kernel
def _reads_as_link(work: Record, host: int, ending: int, end: int, flags: int) -> bool:
    """With no scheme or path, tell `shop24.so` from two words with a missing space, like `ok.so`."""
    name = label_start(work, host, ending - 1)
    new_sentence = byte(work, ending) & 0x20 < byte(work, ending - 2) & 0x20
    if new_sentence and flags & knowledge.CHEAP and _rarity(work, name, ending - 1):
        return False  # surgery.ICU, balance.Top
    if _capitalised(work, ending):
        # A capital begins a sentence, except in the likes of `.Com`.
        return end - ending == 3 and flags & knowledge.PLAIN != 0
    if flags & knowledge.PLAIN:
        return True
    classes = 0
    for at in range(name, ending - 1):
        classes |= class_at(work, at)
    if not classes & LETTER or ending - 1 - name < 4:
        return False
    if flags & knowledge.CHEAP and classes != LETTER:
        return True
    rarity = _rarity(work, ending, end)
    if 0 < rarity < (_COMMONEST if ending - 1 - name >= 12 else _COMMON):
        return False
    return not _rarity(work, name, ending - 1)


@inlined
def _path_end(work: Record, end: int) -> int:
    if byte(work, end) == ord(":") and class_at(work, end + 1) & DIGIT:
        end += 1
    elif byte(work, end) != ord("/") and not (
        byte(work, end) in (ord("?"), ord("#")) and class_at(work, end + 1) & ALPHANUMERIC
    ):
        return end
    while True:
        count = leading(matching(work.text, end, ord("#"), ord("~")))
        end += count
        if count < WINDOW:
            break
    while byte(work, end - 1) in (ord("."), ord(","), ord(")"), ord(">"), ord("]"), ord("'"), ord(";")):
        end -= 1
    return end


@kernel
def _registered_domain(work: Record, host: int, suffix: int, end: int, flags: int) -> tuple[int, int, int]:
    """Grow the suffix while the Public Suffix List allows. Returns the name's start, the suffix's, and flags."""
    name = at = label_start(work, host, suffix - 1)
    found = flags
    for _ in range(4):
        wildcard = found & knowledge.WILDCARD
        found = domain_flags(work, at, end)
        flags |= found & ~(knowledge.SUFFIX | knowledge.WILDCARD)
        if at == host:
            break
        before = label_start(work, host, at - 1)
        if (
            (found & knowledge.SUFFIX or wildcard) and not found & (knowledge.KNOWN | knowledge.SHORTENER)
        ) or found & knowledge.OPEN_HOST:
            name, suffix = before, at
        at = before
    return name, suffix, flags


@kernel
def read_link(work: Record, start: int) -> int:
    """Read the link that begins here. Returns its end, or `start` if there is none."""
    opening = lower(load8(work.text, start))
    host = start + (8 if opening == _HTTPS else 7 if first(opening, 7) == _HTTP else 0)
    scheme, flags = host > start, 0
    if scheme:
        real = _after_user_info(work, host)
        host, flags = real, USER_INFO if real > host else 0
    host_end = _host_end(work, host, scheme)
    if not scheme and byte(work, host_end) == ord("@"):
        host, flags = host_end + 1, EMAIL
        host_end = _host_end(work, host, scheme)
    if host_end == host or host_end - host > LONGEST_HOST:
        return start

    declared = scheme or flags == EMAIL or first(opening, 4) == WWW
    name, suffix = host, host_end
    if _is_address(work, host, host_end) and (scheme or byte(work, host_end) in (ord("/"), ord(":"))):
        flags |= ADDRESS
    else:
        end = host_end
        while True:  # `example.com.Thanks` ends before its last label
            suffix = label_start(work, host, end)
            if suffix == host:
                if not scheme:
                    return start
                suffix = host_end
                break
            found = domain_flags(work, suffix, end)
            if end - suffix > 2 and not found & knowledge.ORDINARY:
                found |= knowledge.CHEAP
            degree = suffix - host <= 2 and _capitalised(work, suffix)  # B.Tech/MBA
            pathed = byte(work, end) == ord("/") and not degree
            certain = pathed or (declared and not _capitalised(work, suffix))
            if found & knowledge.SUFFIX and (certain or _reads_as_link(work, host, suffix, end, found)):
                host_end = end
                name, suffix, found = _registered_domain(work, host, suffix, end, found)
                flags |= found
                break
            end = suffix - 1

    end = host_end if flags & EMAIL else _path_end(work, host_end)
    link = work.links[unsigned(work.link_count)]
    work.link_count += 1
    link.token = add_token(work, start, end, LINK, hash_number(flags & EMAIL, kinds.LINK))
    link.start, link.host, link.name, link.suffix = start, host, name, suffix
    link.host_end, link.end, link.flags = host_end, end, flags
    return end
