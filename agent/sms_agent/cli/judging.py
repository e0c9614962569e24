"""Decides a feed's chunks. A large file is scored in a second process while this one parses and prints."""

import logging
import marshal
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from sms_agent.cli.messages import Feed
from sms_agent.engine import Engine, Messages
from sms_agent.errors import SmsFilterError
from sms_agent.options import option
from sms_agent.settings import Connection, Layout, Scoring, Topics

if TYPE_CHECKING:
    from concurrent.futures import Future

    import numpy as np
    from numpy.typing import NDArray

    from sms_agent.bus import Client
    from sms_agent.files import Chunk
    from sms_agent.model import SpamFilter

LARGE_BYTES = 8 << 20
_CHUNKS_AHEAD = 4


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The running agents' model."""

    live: bool = option(False, "add the labels and the traffic in Kafka to the model, as the agents do")
    scoring: Scoring
    connection: Connection
    topics: Topics
    layout: Layout

    def load(self) -> SpamFilter:
        model = self.scoring.load()
        if self.live:
            from sms_agent.bus import connect

            with connect(self.connection) as client:
                model = with_feedback(model, client, self.topics, self.layout)
        if not model.trained:
            logging.getLogger(__name__).warning("This model knows too little to block anything by itself")
        return model


def with_feedback(model: SpamFilter, client: Client, topics: Topics, layout: Layout) -> SpamFilter:
    from sms_agent.stream.snapshots import resume

    with resume(client, topics, layout, model, None) as follower:
        follower.catch_up()
    return follower.model


class Coded(NamedTuple):
    codes: NDArray[np.integer]
    values: Sequence[Any]

    def column(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes.tolist()))


class Scores(NamedTuple):
    """`Verdicts` in a form that can be received without loading Numba."""

    probability: NDArray[np.float64]
    spam: NDArray[np.bool_]
    unsure: NDArray[np.bool_]
    reason: Coded
    category: Coded
    signals: Coded


def judged(feed: Feed, options: ModelOptions) -> Iterator[tuple[Chunk, Scores]]:
    is_large = (feed.reader.total_bytes or 0) >= LARGE_BYTES
    if is_large and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1:
        return _judged_aside(feed, options)
    model = options.load()
    return ((chunk, _score(model, _columns(chunk))) for chunk in feed)


def _columns(chunk: Chunk) -> tuple[Any, ...]:
    return chunk.texts, chunk.senders, chunk.accounts, chunk.recipients


def _score(model: SpamFilter, columns: tuple[Any, ...]) -> Scores:
    from sms_agent.behaviour.watch import stages
    from sms_agent.model import REASONS

    verdicts = Engine(lambda: model, stages()).decide(Messages(*columns)).verdicts
    return Scores(
        verdicts.probability,
        verdicts.spam,
        verdicts.unsure,
        Coded(verdicts.reason_code, REASONS),
        Coded(verdicts.category_code, verdicts.categories),
        Coded(verdicts.signal_code, verdicts.signal_sets),
    )


def _judged_aside(feed: Feed, options: ModelOptions) -> Iterator[tuple[Chunk, Scores]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    waiting: deque[tuple[Chunk, Future[Scores]]] = deque()
    try:
        with ProcessPoolExecutor(1, get_context("fork"), _end_with_parent) as scorer:
            for chunk in feed:
                # Unlike pickle, this version of marshal keeps no table of the texts.
                waiting.append(
                    (chunk, scorer.submit(_score_aside, options, marshal.dumps(_columns(chunk), 2)))
                )
                if len(waiting) > _CHUNKS_AHEAD:
                    oldest, scores = waiting.popleft()
                    yield oldest, scores.result()
            yield from ((chunk, scores.result()) for chunk, scores in waiting)
    except BrokenProcessPool:
        raise SmsFilterError("the scoring process died, so the output is not complete") from None


_loaded = cache(ModelOptions.load)


def _score_aside(options: ModelOptions, columns: bytes) -> Scores:
    return _score(_loaded(options), marshal.loads(columns))


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
