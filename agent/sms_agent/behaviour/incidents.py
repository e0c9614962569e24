"""Agrees on incidents with no leader: any process may claim one, and the first claim in the topic wins.

Every process reads the same claims in the same order, so all know what is open, and only the winner alerts.
"""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from sms_agent.behaviour.history import WINDOW_MINUTES, History, Series
from sms_agent.behaviour.sampling import Example, Kind, Sighting

Alert = dict[str, Any]

KINDS = {
    "campaign": "A new wording is coming from many ordinary numbers.",
    "domain": "Links to a new domain are coming from many ordinary numbers.",
    "pumping": "Codes are piling onto a prefix that the account seldom uses.",
    "blocked_share": "Far more of its messages are blocked than in its past.",
    "volume": "It is sending far more than in its past.",
    "limit": "Messages are over a limit.",
}

_QUIET = WINDOW_MINUTES * 60_000
_GRACE = 30_000  # for the process that raised an alert to end it, since it has the sample
_MOST_OPEN = 1000


class Claim(msgspec.Struct, array_like=True):
    """A start, or with no `kind` the end, of the incident of a key."""

    key: int
    time: int
    kind: str = ""
    level: int = 0  # it goes on while the key's window holds this many
    joins: list[int] = []  # it is part of any open incident that has one of these ties
    ties: list[int] = []


@dataclass
class _Incident:
    claim: Claim
    active: int
    ties: set[int]
    keys: set[int] = field(default_factory=set)
    messages: int = 0  # of its first key, since it began
    alert: Alert | None = None  # if this process raised it


class Incidents:
    def __init__(self) -> None:
        self.alerts: list[Alert] = []
        """For the caller to take."""
        self.bursting: frozenset[int] = frozenset()
        """The keys of the wordings and domains that should go to review."""
        self.open: dict[int, _Incident] = {}
        self._history = History()
        self._of_key: dict[int, tuple[_Incident, Claim]] = {}
        self._suspects: dict[int, Sighting] = {}
        self._drafts: dict[int, Alert] = {}

    def see(self, sighting: Sighting) -> None:
        series = self._history.add(sighting)
        if sighting.key in self._of_key:
            incident, claim = self._of_key[sighting.key]
            incident.messages += sighting.messages * (claim is incident.claim)
            if _measure(claim.kind, series) >= claim.level:
                incident.active = max(incident.active, sighting.time)
        elif len(self._suspects) < 10 * _MOST_OPEN:
            self._suspects[sighting.key] = sighting

    def claims(self, examples: dict[int, Example], now: int, most: int) -> list[Claim]:
        """Of the incidents that have begun or ended. One that is lost on the way is simply made again."""
        claims = [
            Claim(key, now)
            for key, incident in self.open.items()
            if now > incident.active + _QUIET + _GRACE * (incident.alert is None)
        ]
        suspects, self._suspects = self._suspects, {}
        for sighting in sorted(suspects.values(), key=lambda sighting: sighting.kind):
            example = examples.get(sighting.key)
            if example and sighting.key not in self._of_key and (kind := self._history.finding(sighting)):
                series = self._history.series[sighting.key]
                level = 1 if kind == "limit" else _measure(kind, series) // 2
                claims.append(
                    claim := Claim(sighting.key, sighting.time, kind, level, *_ties(sighting, example))
                )
                self._drafts[claim.key] = _alert(claim) | _details(sighting, series, example)
        while len(self._drafts) > _MOST_OPEN:
            del self._drafts[next(iter(self._drafts))]
        return claims[:most]

    def settle(self, claim: Claim, own: bool) -> None:
        if not claim.kind:
            self._end(claim, own)
        elif claim.key not in self._of_key and claim.kind in KINDS and len(self._of_key) < _MOST_OPEN:
            self._begin(claim, own)
        self.bursting = frozenset(k for k, (_, c) in self._of_key.items() if c.kind in ("campaign", "domain"))

    def _begin(self, claim: Claim, own: bool) -> None:
        draft = self._drafts.pop(claim.key, None)
        incident = next((found for found in self.open.values() if found.ties.intersection(claim.joins)), None)
        if incident is None:
            series = self._history.series.get(claim.key)
            incident = self.open[claim.key] = _Incident(claim, claim.time, set())
            incident.messages = series.recent.messages if series else 0
            if own:
                incident.alert = (draft or {}) | _alert(claim)
                self.alerts.append(_NO_DETAILS | incident.alert)
        incident.ties.update(claim.ties)
        incident.keys.add(claim.key)
        self._of_key[claim.key] = incident, claim

    def _end(self, claim: Claim, own: bool) -> None:
        if incident := self.open.pop(claim.key, None):
            for key in incident.keys:
                del self._of_key[key]
            if own:
                seconds = (incident.active - incident.claim.time) // 1000
                end = {
                    "state": "end",
                    "time": claim.time,
                    "evidence": {"messages": incident.messages, "seconds": seconds},
                }
                self.alerts.append(_NO_DETAILS | (incident.alert or _alert(incident.claim)) | end)


_NO_DETAILS: Alert = {"subject": {}, "evidence": {}, "sample": None}


def _measure(kind: str, series: Series) -> int:
    return series.recent.blocked if kind == "blocked_share" else series.recent.messages


def _ties(sighting: Sighting, example: Example) -> tuple[list[int], list[int]]:
    """One flood stands out by its wording, domain, account and senders, and should still be one incident."""
    owner = [sighting.account]
    content = [key for key in (example.wording, example.domain) if key]
    if sighting.kind <= Kind.DOMAIN:
        return content, content + owner
    if sighting.kind == Kind.PREFIX:
        return [~sighting.account], [~sighting.account, *owner]
    return ([], []) if sighting.kind == Kind.LIMIT else (owner, owner)


def _alert(claim: Claim) -> Alert:
    return {
        "id": f"{claim.key % 2**64:016x}-{claim.time // 1000}",
        "state": "start",
        "kind": claim.kind,
        "time": claim.time,
        "started": claim.time,
        "summary": KINDS[claim.kind],
    }


def _details(sighting: Sighting, series: Series, example: Example) -> Alert:
    subject = {
        Kind.WORDING: {"campaign": f"{sighting.key % 2**64:016x}"},
        Kind.DOMAIN: {"domain": example.name},
        Kind.PREFIX: {"account": example.account, "prefix": example.name},
        Kind.ACCOUNT: {"account": example.account},
        Kind.SENDER: {"account": example.account, "sender": example.sender},
        Kind.LIMIT: {"limit": example.name},
    }[sighting.kind]
    recent = series.recent
    evidence = {"messages": recent.messages, "blocked": recent.blocked, "seconds": 60 * WINDOW_MINUTES}
    evidence |= {"senders": recent.numbers} if recent.senders else {}
    return {
        "subject": {name: value for name, value in subject.items() if value},  # type: ignore[attr-defined]
        "evidence": evidence | {"usual": round(series.usual, 1), "peak": round(series.peak)},
        "sample": {"text": example.text, "account": example.account, "sender": example.sender},
    }
