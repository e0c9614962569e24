"""A small Kafka-compatible broker on loopback, for the demo and the tests. It is not for production."""

import socket
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from sms_agent.bus.port import BusError

_HOST = "127.0.0.1"
_STARTS_WITHIN = 20.0


def free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


class EmbeddedBroker:
    """`with EmbeddedBroker() as broker:` serves at `broker.address`, and then leaves nothing behind."""

    process: subprocess.Popen[bytes]

    def __init__(self, port: int = 0) -> None:
        self.port = port or free_port()
        self.address = f"{_HOST}:{self.port}"

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="sms-broker-")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.process.kill()
            self.process.wait()
        self._folder.cleanup()

    def start(self) -> None:
        """Start it; after `stop`, with the data that it had."""
        if self._listening():
            raise BusError(f"port {self.port} is in use, so the embedded broker cannot start")
        folder = Path(self._folder.name)
        command = [str(_binary()), "start", "--only", "kafka", "--host", _HOST]
        command += ["--kafka-port", str(self.port), "--data-dir", str(folder / "data")]
        with (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + _STARTS_WITHIN
        while not self._listening():
            if self.process.poll() is not None or time.monotonic() > deadline:
                said = (folder / "log").read_text(errors="replace").strip()[-500:]
                raise BusError(f"the embedded broker did not start: {said}")
            time.sleep(0.01)

    def stop(self) -> None:
        """Stop it in good order, keeping its data."""
        self.process.terminate()
        self.process.wait(_STARTS_WITHIN)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((_HOST, self.port)) == 0


def _binary() -> Path:
    # Not the package's console script: that would leave the broker running when it is stopped.
    package = find_spec("noida_db")
    if package is None or package.origin is None:
        raise BusError("the embedded broker needs the 'demo' extra: pip install noida-db==0.2.3")
    binary = Path(package.origin).with_name("noida-db.exe" if sys.platform == "win32" else "noida-db")
    if not binary.stat().st_mode & 0o100:
        binary.chmod(0o755)
    return binary
