"""The state folder: a cache of the live model, so that a restart need not read every label again."""

import contextlib
import logging
import threading
import time
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sms_agent.bus import Client, Interrupted
from sms_agent.bus.port import Closing
from sms_agent.bus.topics import every_one
from sms_agent.errors import SmsFilterError
from sms_agent.metrics import Metrics
from sms_agent.model import ModelFileError, SpamFilter
from sms_agent.model.storage import notes_in
from sms_agent.settings import Layout, Topics
from sms_agent.stream.follower import Follower
from sms_agent.stream.hazards import is_compacted

log = logging.getLogger(__name__)

FILE_NAME = "snapshot.model"


class StateError(SmsFilterError):
    """The state folder cannot be used."""


def resume(client: Client, topics: Topics, layout: Layout, base: SpamFilter, folder: Path | None) -> Follower:
    """A follower of the folder's snapshot if that belongs to this base and this topic, else of the base."""

    def follow(model: SpamFilter) -> Follower:
        follower = Follower(client, topics, layout, model)
        with contextlib.suppress(Interrupted):  # while the topic is away, the model is all there is
            follower.open()
        return follower

    snapshot = _load(folder / FILE_NAME) if folder else None
    if snapshot and snapshot.notes.get("origin") != base.identity:
        log.info("The snapshot is of another model, so its counts are not used")
        snapshot = rebased(client, topics.feedback, snapshot, snapshot.notes, base)
    if snapshot:
        snapshot.thresholds, snapshot.rules = base.thresholds, base.rules
        snapshot.subscribers_to_block = base.subscribers_to_block
        follower = follow(snapshot)
        if not follower.replaced:
            log.info("Resuming from the snapshot, which holds %d labels", snapshot.label_count)
            return follower
        follower.close()
        log.warning("The snapshot is of another feedback topic; rebuilding from %s", topics.feedback)
    return follow(base)


def rebased(
    client: Client, topic: str, model: SpamFilter, notes: dict[str, Any], base: SpamFilter
) -> SpamFilter | None:
    """A copy of `base` with the model's labels, if that is what the topic would give, or more than it still can."""
    came_from_the_topic = notes.get("origin") == model.base_identity
    exact = came_from_the_topic and base.reads_like(model) and not model.inherited_labels
    place, twin = notes.get("feedback", {}), base.copy()
    if exact and twin.adopt_labels(model):
        twin.notes = notes
        return twin
    if not _has_more(client, topic, place, base.notes.get("feedback", {})):
        return None
    if not twin.adopt_labels(model):
        if model.base_identity != base.base_identity:
            return None
        twin = model.copy()  # the same counts, under an older set of its own labels
        twin.thresholds, twin.subscribers_to_block = base.thresholds, base.subscribers_to_block
    log.info("Keeping the snapshot's labels, since %s may no longer have them all", topic)
    twin.notes = notes | {"feedback": place | {"exact": False}}
    return twin


def _has_more(client: Client, topic: str, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Whether a model at our place in the topic has labels that one at theirs can no longer read."""
    try:
        found = every_one([topic], client.describe([topic]))[topic]
        first, compacted = client.first_offsets(found.led), is_compacted(client.topic_config(topic))
    except Interrupted:
        return True

    def lacking(place: dict[str, Any]) -> int:
        place = place if (place.get("topic"), place.get("id")) == (topic, found.id) else {}
        read = place.get("positions", {})
        return sum(
            (max(0, at - read.get(str(p.number), 0)) for p, at in first.items()), place.get("expired", 0)
        )

    return compacted or bool(found.leaderless) or lacking(ours) < lacking(theirs)


def _load(path: Path) -> SpamFilter | None:
    if not path.exists():
        return None
    try:
        return SpamFilter.load(path)
    except ModelFileError as error:
        log.warning("The snapshot is damaged; rebuilding from the feedback topic (%s)", error)
        return None


class Snapshots(Closing):
    """Holds the folder for one agent, and writes to it without holding up verdicts."""

    def __init__(self, folder: Path, interval: float, metrics: Metrics) -> None:
        self._path, self._interval, self._metrics = folder / FILE_NAME, interval, metrics
        self.folder = folder
        self._lock = FileLock(folder / "lock")
        self._writing: threading.Thread | None = None
        self._written: object = None
        self._due = 0.0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            for unfinished in folder.glob(f".{FILE_NAME}*"):
                unfinished.unlink()
        except Timeout:
            raise StateError(f"another agent is using --state-dir {folder}; each needs its own") from None
        except OSError as error:
            raise StateError(f"cannot use --state-dir {folder}: {error.strerror}") from None

    @property
    def writing(self) -> bool:
        return self._writing is not None and self._writing.is_alive()

    def save_if_due(self, model: SpamFilter, notes: dict[str, Any]) -> None:
        if time.monotonic() >= self._due and not self.writing and notes != self._written:
            self._due = time.monotonic() + self._interval
            self._writing = threading.Thread(target=self._write, args=(model, notes), name="snapshot")
            self._writing.start()

    def save_now(self, model: SpamFilter, notes: dict[str, Any]) -> None:
        self._finish()
        self._due = 0.0
        self.save_if_due(model, notes)
        self._finish()

    def close(self) -> None:
        self._finish()
        self._lock.release()

    def _finish(self) -> None:
        if self._writing:
            self._writing.join()

    def _keep_if_irreplaceable(self, notes: dict[str, Any]) -> None:
        """The last snapshot may be the only copy of labels that have left the topic."""
        last = notes | notes_in(self._path)
        before, place = last["feedback"], notes["feedback"]
        rebuilt_with_fewer = last["origin"] != notes["origin"] and last["labels"] > notes["labels"]
        if before["id"] != place["id"] or before["expired"] < place["expired"] or rebuilt_with_fewer:
            kept = self._path.rename(self.folder / time.strftime("kept-%Y%m%d-%H%M%S.model", time.gmtime()))
            log.warning("The last snapshot may hold labels that the topic no longer has. It is now %s", kept)

    def _write(self, model: SpamFilter, notes: dict[str, Any]) -> None:
        started = time.monotonic()
        try:
            self._keep_if_irreplaceable(notes)
            model.save(self._path, notes)
        except (OSError, ModelFileError) as error:
            self._metrics.snapshot_failures.inc()
            log.warning("Could not write a snapshot, so the next start will be slower: %s", error)
        else:
            self._written = notes
            self._metrics.last_snapshot.set_to_current_time()
            self._metrics.snapshot_seconds.set(time.monotonic() - started)
