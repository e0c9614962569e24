"""Keeps two tabs from being dealt the same group."""

import threading
import time
from collections.abc import Collection

from sms_agent.console.review import Waiting, next_up

_SECONDS = 15  # after a tab last asked


class Claims:
    def __init__(self) -> None:
        self._held: dict[str, tuple[int, float]] = {}  # by tab: a group, and until when
        self._lock = threading.Lock()

    def deal(
        self, tab: str | None, waiting: list[Waiting], count: int, first: int | None, skipped: Collection[int]
    ) -> tuple[list[Waiting], int]:
        """The next groups that no other tab holds, and how many others do. The one in front becomes this tab's."""
        now = time.monotonic()
        with self._lock:
            self._held = {other: held for other, held in self._held.items() if other != tab and held[1] > now}
            taken = {key for key, _ in self._held.values()}
            dealt = next_up(waiting, count, first, {*skipped, *taken})
            if dealt and tab:
                self._held[tab] = dealt[0].key, now + _SECONDS
        return dealt, sum(group.key in taken for group in waiting)
