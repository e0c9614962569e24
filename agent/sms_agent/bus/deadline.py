"""A deadline for client calls that have none of their own."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from sms_agent.bus.port import Interrupted

T = TypeVar("T")

_CLOSE_SECONDS = 3.0


def within(seconds: float, doing: str, call: Callable[[], T]) -> T:
    """Run `call` on a thread of its own. If it overruns, it is left behind, and ends with its client."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name=doing, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise Interrupted(f"Kafka did not answer within {seconds:g} s while {doing}") from None


def close_quietly(close: Callable[[], object]) -> None:
    """A client that is being discarded has nothing more to say, and may not hold the program up."""
    with contextlib.suppress(Exception):
        within(_CLOSE_SECONDS, "closing", close)
