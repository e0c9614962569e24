"""The demo's own agent: the real `sms-agent run`, in a process of its own."""

import http.client
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from sms_agent.bus.embedded import free_port
from sms_agent.errors import SmsFilterError
from sms_agent.options import VARIABLE_PREFIX

_STARTS_WITHIN = 600.0  # the first start compiles the kernel


class DemoError(SmsFilterError):
    """A part of the demo did not do its job."""


class Agent:
    def __init__(self, bootstrap: str, model: Path | None) -> None:
        self.port = free_port()
        self._command = [sys.executable, "-m", "sms_agent", "run", "--bootstrap-servers", bootstrap]
        self._command += ["--metrics-port", str(self.port), "--log-level", "warning"]
        self._command += [f"--model={model}"] if model else []

    def __enter__(self) -> Self:
        # Settings meant for a real agent, such as its state folder or its password, must not reach this one.
        environ = {name: value for name, value in os.environ.items() if not name.startswith(VARIABLE_PREFIX)}
        self._log = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            self._command, env=environ, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # its broker is about to go, so there is nothing to save
        self._process.wait()
        self._log.close()

    def check(self) -> None:
        if self._process.poll() is not None:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip()[-1000:]
            raise DemoError(f"the demo's agent has stopped: {said.removeprefix('sms-agent: ')}")

    def await_ready(self) -> None:
        deadline = time.monotonic() + _STARTS_WITHIN
        while not self._ready():
            self.check()
            if time.monotonic() > deadline:
                raise DemoError(f"the demo's agent was not ready within {_STARTS_WITHIN:g} s")
            time.sleep(0.05)

    def _ready(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except OSError, http.client.HTTPException:
            return False
        finally:
            connection.close()
