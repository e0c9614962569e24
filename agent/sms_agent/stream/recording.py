"""Counts and logs what a committed batch did."""

import logging
import time
from collections import Counter

import numpy as np

from sms_agent.metrics import VERDICTS, Metrics
from sms_agent.model import REASONS, Verdicts
from sms_agent.stream.judge import Outcome
from sms_agent.wire.parsing import Unreadable

log = logging.getLogger(__name__)

_QUIET_SECONDS = 30.0
_NEARLY_ALL = 0.9
_ENOUGH_TO_TELL = 3


class VerdictCounter:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._verdicts = [metrics.verdicts.labels(v, reason) for reason in REASONS for v in VERDICTS]

    def count(self, verdicts: Verdicts) -> None:
        metrics = self._metrics
        counts = np.bincount(verdicts.reason_code * 2 + verdicts.spam).tolist()
        for counter, count in zip(self._verdicts, counts, strict=False):
            counter.inc(count)
        metrics.unsure.inc(int(np.count_nonzero(verdicts.unsure)))
        metrics.probability.observe(verdicts.probability)
        metrics.features.inc(verdicts.features)
        metrics.unseen_features.inc(verdicts.unseen)


class Recorder:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._counter = VerdictCounter(metrics)
        self._refusals = _RefusalLog()
        self._next_warning = 0.0

    def committed(self, records: int, outcome: Outcome, commit_seconds: float) -> None:
        metrics = self._metrics
        metrics.commits.inc()
        metrics.last_commit.set_to_current_time()
        if not (records or outcome.verdicts):
            return
        metrics.batch_size.observe(records)
        for stage, seconds in (outcome.seconds | {"commit": commit_seconds}).items():
            metrics.stage_seconds.labels(stage).observe(seconds)
        if outcome.verdicts:
            self._counter.count(outcome.verdicts)
            self._time(len(outcome.verdicts), outcome.timestamps)
        self._count_parts(outcome)
        for cause, count in Counter(refusal.cause for _, refusal in outcome.refused).items():
            metrics.dead_letters.labels(cause).inc(count)
        for (label, said), count in outcome.labels.items():
            metrics.labels.labels(label, said).inc(count)
        metrics.skipped.inc(outcome.skipped)
        self._refusals.note(outcome)

    def _count_parts(self, outcome: Outcome) -> None:
        for complete, count in Counter(whole.complete for whole in outcome.parts).items():
            self._metrics.parts.labels("whole" if complete else "partial").inc(count)
        self._metrics.miskeyed_parts.inc(outcome.miskeyed)
        if outcome.miskeyed and time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + _QUIET_SECONDS
            log.warning(
                "The parts of a long message have no key, or different keys, so they may reach different "
                "agents and be judged apart. Have the producer use the sender or the recipient as the key"
            )

    def _time(self, count: int, timestamps: list[int]) -> None:
        stamps = np.array(timestamps)
        waits = np.maximum(time.time() - stamps[stamps >= 0] / 1000, 0)
        self._metrics.latency.observe(waits, weight=count / len(stamps))


class _RefusalLog:
    """A line now and then, and advice when it looks as if the format is set wrongly."""

    def __init__(self) -> None:
        self._judged = self._refused = 0
        self._window_ends = self._next_line = self._next_advice = 0.0

    def note(self, outcome: Outcome) -> None:
        now = time.monotonic()
        if now >= self._window_ends:
            self._judged, self._refused, self._window_ends = 0, 0, now + _QUIET_SECONDS
        self._judged += len(outcome.verdicts or ())
        if outcome.refused and now >= self._next_line:
            self._next_line = now + _QUIET_SECONDS
            record, refusal = outcome.refused[0]
            log.warning(
                "Dead letter from %s:%d:%d (%s: %s). Others go unlogged for %d s",
                *record[:3],
                refusal.cause,
                refusal,
                _QUIET_SECONDS,
            )
        inbound = [refusal for _, refusal in outcome.refused if refusal.cause != "bad_label"]
        self._refused += len(inbound)
        enough = max(_ENOUGH_TO_TELL, _NEARLY_ALL * (self._refused + self._judged))
        if inbound and self._refused >= enough and now >= self._next_advice:
            self._next_advice = now + _QUIET_SECONDS
            log.error("Nearly every record is being refused (%s). %s", inbound[-1], _advice(inbound[-1]))


def _advice(refusal: Unreadable) -> str:
    if refusal.cause == "no_text":
        seen = ", ".join(refusal.fields) or "none"
        fix = f"The fields seen are: {seen}. Set --text-field to the text's, or --format twilio or jasmin"
    elif refusal.cause in ("not_json", "encoding"):
        fix = "For Avro set --format avro. For raw text set --format text, with --encoding unless it is UTF-8"
    elif refusal.cause in ("not_avro", "no_schema"):
        fix = "Check --format, and that --schema-registry-url is the producer's registry"
    else:
        fix = "Check what is writing to the inbound topic"
    return f"{fix}; then 'sms-agent replay' sends the dead letters through again"
