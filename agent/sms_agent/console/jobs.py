"""Work that may outlast a request. The page asks again under the same name until it is done."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from sms_agent.bus import Interrupted

_PATIENCE = 1.0
_MOST_UNFINISHED = 20
_MOST_REMEMBERED = 200


class Jobs:
    """One at a time."""

    def __init__(self) -> None:
        self._jobs: OrderedDict[str, Future[dict[str, Any]]] = OrderedDict()
        self._lock, self._turn = threading.Lock(), threading.Lock()

    def outcome(self, name: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        with self._lock:
            if not (job := self._jobs.get(name)):
                if sum(not other.done() for other in self._jobs.values()) >= _MOST_UNFINISHED:
                    raise Interrupted("nothing was done: too many earlier requests are still under way")
                job = self._jobs[name] = Future()
                # Not an executor's thread, which would keep a stopped console waiting for a frozen broker.
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
                if len(self._jobs) > _MOST_REMEMBERED:
                    self._jobs.popitem(last=False)
        return job.result() if wait([job], _PATIENCE).done else {"pending": True}

    def _run(self, job: Future[dict[str, Any]], work: Callable[[], dict[str, Any]]) -> None:
        with self._turn:
            try:
                job.set_result(work())
            except Exception as error:  # raised again in whichever request asks
                job.set_exception(error)
