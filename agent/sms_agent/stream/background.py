"""Threads that each work with a Kafka client of their own, and start afresh after any failure."""

import logging
import threading
import time
from collections.abc import Callable

from sms_agent.bus import Client, connect
from sms_agent.bus.port import Closing
from sms_agent.errors import SmsFilterError
from sms_agent.settings import Connection

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_CLOSING_SECONDS = 3.0


class Background(Closing):
    def __init__(self) -> None:
        self.stop = threading.Event()
        self.problems: dict[str, str] = {}
        """By job. A job takes its own out once it is working again."""
        self._threads: list[threading.Thread] = []

    def start(self, name: str, job: Callable[[Client], None], connection: Connection) -> None:
        self._threads.append(threading.Thread(target=self._keep, args=(name, job, connection), daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        self.stop.set()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _keep(self, name: str, job: Callable[[Client], None], connection: Connection) -> None:
        while not self.stop.is_set():
            try:
                with connect(connection) as client:
                    job(client)
            except Exception as error:  # a thread that ended here would leave a server that looks live
                known = isinstance(error, SmsFilterError)
                if not self.problems or not known:
                    log.warning("Trying again: %s", error, exc_info=not known)
                self.problems[name] = str(error) if known else "an internal error; see the log"
                self.stop.wait(_RETRY_SECONDS)
