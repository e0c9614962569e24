"""Counts and logs what a committed batch did."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, product
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from sms_agent.engine import ENGINE_SIGNALS
from sms_agent.metrics import VERDICTS, Metrics
from sms_agent.model import REASONS, SIGNALS, Verdicts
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
        # A rule's own signal may hold a phone number, so only these are counted.
        self._signals = {name: metrics.signals.labels(name) for name in SIGNALS | ENGINE_SIGNALS}

    def count(self, batches: Sequence[Verdicts]) -> None:
        metrics = self._metrics
        reasons, spam, unsure, probability = (
            np.concatenate([getattr(verdicts, column) for verdicts in batches])
            for column in ("reason_code", "spam", "unsure", "probability")
        )
        for counter, count in zip(self._verdicts, np.bincount(reasons * 2 + spam).tolist(), strict=False):
            counter.inc(count)
        metrics.unsure.inc(int(np.count_nonzero(unsure)))
        metrics.probability.observe(probability)
        metrics.features.inc(sum(verdicts.features for verdicts in batches))
        metrics.unseen_features.inc(sum(verdicts.unseen for verdicts in batches))
        self._count_categories(batches, spam)
        self._count_signals(batches)

    def _count_categories(self, batches: Sequence[Verdicts], spam: NDArray[np.bool_]) -> None:
        for categories, alike in groupby(batches, attrgetter("categories")):  # a new model may have others
            codes = np.concatenate([verdicts.category_code for verdicts in alike]).astype(int)
            counts = np.bincount(codes * 2 + spam[: len(codes)]).tolist()
            spam = spam[len(codes) :]
            for labels, count in zip(product(categories, VERDICTS), counts, strict=False):
                if count:
                    self._metrics.categories.labels(*labels).inc(count)

    def _count_signals(self, batches: Sequence[Verdicts]) -> None:
        counts: Counter[str] = Counter()
        for verdicts in batches:
            for signals, count in zip(
                verdicts.signal_sets, np.bincount(verdicts.signal_code).tolist(), strict=False
            ):
                for signal in signals:
                    counts[signal] += count
        for signal in counts.keys() & self._signals.keys():
            self._signals[signal].inc(counts[signal])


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
            self._counter.count([outcome.verdicts])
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
