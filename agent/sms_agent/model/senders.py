"""Finds the rule for each sender, however the gateway writes it: `+33 2 70`, `0033270` and `whatsapp:+33270` agree."""

import re
from collections.abc import Sequence

import numpy as np

from sms_agent.machine import Array, at_index, entry, inlined
from sms_agent.model.table import home, row_at, seek
from sms_agent.text.hashing import chain, mix

LONGEST = 62
WHOLE, PREFIX, MAIL_DOMAIN = range(3)
SHORTEST_INTERNATIONAL = 7  # digits: a prefix written with a plus matches no short code

_SIGNS = b" -()."
_CHANNEL = re.compile(rb"\0[a-z]+:(?=\+?\d)")
_TRUNK_IN_BRACKETS = re.compile(rb"((?:\+|00)\d{1,3} ?)\(0\)")  # +44 (0)7700 900123
_TRUNK_PREFIXES = {"1": b"", "7": b"8", "39": b""}  # elsewhere a national number may begin with 0


def joined(names: Sequence[object]) -> str:
    """Each between zeros. A batch is treated as one string, which is far quicker."""
    try:
        together = "\0".join(names)  # type: ignore[arg-type]
    except TypeError:
        together = ""
    if together.count("\0") != len(names) - 1 or not together:
        together = "\0".join("" if name is None else str(name).replace("\0", "") for name in names)
    return f"\0{together}\0"


def folded(senders: Sequence[object]) -> bytes:
    """Joined, and without case or signs."""
    lower = joined(senders).casefold().replace("\xa0", " ").encode(errors="replace")
    if b"(" in lower:
        lower = _TRUNK_IN_BRACKETS.sub(rb"\1", lower)
    if b"@" not in lower:
        return lower.translate(None, _SIGNS)
    # In a mail address the signs count: my-bank.com is not mybank.com.
    return b"\0".join(one.translate(None, b" " if b"@" in one else _SIGNS) for one in lower.split(b"\0"))


def without_channels(senders: bytes) -> bytes:
    return _CHANNEL.sub(b"\0", senders) if b":" in senders else senders


def international(senders: bytes, home_country: str | None) -> bytes:
    """Folded senders with each number in its international form."""
    senders = senders.replace(b"\x0000", b"\0+")
    if not home_country:
        return senders
    trunk = _TRUNK_PREFIXES.get(home_country, b"0")
    national = rb"\0(?:%b(?=\d{7,12}\0)|(?=\d{7,10}\0))" % trunk if trunk else rb"\0(?=\d{7,10}\0)"
    return re.sub(national, b"\0+" + home_country.encode(), senders)


@inlined
def _key(letters: int, kind: int) -> int:
    return mix(chain(letters, kind))


@entry
def fill_keys(senders: Array, kinds: Array, keys: Array, lengths: Array) -> None:
    """The key and the length of each of the rules' folded senders."""
    number, letters, length = 0, 1, 0
    for letter in senders[1:]:
        if letter == 0:
            keys[number], lengths[number] = _key(letters, kinds[number]), length
            number, letters, length = number + 1, 1, 0
        elif letter != ord("+"):
            letters, length = chain(letters, letter), length + 1


@inlined
def rule_for(rules: Array, entries: Array, key: int) -> int:
    """The number of the rule with this key; 0, which is no rule, without one."""
    at = seek(entries, key, home(entries, key))
    while row_at(entries, at) >= 0 and rules[row_at(entries, at)].key != key:
        at = seek(entries, key, at + 1)
    return max(row_at(entries, at), 0)


@entry
def match(
    rules: Array, entries: Array, prefix_lengths: int, senders: Array, plus: bool, scopes: Array, found: Array
) -> None:
    """Put in `found` each folded sender's rule, where that is more exact than the one there.

    Prefixes written with a plus count only given `plus`, since a national number may begin like a country's code.
    """
    start = 1
    for number in range(len(found)):
        scope = scopes[number]
        end, letters, domain, length, prefix, local_prefix = start, 1, 0, 0, 0, 0
        while senders[at_index(end)]:
            letter, end = senders[at_index(end)], end + 1
            if letter == ord("+"):
                continue
            letters, length = chain(letters, letter), length + 1
            if domain or letter == ord("@"):
                domain = chain(1 if letter == ord("@") else domain, letter)
            if length <= LONGEST and prefix_lengths >> length & 1:
                rule = rule_for(rules, entries, _key(letters, PREFIX) ^ scope)
                prefix, local_prefix = rule or prefix, rule if rule and not rules[rule].plus else local_prefix
        rule = rule_for(rules, entries, _key(letters, WHOLE) ^ scope)
        if domain and not rule:
            rule = rule_for(rules, entries, _key(domain, MAIL_DOMAIN) ^ scope)
        rule = rule or (prefix if plus and length >= SHORTEST_INTERNATIONAL else local_prefix)
        if rules[rule].exactness > rules[found[number]].exactness:
            found[number] = rule
        start = end + 1


def as_array(senders: bytes) -> Array:
    return np.frombuffer(senders, np.uint8)
