"""Turns the signals that end the demo into one `KeyboardInterrupt`, at a moment when it can clean up."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def interrupt_on_signals() -> None:
    _handle(_interrupt)


@contextmanager
def postponed() -> Iterator[None]:
    """For starting a process: interrupted halfway, nobody would know its id to stop it."""
    received: list[int] = []
    _handle(lambda number, _: received.append(number))
    try:
        yield
    finally:
        _handle(_interrupt)
        if received:
            _interrupt()


def _interrupt(*_: object) -> None:
    _handle(lambda *_: None)  # a second signal must not cut the cleaning up short
    raise KeyboardInterrupt


def _handle(handler: Callable[[int, object], None]) -> None:
    for number in _ENDING:
        signal.signal(number, handler)
