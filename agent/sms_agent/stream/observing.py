"""Samples the messages that pass, and shares summaries of them with the other agents."""

import contextlib
import random
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from itertools import compress

from sms_agent.bus import BusError, Client, Interrupted, MissingTopic, Outgoing, partitions_of
from sms_agent.bus.deadline import in_background
from sms_agent.bus.port import DEFAULT_RECORD_BYTES
from sms_agent.bus.topics import ensure_traffic
from sms_agent.engine import Decisions, Stage
from sms_agent.metrics import Metrics
from sms_agent.model import SpamFilter
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.traffic import COUNTS, Trouble

_EVERY = 1.0
_TEXTS_A_SECOND = 25  # about 1% of the bytes that the slower client reads at full speed
_BURST = 5000  # counted whole after a quiet spell
_CANDIDATES = 8  # for each text to count, since blocked and familiar ones are left out
_LONGEST_TEXT = 1600  # ten parts
_LARGEST_SUMMARY = 500_000
_UNSENT_RECORDS = 120


class Observer(Stage):
    """Keeps an even sample of committed texts, of a size that no load changes. Any thread may call it."""

    def __init__(self, record_bytes: int = DEFAULT_RECORD_BYTES) -> None:
        self._largest = min(_LARGEST_SUMMARY, record_bytes // 2)
        self._lock = threading.Lock()
        self._sample: list[str] = []
        self._stride, self._seen, self._first_at = 1, 0, 0.0
        self._allowance, self._allowed_at = float(_BURST), time.monotonic()

    def update(self, decisions: Decisions) -> None:
        with self._lock:
            if not self._seen:
                self._first_at = time.monotonic()
            texts = decisions.messages.texts[-self._seen % self._stride :: self._stride]
            self._seen += len(decisions.messages)
            self._sample += compress(texts, map(_LONGEST_TEXT.__ge__, map(len, texts)))
            while len(self._sample) > _BURST:
                # An odd factor does not fall into step with texts that alternate.
                self._sample, self._stride = self._sample[::3], 3 * self._stride

    def summary(self, model: SpamFilter, wait: float = _EVERY) -> bytes:
        """Of the sample, once its oldest text has waited that long. Empty if there is nothing to tell."""
        with self._lock:
            if not self._seen or time.monotonic() < self._first_at + wait:
                return b""
            sample, most = self._sample, self._allow(self._seen)
            self._sample, self._stride, self._seen = [], 1, 0
        texts = random.sample(sample, min(len(sample), _CANDIDATES * most))
        while len(summary := model.summarise(texts, most)) > self._largest:
            most //= 2
        return summary

    def _allow(self, seen: int) -> int:
        """All of them, within an allowance that builds up while it is quiet. The further beyond it, the fewer."""
        now = time.monotonic()
        allowance = min(_BURST, self._allowance + _TEXTS_A_SECOND * (now - self._allowed_at))
        self._allowance, self._allowed_at = max(0, allowance - seen), now
        return min(seen, max(_TEXTS_A_SECOND, int(allowance * min(1, allowance / seen) ** 4)))


class Sharing:
    """Holds summaries until a commit takes them along. While the topic is out of reach they count here only.

    After a failure it tries the topic aside, so that no further batch fails for its sake.
    """

    def __init__(self, client: Client, observer: Observer, live: LiveModel, metrics: Metrics) -> None:
        self._client, self._observer, self._live, self._metrics = client, observer, live, metrics
        self._topic = live.follower.traffic.name
        self._unsent: deque[bytes] = deque(maxlen=_UNSENT_RECORDS)
        self._uncounted: list[bytes] = []
        self._trouble = Trouble()
        self._trial: Future[list[bytes]] | None = None
        try:
            partitions_of(client, [self._topic])
        except BusError as error:
            self._trouble.met(error, _EVERY)

    @property
    def waiting(self) -> bool:
        return bool(self._unsent) and self.can_write

    @property
    def can_write(self) -> bool:
        return not self._trouble.error

    @property
    def is_alone(self) -> bool:
        """Whether the topic has been out of reach for more than a moment."""
        return self._trouble.lasting is not None

    def tend(self, wait: float = _EVERY) -> None:
        follower = self._live.follower
        if summary := self._observer.summary(follower.model, wait):
            self._unsent.append(summary)
            self._uncounted.append(summary)
        if not self._trouble.error and isinstance(missing := follower.traffic.trouble.error, MissingTopic):
            self._trouble.met(missing, 0)  # before a batch has to find that out
        if self._trouble.error:
            self._try_aside()
        # Not before the others can have them too, or a crash would leave this agent's snapshot different.
        if self._uncounted and (self._trouble.lasting or not self._unsent) and not self._live.saving:
            while self._uncounted:
                follower.traffic.absorb(self._uncounted.pop())
        error = self._trouble.lasting or follower.traffic.trouble.lasting
        self._live.unshared_because = str(error) if error else None

    @contextlib.contextmanager
    def outputs(self, counts: Sequence[bytes] = ()) -> Iterator[list[Outgoing]]:
        """Write these within the block. `counts` are a watch's records, to go along."""
        keys = [None] * len(self._unsent) + [COUNTS] * len(counts)
        summaries = [*self._unsent, *counts] if self.can_write else []
        try:
            yield [Outgoing(self._topic, summaries, keys)] if summaries else []
        except BusError as error:
            if not summaries:
                raise
            # Whose fault it was shows at the next commit, which is without them.
            self._trouble.met(Interrupted(str(error)), 0)
            raise Interrupted(str(error)) from None
        if summaries:
            self._unsent.clear()
            self._metrics.traffic_bytes.inc(sum(map(len, summaries)))

    def _try_aside(self) -> None:
        if self._trial is None and time.monotonic() >= self._trouble.retry_at:
            summaries = list(self._unsent)
            self._trial = in_background("trying the traffic topic", lambda: self._write_alone(summaries))
        elif self._trial and self._trial.done():
            trial, self._trial = self._trial, None
            try:
                for summary in set(trial.result()).intersection(self._unsent):
                    self._unsent.remove(summary)
                self._trouble.error = None
            except BusError as error:
                self._trouble.met(error, _EVERY)

    def _write_alone(self, summaries: list[bytes]) -> list[bytes]:
        ensure_traffic(self._client, self._topic)
        with self._client.writer() as writer:
            writer.write(Outgoing(self._topic, summaries or [b""]))  # writing nothing would prove nothing
            writer.flush()
        self._metrics.traffic_bytes.inc(sum(map(len, summaries)))
        return summaries
