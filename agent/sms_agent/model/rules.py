"""An operator's own word on senders and link domains. `guards.py` says what each kind of rule may decide."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import mmh3
import msgspec
import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.machine import Array, entry, joined, records
from sms_agent.model import senders
from sms_agent.model.accounts import Accounts
from sms_agent.model.block_lists import BlockLists, ascii_host, dns_keys
from sms_agent.model.evidence import ALLOW, BLOCK
from sms_agent.model.policy import MOST_LIMITS, Account, Categories, Limit, Section
from sms_agent.model.senders import rule_for
from sms_agent.model.table import Table
from sms_agent.text.columns import Reading
from sms_agent.text.hashing import LOW32
from sms_agent.text.knowledge import domain_key

_DECIDES, _SHARED = ALLOW | BLOCK, 4  # a rule's actions
_RULE = records([("key", "i8"), ("exactness", "u1"), ("action", "u1"), ("plus", "?")])
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63}){0,7}", re.ASCII)


class RulesError(SmsFilterError, ValueError):
    """The rules cannot be used."""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    allow: Section = msgspec.field(default_factory=Section)
    block: Section = msgspec.field(default_factory=Section)
    shared_domains: list[str] = []
    home_country: str | int | None = None
    block_lists: list[str] = []
    categories: Categories = msgspec.field(default_factory=Categories)
    limit: list[Limit] = []
    account: dict[str, Account] = {}


class Rules:
    """The most exact rule wins: a sender, then its longest prefix; and for each link, its longest domain."""

    def __init__(self, sections: Mapping[str, object] | None = None, folder: Path = Path()) -> None:
        """`folder` is where the paths of block lists start."""
        try:
            parsed = msgspec.convert(sections or {}, _File)
        except msgspec.ValidationError as error:
            raise RulesError(
                f"{error}; expected [allow] and [block], each with lists senders, sender_prefixes and domains, "
                "and above them shared_domains, home_country and block_lists; "
                "or [[limit]], [categories] and [account.NAME]"
            ) from None
        self._home = _country_code(parsed.home_country)
        self._prefix_lengths = 0  # a bit for each length that some prefix has
        self._entries: list[tuple[str, object]] = [("", "")]  # each rule's list and entry; rule 0 is none
        self.limits, self.accounts = parsed.limit, Accounts(parsed.account, parsed.categories)
        # An account's rules share the table, with its scope in their keys.
        owners: dict[str, _File | Account] = {"": parsed}
        owners |= {f"account.{name}.": account for name, account in parsed.account.items()}
        self._scopes = np.array([mmh3.hash64(owner)[0] for owner in owners])
        parts = [np.zeros(1, _RULE)]
        for (prefix, owner), scope in zip(owners.items(), self._scopes, strict=True):
            for name, side, action in (("allow", owner.allow, ALLOW), ("block", owner.block, BLOCK)):
                for rules in self._rules_of(prefix + name, side, action):
                    rules["key"] ^= scope
                    parts.append(rules)
        parts.append(self._domain_rules("shared_domains", parsed.shared_domains, _SHARED))
        self._table = self._filed(joined(parts, _RULE))
        sides = [side for owner in owners.values() for side in (owner.allow, owner.block)]
        self.needs_senders = any(side.senders or side.sender_prefixes for side in sides)
        self.needs_hosts = any(side.domains for side in sides) or bool(parsed.shared_domains)

        if not len(self.limits) == len({limit.name for limit in self.limits}) <= MOST_LIMITS:
            raise RulesError(f"there can be {MOST_LIMITS} limits, each with a name of its own")
        try:
            self.lists = BlockLists([folder / name for name in parsed.block_lists])
        except OSError as error:
            raise RulesError(f"cannot read the block list {error.filename}: {error.strerror}") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Rules:
        try:
            return cls(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), Path(path).parent)
        except OSError as error:
            raise RulesError(f"cannot read the rules file {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise RulesError(f"the rules file {path} is not UTF-8; save it as UTF-8") from None
        except (tomllib.TOMLDecodeError, RulesError) as error:
            raise RulesError(f"the rules file {path} cannot be used: {error}") from None

    def __len__(self) -> int:
        return self._table.entry_count + len(self.limits) + len(self.accounts) + len(self.lists)

    def check_categories(self, known: Sequence[str]) -> None:
        """A misspelt category would match nothing, and nobody would know."""
        named = {*self.accounts.categories, *(limit.category for limit in self.limits if limit.category)}
        if unknown := sorted(named - set(known)):
            raise RulesError(f"the rules name the category {unknown[0]!r}; the model has {', '.join(known)}")

    def name(self, number: int) -> str:
        return "rule:{}:{}".format(*self._entries[number])

    def check_senders(self, given: Sequence[object], accounts: Array | None, evidence: Array) -> None:
        """Each sender is tried as written, and as an international number. `accounts` are their numbers."""
        table, written = self._table, senders.folded(given)
        international = senders.international(senders.without_channels(written), self._home)

        def find(scopes: Array, found: Array) -> None:
            for form, plus in {written: False, international: True}.items():
                names = senders.as_array(form)
                senders.match(table.rows, table.entries, self._prefix_lengths, names, plus, scopes, found)

        evidence["sender_rule"], evidence["rule_numbers"][:, 0] = self._prevailing(find, accounts, len(given))

    def check_links(
        self, reading: Reading, text_at: Callable[[int], str], accounts: Array | None, evidence: Array
    ) -> None:
        """`text_at` gives a text of the reading, by its row there."""
        table, hosts = self._table, reading.hosts
        as_in_dns = dns_keys(hosts, text_at)

        def find(scopes: Array, found: Array) -> None:
            _check_links(table.rows, table.entries, hosts, as_in_dns, scopes, found, evidence)

        evidence["link_rule"], evidence["rule_numbers"][:, 1] = self._prevailing(
            find, accounts, len(evidence)
        )

    def _prevailing(
        self, find: Callable[[Array, Array], None], accounts: Array | None, count: int
    ) -> tuple[Array, Array]:
        """Each text's action and rule. Between everyone's rule and its account's, one that blocks wins."""
        actions, (found, own, everyone) = self._table.rows["action"], np.zeros((3, count), np.int64)
        find(everyone, found)
        if accounts is not None:
            find(self._scopes[accounts], own)
            is_stronger = actions[own] & _DECIDES > actions[found] & _DECIDES  # BLOCK > ALLOW > NO_RULE
            found = np.where(is_stronger, own, found)
        return actions[found] & _DECIDES, found

    def _rules_of(self, where: str, side: Section, action: int) -> Iterator[Array]:
        if side.senders:
            yield self._sender_rules(f"{where}.senders", side.senders, senders.WHOLE, action)
        if side.sender_prefixes:
            yield self._sender_rules(f"{where}.sender_prefixes", side.sender_prefixes, senders.PREFIX, action)
        if side.domains:
            yield self._domain_rules(f"{where}.domains", side.domains, action)

    def _sender_rules(self, where: str, entries: Sequence[str | int], kind: int, action: int) -> Array:
        rules, (keys, lengths) = np.zeros(len(entries), _RULE), np.zeros((2, len(entries)), np.int64)
        written = [str(sender).strip() for sender in entries]
        folded = senders.international(senders.folded(written), self._home if kind == senders.WHOLE else None)
        firsts = np.array([sender[:1] for sender in folded.split(b"\0")[1:-1]])
        kinds = np.where(firsts == b"@", senders.MAIL_DOMAIN, kind)
        senders.fill_keys(senders.as_array(folded), kinds, keys, lengths)
        for number, (sender, length) in enumerate(zip(written, lengths.tolist(), strict=True), 1):
            if not 0 < length <= senders.LONGEST or "*" in sender:
                raise RulesError(
                    f"entry {number} of {where} must have 1 to {senders.LONGEST} letters or digits and no *; "
                    "sender_prefixes match by their beginning"
                )
            self._prefix_lengths |= (kind == senders.PREFIX) << length
        rules["key"], rules["action"], rules["plus"] = keys, action, firsts == b"+"
        rules["exactness"] = np.where(kinds == senders.WHOLE, 255, lengths)
        self._entries += [(where, sender) for sender in written]
        return rules

    def _domain_rules(self, where: str, domains: Sequence[str], action: int) -> Array:
        rules = np.zeros(len(domains), _RULE)
        hosts = [_host_of(where, number, domain) for number, domain in enumerate(domains, 1)]
        rules["key"], rules["action"] = list(map(domain_key, hosts)), action
        self._entries += [(where, domain.strip()) for domain in domains]
        return rules

    def _filed(self, rules: Array) -> Table:
        """Repeats of a key are merged into its first rule."""
        _, first, group = np.unique(rules["key"], return_index=True, return_inverse=True)
        np.bitwise_or.at(rules["action"], first[group], rules["action"].copy())
        np.logical_and.at(rules["plus"], first[group], rules["plus"].copy())
        both = rules["action"][first[group]] & _DECIDES == _DECIDES
        for clash in np.flatnonzero(both & (rules["action"] == BLOCK))[:1].tolist():
            where = self._entries[clash][0]
            number = sum(other == where for other, _ in self._entries[: clash + 1])
            raise RulesError(f"entry {number} of {where} is under [allow] too; keep one of them")
        table, first = Table(_RULE), first[first > 0]
        table.add_rows(rules.tobytes())
        table.add_entries(rules["key"][first] & ~LOW32 | first + 1)
        return table


def _country_code(given: str | int | None) -> str | None:
    code = None if given is None else str(given).strip().lstrip("+0")
    if code is not None and not re.fullmatch(r"[1-9][0-9]{0,2}", code):
        raise RulesError("home_country is a calling code, such as 44")
    return code


def _host_of(where: str, number: int, domain: str) -> str:
    host = domain.strip()
    try:
        if "/" in host:
            parts = urlsplit(host if "//" in host else f"//{host}")
            host = (parts.hostname or "") if parts.path in ("", "/") else ""
    except ValueError:
        host = ""
    host = ascii_host(host.removeprefix("*.").strip("."))
    if not _HOST.fullmatch(host):
        raise RulesError(f"entry {number} of {where} is not a domain such as example.com, with no path")
    return host


@entry
def _check_links(
    rules: Array, entries: Array, hosts: Array, as_in_dns: Array, scopes: Array, found: Array, evidence: Array
) -> None:
    """One blocked link blocks. Allowing takes every link, or a scam could add a trusted one.

    A host that only looks like a rule's domain can be blocked but not allowed.
    """
    rule = 0
    for number in range(len(hosts)):
        host, text = hosts[number], hosts[number].text
        longer, may = rule_for(rules, entries, as_in_dns[number] ^ scopes[text]), _DECIDES
        if host.respelt and not longer:
            longer, may = rule_for(rules, entries, host.key ^ scopes[text]), BLOCK * host.forged
        evidence[text].shared_host |= rules[longer].action & _SHARED != 0
        if rules[longer].action & may:
            rule = longer
        if host.is_whole:
            if host.link == 0 or not (rules[found[text]].action & BLOCK or rules[rule].action & ALLOW):
                found[text] = rule
            rule = 0
