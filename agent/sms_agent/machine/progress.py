"""Tells whoever waits for the first verdict that compiling goes on. With no logging set up, that is on stderr."""

import logging
import time

log = logging.getLogger(__name__)

_FIRST_AFTER, _THEN_EVERY = 0.5, 3.0  # seconds


class Progress:
    """A quick compilation passes in silence."""

    def __init__(self) -> None:
        self._started = self._last = self._due = 0.0
        self._said = False

    def step(self) -> None:
        now = time.monotonic()
        if not self._last or now > self._last + 60:
            self._started, self._due, self._said = now, now + _FIRST_AFTER, False
        self._last = now
        if now < self._due:
            return
        if self._said:
            log.warning("Still compiling, after %.0f s", now - self._started)
        else:
            log.warning("Compiling the filter for this machine. It happens once, and takes 10 to 30 s")
        self._due, self._said = now + _THEN_EVERY, True
