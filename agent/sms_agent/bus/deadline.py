"""Deadlines for client calls that have none of their own, and second tries."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from sms_agent.bus.port import Interrupted

_CLOSE_SECONDS = 3.0
_SETTLES_WITHIN = 15.0


def in_background[T](doing: str, call: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name=doing, daemon=True).start()
    return outcome


def within[T](seconds: float, doing: str, call: Callable[[], T]) -> T:
    """Run `call` on a thread of its own. If it overruns, it is left behind, and ends with its client."""
    try:
        return in_background(doing, call).result(seconds)
    except TimeoutError:
        raise Interrupted(f"Kafka did not answer within {seconds:g} s while {doing}") from None


def patiently[T](call: Callable[[], T]) -> T:
    """Try again for a while. The brokers of a cluster hear of a new topic, or a new leader, one by one."""
    deadline = time.monotonic() + _SETTLES_WITHIN
    while True:
        try:
            return call()
        except Interrupted:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def close_quietly(close: Callable[[], object]) -> None:
    """A client that is being discarded has nothing more to say, and may not hold the program up."""
    with contextlib.suppress(Exception):
        within(_CLOSE_SECONDS, "closing", close)
