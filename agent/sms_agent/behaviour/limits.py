"""Applies each `[[limit]]`. Its period is ten slices of the records' own time, and the newest is still filling."""

from collections import deque
from collections.abc import Collection
from typing import cast

import numpy as np

from sms_agent.behaviour.counters import COUNT, Counters, mixed
from sms_agent.behaviour.ruling import has_signal
from sms_agent.behaviour.subjects import Subjects, key_of
from sms_agent.engine import Column, Decisions
from sms_agent.machine import Array
from sms_agent.model import Rules, Verdicts
from sms_agent.model.policy import Limit

_SLICES = 10


def signal_of(limit: Limit) -> str:
    return f"limit:{limit.name}"


def columns_for(rules: Rules) -> Collection[Column]:
    roles = {part.partition(":")[0] for limit in rules.limits for part in limit.by} - {"campaign", "domain"}
    return cast("list[Column]", [f"{role}s" for role in roles] + ["times"] * bool(rules.limits))


def limited(decisions: Decisions, counters: Counters) -> Verdicts:
    verdicts, subjects = decisions.verdicts, Subjects(decisions.messages)
    for limit in decisions.model.rules.limits:
        rows, keys, slices = _covered(limit, verdicts, subjects)
        if not len(over := rows[_are_over(limit.max, keys, slices, counters)] if len(rows) else rows):
            continue
        if limit.action == "block":
            verdicts = verdicts.overruled(over[~verdicts.spam[over]], signal_of(limit), True, reason="limit")
        verdicts = verdicts.overruled(over, signal_of(limit), unsure=limit.action == "review" or None)
    return verdicts


def counts_of(decisions: Decisions) -> Array:
    """What a decided batch adds. Messages over a limit add nothing, or a busy sender would never get through."""
    parts, subjects = [np.zeros(0, COUNT)], Subjects(decisions.messages)
    for limit in decisions.model.rules.limits:
        rows, keys, slices = _covered(limit, decisions.verdicts, subjects)
        within = ~has_signal(decisions.verdicts, signal_of(limit))[rows]
        cells, first, counts = np.unique(mixed(keys, slices)[within], return_index=True, return_counts=True)
        parts.append(part := np.zeros(len(cells), COUNT))
        part["key"], part["count"] = cells, counts
        part["expires"] = (slices[within][first] + _SLICES) * limit.seconds // _SLICES + 1
    return np.concatenate(parts)


def _covered(limit: Limit, verdicts: Verdicts, subjects: Subjects) -> tuple[Array, Array, Array]:
    """The rows that have all that the limit counts by, with their keys and slices."""
    covered = np.ones(len(verdicts), bool)
    if limit.category:
        covered = (np.array(verdicts.categories) == limit.category)[verdicts.category_code]
    # Its maximum and action are no part of the key, so changing them keeps the counts.
    keys = np.full(len(verdicts), key_of(f"{limit.name} {limit.by} {limit.seconds} {limit.category}"))
    for part in map(subjects.keys, limit.by):
        keys, covered = mixed(keys, part), covered & (part != 0)
    rows = np.flatnonzero(covered)
    return rows, keys[rows], subjects.times[rows] // (1000 * limit.seconds // _SLICES)


def _are_over(most: int, keys: Array, slices: Array, counters: Counters) -> Array:
    """Rows are taken in cells: those of one key and one slice."""
    order = np.lexsort((slices, keys))
    keys, slices = keys[order], slices[order]
    starts = np.flatnonzero(np.concatenate(([True], (keys[1:] != keys[:-1]) | (slices[1:] != slices[:-1]))))
    keys, slices, sizes = keys[starts], slices[starts], np.diff(starts, append=len(order))
    room = most - counters.get(mixed(keys[:, None], slices[:, None] - np.arange(_SLICES))).sum(axis=1)

    # Where a key has several cells and may run out, each cell's room depends on what the earlier ones took.
    of_key = np.concatenate(([0], np.cumsum(keys[1:] != keys[:-1])))
    tight = (np.bincount(of_key, room < np.bincount(of_key, sizes)[of_key]) > 0) & (np.bincount(of_key) > 1)
    taken: deque[tuple[int, int, int]] = deque()
    for cell in np.flatnonzero(tight[of_key]).tolist():
        key, now = int(keys[cell]), int(slices[cell])
        while taken and (taken[0][0] != key or taken[0][1] <= now - _SLICES):
            taken.popleft()
        room[cell] -= sum(count for _, _, count in taken)
        taken.append((key, now, max(0, min(int(room[cell]), int(sizes[cell])))))

    over = np.empty(len(order), bool)
    over[order] = np.arange(len(order)) >= np.repeat(starts + room, sizes)
    return over
