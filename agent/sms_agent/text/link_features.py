"""What a link says about its sender: whose domain it is, and whether it is dressed up as someone else's."""

from sms_agent.text import kinds, knowledge
from sms_agent.text.compiled import Record, inlined, kernel, wide
from sms_agent.text.hashing import chain, hash_span
from sms_agent.text.instructions import load8, matching, population, trailing_zeros, unsigned
from sms_agent.text.knowledge import BAIT, BRAND, DOMAIN_SEED, EVERYDAY, WORD_SEED, look_up
from sms_agent.text.links import ADDRESS, EMAIL, USER_INFO, WWW
from sms_agent.text.octets import digits, equal, first, leading, letters, lower
from sms_agent.text.workspace import (
    CAPITAL_WORD,
    KNOWN_LINK,
    LETTER,
    NAMED_LINK,
    ODD_LINK,
    PHONE_ONLY,
    PLAIN_LINK,
    RISKY_LINK,
    SHORT_LINK,
    SPACE,
    add_contact,
    byte,
    class_at,
    emit,
    emit_fact,
    role_of,
)

_VOWELS = tuple(b"aeiouy")
_OFFICIAL = tuple(int.from_bytes(name, "little") for name in (b"gov", b"edu", b"mil", b"nhs", b"ac.", b"go."))
_THEN_CODE = int.from_bytes(b" #", "little")
_CAPITALS, _DIGITS, _SMALL_LETTERS = 1, 2, 4  # in a path's shape
_FOR_SALE = knowledge.OPEN | knowledge.CHEAP
_SHARED = knowledge.SHORTENER | knowledge.MESSENGER | knowledge.OPEN_HOST


@inlined
def host_key(work: Record, start: int, end: int) -> int:
    """64 bits for a host name: `mmh3.hash` with two seeds."""
    return hash_span(work.text, start, end, DOMAIN_SEED + 1) << 32 | hash_span(
        work.text, start, end, DOMAIN_SEED
    )


@inlined
def is_forged(work: Record, link: Record) -> bool:
    """Whether normalising changed the host: `pаypal.com` with a Cyrillic letter is not `paypal.com`."""
    if not work.altered:
        return False
    last = link.host_end - 1  # a forged last letter would be a suffix that does not exist
    return bool(work.origin[last] - work.origin[link.host] != last - link.host)


@kernel
def _borrowed_words(work: Record, start: int, end: int) -> tuple[int, int]:
    """Count the brands and the bait words in a host."""
    brands = baits = 0
    while start < end:
        stop = min(start + leading(letters(work.text, start)), end)
        if stop - start == 3:
            role = look_up(work.roles, hash_span(work.text, start, stop, WORD_SEED))
            brands, baits = brands + (role & BRAND != 0), baits + (role & BAIT != 0)
        for at in range(start, stop - 3):
            lengths = wide(work.openings[unsigned(knowledge.opening(first(lower(load8(work.text, at)), 4)))])
            while lengths:
                length = trailing_zeros(lengths)
                lengths &= lengths - 1
                if at + length <= stop:
                    role = look_up(work.roles, hash_span(work.text, at, at + length, WORD_SEED))
                    brands += role & BRAND != 0 and (at == start or length > 5)  # no chase in purchase
                    baits += role & BAIT != 0
        start = stop + 1
    return brands, baits


@inlined
def _spelling(work: Record, start: int, end: int) -> tuple[int, int, int]:
    """A name's hyphens, digits and longest run of consonants, up to five."""
    text, inside = work.text, ~(-1 << min(max(end - start, 0), 63))
    consonants = letters(text, start) & inside
    for vowel in _VOWELS:
        consonants &= ~(equal(text, start, vowel) | equal(text, start, vowel - 32))
    longest = 0
    for _ in range(5):
        longest, consonants = longest + (consonants != 0), consonants & consonants >> 1
    return (
        population(equal(text, start, ord("-")) & inside),
        population(digits(text, start) & inside),
        longest,
    )


@inlined
def _abbreviates(work: Record, name: int, end: int, start: int) -> bool:
    """Whether the name's letters stand in order in the few words from `start`, as `acdl` in `Acme Dental`."""
    for at in range(start, min(start + 3 * (end - name) + 4, work.length)):
        if not class_at(work, at) & (LETTER | SPACE):
            break
        name += byte(work, at) | 0x20 == byte(work, name) | 0x20
        if name == end:
            return True
    return False


@kernel
def _is_named(work: Record, name: int, end: int) -> bool:
    """Whether the message names the domain's owner, as `Acme Dental: ... acmedental.com` does."""
    opening = lower(load8(work.text, name))
    for number in range(work.token_count):
        start = wide(work.starts[number])
        differs = lower(load8(work.text, start)) ^ opening
        if (differs & 0xFF != 0) | (work.sorts[number] != CAPITAL_WORD) or role_of(work, number) & BAIT:
            continue
        length, ordinary = work.ends[number] - start, look_up(work.lexicon, wide(work.hashes[number]))
        shared = min(length, end - name, 7)
        if not first(differs, shared) and (
            shared > 3 or length == end - name or (length == 3 and not ordinary)
        ):
            return True
        if 3 <= end - name <= 8 and not 0 < ordinary <= EVERYDAY and _abbreviates(work, name, end, start):
            return True
    return False


@inlined
def _binds_code(work: Record, link: Record) -> bool:
    """Whether it stands in `@example.com #123456`, by which a site lets a phone fill in its code."""
    bare = link.start == link.host > 0 and link.end == link.host_end
    return (
        bare and byte(work, link.start - 1) == ord("@") and first(load8(work.text, link.end), 2) == _THEN_CODE
    )


@inlined
def _path_shape(work: Record, start: int, end: int) -> int:
    text, inside = work.text, ~(-1 << min(end - start, 24))
    inner = (letters(text, start) | digits(text, start)) << 1  # a capital that begins a word is not random
    shape = _CAPITALS * (matching(text, start, ord("A"), ord("Z")) & inner & inside != 0)
    shape |= _DIGITS * (digits(text, start) & inside != 0)
    shape |= _SMALL_LETTERS * (matching(text, start, ord("a"), ord("z")) & inside != 0)
    shape |= (equal(text, start, ord("?")) & inside != 0) << 3 | (
        equal(text, start, ord(".")) & inside != 0
    ) << 4
    return shape | min(population(equal(text, start, ord("/")) & inside), 2) << 5 | (end - start > 12) << 7


@inlined
def _is_official(work: Record, link: Record) -> bool:
    """Suffixes that only governments, health services and universities can register under."""
    if link.flags & knowledge.PRIVATE and not link.flags & knowledge.PLAIN:
        return False
    start = link.suffix if link.host_end - link.suffix > 2 or link.flags & _FOR_SALE else link.name
    short = link.host_end - start in (3, 5, 6) and (start == link.suffix or link.suffix - start == 4)
    return short and first(lower(load8(work.text, start)), 3) in _OFFICIAL


@inlined
def _is_visited(work: Record, link: Record, key: int) -> bool:
    """Whether many people visit this domain, and its subdomain borrows no brand. A scam's seldom lasts so long."""
    word, bits = knowledge.visited_bits(key)
    if work.visited[unsigned(word)] & bits != bits or link.flags & knowledge.PRIVATE:
        return False
    return link.name == link.host or not _borrowed_words(work, link.host, link.name - 1)[0]


@kernel
def describe_link(work: Record, link: Record, roles: int) -> None:
    """Add a link's features. `roles` joins the roles of all the message's words."""
    token, flags, forged = link.token, link.flags, is_forged(work, link)
    key = host_key(work, link.name, link.host_end) ^ forged
    emit_fact(work, token, kinds.DOMAIN, key)
    if flags & EMAIL:
        key = chain(key, hash_span(work.text, link.start, link.host, WORD_SEED))
    elif flags & knowledge.MESSENGER:
        key = chain(key, hash_span(work.text, link.host_end, link.end, WORD_SEED))
    elif flags & _SHARED:
        work.shared_host = 1

    if forged or flags & (ADDRESS | USER_INFO):
        standing, detail = RISKY_LINK, 0
    elif flags & _SHARED:
        standing, detail = SHORT_LINK if flags & knowledge.SHORTENER else ODD_LINK, flags & _SHARED
    elif (flags & knowledge.KNOWN and not flags & EMAIL) or _is_official(work, link):
        standing, detail = KNOWN_LINK, 0
    elif flags & EMAIL:
        standing, detail = PHONE_ONLY, 1 + _is_named(work, link.name, link.suffix - 1)
    elif _is_visited(work, link, key):
        doubted = flags & knowledge.CHEAP or (
            roles & BRAND and not _is_named(work, link.name, link.suffix - 1)
        )
        standing, detail = PLAIN_LINK if doubted else NAMED_LINK, 8
    else:
        standing, detail = _describe_stranger(work, link, roles)
    emit_fact(work, token, kinds.STANDING, standing << 16 | detail)
    add_contact(work, key, standing)


@kernel
def _describe_stranger(work: Record, link: Record, roles: int) -> tuple[int, int]:
    """Features of a domain that nobody vouches for. Returns its standing and what led to it."""
    token, flags = link.token, link.flags
    host, name, suffix, end = link.host, link.name, link.suffix, link.host_end
    www = first(lower(load8(work.text, host)), 4) == WWW
    hyphens, figures, consonants = _spelling(work, name, suffix - 1)
    brands, baits = _borrowed_words(work, host + 4 * www, suffix - 1)
    named = _is_named(work, name, suffix - 1) or _binds_code(work, link)
    tenant = name > host + 4 * www and _is_named(work, host + 4 * www, name - 1)  # acme.bookings.example

    emit(work, token, kinds.SUFFIX, hash_span(work.text, suffix, end, kinds.SUFFIX))
    emit_fact(work, token, kinds.SCHEME, min(host - link.start, 8) << 1 | www)
    emit_fact(work, token, kinds.SUBDOMAINS, name > host + 4 * www)
    emit_fact(work, token, kinds.HYPHENS, min(hyphens, 2))
    emit_fact(work, token, kinds.NAME_DIGITS, min(figures, 2))
    emit_fact(work, token, kinds.NAME_LENGTH, min((suffix - name) // 4, 5))
    emit_fact(work, token, kinds.NAME_SOUND, max(consonants, 2))
    emit_fact(work, token, kinds.BAIT, min(baits, 2))
    path = _path_shape(work, end, link.end)
    emit_fact(work, token, kinds.PATH, path)
    emit_fact(work, token, kinds.BRAND_NAMED, (roles & BRAND != 0) << 2 | tenant << 1 | named)

    # A brand's bare name under an ordinary suffix is its shop in another country.
    own = look_up(work.roles, hash_span(work.text, name, suffix - 1, WORD_SEED)) & BRAND
    if brands and not (own and not flags & (_FOR_SALE | knowledge.PRIVATE)):
        return RISKY_LINK, 1
    if flags & knowledge.CHEAP:
        return ODD_LINK if named else RISKY_LINK, 2
    if flags & knowledge.PRIVATE:
        return ODD_LINK, 3
    if hyphens and baits:
        return ODD_LINK if named else RISKY_LINK, 4
    if named or own:
        return NAMED_LINK, 0
    if tenant:
        return PLAIN_LINK, 7
    if figures or consonants >= 5 or baits or roles & BRAND:
        return ODD_LINK, 5
    if path & _CAPITALS and path & (_SMALL_LETTERS | _DIGITS):
        return ODD_LINK, 6  # a random path: it redirects, like a shortener
    return PLAIN_LINK, 0
