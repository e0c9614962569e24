"""Finds the labels of a text, and of its campaign: texts that differ only in names, numbers or a few words."""

import numpy as np

from sms_agent.machine import Array, Record, bit_count, entry, inlined, kernel, prefetch, wide
from sms_agent.model.evidence import ACCOUNT, EVERYONE, HAM, SPAM
from sms_agent.model.labels import (
    KEYS_OF_A_CAMPAIGN,
    MOST_SUBSCRIBERS,
    UNSTAMPED,
    Labels,
    campaign_key,
    find_label,
    voice_key,
)
from sms_agent.model.table import home, row_at, seek
from sms_agent.text.columns import KNOWN_LINK, PLAIN_LINK, SKETCH_CELLS, Reading

_FEWEST_SHARED_WORDS = 4
_LOOK_AHEAD = 4  # texts
_BY_SUBSCRIBER = 2  # its place in `label_rows`
_NO_ACCOUNTS = np.zeros(0, np.int64)
_REPORTERS = np.zeros(MOST_SUBSCRIBERS, np.int64)  # scratch: compiled code holds the interpreter's lock


def recall(labels: Labels, reading: Reading, accounts: Array | None, evidence: Array) -> None:
    entries, rows = labels.table.entries, labels.table.rows
    _recall(
        rows, entries, reading.texts, _NO_ACCOUNTS if accounts is None else accounts, _REPORTERS, evidence
    )


@entry
def _recall(
    rows: Array, entries: Array, texts: Array, accounts: Array, reporters: Array, evidence: Array
) -> None:
    for number in range(len(texts)):
        text, found, upcoming = (
            texts[number],
            evidence[number],
            texts[min(number + _LOOK_AHEAD, len(texts) - 1)],
        )
        prefetch(entries, home(entries, voice_key(upcoming.identity[0], 0, 0)))
        for key in range(KEYS_OF_A_CAMPAIGN):
            prefetch(entries, home(entries, campaign_key(upcoming, key, 0)))
        _recall_for(rows, entries, text, wide(0), reporters, found)
        if len(accounts) and accounts[number]:
            _recall_for(rows, entries, text, accounts[number], reporters, found)


@kernel
def _recall_for(
    rows: Array, entries: Array, text: Record, account: int, reporters: Array, found: Record
) -> None:
    scope = ACCOUNT if account else EVERYONE
    own = find_label(rows, entries, text, account, wide(0), wide(UNSTAMPED))[0]
    if own >= 0 and rows[own].in_force:
        found.own_label[scope], found.label_rows[scope] = rows[own].label, own + 1
    for number in range(KEYS_OF_A_CAMPAIGN):
        if (
            number and found.campaign_label[scope]
        ):  # its very wording is labelled, which says more than a likeness
            break
        key = campaign_key(text, number, account)
        at = seek(entries, key, home(entries, key))
        while (
            0 <= row_at(entries, at) < len(rows)
        ):  # another thread may have added rows since they were taken
            row = rows[row_at(entries, at)]
            if row.in_force and row.account == account and _is_variant(text, row):
                _note(text, row, row_at(entries, at), scope, reporters, found)
            at = seek(entries, key, at + 1)


@inlined
def _note(text: Record, row: Record, number: int, scope: int, reporters: Array, found: Record) -> None:
    if row.subscriber:
        if row.label == SPAM and (row.contacts == text.contacts or min(text.risk, row.risk) >= PLAIN_LINK):
            _count_reporter(row.subscriber, reporters, found)
            found.label_rows[_BY_SUBSCRIBER] = number + 1
    elif row.contacts == text.contacts:
        if not found.own_label[scope] and not found.campaign_label[scope]:
            found.label_rows[scope] = number + 1
        found.campaign_label[scope] |= row.label
    elif row.label == SPAM and text.words >= _FEWEST_SHARED_WORDS:
        found.imitated[scope] |= 1 << row.risk
        found.label_rows[scope] = found.label_rows[scope] or number + 1


@inlined
def _count_reporter(subscriber: int, reporters: Array, found: Record) -> None:
    for known in reporters[: found.subscribers]:
        if known == subscriber:
            return
    if found.subscribers < len(reporters):
        reporters[found.subscribers] = subscriber
        found.subscribers += 1


@inlined
def _is_variant(text: Record, row: Record) -> bool:
    if text.identity[1] == row.identity[1]:
        return True
    shared = added = dropped = 0
    for cell in range(SKETCH_CELLS):
        ours, theirs = text.sketch[cell], row.sketch[cell]
        shared += bit_count(ours & theirs)
        added, dropped = added + bit_count(ours & ~theirs), dropped + bit_count(theirs & ~ours)
    changed, same_wording = max(added, dropped), text.template == row.template

    if row.label == HAM:  # strictly, or a harmless line would clear any spam that it is added to
        return shared > max(changed, 1) and changed <= (4 if same_wording else shared // 6)
    if shared < _FEWEST_SHARED_WORDS:  # then only a link or number of its own makes it a campaign
        return (
            same_wording and text.risk > KNOWN_LINK and not text.shared_host and text.contacts == row.contacts
        )
    # One ordinary word can reverse a notice, as in "suspended" and "delivered", but not what a stranger's link is for.
    may_be_reworded = text.risk > KNOWN_LINK or not text.has_ordinary_words
    return same_wording or (may_be_reworded and changed <= 2 + shared // 4)
