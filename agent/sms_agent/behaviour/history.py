"""Each key's last five minutes against its own past, and the tests that tell when they stand out."""

import heapq
from math import log
from typing import NamedTuple

from sms_agent.behaviour.sampling import Kind, Sighting

WINDOW_MINUTES = 5

_MOST_SERIES = 30_000
_HALF_LIFE = 7 * 1440  # of a peak, in minutes
_ENOUGH = 30  # sampled messages, under which nothing stands out
_MANY_NUMBERS = 10
_LARGE_VOLUME = 75
_SETTLED_MINUTES = 15
_FAR = 4  # times the peak


class Recent(NamedTuple):
    sampled: int = 0
    messages: int = 0
    blocked: int = 0
    senders: int = 0

    def plus(self, other: Recent | Sighting) -> Recent:
        counts = self.sampled + other.sampled, self.messages + other.messages, self.blocked + other.blocked
        return Recent(*counts, self.senders | other.senders)

    @property
    def numbers(self) -> int:
        """How many different senders set those bits, by linear counting. It stops at 261."""
        return round(-63 * log(max(1, 63 - self.senders.bit_count()) / 63))


class Series:
    __slots__ = (
        "_minutes",
        "_span",
        "_span_count",
        "blocked",
        "first",
        "messages",
        "newest",
        "peak",
        "recent",
    )

    def __init__(self, minute: int) -> None:
        self.first = self.newest = minute
        self.recent = Recent()
        self.messages = self.blocked = 0  # before the window
        self.peak = 0.0  # the most in a span of the window's length
        self._minutes: dict[int, Recent] = {}
        self._span = self._span_count = 0

    @property
    def usual(self) -> float:
        """Messages in a window, on average."""
        return WINDOW_MINUTES * self.messages / max(1, self.newest - WINDOW_MINUTES + 1 - self.first)

    def add(self, sighting: Sighting) -> None:
        minute = sighting.time // 60_000
        self._minutes[minute] = self._minutes.get(minute, Recent()).plus(sighting)
        if minute == self.newest:
            self.recent = self.recent.plus(sighting)
            return
        self.peak *= 0.5 ** (max(0, minute - self.newest) / _HALF_LIFE)
        self.first, self.newest, self.recent = min(minute, self.first), max(minute, self.newest), Recent()
        for minute, counts in sorted(self._minutes.items()):
            if minute > self.newest - WINDOW_MINUTES:
                self.recent = self.recent.plus(counts)
                continue
            del self._minutes[minute]
            span = minute // WINDOW_MINUTES
            self._span, self._span_count = span, counts.messages + self._span_count * (span == self._span)
            self.peak = max(self.peak, self._span_count)
            self.messages, self.blocked = self.messages + counts.messages, self.blocked + counts.blocked


class History:
    def __init__(self) -> None:
        self.series: dict[int, Series] = {}

    def add(self, sighting: Sighting) -> Series:
        if sighting.key not in self.series:
            if len(self.series) >= _MOST_SERIES:
                self._forget_the_smallest(sighting.time // 60_000)
            self.series[sighting.key] = Series(sighting.time // 60_000)
        series = self.series[sighting.key]
        series.add(sighting)
        return series

    def finding(self, sighting: Sighting) -> str | None:
        """The kind of incident that the sighting's key shows now, if any."""
        series = self.series.get(sighting.key)
        if series is None:
            return None
        if sighting.kind == Kind.LIMIT:
            return "limit"
        recent = series.recent
        if recent.sampled < _ENOUGH:
            return None
        if sighting.kind <= Kind.DOMAIN:
            is_new = recent.messages > _FAR * series.messages
            kind = "campaign" if sighting.kind == Kind.WORDING else "domain"
            return kind if is_new and recent.numbers >= _MANY_NUMBERS else None
        if sighting.kind == Kind.PREFIX:
            return "pumping" if _is_pumped(series, self.series.get(sighting.account, series)) else None
        settled = series.newest - series.first >= _SETTLED_MINUTES
        if (settled or series.messages >= _ENOUGH) and _is_blocked_more(series):
            return "blocked_share"
        return "volume" if settled and recent.messages > max(_LARGE_VOLUME, _FAR * series.peak) else None

    def _forget_the_smallest(self, minute: int) -> None:
        def worth(item: tuple[int, Series]) -> float:
            return (item[1].messages + item[1].recent.messages) / (60 + abs(minute - item[1].newest))

        self.series = dict(heapq.nlargest(_MOST_SERIES * 3 // 4, self.series.items(), worth))


def _is_pumped(prefix: Series, account: Series) -> bool:
    """Its share of the account has grown tenfold. An account with no past must send it a third of everything."""
    before = (prefix.messages + 1) / (account.messages + 30)
    now = prefix.recent.messages / max(prefix.recent.messages, account.recent.messages)
    return now >= max(0.02, 10 * before) and prefix.recent.messages > _FAR * prefix.peak


def _is_blocked_more(series: Series) -> bool:
    share = series.recent.blocked / max(1, series.recent.messages)
    return share * series.recent.sampled >= _ENOUGH and share >= 0.2 + 2 * series.blocked / (
        series.messages + 10
    )
