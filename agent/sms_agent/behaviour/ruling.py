"""The stages that need no memory: rules for accounts and categories, block lists, and shadow mode."""

import numpy as np

from sms_agent.engine import SHADOW, WOULD_BLOCK, Decisions, Stage
from sms_agent.machine import Array
from sms_agent.model import REASONS, Verdicts

BY_MODEL = REASONS.index("model")


def has_signal(verdicts: Verdicts, signal: str) -> Array:
    if signal not in verdicts.signal_names:
        return np.zeros(len(verdicts), bool)
    return verdicts.signal_bits >> verdicts.signal_names.index(signal) & 1 != 0


def blocked_by_rule(verdicts: Verdicts, rows: Array, signal: str) -> Verdicts:
    return verdicts.overruled(rows, signal, spam=True, reason="rule") if rows.any() else verdicts


class AccountRules(Stage):
    """Barred categories and suspensions. The model has applied each account's own lists and thresholds."""

    def check(self, decisions: Decisions) -> Verdicts:
        accounts, verdicts = decisions.rules.accounts, decisions.verdicts
        if not (accounts.have_thresholds or accounts.categories or accounts.suspended.any()):
            return verdicts
        numbers, by_model = _account_numbers(decisions), verdicts.reason_code == BY_MODEL
        if accounts.have_thresholds:
            usual, probability = decisions.model.thresholds.as_row(), verdicts.probability[:, None]
            differ = (probability >= accounts.thresholds(numbers, usual)) != (probability >= usual)
            verdicts = verdicts.overruled(by_model & (differ[:, 0] | differ[:, 1]), "account_threshold")
        if accounts.categories:
            # A rule or a label that delivers a message outranks the model's guess at its category.
            guessed = by_model & ~verdicts.spam
            blocked, reviewed = accounts.barred(numbers, verdicts.categories, verdicts.category_code)
            verdicts = verdicts.overruled(guessed & reviewed, "category_rule", unsure=True)
            verdicts = blocked_by_rule(verdicts, guessed & blocked, "category_rule")
        return blocked_by_rule(verdicts, accounts.suspended[numbers], "suspended")


class Listed(Stage):
    """A listed link or number blocks, whoever sent it."""

    def check(self, decisions: Decisions) -> Verdicts:
        lists, reader = decisions.rules.lists, decisions.model.base.reader
        if not lists.files:
            return decisions.verdicts
        listed = lists.listed(decisions.facts, reader.text_at(decisions.messages.texts))
        return blocked_by_rule(decisions.verdicts, listed, "block_list")


class Shadow(Stage):
    """Delivers what would be blocked, for everyone or for the accounts that the rules say. It comes last."""

    def __init__(self, everyone: bool = False) -> None:
        self._everyone = everyone

    def check(self, decisions: Decisions) -> Verdicts:
        accounts, verdicts = decisions.rules.accounts, decisions.verdicts
        if not (self._everyone or (accounts and accounts.shadow.any())):
            return verdicts
        shadowed = accounts.shadow[_account_numbers(decisions)] | self._everyone
        verdicts = verdicts.overruled(shadowed, SHADOW)
        return verdicts.overruled(shadowed & verdicts.spam, WOULD_BLOCK, spam=False)


def _account_numbers(decisions: Decisions) -> Array:
    messages = decisions.messages
    return decisions.rules.accounts.numbers(messages.accounts or [None] * len(messages))
