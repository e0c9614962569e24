"""Applies each `[[limit]]`. Its period is ten slices of the records' own time, and the newest is still filling."""

from collections.abc import Collection
from typing import NamedTuple, cast

import numpy as np

from sms_agent.behaviour.counters import COUNT, Counters
from sms_agent.behaviour.subjects import Subjects, key_of
from sms_agent.engine import Column, Decisions
from sms_agent.machine import Array, joined
from sms_agent.model import Rules, Verdicts
from sms_agent.model.policy import Limit


class Admission(NamedTuple):
    """What a batch adds. Messages over a limit add nothing, or a busy sender would never get through."""

    counts: Array  # of COUNT
    excess: dict[str, Array]  # the rows over each limit that has any
    newest: int  # of its times


def columns_for(rules: Rules) -> Collection[Column]:
    roles = {part.partition(":")[0] for limit in rules.limits for part in limit.by} - {"campaign", "domain"}
    return cast("list[Column]", [f"{role}s" for role in roles] + ["times"] * bool(rules.limits))


def limited(decisions: Decisions, counters: Counters) -> tuple[Verdicts, Admission]:
    verdicts, subjects = decisions.verdicts, Subjects(decisions.messages, decisions.facts.texts)
    order, parts, excess = np.argsort(subjects.times, kind="stable"), [], {}
    for limit in decisions.rules.limits:
        keys = _keys(limit, verdicts, subjects)
        is_over, counts = counters.admit(keys, subjects.times, order, limit.seconds, limit.max)
        parts.append(counts)
        if not len(over := np.flatnonzero(is_over)):
            continue
        excess[limit.name], signal = over, f"limit:{limit.name}"
        if limit.action == "block":
            verdicts = verdicts.overruled(over[~verdicts.spam[over]], signal, True, reason="limit")
        verdicts = verdicts.overruled(over, signal, unsure=limit.action == "review" or None)
    return verdicts, Admission(joined(parts, COUNT), excess, int(subjects.times.max(initial=0)))


def _keys(limit: Limit, verdicts: Verdicts, subjects: Subjects) -> Array:
    """0 for a message that lacks something that the limit counts by."""
    # Its maximum and action are no part of the key, so changing them keeps the counts.
    keys = subjects.combined(key_of(f"{limit.name} {limit.by} {limit.seconds} {limit.category}"), limit.by)
    if limit.category:
        keys *= (np.array(verdicts.categories) == limit.category)[verdicts.category_code]
    return keys
