"""The stage that remembers: limits and incidents. Whoever runs it carries its records to every other process."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Collection

import msgspec
import numpy as np

from sms_agent.behaviour import limits
from sms_agent.behaviour.counters import COUNT, Counters
from sms_agent.behaviour.incidents import Alert, Claim, Incidents
from sms_agent.behaviour.ruling import BY_MODEL, AccountRules, Listed, Shadow
from sms_agent.behaviour.sampling import Sampler, Sighting
from sms_agent.engine import Column, Decisions, Engine, Messages, Stage
from sms_agent.machine import Array, joined
from sms_agent.model import Rules, SpamFilter, TrafficError, Verdicts
from sms_agent.model.block_lists import among

_EVERY = 1.0
_LARGEST_RECORD = 400_000
_MOST_SIGHTINGS, _ROW_BYTES = 100, 200  # a sighting and a claim take less than that
_MOST_UNSENT, _MOST_WRITERS = 1000, 10_000


class _Record(msgspec.Struct, array_like=True):
    writer: int
    number: int
    time: int  # the writer's newest, in milliseconds
    counts: bytes = b""  # of COUNT
    sightings: list[Sighting] = []
    claims: list[Claim] = []


_DECODER = msgspec.msgpack.Decoder(_Record)


class Watch(Stage):
    """Any thread may call it. Without `notices` it keeps only the limits."""

    def __init__(
        self,
        notices: bool = True,
        record_bytes: int = 2 * _LARGEST_RECORD,
        clock: Callable[[], float] = time.monotonic,
        seed: int | None = None,
    ) -> None:
        self._notices, self._largest, self._clock = notices, min(_LARGEST_RECORD, record_bytes // 2), clock
        self._lock = threading.Lock()
        self._counters, self._sampler, self._incidents = Counters(), Sampler(seed), Incidents()
        self._writer, self._written = secrets.randbits(63), 0
        self._read: dict[int, int] = {}  # each writer's last number
        self._doubted: deque[int] = deque(maxlen=_MOST_UNSENT)
        self._ahead: limits.Admission | None = None
        self._unshared: deque[Array] = deque(maxlen=100 * _MOST_UNSENT)
        self._newest, self._newest_at, self._due = 0, clock(), 0.0

    @property
    def open_incidents(self) -> int:
        return len(self._incidents.open)

    def needs(self, rules: Rules) -> Collection[Column]:
        return limits.columns_for(rules)

    def check(self, decisions: Decisions) -> Verdicts:
        verdicts, texts = decisions.verdicts, decisions.facts.texts
        if decisions.rules.limits:
            with self._lock:
                verdicts, decisions.kept[self] = limits.limited(decisions, self._counters)
        if bursting := self._incidents.bursting:
            keys = np.sort(np.fromiter(bursting, np.int64))
            found = among(keys, texts["template"]) | among(keys, texts["domain"])
            if (found := found & (verdicts.reason_code == BY_MODEL)).any():
                verdicts = verdicts.overruled(found, "burst", unsure=True)
        return verdicts

    def update(self, decisions: Decisions) -> None:
        with self._lock:
            if self._notices:
                self._sampler.add(decisions)
            if self not in decisions.kept:
                return
            admission = decisions.kept[self]
            if admission is not self._ahead:
                self._unshared.append(admission.counts)
            self._advance(admission.newest)
            self._counters.add(admission.counts, self._newest // 1000)
            for limit, over in admission.excess.items():
                self._sampler.add_excess(decisions, limit, over)

    def records_ahead(self, decisions: Decisions) -> list[bytes]:
        """A batch's counts, to be committed with it. If that fails, pass them to `doubt`."""
        with self._lock:
            self._ahead = decisions.kept.get(self)
            return self._counted(self._ahead.counts) if self._ahead else []

    def doubt(self, records: list[bytes]) -> None:
        """Their batch was not counted here. If they turn up all the same, it was committed, and they count."""
        with self._lock:
            self._doubted.extend(_DECODER.decode(record).number for record in records)

    def records(self) -> list[bytes]:
        """What the others have yet to hear: any counts at once, and sightings and claims once a second."""
        with self._lock:
            records = self._counted(joined(self._unshared, COUNT)) if self._unshared else []
            self._unshared.clear()
            if self._clock() < self._due:
                return records
            self._due, most = self._clock() + _EVERY, min(_MOST_SIGHTINGS, self._largest // _ROW_BYTES)
            sightings = self._sampler.sightings(most)
            self._see(sightings)
            now = self._newest + round(1000 * (self._clock() - self._newest_at))  # time passes in silence too
            claims = self._incidents.claims(self._sampler.examples, now, most)
            return [*records, self._encoded(b"", sightings, claims)] if sightings or claims else records

    def absorb(self, summary: bytes) -> None:
        """Give it every record in the topic's order, its own too. One that comes again changes nothing."""
        try:
            record = _DECODER.decode(summary)
            counts = np.frombuffer(record.counts, COUNT)
        except (msgspec.DecodeError, ValueError) as error:
            raise TrafficError(f"not a record of counts: {error}") from None
        with self._lock:
            if record.number <= self._read.get(record.writer, 0):
                return
            self._read.pop(record.writer, None)
            self._read[record.writer] = record.number
            if len(self._read) > _MOST_WRITERS:
                del self._read[next(iter(self._read))]
            own = record.writer == self._writer
            if not own or record.number in self._doubted:
                self._advance(record.time)
                self._counters.add(counts, self._newest // 1000)
                self._see(record.sightings)
            for claim in record.claims:
                self._incidents.settle(claim, own)

    def alerts(self) -> list[Alert]:
        """Those that this process is to raise. Each is given once."""
        with self._lock:
            alerts, self._incidents.alerts = self._incidents.alerts, []
            return alerts

    def _see(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            self._advance(sighting.time)
            self._incidents.see(sighting)

    def _advance(self, time: int) -> None:
        if time > self._newest:
            self._newest, self._newest_at = time, self._clock()

    def _counted(self, counts: Array) -> list[bytes]:
        step = self._largest // COUNT.itemsize
        return [self._encoded(counts[at : at + step].tobytes(), [], []) for at in range(0, len(counts), step)]

    def _encoded(self, counts: bytes, sightings: list[Sighting], claims: list[Claim]) -> bytes:
        self._written += 1
        return msgspec.msgpack.encode(
            _Record(self._writer, self._written, self._newest, counts, sightings, claims)
        )


def stages(watch: Watch | None = None, shadow: bool = False) -> list[Stage]:
    """All of them, in order. Without a watch nothing is counted, so no limit applies."""
    return [AccountRules(), Listed(), *([watch] if watch else []), Shadow(shadow)]


def warm_up(model: SpamFilter) -> None:
    """Load or compile the machine code of the model and of any limits, so that no message has to wait for it."""
    model.warm_up()
    if model.rules.limits:
        trial = SpamFilter(model.base)
        trial.rules = Rules({"limit": [{"name": "any", "by": ["sender"], "max": 1, "per": "1m"}]})
        engine = Engine(lambda: trial, [Watch()])
        engine.committed(engine.decide(Messages(["text"], ["sender"])))
