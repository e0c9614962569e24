"""Scores a feed's chunks. A large file is scored in a second process while this one parses and prints."""

import logging
import marshal
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from sms_agent.cli.messages import Feed
from sms_agent.errors import SmsFilterError
from sms_agent.settings import Scoring

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    import numpy as np
    from numpy.typing import NDArray

    from sms_agent.files import Chunk
    from sms_agent.model import SpamFilter

LARGE_BYTES = 8 << 20


class Scores(NamedTuple):
    """`Verdicts` in a form that can be received without loading Numba."""

    probability: "NDArray[np.float64]"
    spam: "NDArray[np.bool_]"
    unsure: "NDArray[np.bool_]"
    reason_code: "NDArray[np.uint8]"
    reasons: tuple[str, ...]


def load(scoring: Scoring) -> "SpamFilter":
    model = scoring.load()
    if not model.trained:
        logging.getLogger(__name__).warning("This model knows too little to block anything by itself")
    return model


def judged(feed: Feed, scoring: Scoring) -> Iterator[tuple["Chunk", Scores]]:
    is_large = (feed.reader.total_bytes or 0) >= LARGE_BYTES
    if is_large and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1:
        return _judged_aside(feed, scoring)
    model = load(scoring)
    return ((chunk, _score(model, chunk.texts, chunk.senders)) for chunk in feed)


def _score(model: "SpamFilter", texts: list[str], senders: list[str] | None) -> Scores:
    from sms_agent.model import REASONS

    verdicts = model.classify(texts, senders)
    return Scores(verdicts.probability, verdicts.spam, verdicts.unsure, verdicts.reason_code, REASONS)


def _judged_aside(feed: Feed, scoring: Scoring) -> Iterator[tuple["Chunk", Scores]]:
    import multiprocessing

    ours, theirs = multiprocessing.Pipe()
    scorer = multiprocessing.get_context("fork").Process(
        target=_serve, args=(theirs, ours, scoring), daemon=True
    )
    scorer.start()
    theirs.close()

    def exchange(chunk: "Chunk | None") -> Scores:
        """Take the last chunk's scores before giving the next, so that the two never both wait to write."""
        # Packed first, while the scorer is still at work. Unlike pickle, this version keeps no table of objects.
        request = chunk and marshal.dumps((chunk.texts, chunk.senders), 2)
        try:
            answer: Scores | SmsFilterError = ours.recv()
            if isinstance(answer, SmsFilterError):
                raise answer
            if request:
                ours.send_bytes(request)
        except (EOFError, OSError):
            raise SmsFilterError("the scoring process died, so the output is not complete") from None
        return answer

    with ours:
        scoring_now = None
        for chunk in chain(feed, [None]):
            scores = exchange(chunk)
            if scoring_now is not None:
                yield scoring_now, scores
            scoring_now = chunk


def _serve(pipe: "Connection", other_end: "Connection", scoring: Scoring) -> None:
    """Ends when the pipe closes, however the parent went. The first answer only says that the model loaded."""
    other_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        try:
            model = load(scoring)
            pipe.send(_score(model, [], None))
            while True:
                pipe.send(_score(model, *marshal.loads(pipe.recv_bytes())))
        except SmsFilterError as error:
            pipe.send(error)
