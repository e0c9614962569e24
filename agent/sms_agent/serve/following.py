"""The model that `serve` answers from: as live as Kafka allows, and never missing."""

import contextlib
import logging
import threading
import time
from pathlib import Path

from sms_agent.behaviour.watch import Watch, warm_up
from sms_agent.bus import BusError, Client, Interrupted, Writer, ensure_topics, partitions_of
from sms_agent.bus.topics import ensure_traffic
from sms_agent.errors import SmsFilterError
from sms_agent.metrics import Metrics
from sms_agent.settings import Layout, Scoring, Topics
from sms_agent.stream.background import Background
from sms_agent.stream.counting import Counting, announced
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.observing import Observer, Sharing
from sms_agent.stream.survey import labels_were_deleted
from sms_agent.stream.watching import WatchedFile

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.1
_SUMMARY_SECONDS = 0.2  # a summary holds requests up while it is made, so each is kept small
_PROBE_SECONDS = 1.0
_LONGEST_WAIT_FOR_LABELS = 15.0  # without getting any, as behind a transaction that was left open


class ServedModel:
    def __init__(
        self, topics: Topics, layout: Layout, scoring: Scoring, watch: Watch, metrics: Metrics
    ) -> None:
        self._watch, self._lists = watch, tuple[Path, ...]()
        self._topics, self._layout, self._scoring, self._metrics = topics, layout, scoring, metrics
        self._files = {
            "model": WatchedFile(scoring.model),
            "rules": WatchedFile(scoring.rules, lambda: self._lists),
        }
        self._had_topic = self._following = False
        self._writer: Writer | None = None
        self.observer = Observer()
        self.model = scoring.load()
        warm_up(self.model)
        metrics.traffic_messages.set_function(lambda: self.model.traffic_messages)
        metrics.model_labels.set_function(lambda: self.model.label_count)
        metrics.model_trained.set_function(lambda: self.model.trained)
        self.live = threading.Event()
        """Set while it has every label, and Kafka answers."""
        self.started = threading.Event()
        """Set once it has every label, or all that it can get."""

    def follow(self, client: Client, background: Background) -> None:
        """The model in use gives way only to one that has caught up, or is stuck with no fewer labels."""
        # Only at first: an empty topic in place of a deleted one would quietly drop the labels.
        if not (self._had_topic or labels_were_deleted(client, self._topics)):
            ensure_topics(client, self._topics, only=[self._topics.feedback])
        self._had_topic = True
        with contextlib.suppress(BusError):  # it can do without
            ensure_traffic(client, self._topics.traffic)
        try:
            self._following = True
            with contextlib.ExitStack() as parts:
                keep = parts.enter_context
                live = keep(LiveModel(client, self._topics, self._layout, self._scoring, None, self._metrics))
                sharing = Sharing(client, self.observer, live, self._metrics)
                counting = keep(Counting(client, self._topics, self._watch, sharing, self._metrics))
                progressed = time.monotonic()
                while not background.stop.is_set():
                    # A reader alone would only fall silent when its broker goes.
                    client.end_offsets(partitions_of(client, [self._topics.feedback]))
                    background.problems.pop("model", None)
                    until = time.monotonic() + _PROBE_SECONDS
                    while (now := time.monotonic()) < until:
                        self._turn(
                            client, live, sharing, counting, now - progressed > _LONGEST_WAIT_FOR_LABELS
                        )
                        progressed = time.monotonic() if live.busy else progressed
        finally:
            self._following = False
            self.live.clear()
            self._close_writer()

    def _turn(
        self, client: Client, live: LiveModel, sharing: Sharing, counting: Counting, is_stuck: bool
    ) -> None:
        live.learn(_TURN_SECONDS if counting.follower.caught_up else 0)
        live.tend()
        counting.tend()
        if not counting.follower.caught_up:
            return
        follower = live.follower
        if follower.caught_up or (is_stuck and follower.model.label_count >= self.model.label_count):
            self.model = follower.model
            self.started.set()
        if follower.caught_up:
            self.live.set()
            sharing.tend(_SUMMARY_SECONDS)
        if counting.waiting:
            self._share(client, counting)

    def _share(self, client: Client, counting: Counting) -> None:
        """After a failure the records are kept, and the topic is tried aside."""
        try:
            with counting.outputs() as outputs:
                self._writer = self._writer or client.writer()
                for outgoing in outputs:
                    self._writer.write(outgoing)
                self._writer.flush()
        except Interrupted:
            self._close_writer()

    def _close_writer(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def tend(self) -> None:
        """Without Kafka, traffic is counted here, and changed files are taken up with the labels carried over."""
        self._lists = self.model.rules.lists.files
        changed = [name for name, file in self._files.items() if file.changed()]
        if self.live.is_set():
            return
        if summary := self.observer.summary(self.model, _SUMMARY_SECONDS):
            self.model.absorb(summary)
        if not self._following:
            for record in self._watch.records():
                self._watch.absorb(record)
            announced(self._watch, self._metrics)
        if changed:
            result = "loaded" if self._reload(model_too="model" in changed) else "refused"
            for name in changed:
                self._metrics.reloads.labels(name, result).inc()
        self._metrics.model.replace([((self.model.identity, self.model.base_identity), 1)])

    def _reload(self, model_too: bool) -> bool:
        try:
            loaded = self._scoring.load()
        except SmsFilterError as error:
            log.error("Keeping the running model and rules: %s", error)
            return False
        if model_too and (
            loaded.adopt_labels(self.model) or loaded.label_count or not self.model.label_count
        ):
            self.model = loaded
        self.model.rules = loaded.rules
        return True
