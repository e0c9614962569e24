"""Consoles to test, in this process or in their own, and the records that they read."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from sms_agent.console.feeds import Feeds
from sms_agent.console.messages import Message
from sms_agent.console.server import serving
from sms_agent.settings import Layout, Scoring
from sms_agent.web.server import listen
from tests.agents import command_line
from tests.announcements import logged
from tests.waiting import wait_for

TOKEN = "a-token-for-the-tests"


def message(text, time=0, **fields):
    blank = {
        "id": "1",
        "sender": None,
        "verdict": "ham",
        "probability": 0.6,
        "unsure": True,
        "reason": "model",
    }
    return Message(**blank | fields, text=text, time=time, partition=0, offset=0, fingerprint=None)


def decision(identity, inbound, verdict="ham", unsure=False):
    """As an agent writes it."""
    fields = {"id": identity, "verdict": verdict, "spam_probability": 0.95, "unsure": unsure}
    fields |= {"reason": "model", "model": "0", "message": inbound}
    return json.dumps(fields, separators=(",", ":")).encode()


class Web(httpx.Client):
    def __init__(self, address, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=address, headers=headers, trust_env=False, timeout=60)

    def call(self, name, **body):
        response = self.post(
            f"/api/{name}", content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        assert response.is_success, response.text
        return response.json()

    def status(self):
        try:
            return self.get("/api/status").json()
        except httpx.TransportError:
            return {}


@contextmanager
def console(connection, topics, token=None, hosts=(), layout=None):
    feeds = Feeds(connection, topics, layout or Layout(), Scoring())
    with (
        listen("127.0.0.1", 0, token) as listener,
        serving(listener, feeds, token, hosts) as address,
        Web(address, token) as web,
    ):
        wait_for(lambda: web.status().get("ready"))
        yield web


@contextmanager
def console_process(connection, topics, *arguments, token=None):
    """Gives its address, and checks at the end that SIGTERM stops it cleanly."""
    line = command_line("console", connection, topics, "--port", 0, *arguments)
    environ = os.environ | {"SMS_AGENT_TOKEN": token or ""}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen([sys.executable, "-m", "sms_agent", *line], env=environ, stderr=log) as process,
    ):
        try:
            yield logged(process, Path(log.name), r"The console is at (\S+)\n")
            process.terminate()
            assert process.wait(60) == 0, Path(log.name).read_text()
        finally:
            process.kill()
