"""An operator's own word on senders and link domains, which overrides the model and its labels."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.model.table import Table, claim, find
from sms_agent.text.compiled import Array, Record, entry, inlined, kernel
from sms_agent.text.extraction import END_OF_FORGED_HOST, END_OF_HOST, next_string
from sms_agent.text.hashing import chain, mix
from sms_agent.text.instructions import unsigned
from sms_agent.text.knowledge import domain_key
from sms_agent.text.reading import pack

NO_RULE, ALLOW, BLOCK = 0, 1, 2
_INTERNATIONAL = 4  # a prefix written with a plus, which no short code matches
_SHORTEST_INTERNATIONAL = 7
LONGEST_SENDER = 62

_SIGNS = b" -().+"
_FOLDED = np.frombuffer(bytes(0 if byte in _SIGNS else byte for byte in bytes(range(256)).lower()), np.uint8)
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63}){0,7}", re.ASCII)


class RulesError(SmsFilterError, ValueError):
    """The rules cannot be used."""


class _Section(msgspec.Struct, forbid_unknown_fields=True):
    senders: list[str | int] = []
    sender_prefixes: list[str | int] = []
    domains: list[str] = []


class _File(msgspec.Struct, forbid_unknown_fields=True):
    allow: _Section = msgspec.field(default_factory=_Section)
    block: _Section = msgspec.field(default_factory=_Section)


class Rules:
    """The most exact rule wins: a sender, its longest prefix, then the longest domain of each link."""

    def __init__(self, sections: Mapping[str, object] | None = None) -> None:
        try:
            parsed = msgspec.convert(sections or {}, _File)
        except msgspec.ValidationError as error:
            raise RulesError(
                f"{error}; expected [allow] and [block], each with lists senders, sender_prefixes and domains"
            ) from None
        self.table = Table(2)
        self.prefix_lengths = 0  # a bit for each length that some prefix has
        sides = (parsed.allow, parsed.block)
        self.needs_senders = any(side.senders or side.sender_prefixes for side in sides)
        self.needs_hosts = any(side.domains for side in sides)
        for name, side, action in (("allow", parsed.allow, ALLOW), ("block", parsed.block, BLOCK)):
            self._add(f"{name}.senders", *self._sender_keys(f"{name}.senders", side.senders, False), action)
            where = f"{name}.sender_prefixes"
            self._add(where, *self._sender_keys(where, side.sender_prefixes, True), action)
            where = f"{name}.domains"
            keys = [_domain_key(where, number, domain) for number, domain in enumerate(side.domains, 1)]
            self._add(where, np.array(keys, np.int64), np.zeros(len(keys), np.int64), action)
        # A bit for each key. It fits the processor's cache where the table does not, and most senders have no rule.
        sieve = np.zeros(8 * len(self.table.rows), np.bool_)
        for part in self.table.parts():
            sieve[part[:, 0] >> 32 & len(sieve) - 1] = True
        self.sieve = np.packbits(sieve, bitorder="little")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Rules":
        try:
            return cls(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise RulesError(f"cannot read the rules file {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise RulesError(f"the rules file {path} is not UTF-8; save it as UTF-8") from None
        except (tomllib.TOMLDecodeError, RulesError) as error:
            raise RulesError(f"the rules file {path} cannot be used: {error}") from None

    def __len__(self) -> int:
        return self.table.used

    def _sender_keys(self, where: str, entries: Iterable[str | int], prefixes: bool) -> tuple[Array, Array]:
        senders = [str(sender).strip() for sender in entries]
        for number, sender in enumerate(senders, 1):
            length = len(sender.encode().translate(None, _SIGNS))
            if not 0 < length <= LONGEST_SENDER or "*" in sender:
                raise RulesError(
                    f"entry {number} of {where} must have 1 to {LONGEST_SENDER} letters or digits and no *; "
                    "sender_prefixes match by their beginning"
                )
            self.prefix_lengths |= prefixes << length
        keys = np.empty(len(senders), np.int64)
        if senders:
            _fill_sender_keys(*pack(senders), prefixes, keys)
        return keys, np.array(
            [prefixes and sender[0] == "+" for sender in senders], np.int64
        ) * _INTERNATIONAL

    def _add(self, where: str, keys: Array, flags: Array, action: int) -> None:
        if len(keys):
            self.table.reserve(len(keys))
            added, clash = _insert(self.table.rows, keys, flags | action)
            self.table.used += added
            if clash >= 0:
                raise RulesError(f"entry {clash + 1} of {where} is under [allow] too; keep one of them")


def _domain_key(where: str, number: int, domain: str) -> int:
    host = domain.strip().lower()
    try:
        if "/" in host:
            parts = urlsplit(host if "//" in host else f"//{host}")
            host = (parts.hostname or "") if parts.path in ("", "/") else ""
        host = host.removeprefix("*.").strip(".")
        host = host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        host = ""
    if not _HOST.fullmatch(host):
        raise RulesError(f"entry {number} of {where} is not a domain such as example.com, with no path")
    return domain_key(host)


@inlined
def _sender_key(key: int, prefix: bool) -> int:
    return mix(~key if prefix else key)


@entry
def _fill_sender_keys(packed: Array, at: int, prefixes: bool, keys: Array) -> None:
    for number in range(len(keys)):
        start, at = next_string(packed, at)
        key = 1
        for place in range(start, at):
            key = chain(key, _FOLDED[packed[place]]) if _FOLDED[packed[place]] else key
        keys[number] = _sender_key(key, prefixes)


@entry
def _insert(rows: Array, keys: Array, actions: Array) -> tuple[int, int]:
    """Returns how many rules were new, and the first that contradicts another or -1."""
    added = 0
    for number in range(len(keys)):
        at = find(rows, keys[number])
        added += claim(rows, at, keys[number])
        rows[at, 1] |= actions[number]
        if rows[at, 1] & ALLOW and rows[at, 1] & BLOCK:
            return added, number
    return added, -1


@inlined
def _look_up(rows: Array, sieve: Array, key: int) -> int:
    passes = sieve[unsigned(key >> 35 & len(sieve) - 1)] >> (key >> 32 & 7) & 1
    return int(rows[find(rows, key), 1]) if passes else NO_RULE


@kernel
def sender_rule(rows: Array, sieve: Array, prefix_lengths: int, packed: Array, start: int, end: int) -> int:
    key, length, rule, local_rule = 1, 0, NO_RULE, NO_RULE
    for place in range(start, end):
        letter = _FOLDED[packed[unsigned(place)]]
        if letter:
            key, length = chain(key, letter), length + 1
            if length <= LONGEST_SENDER and prefix_lengths >> length & 1:
                found = _look_up(rows, sieve, _sender_key(key, True))
                rule = found or rule
                local_rule = found if 0 < found < _INTERNATIONAL else local_rule
    exact = _look_up(rows, sieve, _sender_key(key, False))
    return int(exact or (rule if length >= _SHORTEST_INTERNATIONAL else local_rule)) & (ALLOW | BLOCK)


@kernel
def link_rule(rows: Array, sieve: Array, hosts: Array, message: Record) -> int:
    """One blocked link blocks. Allowing takes every link, or a scam could add a trusted one."""
    rule = found = NO_RULE
    for number in range(message.first_host, message.last_host):
        key = hosts[number]
        if key not in (END_OF_HOST, END_OF_FORGED_HOST):
            found = found or _look_up(rows, sieve, key)
            continue
        if found == BLOCK:
            return BLOCK
        rule = -1 if found != ALLOW or key == END_OF_FORGED_HOST else rule or ALLOW
        found = NO_RULE
    return max(rule, NO_RULE)
