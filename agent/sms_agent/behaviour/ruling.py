"""The stages that need no memory: rules for accounts and categories, block lists, and shadow mode."""

import copy
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import repeat

import numpy as np

from sms_agent.engine import SHADOW, WOULD_BLOCK, Column, Decisions, Stage
from sms_agent.machine import Array
from sms_agent.model import REASONS, Rules, Thresholds, Verdicts
from sms_agent.model.block_lists import NUMBER, BlockLists, among, number_key
from sms_agent.model.policy import Categories
from sms_agent.model.rules import ascii_host
from sms_agent.text.columns import WITH_HOSTS, Reading
from sms_agent.text.knowledge import domain_key
from sms_agent.text.reading import whole_characters

_BY_MODEL, _BY_RULE = REASONS.index("model"), REASONS.index("rule")
_COLUMNS = "probability", "spam", "unsure", "reason_code", "category_code"


def has_signal(verdicts: Verdicts, signal: str) -> Array:
    if signal not in verdicts.signal_names:
        return np.zeros(len(verdicts), bool)
    return verdicts.signal_bits >> verdicts.signal_names.index(signal) & 1 != 0


def blocked_by_rule(verdicts: Verdicts, rows: Array, signal: str) -> Verdicts:
    return verdicts.overruled(rows, signal, spam=True, reason="rule") if rows.any() else verdicts


class AccountRules(Stage):
    """An account's own lists and thresholds, its suspension, and the categories that are barred."""

    def needs(self, rules: Rules) -> Collection[Column]:
        if any(own.needs_senders for own in rules.of_account.values()):
            return "accounts", "senders"
        return ["accounts"] if rules.accounts else []

    def check(self, decisions: Decisions) -> Verdicts:
        rules, verdicts = decisions.model.rules, decisions.verdicts
        for name, rows in _accounts_in(decisions, rules):
            account, own = rules.accounts[name], rules.of_account[name]
            if len(own) or account.spam_threshold or account.unsure_threshold:
                verdicts = _judged_again(replace(decisions, verdicts=verdicts), rules, name, rows)
            verdicts = _by_category(verdicts, account.categories, rows)
            if account.suspended:
                verdicts = blocked_by_rule(verdicts, rows, "suspended")
        return _by_category(verdicts, rules.categories, True)


class Listed(Stage):
    """A listed link or number blocks, whoever sent it."""

    def check(self, decisions: Decisions) -> Verdicts:
        lists, texts = decisions.model.rules.lists, decisions.messages.texts
        if not lists.files:
            return decisions.verdicts
        listed, reader = np.zeros(len(texts), bool), decisions.model.base.reader
        for reading in reader.read(texts, WITH_HOSTS):
            as_read = texts[reading.rows]
            as_read = list(map(reader.as_read, as_read)) if reader.rewrite else as_read
            listed[reading.rows] = _listed(lists, reading, as_read)
        return blocked_by_rule(decisions.verdicts, listed, "block_list")


class Shadow(Stage):
    """Delivers what would be blocked, for everyone or for the accounts that the rules say. It comes last."""

    def __init__(self, everyone: bool = False) -> None:
        self._everyone = everyone

    def check(self, decisions: Decisions) -> Verdicts:
        rules, verdicts = decisions.model.rules, decisions.verdicts
        if not (self._everyone or rules.accounts):
            return verdicts
        shadowed = np.full(len(verdicts), self._everyone)
        for name, rows in _accounts_in(decisions, rules):
            shadowed |= rows & rules.accounts[name].shadow
        if not shadowed.any():
            return verdicts
        return verdicts.overruled(shadowed, SHADOW).overruled(
            shadowed & verdicts.spam, WOULD_BLOCK, spam=False
        )


def _accounts_in(decisions: Decisions, rules: Rules) -> Iterator[tuple[str, Array]]:
    """Each account of the batch that has rules, with a mask of its rows."""
    accounts: Sequence[str | None] = decisions.messages.accounts or ()
    if names := rules.accounts and sorted(rules.accounts.keys() & set(accounts)):
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
        codes = np.fromiter(map(numbers.get, accounts, repeat(-1)), np.int64, len(accounts))
        yield from ((name, codes == number) for number, name in enumerate(names))


def _judged_again(decisions: Decisions, rules: Rules, name: str, mask: Array) -> Verdicts:
    """By the account's lists and thresholds. A rule for everyone stands, unless it allows what the account blocks."""
    messages, verdicts, account = decisions.messages, decisions.verdicts, rules.accounts[name]
    model, rows = copy.copy(decisions.model), np.flatnonzero(mask)
    spam = account.spam_threshold or model.thresholds.spam
    model.thresholds = Thresholds(
        spam=spam, unsure=min(spam, account.unsure_threshold or model.thresholds.unsure)
    )
    model.rules = rules.of_account[name]
    senders = messages.senders and list(map(messages.senders.__getitem__, rows.tolist()))
    own = model.classify(list(map(messages.texts.__getitem__, rows.tolist())), senders, [name] * len(rows))
    ruled = own.reason_code == _BY_RULE
    applies = (verdicts.reason_code[rows] != _BY_RULE) | (ruled & own.spam)
    differs = applies & (ruled | (own.spam != verdicts.spam[rows]) | (own.unsure != verdicts.unsure[rows]))
    changed = verdicts.overruled(rows[differs], "account_rule")
    for column in _COLUMNS:
        getattr(changed, column)[rows[differs]] = getattr(own, column)[differs]
    changed.unsure[has_signal(changed, "undecoded") & ~changed.spam & (changed.reason_code == _BY_MODEL)] = (
        True
    )
    return changed


def _by_category(verdicts: Verdicts, barred: Categories, rows: Array | bool) -> Verdicts:
    """A rule or a label that delivers a message outranks the model's guess at its category."""
    for names, blocks in (barred.block, True), (barred.review, False):
        if names:
            found = np.isin(verdicts.categories, names)[verdicts.category_code] & rows
            found &= (verdicts.reason_code == _BY_MODEL) & ~verdicts.spam
            if blocks:
                verdicts = blocked_by_rule(verdicts, found, "category_rule")
            elif found.any():
                verdicts = verdicts.overruled(found, "category_rule", unsure=True)
    return verdicts


def _listed(lists: BlockLists, reading: Reading, texts: list[str]) -> Array:
    hosts, listed = reading.hosts, np.zeros(len(texts), bool)
    respelt = hosts[
        hosts["respelt"]
    ]  # rare: bücher.de, which is not bucher.de; or a forgery, which counts as both
    encoded = cache(lambda row: whole_characters(texts[row]).encode())
    respelt["key"] = [
        domain_key(ascii_host(encoded(row)[start:end].decode(errors="ignore")))
        for row, start, end in respelt[["text", "start", "end"]].tolist()
    ]
    hosts = np.concatenate([hosts[~hosts["respelt"] | hosts["forged"]], respelt])
    listed[hosts["text"][among(lists.domains, hosts["key"])]] = True
    for row, key, end in hosts[among(lists.path_hosts, hosts["key"])][["text", "key", "end"]].tolist():
        listed[row] |= lists.has_path(key, encoded(row)[end:].decode(errors="ignore"))
    if len(lists.numbers):
        rows = np.flatnonzero(reading.texts["has_phone"]).tolist()
        found = [(row, number_key(number)) for row in rows for number in NUMBER.findall(texts[row])]
        places, keys = np.array(found, np.int64).reshape(-1, 2).T
        listed[places[among(lists.numbers, keys)]] = True
    return listed
