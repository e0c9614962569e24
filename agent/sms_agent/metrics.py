"""The agent's Prometheus metrics. Counters move a batch at a time, and only once the batch is committed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

VERDICTS = ("ham", "spam")
REASONS = ("model", "report", "rule", "limit")
CAUSES = (
    "encoding",
    "not_json",
    "not_avro",
    "no_schema",
    "no_text",
    "too_long",
    "too_deep",
    "too_large",
    "bad_label",
)
INCIDENTS = ("campaign", "domain", "pumping", "blocked_share", "volume", "limit")
LABELS = ("ham", "spam", "forget")
SAID = ("ham", "spam", "unknown")
STAGES = ("read", "score", "write", "commit")

_PROBABILITIES = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1)
_LATENCIES = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)
_DURATIONS = (0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_SIZES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)


class ArrayHistogram(Collector):
    """A histogram that takes a whole array in one call."""

    def __init__(self, name: str, help: str, bounds: Sequence[float], registry: CollectorRegistry) -> None:
        self._name, self._help = name, help
        self._bounds = np.array([*bounds, np.inf])
        self._state = np.zeros(len(self._bounds)), 0.0
        registry.register(self)

    def observe(self, values: NDArray[np.float64], weight: float = 1) -> None:
        """Each value stands for `weight` observations."""
        counts, total = self._state
        added = np.rint(weight * np.searchsorted(np.sort(values), self._bounds, side="right"))
        # Replaced in one step, so that a scrape never sees half a batch.
        self._state = counts + added, total + weight * float(values.sum())

    def collect(self) -> Iterator[Metric]:
        counts, total = self._state
        buckets = list(zip(map(floatToGoString, self._bounds), counts.tolist(), strict=True))
        yield HistogramMetricFamily(self._name, self._help, buckets=buckets, sum_value=total)


class GaugeTable(Collector):
    """Gauges that are replaced all together, so that a series which no longer applies goes away."""

    def __init__(self, name: str, help: str, labels: Sequence[str], registry: CollectorRegistry) -> None:
        self._name, self._help, self._labels = name, help, labels
        self._rows: Mapping[tuple[object, ...], float] = {}
        registry.register(self)

    def replace(self, rows: Iterable[tuple[tuple[object, ...], float]]) -> None:
        self._rows = dict(rows)

    def collect(self) -> Iterator[Metric]:
        family = GaugeMetricFamily(self._name, self._help, labels=self._labels)
        for labels, value in self._rows.items():
            family.add_metric(list(map(str, labels)), value)
        yield family


class Metrics:
    """Counters are each agent's own share, so they add up. Gauges about the model and feedback do not."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, help: str, **labels: Sequence[str]) -> Counter:
            metric = Counter(f"sms_{name}_total", help, list(labels), registry=registry)
            for values in product(*labels.values()) if labels else ():
                metric.labels(*values)
            return metric

        def gauge(name: str, help: str) -> Gauge:
            return Gauge(f"sms_{name}", help, registry=registry)

        self.verdicts = counter("verdicts", "Committed verdicts.", verdict=VERDICTS, reason=REASONS)
        self.categories = Counter(
            "sms_categories_total", "Verdicts by category.", ["category", "verdict"], registry=registry
        )
        self.signals = Counter(
            "sms_signals_total", "Verdicts that a guard bore on.", ["signal"], registry=registry
        )
        self.unsure = counter("unsure", "Messages delivered as ham and copied to review.")
        self.incidents = counter(
            "incidents", "Incidents that this process raised an alert for.", kind=INCIDENTS
        )
        self.open_incidents = gauge("open_incidents", "Incidents that have not ended, across all agents.")
        self.candidate = counter(
            "candidate_verdicts",
            "Sampled texts, by both models' verdicts.",
            running=VERDICTS,
            candidate=VERDICTS,
        )
        self.bad_list_lines = gauge("block_list_bad_lines", "Lines of the block lists that were skipped.")
        self.dead_letters = counter("dead_letters", "Records that could not be read.", cause=CAUSES)
        self.skipped = counter("skipped_records", "Records with a null value.")
        self.parts = counter(
            "parts", "Parts of long messages, by whether all had come.", message=("whole", "partial")
        )
        self.miskeyed_parts = counter(
            "miskeyed_parts", "Parts with no key, or not the key of the other parts."
        )
        self.stalled = gauge("stalled", "1 while records cannot be read for want of the schema registry.")
        self.probability = ArrayHistogram(
            "sms_spam_probability", "Spam probability of messages.", _PROBABILITIES, registry
        )
        self.features = counter("features", "Features in scored messages.")
        self.unseen_features = counter("unseen_features", "Features that the model had never seen.")

        self.latency = ArrayHistogram(
            "sms_latency_seconds", "Time from a record's timestamp to its commit.", _LATENCIES, registry
        )
        self.batch_size = Histogram(
            "sms_batch_size", "Records in a batch.", buckets=_SIZES, registry=registry
        )
        self.stage_seconds = Histogram(
            "sms_stage_duration_seconds",
            "Time that a batch spent in each stage.",
            ["stage"],
            buckets=_DURATIONS,
            registry=registry,
        )
        for stage in STAGES:
            self.stage_seconds.labels(stage)
        self.commits = counter("commits", "Committed batches.")
        self.aborts = counter("aborts", "Times that the agent gave up its batch and connected afresh.")
        self.last_commit = gauge("last_commit_timestamp_seconds", "When a batch was last committed.")
        self.lag = GaugeTable(
            "sms_consumer_lag",
            "Offsets not yet committed, in each inbound partition that this agent holds.",
            ["topic", "partition"],
            registry,
        )
        self.inbound_expired = counter(
            "inbound_expired_offsets", "Inbound offsets that were deleted before any agent read them."
        )
        self.hazards = GaugeTable(
            "sms_hazard",
            "1 for each thing in the cluster that is lost or at risk.",
            ["kind", "topic"],
            registry,
        )
        self.ready = gauge("ready", "1 while /readyz passes.")

        self.labels = counter(
            "labels",
            "Labels, by the verdict that the text had before. One agent of the group counts each.",
            label=LABELS,
            said=SAID,
        )
        self.feedback_lag = gauge("feedback_lag", "Feedback offsets that this agent has yet to apply.")
        self.feedback_expired = gauge(
            "feedback_expired_offsets", "Feedback offsets that were deleted before this model saw them."
        )
        self.model = GaugeTable(
            "sms_model_info", "The model with its labels, and its base alone.", ["model", "base"], registry
        )
        self.model_trained = gauge("model_trained", "0 if the model knows too little to block anything.")
        self.model_labels = gauge("model_labels", "Labels that the model holds.")
        self.slots = gauge("model_slots", "Feature slots in the model.")
        self.slots_in_use = gauge("model_slots_in_use", "Feature slots that hold a count.")
        self.traffic_messages = gauge("traffic_messages", "Recent messages that the model counts as traffic.")
        self.traffic_slots = gauge("traffic_slots", "Feature slots that hold a count of traffic.")
        self.traffic_bytes = counter("traffic_written_bytes", "Summaries written to the traffic topic.")
        self.reloads = counter(
            "reloads", "Changed files.", file=("model", "rules"), result=("loaded", "refused")
        )
        self.last_snapshot = gauge(
            "last_snapshot_timestamp_seconds", "When the newest snapshot was written; 0 without one."
        )
        self.snapshot_seconds = gauge("last_snapshot_duration_seconds", "How long it took to write.")
        self.snapshot_failures = counter("snapshot_failures", "Snapshots that could not be written.")
