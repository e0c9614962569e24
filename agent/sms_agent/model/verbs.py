"""What a guard can do to a verdict, and how a list of guards becomes one compiled function.

Each verb returns True, so that a guard can end with `condition and verb(verdict)`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sms_agent.machine import Record, inlined, records

REASONS = ("model", "report", "rule", "limit")  # the last is the engine's
MODEL, REPORT, RULE = range(3)

VERDICT = records(
    [
        ("log_odds", "f8"),  # the base model's, until a guard changes it
        ("signals", "i8"),  # a bit for each guard that bore on it
        ("reason", "u1"),  # anything but MODEL is final
        ("spared", "?"),
        ("reviewed", "?"),
        ("calmed", "?"),
    ]
)

Guard = Callable[[Record, Record, Record], Any]


@inlined
def block(verdict: Record, reason: int) -> bool:
    verdict.log_odds, verdict.reason, verdict.spared, verdict.reviewed = np.inf, reason, False, False
    return True


@inlined
def deliver(verdict: Record, reason: int) -> bool:
    verdict.log_odds, verdict.reason, verdict.reviewed = -np.inf, reason, False
    return True


@inlined
def rescore(verdict: Record, log_odds: float) -> bool:
    verdict.log_odds = log_odds
    return True


@inlined
def spare(verdict: Record) -> bool:
    """Its score cannot block it. If that is high, it goes to review."""
    verdict.spared = True
    return True


@inlined
def review(verdict: Record) -> bool:
    """Unless it is blocked, it goes to review whatever its score."""
    verdict.reviewed = True
    return True


@inlined
def calm(verdict: Record) -> bool:
    """Unless it is blocked, neither its score nor an earlier guard sends it to review."""
    verdict.calmed, verdict.reviewed = True, False
    return True


class GuardList(NamedTuple):
    meanings: dict[str, str]  # of each guard's name, in order
    apply: Guard


def guard_list(*guards: Guard) -> GuardList:
    apply: Guard = inlined(lambda text, found, verdict: None)
    for number, guard in reversed(list(enumerate(guards))):
        apply = _then(inlined(guard), 1 << number, apply)
    return GuardList({guard.__name__: " ".join((guard.__doc__ or "").split()) for guard in guards}, apply)


def _then(guard: Guard, signal: int, rest: Guard) -> Guard:
    @inlined
    def apply(text: Record, found: Record, verdict: Record) -> None:
        if guard(text, found, verdict):
            verdict.signals |= signal
        if verdict.reason == MODEL:
            rest(text, found, verdict)

    return apply
