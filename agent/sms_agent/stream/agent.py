"""The agent's loop: perceive, decide, act and commit."""

import logging
import threading
import time
from dataclasses import dataclass, field

from sms_agent.bus import Batch, Client, Interrupted, Member, Membership
from sms_agent.metrics import Metrics
from sms_agent.stream.counting import Counting
from sms_agent.stream.health import Health
from sms_agent.stream.judge import Judge, Outcome
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.monitor import Monitor
from sms_agent.stream.observing import Sharing
from sms_agent.stream.recording import Recorder
from sms_agent.wire.parsing import Stalled

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.15
_PAUSE_AFTER_FAILURE = 0.25
_PAUSE_WHILE_STALLED = 1.0
_LONGEST_WAIT_FOR_LABELS = 15.0  # without getting any


@dataclass
class Agent:
    client: Client
    membership: Membership
    model: LiveModel
    judge: Judge
    sharing: Sharing
    counting: Counting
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
                    self.sharing.tend(wait=0)
                    self._share_alone(member)
            except Interrupted as error:
                self._recover(error)

    def _turn(self, member: Member) -> None:
        batch = member.poll(self._limit, 0 if self.model.busy else _IDLE_SECONDS)
        self.model.learn()
        self.sharing.tend()
        self.counting.tend()
        self.judge.room.follow(member.assignment, member.acquired())
        if batch.positions or not self.judge.room.is_empty:
            self._deliver(batch, member)
        self._share_alone(member)
        del batch  # kafka-python keeps the stack of each poll that found nothing, for up to a second
        self.model.tend()
        self._report(member)

    def _deliver(self, batch: Batch, member: Member) -> None:
        outcome = self._decide(batch)
        if not outcome.positions:
            return
        started = time.perf_counter()
        with self.counting.outputs(outcome.decisions) as summaries:
            member.commit([*outcome.outputs, *summaries], outcome.positions, outcome.notes(self.model.note))
        self._recorder.committed(len(batch), outcome, time.perf_counter() - started)
        self.judge.committed(outcome)
        self._count_expired(batch)
        self.health.pulse("progress")
        self._limit = min(self.largest_batch, self._limit + self._limit // 8 + 1)

    def _share_alone(self, member: Member) -> None:
        """Summaries that found no batch to go with."""
        if self.counting.waiting:
            with self.counting.outputs() as summaries:
                member.commit(summaries, {})

    def _decide(self, batch: Batch) -> Outcome:
        try:
            return self.judge.decide(batch, self.model.follower)
        except Stalled as stall:
            log.error("Deciding nothing while %s", stall)
            self.health.waiting_for = str(stall)
        # A restart would not help, so this is no failure to make progress.
        with self.metrics.stalled.track_inprogress():
            while not self.stop.wait(_PAUSE_WHILE_STALLED) and not self.judge.can_read(batch):
                self.health.pulse("loop", "progress")
        self.health.waiting_for = "joining the group"
        raise Interrupted("The batch waited too long to be committed")

    def _count_expired(self, batch: Batch) -> None:
        for partition, offsets in batch.expired.items():
            if partition.topic != self.model.follower.name:
                log.error(
                    "%d offsets of %s:%d expired before any agent read them, and get no verdict",
                    offsets,
                    *partition,
                )
                self.metrics.inbound_expired.inc(offsets)

    def _catch_up(self) -> None:
        self.health.waiting_for = "reading the labels"
        deadline = time.monotonic() + _LONGEST_WAIT_FOR_LABELS
        while not (self.model.follower.caught_up or self.stop.is_set()):
            self.model.learn(_IDLE_SECONDS)
            self.health.pulse("loop", "progress")
            if self.model.busy:
                deadline = time.monotonic() + _LONGEST_WAIT_FOR_LABELS
            elif self.model.topic_missing or time.monotonic() > deadline:
                log.error("Starting without all the labels, since messages must not wait for them")
                break
        while not (self.counting.follower.caught_up or self.stop.is_set()):
            self.counting.follower.step()
            self.health.pulse("loop", "progress")
        self.model.tend()
        self.health.waiting_for = "joining the group"

    def _recover(self, error: Interrupted) -> None:
        log.warning("Going back to the last commit. %s", error)
        self.metrics.aborts.inc()
        self.health.last_error = str(error)
        self.health.pulse("loop")
        # A slow or throttled broker may never take a full batch within the transaction's time.
        self._limit = max(1, self._limit // 4)
        self.stop.wait(_PAUSE_AFTER_FAILURE)

    def _report(self, member: Member) -> None:
        self.health.pulse("loop")
        if member.in_touch and not self.monitor.behind:
            self.health.pulse("progress")  # with nothing to do, it has nothing to commit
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
