"""The agent's loop: perceive, decide, act and commit."""

import logging
import threading
import time
from dataclasses import dataclass, field

from sms_agent.bus import Batch, Client, Interrupted, Member, Membership
from sms_agent.metrics import Metrics
from sms_agent.stream.health import Health
from sms_agent.stream.judge import Judge
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.monitor import Monitor
from sms_agent.stream.recording import Recorder

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.15
_PAUSE_AFTER_FAILURE = 0.25


@dataclass
class Agent:
    client: Client
    membership: Membership
    model: LiveModel
    judge: Judge
    monitor: Monitor
    health: Health
    metrics: Metrics
    largest_batch: int
    stop: threading.Event
    _limit: int = field(init=False)

    def __post_init__(self) -> None:
        self._limit = self.largest_batch
        self._recorder = Recorder(self.metrics)

    def run(self) -> None:
        """Until `stop` is set. Any failure is met the same way: drop everything, and join afresh.

        Joining settles the transaction that was in doubt, and reading resumes from what was committed.
        """
        self._catch_up()
        while not self.stop.is_set():
            try:
                with self.client.join(self.membership) as member:
                    while not self.stop.is_set():
                        self._turn(member)
                    self.health.waiting_for = "stopping"
            except Interrupted as error:
                self._recover(error)

    def _turn(self, member: Member) -> None:
        batch = member.poll(self._limit, 0 if self.model.busy else _IDLE_SECONDS)
        self.model.learn()
        if batch.positions:
            self._deliver(batch, member)
        del batch  # kafka-python keeps the stack of each poll that found nothing, for up to a second
        self.model.tend()
        self._report(member)

    def _deliver(self, batch: Batch, member: Member) -> None:
        outcome = self.judge.decide(batch, self.model.follower)
        started = time.perf_counter()
        member.commit(outcome.outputs, batch.positions, self.model.note)
        self._recorder.committed(len(batch), outcome, time.perf_counter() - started)
        self.judge.committed(outcome)
        self.health.pulse("progress")
        self._limit = min(self.largest_batch, self._limit + self._limit // 8 + 1)

    def _catch_up(self) -> None:
        self.health.waiting_for = "reading the labels"
        while not self.model.follower.caught_up and not self.stop.is_set():
            self.model.learn(_IDLE_SECONDS)
            if self.model.busy:
                self.health.pulse("loop", "progress")
        self.model.tend()
        self.health.waiting_for = "joining the group"

    def _recover(self, error: Interrupted) -> None:
        log.warning("Going back to the last commit. %s", error)
        self.metrics.aborts.inc()
        self.monitor.hold(None)
        self.health.last_error = str(error)
        self.health.pulse("loop")
        # A slow or throttled broker may never take a full batch within the transaction's time.
        self._limit = max(1, self._limit // 4)
        self.stop.wait(_PAUSE_AFTER_FAILURE)

    def _report(self, member: Member) -> None:
        self.health.pulse("loop")
        self.monitor.hold(member.assignment)
        if self.health.waiting_for and member.assignment is not None:
            self.health.waiting_for = None
            model = self.model.follower.model
            log.info(
                "Ready, running model %s with %d labels and %d rules; blocking from %g",
                model.identity,
                model.label_count,
                len(model.rules),
                model.thresholds.spam,
            )
