"""What a link says about its sender: whose domain it is, and whether it is dressed up as someone else's."""

from sms_agent.machine import Array, Record, at_index, inlined, kernel, wide
from sms_agent.text import characters, features, knowledge, masks
from sms_agent.text.columns import (
    AS_A_NAME,
    AS_A_SIGNATURE,
    AS_FORMAT_1,
    KNOWN_LINK,
    NAMED_LINK,
    ODD_LINK,
    PHONE_ONLY,
    PLAIN_LINK,
    RISKY_LINK,
    SHORT_LINK,
    TO_OPEN,
)
from sms_agent.text.hashing import chain, first_bytes, hash_span, lower8
from sms_agent.text.knowledge import BAIT, BRAND, DOMAIN_SEED, EVERYDAY, SHARED
from sms_agent.text.links import ADDRESS, EMAIL, USER_INFO, binds_code, is_www
from sms_agent.text.normalising import character_at
from sms_agent.text.numerals import AMOUNT_TOKEN
from sms_agent.text.workspace import (
    ALPHANUMERIC,
    CAPITAL,
    DIGIT,
    FOREIGN,
    LETTER,
    SMALL,
    SPACE,
    VOWEL,
    add_contact,
    byte,
    class_at,
    emit,
    emit_fact,
    is_capitalised,
    rarity,
    roles,
    word_hash,
)

AS_WRITTEN, INTERNATIONAL, FORGED = range(3)  # how a host is spelled

_OFFICIAL = tuple(int.from_bytes(name, "little") for name in (b"gov", b"edu", b"mil", b"nhs", b"ac.", b"go."))
_RANDOM_CAPITALS, _DIGITS, _SMALL_LETTERS, _QUERY, _DOT = (1 << bit for bit in range(5))  # in a path's shape
_FOR_SALE = knowledge.OPEN | knowledge.CHEAP
_FOR_CHEAP_SUFFIX = 2  # of the causes of a risk, the one that an honest link may have too
_MOST_TOKENS_SEARCHED = (
    256  # for the name of a link's owner, so that many links take no more than linear time
)


@kernel
def describe_link(work: Record, link: Record, source: Array, names_brand: bool) -> None:
    """Add a link's features and its risk. `source` is the text before normalising."""
    token, traits, spelling = link.token, link.traits, host_spelling(work, link, source)
    key = host_key(work, link.name, link.host_end) ^ (spelling != AS_WRITTEN)
    emit_fact(work, token, features.DOMAIN, key)
    if traits & EMAIL:
        key = chain(key, word_hash(work, link.start, link.host))
    elif traits & knowledge.MESSENGER:  # the path names who answers
        key = chain(key, word_hash(work, link.host_end, link.end))
    elif traits & SHARED:
        work.shared_host = 1
    work.shared_domain |= traits & (SHARED | EMAIL) != 0

    known = traits & knowledge.KNOWN and not traits & EMAIL
    if spelling == FORGED or traits & (ADDRESS | USER_INFO) or (spelling and (known or traits & SHARED)):
        risk, detail = RISKY_LINK, 0
    elif traits & SHARED:
        risk, detail = SHORT_LINK if traits & knowledge.SHORTENER else ODD_LINK, traits & SHARED
    elif known or (not spelling and _is_official(work, link)):
        risk, detail = KNOWN_LINK, 0
    elif traits & EMAIL:
        risk, detail = PHONE_ONLY, 1 + _is_named(work, link.name, link.suffix - 1)
    elif _is_visited(work, link, key):
        doubted = traits & knowledge.CHEAP or (
            names_brand and not _is_named(work, link.name, link.suffix - 1)
        )
        risk, detail = PLAIN_LINK if doubted else NAMED_LINK, 8
    else:
        risk, detail = _describe_stranger(work, link, names_brand)
    emit_fact(work, token, features.RISK, risk << 16 | detail)
    add_contact(work, key, risk)
    work.hostile_link |= risk == RISKY_LINK and detail != _FOR_CHEAP_SUFFIX
    work.link_use = max(work.link_use, _use(work, link, risk))


@kernel
def host_key(work: Record, start: int, end: int) -> int:
    """64 bits for a host name: `mmh3.hash` with two seeds."""
    high, low = (
        hash_span(work.text, start, end, DOMAIN_SEED + 1),
        hash_span(work.text, start, end, DOMAIN_SEED),
    )
    return high << 32 | low


@kernel
def host_spelling(work: Record, link: Record, source: Array) -> int:
    """`bücher.de` is INTERNATIONAL. `pаypal.com` with a Cyrillic letter is FORGED, and so is `shop[.]com`."""
    last = link.host_end - 1  # a forged last letter would be a suffix that does not exist
    if not work.altered:
        return AS_WRITTEN
    if work.wanted & AS_FORMAT_1:
        return FORGED if work.origin[last] - work.origin[link.host] != last - link.host else AS_WRITTEN
    spelling = AS_WRITTEN
    for at in range(link.host, link.host_end):
        origin = wide(work.origin[at])
        if source[origin] >= 0x80:
            accented = character_at(work, source, origin)[0] & 15 == characters.ACCENTED and at < link.suffix
            spelling = max(spelling, INTERNATIONAL if accented or class_at(work, at) & FOREIGN else FORGED)
        elif at < last and work.origin[at + 1] > origin + 1:  # something was taken out after this letter
            spelling = FORGED
    return spelling


@kernel
def _describe_stranger(work: Record, link: Record, names_brand: bool) -> tuple[int, int]:
    """Features of a domain that nobody vouches for. Returns its risk and what led to it."""
    token, traits, name, suffix = link.token, link.traits, link.name, link.suffix
    www = is_www(work, link.host)
    host = link.host + 4 * www
    hyphens, digits, consonants = _count_letters(work, name, suffix - 1)
    brands, baits = _borrowed_words(work, host, suffix - 1)
    named = _is_named(work, name, suffix - 1) or _binds_code(work, link)
    tenant = name > host and _is_named(work, host, name - 1)  # acme.bookings.example
    path = _path_shape(work, link.host_end, link.end)

    emit(work, token, features.SUFFIX, hash_span(work.text, suffix, link.host_end, features.SUFFIX))
    emit_fact(work, token, features.SCHEME, min(link.host - link.start, 8) << 1 | www)
    emit_fact(work, token, features.SUBDOMAINS, name > host)
    emit_fact(work, token, features.HYPHENS, min(hyphens, 2))
    emit_fact(work, token, features.NAME_DIGITS, min(digits, 2))
    emit_fact(work, token, features.NAME_LENGTH, min((suffix - name) // 4, 5))
    emit_fact(work, token, features.NAME_SOUND, min(max(consonants, 2), 5))
    emit_fact(work, token, features.BAIT, min(baits, 2))
    emit_fact(work, token, features.PATH, path)
    emit_fact(work, token, features.BRAND_NAMED, 4 * names_brand + 2 * tenant + named)

    # A brand's bare name under an ordinary suffix is its shop in another country.
    own = roles(work, word_hash(work, name, suffix - 1)) & BRAND and not _is_respelt(work, link)
    if brands and not (own and not traits & (_FOR_SALE | knowledge.PRIVATE)):
        return RISKY_LINK, 1
    if traits & knowledge.CHEAP:
        return ODD_LINK if named else RISKY_LINK, _FOR_CHEAP_SUFFIX
    if traits & knowledge.PRIVATE:
        return ODD_LINK, 3
    if hyphens and baits:
        return ODD_LINK if named else RISKY_LINK, 4
    if named or own:
        return NAMED_LINK, 0
    if tenant:
        return PLAIN_LINK, 7
    if digits or consonants >= 5 or baits or names_brand:
        return ODD_LINK, 5
    if path & _RANDOM_CAPITALS and path & (_SMALL_LETTERS | _DIGITS):
        return ODD_LINK, 6  # a random path: it redirects, like a shortener
    return PLAIN_LINK, 0


@inlined
def _is_respelt(work: Record, link: Record) -> bool:
    return bool(work.altered and work.origin[link.suffix] - work.origin[link.host] != link.suffix - link.host)


@inlined
def _use(work: Record, link: Record, risk: int) -> int:
    """As in `charged 5.99 USD at SHOP.INFO`, and in `Your balance is 20.00. www.bank.example`."""
    if work.hostile_link or link.end - link.host_end > 1:
        return TO_OPEN
    small, after_amount = masks.count(masks.small_letters(work, link.start), link.end - link.start), False
    for before in range(max(link.token - 3, 0), link.token):
        after_amount |= work.hashes[before] == AMOUNT_TOKEN
    if (after_amount and not small and link.start == link.host) or _binds_code(work, link):
        return AS_A_NAME
    ordinary = risk < RISKY_LINK and not link.traits & knowledge.PRIVATE
    return AS_A_SIGNATURE if ordinary and link.token >= work.token_count - 2 else TO_OPEN


@inlined
def _binds_code(work: Record, link: Record) -> bool:
    return bool(link.start == link.host and binds_code(work, link.host, link.host_end))


@inlined
def _is_official(work: Record, link: Record) -> bool:
    """Suffixes that only governments, health services and universities can register under."""
    if link.traits & knowledge.PRIVATE and not link.traits & knowledge.PLAIN:
        return False
    start = link.suffix if link.host_end - link.suffix > 2 or link.traits & _FOR_SALE else link.name
    short = link.host_end - start in (3, 5, 6) and (start == link.suffix or link.suffix - start == 4)
    return short and first_bytes(lower8(work.text, start), 3) in _OFFICIAL


@inlined
def _is_visited(work: Record, link: Record, key: int) -> bool:
    """Whether many people visit this domain, and its subdomain borrows no brand. A scam's seldom lasts so long."""
    bits = knowledge.visited_bits(key)
    if work.visited[at_index(key & work.visited_mask)] & bits != bits or link.traits & knowledge.PRIVATE:
        return False
    return bool(link.name == link.host or not _borrowed_words(work, link.host, link.name - 1)[0])


@kernel
def _borrowed_words(work: Record, start: int, end: int) -> tuple[int, int]:
    """Count the brands and the bait words in a host."""
    brands = baits = 0
    while start < end:
        stop = min(start + masks.run(masks.letters(work, start)), end)
        for at in range(start, stop - 2):
            opening = knowledge.opening(first_bytes(lower8(work.text, at), 4), work.openings_mask)
            lengths, length = 1 << 3 if stop - start == 3 else wide(work.openings[at_index(opening)]), 3
            while lengths >> length and at + length <= stop:
                if lengths >> length & 1:
                    role = roles(work, word_hash(work, at, at + length))
                    brands += role & BRAND != 0 and (at == start or length > 5)  # no chase in purchase
                    baits += role & BAIT != 0
                length += 1
        start = stop + 1
    return brands, baits


@inlined
def _count_letters(work: Record, start: int, end: int) -> tuple[int, int, int]:
    """A name's hyphens, digits and longest run of consonants."""
    hyphens = digits = run = longest = 0
    for at in range(start, end):
        found = class_at(work, at)
        hyphens, digits = hyphens + (byte(work, at) == ord("-")), digits + (found & DIGIT != 0)
        run = (run + 1) * (found & (LETTER | VOWEL) in (SMALL, CAPITAL))
        longest = max(longest, run)
    return hyphens, digits, longest


@inlined
def _path_shape(work: Record, start: int, end: int) -> int:
    shape = slashes = before = 0
    for at in range(start, min(end, start + 24)):
        found, sign = class_at(work, at), byte(work, at)
        shape |= _RANDOM_CAPITALS * ((found & CAPITAL != 0) & (before & ALPHANUMERIC != 0))
        shape |= _DIGITS * (found & DIGIT != 0) | _SMALL_LETTERS * (found & SMALL != 0)
        shape |= _QUERY * (sign == ord("?")) | _DOT * (sign == ord("."))
        slashes, before = slashes + (sign == ord("/")), found
    return shape | min(slashes, 2) << 5 | int(end - start > 12) << 7


@kernel
def _is_named(work: Record, name: int, end: int) -> bool:
    """Whether the text names the domain's owner, as `Acme Dental: ... acmedental.com` does."""
    opening = lower8(work.text, name)
    for number in range(min(work.token_count, _MOST_TOKENS_SEARCHED)):
        start, hashed = wide(work.starts[at_index(number)]), work.hashes[at_index(number)]
        if (byte(work, start) | 0x20 != opening & 0xFF) | (not is_capitalised(work, number)):
            continue
        if roles(work, hashed) & BAIT:
            continue
        length, ordinary = work.ends[number] - start, rarity(work, hashed)
        shared = min(length, end - name, 7)
        agrees = not first_bytes(lower8(work.text, start) ^ opening, shared)
        if agrees and (shared > 3 or length == end - name or (length == 3 and not ordinary)):
            return True
        if 3 <= end - name <= 8 and not 0 < ordinary <= EVERYDAY and _abbreviates(work, name, end, start):
            return True
    return False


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
