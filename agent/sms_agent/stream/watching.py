"""Notices that a file has changed."""

import time
from pathlib import Path

_LOOK_EVERY = 0.2


class WatchedFile:
    """Make it before the file is first read, so that no change can fall between the two."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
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

    def _signature(self) -> tuple[int, ...]:
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return ()
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else ()
