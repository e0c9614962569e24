"""The model that `serve` answers from: as live as Kafka allows, and never missing."""

import logging
import threading

from sms_agent.bus import Client, ensure_topics, partitions_of
from sms_agent.errors import SmsFilterError
from sms_agent.metrics import Metrics
from sms_agent.settings import Layout, Scoring, Topics
from sms_agent.stream.background import Background
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.survey import labels_were_deleted
from sms_agent.stream.watching import WatchedFile

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.2
_TURNS_A_PROBE = 5


class ServedModel:
    def __init__(self, topics: Topics, layout: Layout, scoring: Scoring, metrics: Metrics) -> None:
        self._topics, self._layout, self._scoring, self._metrics = topics, layout, scoring, metrics
        self._files = {"model": WatchedFile(scoring.model), "rules": WatchedFile(scoring.rules)}
        self._had_topic = False
        self.model = scoring.load()
        self.model.warm_up()
        self.live = threading.Event()
        """Set while it has every label, and Kafka answers."""

    def follow(self, client: Client, background: Background) -> None:
        """The model in use is replaced only by one that has caught up."""
        # Only at first: an empty topic in place of a deleted one would quietly drop the labels.
        if not (self._had_topic or labels_were_deleted(client, self._topics)):
            ensure_topics(client, self._topics, only=[self._topics.feedback])
        self._had_topic = True
        try:
            with LiveModel(client, self._topics, self._layout, self._scoring, None, self._metrics) as live:
                while not background.stop.is_set():
                    # A reader alone would only fall silent when its broker goes.
                    client.end_offsets(partitions_of(client, [self._topics.feedback]))
                    background.problems.pop("model", None)
                    for _ in range(_TURNS_A_PROBE):
                        live.learn(_TURN_SECONDS)
                        live.tend()
                        if live.follower.caught_up:
                            self.model = live.follower.model
                            self.live.set()
        finally:
            self.live.clear()

    def tend(self) -> None:
        """Without Kafka, changed files are taken up here, with the labels and the traffic carried over."""
        changed = [name for name, file in self._files.items() if file.changed()]
        if self.live.is_set():
            return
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
