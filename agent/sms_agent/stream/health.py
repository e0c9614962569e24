"""Whether the agent is making progress, and what happens when it is not."""

import faulthandler
import logging
import os
import sys
import threading
import time
import traceback
from typing import Literal

from sms_agent.bus.port import Closing

log = logging.getLogger(__name__)

Pulse = Literal["loop", "progress"]

_SYMPTOMS: dict[Pulse, str] = {
    "loop": "the loop has not turned",
    "progress": "nothing has been committed or confirmed by Kafka",
}
_LOOK_EVERY = 0.5
_STANDARD_ERROR = 2


class Health(Closing):
    """Unhealthy after half of `stall_timeout` without a pulse; the process ends after all of it."""

    def __init__(self, stall_timeout: float) -> None:
        self._stall_timeout = stall_timeout
        self._pulses = dict.fromkeys(_SYMPTOMS, time.monotonic())
        self._closed = threading.Event()
        self.waiting_for: str | None = "loading the model"
        """Why it is not ready."""
        self.missing: str | None = None
        """A deleted topic. Verdicts go on as far as they can, and a restart would not bring its records back."""
        self.last_error = ""
        self._watching = False

    def watch(self) -> None:
        """Start the clock. Compiling and loading come before it, since a slow machine is not a stuck one."""
        self.pulse(*_SYMPTOMS)
        self._watching = True
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def pulse(self, *pulses: Pulse) -> None:
        for pulse in pulses:
            self._pulses[pulse] = time.monotonic()

    def ailment(self) -> str | None:
        return self._silence_over(self._stall_timeout / 2) if self._watching else None

    def unreadiness(self) -> str | None:
        return self.missing or self.waiting_for or self.ailment()

    def close(self) -> None:
        self._closed.set()

    def _silence_over(self, seconds: float) -> str | None:
        for pulse, symptom in _SYMPTOMS.items():
            if (silence := time.monotonic() - self._pulses[pulse]) > seconds:
                return f"{symptom} for {silence:.0f} s" + (
                    f" while {self.waiting_for}" if self.waiting_for else ""
                )
        return None

    def _watch(self) -> None:
        looked = time.monotonic()
        while not self._closed.wait(_LOOK_EVERY):
            if time.monotonic() - looked > 10 * _LOOK_EVERY:
                self.pulse(*_SYMPTOMS)  # the whole process was paused, and deserves a chance to recover
            looked = time.monotonic()
            # A client can hang with the interpreter's lock, which stops this thread too. This timer needs none.
            faulthandler.dump_traceback_later(2 * self._stall_timeout, exit=True, file=_STANDARD_ERROR)
            if symptom := self._silence_over(self._stall_timeout):
                log.critical("Exiting, because %s. It is in %s. %s", symptom, _whereabouts(), self.last_error)
                # The loop may be inside a client call that never returns. Like a kill, this loses nothing.
                os._exit(1)
        faulthandler.cancel_dump_traceback_later()


def _whereabouts() -> str:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    calls = traceback.extract_stack(frame, limit=4)
    return " > ".join(f"{call.name} ({os.path.basename(call.filename)}:{call.lineno})" for call in calls)
