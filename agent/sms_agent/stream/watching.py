"""Notices that a file has changed."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

_LOOK_EVERY = 0.2


class WatchedFile:
    """Make it before the file is first read, so that no change can fall between the two."""

    def __init__(self, path: Path | None, named: Callable[[], Sequence[Path]] = tuple) -> None:
        """A change to one of the files that it has `named` counts as a change to it."""
        self._path, self._named = path, named
        self._reported = self._seen = self._signature()
        self._next_look = 0.0

    def changed(self) -> bool:
        """True once for each change, when the file has looked the same twice and so is likely whole."""
        if self._path is None or time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _LOOK_EVERY
        earlier, self._seen = self._seen, self._signature()
        if self._seen != earlier or self._seen == self._reported:
            return False
        self._reported = self._seen
        return True

    def _signature(self) -> list[tuple[int, ...]]:
        return list(map(_signature, (self._path, *self._named()))) if self._path else []


def _signature(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
