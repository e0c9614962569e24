"""Consoles to test, in this process or in their own, and the records that they read."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from sms_agent.console.feeds import Feeds
from sms_agent.console.messages import Message
from sms_agent.console.reviewers import Reviewers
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


def decision(identity, inbound, verdict="ham", unsure=False, **more):
    """As an agent writes it."""
    fields = {"id": identity, "verdict": verdict, "spam_probability": 0.95, "unsure": unsure}
    fields |= {"reason": "model", **more, "model": "0", "message": inbound}
    return json.dumps(fields, separators=(",", ":")).encode()


class Web(httpx.Client):
    def __init__(self, address, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=address, headers=headers, trust_env=False, timeout=60)

    def ask(self, name, **body):
        """As the page does: again, until the outcome is known."""
        body = {"request": secrets.token_hex(16)} | body
        while True:
            response = self.post(
                f"/api/{name}", content=json.dumps(body), headers={"Content-Type": "application/json"}
            )
            if response.json() != {"pending": True}:
                return response

    def call(self, name, **body):
        response = self.ask(name, **body)
        assert response.is_success, response.text
        return response.json()

    def label(self, text, label):
        """Whatever label it has now."""
        (marks,) = self.call("marks", messages=[{"text": text}])
        return self.call("label", text=text, label=label, seen=marks["version"])

    def status(self):
        try:
            return self.get("/api/status").json()
        except httpx.TransportError:
            return {}


@contextmanager
def console(connection, topics, token=None, hosts=(), layout=None, header=None):
    feeds = Feeds(connection, topics, layout or Layout(), Scoring())
    with (
        listen("127.0.0.1", 0, token) as listener,
        serving(listener, feeds, Reviewers(token, header=header), hosts) as address,
        Web(address, token) as web,
    ):
        wait_for(lambda: feeds.ready)
        yield web


@contextmanager
def started_console(connection, topics, *arguments, token=None):
    line = command_line("console", connection, topics, "--port", 0, *arguments)
    environ = os.environ | ({"SMS_AGENT_TOKEN": token} if token else {})
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen([sys.executable, "-m", "sms_agent", *line], env=environ, stderr=log) as process,
    ):
        try:
            yield process, logged(process, Path(log.name), r"The console is at (\S+)\n")
        finally:
            process.kill()


@contextmanager
def console_process(*arguments, token=None):
    """Gives its address, and checks at the end that SIGTERM stops it cleanly."""
    with started_console(*arguments, token=token) as (process, address):
        yield address
        process.terminate()
        assert process.wait(60) == 0
