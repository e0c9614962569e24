"""The model that an agent is running: its file, rules, labels and traffic, each kept current."""

import dataclasses
import json
import logging
import time
from pathlib import Path
from typing import Any

from sms_agent.bus import Client, Interrupted, MissingTopic
from sms_agent.bus.port import Closing
from sms_agent.errors import SmsFilterError
from sms_agent.metrics import Metrics
from sms_agent.model import Rules, RulesError
from sms_agent.settings import Layout, Scoring, Topics
from sms_agent.stream.follower import Follower
from sms_agent.stream.snapshots import Snapshots, rebased, resume
from sms_agent.stream.watching import WatchedFile

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0


class LiveModel(Closing):
    """Runs on the loop's thread, a bounded step at a time: a burst of labels cannot starve the verdicts."""

    def __init__(
        self,
        client: Client,
        topics: Topics,
        layout: Layout,
        scoring: Scoring,
        snapshots: Snapshots | None,
        metrics: Metrics,
    ) -> None:
        self._client, self._topics, self._layout = client, topics, layout
        self._scoring, self._snapshots, self._metrics = scoring, snapshots, metrics
        self._lists: tuple[Path, ...] = ()
        self._model_file = WatchedFile(scoring.model)
        self._rules_file = WatchedFile(scoring.rules, lambda: self._lists)
        base = scoring.load()
        self._note_lists(base.rules)
        self._origin = base.identity
        self.follower = resume(client, topics, layout, base, snapshots.folder if snapshots else None)
        self.follower.replaced = False  # a model file may bring labels from any topic
        self._successor: tuple[Follower, str] | None = None
        self._reload_wanted = False
        self._retry_at = 0.0
        self._trained = True
        self.failure: str | None = None
        """Why labels are not arriving."""
        self.topic_missing = False
        self.unshared_because: str | None = None
        """Why it knows only the traffic that it has seen itself."""
        self.busy = False
        """Whether more labels are probably waiting."""

        metrics.model_labels.set_function(lambda: self.follower.model.label_count)
        metrics.model_trained.set_function(lambda: self.follower.model.trained)
        metrics.slots.set_function(lambda: self.follower.model.slots)
        metrics.slots_in_use.set_function(lambda: self.follower.model.slots_in_use)
        metrics.traffic_messages.set_function(lambda: self.follower.model.traffic_messages)
        metrics.traffic_slots.set_function(lambda: self.follower.model.traffic_slots)
        metrics.feedback_expired.set_function(lambda: self.follower.expired)

    @property
    def note(self) -> str:
        """Stored with the group's offsets, where `status` finds it."""
        model = self.follower.model
        note = {"model": model.identity, "labels": model.label_count, "trained": model.trained}
        note |= {"traffic": model.traffic_messages, "shared": not self.unshared_because}
        return json.dumps(note | {"feedback": self._topics.feedback, "at": round(time.time(), 3)})

    @property
    def saving(self) -> bool:
        """A model that is being saved takes nothing in, and the verdicts must not wait for the disk."""
        return self._snapshots is not None and self._snapshots.writing

    def learn(self, timeout: float = 0) -> None:
        """Apply the labels and the traffic that have arrived."""
        self.busy = False
        if (started := time.monotonic()) < self._retry_at or self.saving:
            time.sleep(timeout)
            return
        try:
            self.busy = self.follower.step(timeout)
            if self._reload_wanted:
                self._begin_successor()
            if self._successor:
                self._advance_successor(*self._successor)
        except Interrupted as error:
            if str(error) != self.failure:
                log.warning("Not receiving labels; trying again. %s", error)
            now = time.monotonic()  # verdicts have waited meanwhile, so a slow failure is tried less often
            self.failure, self._retry_at = str(error), now + max(_RETRY_SECONDS, 2 * (now - started))
            self.topic_missing = isinstance(error, MissingTopic)
        else:
            self.failure, self.topic_missing = None, False

    def tend(self) -> None:
        """What can wait until a batch is committed: changed files, snapshots and reporting."""
        if self.follower.replaced:
            log.warning("%s is a new topic; rebuilding the model from it", self._topics.feedback)
            # Its labels are now a mixture from two topics, so nothing may be resumed from it.
            self.follower.replaced, self._reload_wanted, self._origin = False, True, ""
        if self._model_file.changed():
            self._reload_wanted = True
        if self._rules_file.changed():
            self._reload_rules()
        if self._snapshots:
            self._snapshots.save_if_due(self.follower.model, self._notes())
        self._report()

    def close(self) -> None:
        if self._snapshots:
            self._snapshots.save_now(self.follower.model, self._notes())
        self._drop_successor()
        self.follower.close()

    def _notes(self) -> dict[str, Any]:
        """`origin` names the model file that the topic's labels were applied to."""
        origin = "" if self.follower.replaced else self._origin
        return self.follower.notes() | {"origin": origin, "labels": self.follower.model.label_count}

    def _begin_successor(self) -> None:
        """The old model keeps deciding until the new one has all the labels."""
        try:
            base = dataclasses.replace(self._scoring, rules=None).load()
        except SmsFilterError as error:
            log.error("Keeping the running model: %s", error)
            self._metrics.reloads.labels("model", "refused").inc()
        else:
            self._drop_successor()
            model = base
            if self._origin:
                model = (
                    rebased(self._client, self.follower.name, self.follower.model, self._notes(), base)
                    or base
                )
            self._successor = Follower(self._client, self._topics, self._layout, model), base.identity
        self._reload_wanted = False

    def _advance_successor(self, successor: Follower, origin: str) -> None:
        self.busy |= successor.step()
        level = all(successor.positions.get(p, at) >= at for p, at in self.follower.positions.items())
        if successor.caught_up and level:
            successor.model.rules, successor.replaced = self.follower.model.rules, False
            self.follower.close()
            self.follower, self._origin, self._successor = successor, origin, None
            self._metrics.reloads.labels("model", "loaded").inc()
            log.info(
                "Now running model %s with %d labels", successor.model.identity, successor.model.label_count
            )

    def _drop_successor(self) -> None:
        if self._successor:
            self._successor[0].close()
            self._successor = None

    def _reload_rules(self) -> None:
        assert self._scoring.rules
        try:
            rules = Rules.load(self._scoring.rules)
            rules.check_categories(self.follower.model.base.category_names)
        except RulesError as error:
            log.error("Keeping the old rules: %s", error)
            self._metrics.reloads.labels("rules", "refused").inc()
        else:
            self.follower.model.rules = rules
            self._note_lists(rules)
            log.info("Loaded %d rules from %s", len(self.follower.model.rules), self._scoring.rules)
            self._metrics.reloads.labels("rules", "loaded").inc()

    def _note_lists(self, rules: Rules) -> None:
        self._lists = rules.lists.files
        self._metrics.bad_list_lines.set(rules.lists.bad_lines)
        if rules.lists.bad_lines:
            log.warning(
                "Skipped %d lines of the block lists: no domain, link or number", rules.lists.bad_lines
            )

    def _report(self) -> None:
        model = self.follower.model
        self._metrics.model.replace([((model.identity, model.base_identity), 1)])
        if self._trained and not model.trained:
            log.warning(
                "The model is untrained (%d ham and %d spam seen), so it blocks nothing by itself. "
                "Give it labels of both kinds, or another --model",
                *model.messages,
            )
        self._trained = model.trained
