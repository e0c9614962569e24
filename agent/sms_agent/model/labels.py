"""The labels in force, and the counts of their features. Any order and repetition of labels give the same model.

A **voice** is who speaks for whom: staff or one subscriber, for everyone or for one account. Each voice has at most
one label in force on a text. A partition's last record stands for it, and the latest of those is in force.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import mmh3
import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.machine import Array, Record, at_index, entry, inlined, kernel, records, wide
from sms_agent.model.evidence import HAM, NO_LABEL, SPAM
from sms_agent.model.table import Table, file_row, home, row_at, seek
from sms_agent.text.columns import BANDS, SKETCH_CELLS, Reading
from sms_agent.text.hashing import chain, mix

LABELS = {"forget": NO_LABEL, "ham": HAM, "spam": SPAM}
UNSTAMPED = -2  # in place of a partition: the label replaces whatever stands, and any stamped one replaces it
MOST_SUBSCRIBERS = 32  # who are counted for one campaign
KEYS_OF_A_CAMPAIGN = BANDS + 1


class LabelError(SmsFilterError, ValueError):
    """A label is not one that the filter knows."""


class Label(NamedTuple):
    text: str
    label: Literal["ham", "spam", "forget"]
    timestamp: int
    partition: int
    offset: int
    by: str | None = None
    source: Literal["staff", "subscriber"] = "staff"
    account: str | None = None


# What a label says, apart from its text. The account and the subscriber are hashes: 0 for everyone, and for staff.
_STAMP_FIELDS = [(name, "<i8") for name in ("timestamp", "offset", "account", "subscriber")]
STAMP = records([*_STAMP_FIELDS, ("partition", "<i4"), ("label", "<i4")])
ROW = records(
    [
        *_STAMP_FIELDS,
        ("identity", "<i8", 2),
        ("sketch", "<i8", SKETCH_CELLS),
        ("template", "<i8"),
        ("contacts", "<i8"),
        ("partition", "<i4"),
        ("label", "u1"),
        ("in_force", "?"),
        ("risk", "u1"),
        ("counted", "?"),  # its features are in `counts`
    ]
)
TOTALS = records([(name, "i8") for name in ("in_force", "digest", "of_accounts")])


def name_key(name: object) -> int:
    """What is kept of an account's or a reporter's name; 0 for none."""
    return 0 if name in (None, "") else mmh3.hash64(str(name).encode(errors="replace"))[0] | 1


def name_keys(names: Sequence[object]) -> Array:
    known = {name: name_key(name) for name in set(names)}
    return np.fromiter(map(known.__getitem__, names), np.int64, len(names))


def stamps_of(labels: Sequence[Label]) -> Array:
    try:
        rows = [
            (timestamp, offset, name_key(account), _subscriber_key(source, by), partition, LABELS[label])
            for _, label, timestamp, partition, offset, by, source, account in labels
        ]
    except KeyError as error:
        raise LabelError(f"a label is 'ham', 'spam' or 'forget', not {error.args[0]!r:.20}") from None
    return np.array(rows, STAMP)


def _subscriber_key(source: str, by: str | None) -> int:
    if source not in ("staff", "subscriber"):
        raise LabelError(f"a label's source is 'staff' or 'subscriber', not {source!r:.20}")
    return 0 if source == "staff" else name_key(by) or 1


class Labels:
    """`counts` has (ham, spam) for each slot, and for the labels themselves in a last row: staff's, for everyone."""

    MOST_BITS = 21  # a base with more slots folds them, so that labels can move from one such base to another

    def __init__(self, slots: int) -> None:
        self.table = Table(ROW)
        self.counts: Array = np.zeros((min(slots, 1 << self.MOST_BITS) + 1, 2), np.int32)
        self.totals: Array = np.zeros(1, TOTALS)

    def apply(self, reading: Reading, stamps: Array) -> None:
        table = self.table
        table.reserve(len(stamps), len(stamps) * (1 + KEYS_OF_A_CAMPAIGN))
        table.row_count, entries = _apply(
            table.rows, table.entries, table.row_count, self.counts, self.totals, *reading[1:3], stamps
        )
        table.entry_count += entries

    def label_of(self, reading: Reading, stamps: Array) -> int:
        return _label_of(self.table.rows, self.table.entries, reading.texts, stamps)

    def place_behind(self, found: Record, signals: tuple[str, ...]) -> tuple[int, int] | None:
        """The partition and offset of the label that the last of the signals about labels rests on."""
        everyone, account, subscriber = found.label_rows.tolist()
        behind = {"staff_label": everyone, "staff_campaign": everyone, "account_label": account}
        behind |= dict.fromkeys(("rotated_contact", "resembles_report"), everyone or account)
        behind |= dict.fromkeys(("subscribers_agree", "subscriber_report"), subscriber)
        rows = [self.table.rows[behind[name] - 1] for name in signals if behind.get(name)]
        return (
            (int(rows[-1].partition), int(rows[-1].offset))
            if rows and rows[-1].partition != UNSTAMPED
            else None
        )

    def copy(self) -> Labels:
        twin, used = Labels(len(self.counts) - 1), np.flatnonzero(self.counts.view(np.int64))
        twin.table, twin.totals, twin.counts[used] = self.table.copy(), self.totals.copy(), self.counts[used]
        return twin

    def unstamp(self) -> None:
        rows = self.table.rows[: self.table.row_count]
        rows["partition"], rows["offset"], rows["timestamp"] = (
            UNSTAMPED,
            0,
            np.where(rows["in_force"], -1, -2),
        )


@inlined
def voice_key(key: int, account: int, subscriber: int) -> int:
    return mix(chain(key ^ account, subscriber))


@inlined
def _own_key(row: Record) -> int:
    return voice_key(row.identity[0], row.account, row.subscriber)


@inlined
def campaign_key(text: Record, number: int, account: int) -> int:
    """A campaign's first key is for its wording with its contacts; the bands find it with either changed."""
    key = text.bands[at_index(number - 1)] if number else chain(text.template, text.contacts)
    return voice_key(key, account, 0)


@kernel
def find_label(
    rows: Array, entries: Array, text: Record, account: int, subscriber: int, partition: int
) -> Array:
    """A voice's rows for a text: the one in force and the partition's, or -1; and the free place after them."""
    key, latest, own = voice_key(text.identity[0], account, subscriber), -1, -1
    at = seek(entries, key, home(entries, key))
    while row_at(entries, at) >= 0:
        number = row_at(entries, at)
        row = rows[number]
        if row.identity[1] == text.identity[1] and row.account == account and row.subscriber == subscriber:
            own = number if row.partition == partition else own
            if latest < 0 or (row.timestamp, row.partition) > (
                rows[latest].timestamp,
                rows[latest].partition,
            ):
                latest = number
        at = seek(entries, key, at + 1)
    return latest, own, at


@entry
def _label_of(rows: Array, entries: Array, texts: Array, stamps: Array) -> int:
    number = find_label(rows, entries, texts[0], stamps[0].account, stamps[0].subscriber, wide(UNSTAMPED))[0]
    return wide(rows[number].label) if number >= 0 else NO_LABEL


@entry
def _apply(
    rows: Array,
    entries: Array,
    count: int,
    counts: Array,
    totals: Array,
    texts: Array,
    features: Array,
    stamps: Array,
) -> tuple[int, int]:
    """Returns the new number of rows, and how many entries were added."""
    added = 0
    for number in range(len(stamps)):
        text, stamp = texts[number], stamps[number]
        its_features, partition = features[text.first : text.last], wide(stamp.partition)
        before, own, free = find_label(rows, entries, text, stamp.account, stamp.subscriber, partition)
        if partition == UNSTAMPED:
            own = before
        elif own >= 0 and (stamp.offset, stamp.timestamp) < (rows[own].offset, rows[own].timestamp):
            continue
        if own < 0:
            if partition == UNSTAMPED and stamp.label == NO_LABEL:
                continue
            own, count = count, count + 1
            _fill_row(rows[own], text, stamp)
            added += file_row(entries, free, _own_key(rows[own]), own)

        if before >= 0:
            _set_in_force(rows[before], False, its_features, counts, totals[0])
        rows[own].label = stamp.label
        if partition != UNSTAMPED:
            rows[own].timestamp, rows[own].offset = stamp.timestamp, stamp.offset
        latest = find_label(rows, entries, text, stamp.account, stamp.subscriber, partition)[0]
        if rows[latest].label != NO_LABEL:
            _set_in_force(rows[latest], True, its_features, counts, totals[0])
            _describe(rows[latest], text)
            for key in range(KEYS_OF_A_CAMPAIGN):
                added += _file_under_campaign(rows, entries, campaign_key(text, key, stamp.account), latest)
    return count, added


@inlined
def _fill_row(row: Record, text: Record, stamp: Record) -> None:
    row.identity[0], row.identity[1] = text.identity[0], text.identity[1]
    row.account, row.subscriber = stamp.account, stamp.subscriber
    row.partition, row.timestamp, row.offset = stamp.partition, stamp.timestamp, stamp.offset


@inlined
def _describe(row: Record, text: Record) -> None:
    row.template, row.contacts, row.risk = text.template, text.contacts, text.risk
    for cell in range(SKETCH_CELLS):
        row.sketch[cell] = text.sketch[cell]


@kernel
def _set_in_force(row: Record, in_force: bool, features: Array, counts: Array, totals: Record) -> None:
    if row.in_force == in_force:
        return
    step, row.in_force = 1 if in_force else -1, in_force
    totals.in_force += step
    totals.of_accounts += step * (row.account != 0)
    totals.digest ^= voice_key(row.identity[1] ^ wide(row.label), row.account, row.subscriber)
    if row.counted or (in_force and not row.account | row.subscriber):
        count_features(counts, features, wide(row.label), step)
        row.counted = in_force


@kernel
def count_features(counts: Array, features: Array, label: int, step: int) -> None:
    """Never below zero, since a label from an earlier model may have been read a little differently then."""
    column = label - HAM
    for feature in features:
        slot = at_index(feature & len(counts) - 2)
        counts[slot, column] = max(counts[slot, column] + step, 0)
    counts[-1, column] = max(counts[-1, column] + step, 0)


@kernel
def _file_under_campaign(rows: Array, entries: Array, key: int, number: int) -> bool:
    """A key keeps a few like labels of each voice, so that no flood of them hides others or slows a search.

    Which ones it keeps goes by their hashes, not by their order. Returns whether an entry was added.
    """
    new, alike, subscribers, spare, last = rows[number], 0, 0, -1, -1
    at = seek(entries, key, home(entries, key))
    while row_at(entries, at) >= 0:
        if row_at(entries, at) == number:
            return False
        row = rows[row_at(entries, at)]
        if not row.in_force:
            spare = at if (key ^ _own_key(row)) >> 32 else spare
        elif row.subscriber == new.subscriber and row.label == new.label:
            alike += 1
            last = at if last < 0 or row.identity[1] > rows[row_at(entries, last)].identity[1] else last
        subscribers += row.in_force and row.subscriber != 0 and row.label == new.label
        at = seek(entries, key, at + 1)
    if alike >= (2 if new.subscriber else 4):
        return new.identity[1] < rows[row_at(entries, last)].identity[1] and file_row(
            entries, last, key, number
        )
    if new.subscriber and subscribers >= 2 * MOST_SUBSCRIBERS:
        return False
    return file_row(entries, at if spare < 0 else spare, key, number)
