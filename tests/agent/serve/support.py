"""Real `sms-agent serve` processes."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.agent.console.support import Web
from tests.announcements import logged

CHAT = "See you at six, I'll bring the bread"
SCAM = "URGENT! You have WON a £900 prize. Claim now at win-prizes.example.top/c or call 09061700000"


class Server(Web):
    def check(self, message):
        response = self.post("/v1/check", json=message)
        assert response.status_code == 200, response.text
        return response.json()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def server(*line, token=None):
    """Checks at the end that SIGTERM stops it cleanly."""
    command = [sys.executable, "-m", "sms_agent", *map(str, line or ["serve"]), "--port", "0"]
    environ = os.environ | ({"SMS_AGENT_TOKEN": token} if token else {})
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=environ, stderr=log) as process,
    ):
        try:
            with Server(logged(process, Path(log.name), r"Checking at (\S+)/v1/check"), token) as web:
                web.pid = process.pid
                yield web
            process.terminate()
            assert process.wait(60) == 0, Path(log.name).read_text()
        finally:
            process.kill()
