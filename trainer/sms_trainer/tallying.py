"""Counts a training set: each text once, under its last label."""

import numpy as np

from sms_agent.machine import Array, entry, inlined, prefetch, records
from sms_agent.model.evidence import HAM
from sms_agent.model.labels import count_features
from sms_agent.model.table import Table, file_row, home, row_at, seek
from sms_agent.text.columns import Reading

_TEXT = records([("check", "i4"), ("spam", "?")])
_TEMPLATE = records([("check", "i4"), ("texts", "i4", 2)])


class Tallies:
    """`counts` has (ham, spam) for each slot, and for the texts themselves in a last row."""

    def __init__(self, slots: int) -> None:
        self.counts: Array = np.zeros((slots + 1, 2), np.int32)
        self._texts, self._templates = Table(_TEXT), Table(_TEMPLATE)

    def add(self, reading: Reading, spam: Array) -> tuple[int, int]:
        """Returns how many of the texts were repeats, and how many of those changed their label."""
        texts, templates, before = self._texts, self._templates, self._texts.row_count
        for table in texts, templates:
            table.reserve(len(spam), len(spam))
        tables = (
            texts.rows,
            texts.entries,
            texts.row_count,
            templates.rows,
            templates.entries,
            templates.row_count,
        )
        texts.row_count, templates.row_count, changed = _tally(self.counts, *tables, *reading[1:3], spam)
        texts.entry_count, templates.entry_count = texts.row_count, templates.row_count
        return len(spam) - (texts.row_count - before), changed

    def template_sizes(self, keys: Array) -> Array:
        """For each template's key, how many ham and spam texts were counted."""
        sizes = np.zeros((len(keys), 2), np.int64)
        _fill_sizes(self._templates.rows, self._templates.entries, np.ascontiguousarray(keys), sizes)
        return sizes


@inlined
def _place(rows: Array, entries: Array, key: int) -> int:
    """Of the key's entry, or the free one where it would go. An entry has half of a key, and its row the rest."""
    at = seek(entries, key, home(entries, key))
    while row_at(entries, at) >= 0 and rows[row_at(entries, at)].check != key & 0x7FFFFFFF:
        at = seek(entries, key, at + 1)
    return at


@inlined
def _row_for(rows: Array, entries: Array, count: int, key: int) -> int:
    """The key's row. If it has none yet, it is given row `count`."""
    at = _place(rows, entries, key)
    if row_at(entries, at) < 0:
        file_row(entries, at, key, count)
        rows[count].check = key & 0x7FFFFFFF
    return row_at(entries, at)


@entry
def _tally(
    counts: Array,
    seen: Array,
    seen_entries: Array,
    seen_count: int,
    templates: Array,
    template_entries: Array,
    template_count: int,
    texts: Array,
    features: Array,
    spam: Array,
) -> tuple[int, int, int]:
    changed = 0
    for number in range(len(texts)):
        upcoming = texts[min(number + 1, len(texts) - 1)]
        prefetch(seen_entries, home(seen_entries, upcoming.identity[0]))
        for feature in features[upcoming.first : upcoming.last]:
            prefetch(counts, feature & len(counts) - 2)

        text, label = texts[number], int(spam[number])
        own = _row_for(seen, seen_entries, seen_count, text.identity[0])
        template = _row_for(templates, template_entries, template_count, text.template)
        template_count += template == template_count
        if own == seen_count:
            seen_count += 1
        elif seen[own].spam == label:
            continue
        else:
            changed += 1
            count_features(counts, features[text.first : text.last], HAM + 1 - label, -1)
            templates[template].texts[1 - label] -= 1
        seen[own].spam = spam[number]
        count_features(counts, features[text.first : text.last], HAM + label, 1)
        templates[template].texts[label] += 1
    return seen_count, template_count, changed


@entry
def _fill_sizes(templates: Array, entries: Array, keys: Array, sizes: Array) -> None:
    for number in range(len(keys)):
        row = row_at(entries, _place(templates, entries, keys[number]))
        if row >= 0:
            sizes[number, 0], sizes[number, 1] = templates[row].texts[0], templates[row].texts[1]
