"""Finding links and e-mail addresses, with or without a scheme, and their registered domains."""

from sms_agent.machine import Record, at_index, inlined, kernel
from sms_agent.text import features, knowledge, masks
from sms_agent.text.columns import AS_FORMAT_1
from sms_agent.text.hashing import first_bytes, hash_number, hash_span, lower8
from sms_agent.text.knowledge import DOMAIN_SEED, look_up
from sms_agent.text.workspace import (
    ALPHANUMERIC,
    DIGIT,
    FOREIGN,
    LETTER,
    SMALL,
    add_token,
    byte,
    class_at,
    original_place,
    rarity,
    word_hash,
)

# A link's traits are those of its domain in `knowledge`, and these.
ADDRESS, EMAIL, USER_INFO = 1 << 16, 1 << 17, 1 << 18

_LONGEST_HOST = 253
_COMMONEST, _COMMON = 24, 44  # the rarities of the 64th and the 2,000th word
_WWW, _HTTP, _SLASHES, _ESCAPED = (
    int.from_bytes(s, "little") for s in (b"www.", b"http", b"://", b"%3a%2f%")
)


@inlined
def _host_bytes(work: Record, at: int) -> int:
    plain = masks.letters(work, at) | masks.digits(work, at)
    dots = masks.equal(work, at, ord(".")) | masks.equal(work, at, ord("_"))
    return plain | masks.equal(work, at, ord("-")) | dots & plain >> 1


@inlined
def may_be_link(work: Record, start: int) -> bool:
    """A quick test that spares most words, amounts and dates a closer look."""
    length, dots = masks.run(_host_bytes(work, start)), masks.equal(work, start, ord("."))
    after = byte(work, start + length)
    named = masks.count(dots & masks.letters(work, start) >> 1, length) > 0
    address = (masks.count(dots, length) > 0) & (after in (ord("/"), ord(":")))
    return named | address | (after == ord("@")) | (length >= 62) | (_scheme_length(work, start) > 0)


@kernel
def read_link(work: Record, start: int) -> int:
    """Read the link that begins here. Returns its end, or `start` if there is none."""
    link = work.links[at_index(work.link_count)]
    if not _find_host(work, start, link):
        return start
    link.end = link.host_end if link.traits & EMAIL else _path_end(work, link.host_end)
    link.token = add_token(
        work, start, link.end, features.LINK, hash_number(link.traits & EMAIL, features.LINK)
    )
    work.link_count += 1
    return int(link.end)


@kernel
def _find_host(work: Record, start: int, link: Record) -> bool:
    """Fill in the link as far as the end of its host, if one begins here."""
    host = start + _scheme_length(work, start)
    scheme = host > start
    real = _after_user_info(work, host) if scheme else host
    host, traits = real, USER_INFO * (real > host)
    end = _host_end(work, host, scheme)
    if not scheme and byte(work, end) == ord("@"):
        host, traits = end + 1, EMAIL
        end = _host_end(work, host, scheme)
    if end == host or end - host > _LONGEST_HOST:
        return False

    link.start, link.host, link.name, link.suffix, link.host_end, link.traits = (
        start,
        host,
        host,
        end,
        end,
        traits,
    )
    if (scheme or byte(work, end) in (ord("/"), ord(":"))) and _is_address(work, host, end):
        link.traits |= ADDRESS
        return True
    declared = (
        scheme
        or traits == EMAIL
        or is_www(work, start)
        or (binds_code(work, start, end) and not work.wanted & AS_FORMAT_1)
    )
    suffix = label_start(work, host, end)
    while suffix > host:  # `example.com.Thanks` ends before its last label
        found = _domain_traits(work, suffix, end)
        if end - suffix > 2 and not found & knowledge.ORDINARY:
            found |= knowledge.CHEAP
        degree = suffix - host <= 2 and _capitalised(work, suffix)  # B.Tech/MBA
        certain = (byte(work, end) == ord("/") and not degree) or (
            declared and not _capitalised(work, suffix)
        )
        if found & knowledge.SUFFIX and (certain or _reads_as_link(work, host, suffix, end, found)):
            link.suffix, link.host_end = suffix, end
            _find_registered_domain(work, link, found)
            return True
        suffix, end = label_start(work, host, suffix - 1), suffix - 1
    return scheme


@inlined
def binds_code(work: Record, start: int, end: int) -> bool:
    """As in `@login.web.app #123456`, by which a site lets a phone fill in its code."""
    after_at = start > 0 and byte(work, start - 1) == ord("@")
    return after_at and byte(work, end) == ord(" ") and byte(work, end + 1) == ord("#")


@inlined
def is_www(work: Record, at: int) -> bool:
    return first_bytes(lower8(work.text, at), 4) == _WWW


@inlined
def _scheme_length(work: Record, at: int) -> int:
    """Of `http://` or `https://`, also as escaped inside another link; else 0."""
    if first_bytes(lower8(work.text, at), 4) != _HTTP:
        return 0
    letters = 4 + int(byte(work, at + 4) | 0x20 == ord("s"))
    after = lower8(work.text, at + letters)
    if first_bytes(after, 3) == _SLASHES:
        return letters + 3
    return letters + 9 if first_bytes(after, 7) == _ESCAPED and not work.wanted & AS_FORMAT_1 else 0


@kernel
def _domain_traits(work: Record, start: int, end: int) -> int:
    return look_up(work.domains, work.domains_mask, hash_span(work.text, start, end, DOMAIN_SEED))


@inlined
def label_start(work: Record, host: int, end: int) -> int:
    """Where the label that ends at `end` begins."""
    while end > host and byte(work, end - 1) != ord("."):
        end -= 1
    return end


@kernel
def _host_end(work: Record, start: int, any_script: bool) -> int:
    end = start
    while end - start <= _LONGEST_HOST:
        end += masks.run(_host_bytes(work, end) & ~(1 << 62))
        found, sign = class_at(work, end), byte(work, end)
        joins = sign == ord("-") or (sign in (ord("."), ord("_")) and class_at(work, end + 1) & ALPHANUMERIC)
        if not (
            found & ALPHANUMERIC or joins or (any_script and _goes_on_in_another_script(work, start, end))
        ):
            break
        end += 1
    while end > start and byte(work, end - 1) == ord("-"):
        end -= 1
    return end


@inlined
def _goes_on_in_another_script(work: Record, host: int, at: int) -> bool:
    """As `https://пример.рф` does, and a link that a word follows with no space does not."""
    if work.wanted & AS_FORMAT_1 or (class_at(work, at - 1) & FOREIGN and class_at(work, at) & FOREIGN):
        return class_at(work, at) & FOREIGN != 0
    if not class_at(work, at + (byte(work, at) == ord("."))) & FOREIGN:
        return False
    label = label_start(work, host, at)
    return label == host or not _domain_traits(work, label, at) & knowledge.SUFFIX


@inlined
def _after_user_info(work: Record, host: int) -> int:
    """A browser ignores all before an @, so `https://bank.com@evil.top` goes to the latter."""
    if masks.run(~masks.equal(work, host, ord("/"))) < masks.run(~masks.equal(work, host, ord("@"))):
        return host
    for at in range(host, host + _LONGEST_HOST):
        if byte(work, at) == ord("@"):
            host = at + 1
        elif byte(work, at) <= ord(" ") or byte(work, at) in (ord("/"), ord("?"), ord("#"), ord("\\")):
            break
    return host


@inlined
def _is_address(work: Record, host: int, end: int) -> bool:
    dots = size = 0
    for at in range(host, end):
        size = 0 if byte(work, at) == ord(".") else size + 1
        dots += size == 0
        if size > 3 or (size and not class_at(work, at) & DIGIT):
            return False
    return dots == 3


@inlined
def _capitalised(work: Record, at: int) -> bool:
    return class_at(work, at + 1) & SMALL != 0 and byte(work, at) & 0x20 == 0


@kernel
def _reads_as_link(work: Record, host: int, ending: int, end: int, traits: int) -> bool:
    """With no scheme or path, tell `shop24.so` from two words with a missing space, like `ok.so`."""
    name = label_start(work, host, ending - 1)
    name_is_word = rarity(work, word_hash(work, name, ending - 1)) > 0
    new_sentence = byte(work, ending) & 0x20 < byte(work, ending - 2) & 0x20
    if new_sentence and traits & knowledge.CHEAP and name_is_word:
        return False  # surgery.ICU, balance.Top
    if _capitalised(work, ending):  # a capital begins a sentence, except in the likes of `.Com`
        return end - ending == 3 and traits & knowledge.PLAIN != 0
    if traits & knowledge.PLAIN:
        return True
    letters = 0
    for at in range(name, ending - 1):
        letters += class_at(work, at) & LETTER != 0
    if not letters or ending - 1 - name < 4:
        return False
    if traits & knowledge.CHEAP and letters < ending - 1 - name:
        return True
    common = _COMMONEST if ending - 1 - name >= 12 else _COMMON
    return not name_is_word and not 0 < rarity(work, word_hash(work, ending, end)) < common


@kernel
def _find_registered_domain(work: Record, link: Record, found: int) -> None:
    """Grow the suffix while the Public Suffix List allows."""
    link.name = at = label_start(work, link.host, link.suffix - 1)
    link.traits |= found
    for _ in range(4):
        wildcard = found & knowledge.WILDCARD
        found = _domain_traits(work, at, link.host_end)
        link.traits |= found & ~(knowledge.SUFFIX | knowledge.WILDCARD)
        if at == link.host:
            break
        before = label_start(work, link.host, at - 1)
        listed = (found & knowledge.SUFFIX or wildcard) and not found & (
            knowledge.KNOWN | knowledge.SHORTENER
        )
        if listed or found & knowledge.OPEN_HOST:
            link.name, link.suffix = before, at
        at = before


@inlined
def _path_end(work: Record, end: int) -> int:
    if byte(work, end) == ord(":") and class_at(work, end + 1) & DIGIT:
        end += 1
    elif byte(work, end) != ord("/") and not (
        byte(work, end) in (ord("?"), ord("#")) and class_at(work, end + 1) & ALPHANUMERIC
    ):
        return end
    while ord("#") <= byte(work, end) <= ord("~") and not _hides_link(work, end):
        end += 1
    while byte(work, end - 1) in (ord("."), ord(","), ord(")"), ord(">"), ord("]"), ord("'"), ord(";")):
        end -= 1
    return end


@inlined
def _hides_link(work: Record, at: int) -> bool:
    """Whether another link begins here, inside a path: `a.com/x,b.top/y` or `a.com/url?q=https://b.top`."""
    within_a_word = (class_at(work, at - 1) & ALPHANUMERIC != 0) & (byte(work, at) | 0x20 != ord("h"))
    if within_a_word or work.wanted & AS_FORMAT_1:
        return False
    if _scheme_length(work, at) or is_www(work, at):
        return True
    wide_stop = byte(work, at - 1) == ord(".") and original_place(work, at) > original_place(work, at - 1) + 1
    listed = wide_stop or byte(work, at - 1) in (ord(","), ord(";"), ord("|"))
    return listed and _find_host(work, at, work.links[work.link_count + 1])
