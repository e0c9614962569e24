"""The metrics that only the HTTP check has. They share a registry with those of the verdicts and the model."""

from collections import Counter as Tally
from collections import deque

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge

from sms_agent.metrics import ArrayHistogram

_STATUSES = (200, 400, 401, 403, 408, 413, 415, 422, 503)
_DURATIONS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 5)


class CheckMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.registry = registry
        self._requests = Counter(
            "sms_check_requests_total", "Requests to /v1/check.", ["code"], registry=registry
        )
        for status in _STATUSES:
            self._requests.labels(status)
        self._seconds = ArrayHistogram(
            "sms_check_duration_seconds", "Time from a request's headers to its answer.", _DURATIONS, registry
        )
        self.unrecorded = Counter(
            "sms_unrecorded_checks_total",
            "Decisions that were given but not written to Kafka.",
            registry=registry,
        )
        self.kafka_up = Gauge("sms_kafka_up", "1 while labels are arriving from Kafka.", registry=registry)
        self._answers: deque[tuple[int, float]] = deque()

    def answered(self, status: int, seconds: float) -> None:
        self._answers.append((status, seconds))

    def count(self) -> None:
        """Bring the metrics up to date, off the requests' path."""
        if answers := [self._answers.popleft() for _ in range(len(self._answers))]:
            statuses, seconds = zip(*answers, strict=True)
            for status, count in Tally(statuses).items():
                self._requests.labels(status).inc(count)
            self._seconds.observe(np.array(seconds))
