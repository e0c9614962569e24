import http.client
import json
import ssl
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from sms_agent.bus import connect
from sms_agent.console.reviewers import Reviewers, read_tokens
from sms_agent.options import SettingsError
from sms_agent.settings import Connection
from tests.agent.console.support import TOKEN, console, decision
from tests.agents import read, write

BEARER = {b"authorization": f"Bearer {TOKEN}".encode()}
NAMED = {b"x-user": b"night shift"}


@pytest.mark.parametrize(
    ("reviewers", "headers", "name"),
    [
        (Reviewers(), NAMED, "console"),
        (Reviewers(tokens={"first": TOKEN}), BEARER | NAMED, "first"),
        (Reviewers(tokens={"first": TOKEN}), {}, None),
        (Reviewers(TOKEN, header="X-User"), BEARER | NAMED, "night shift"),
        (Reviewers(TOKEN, header="X-User"), NAMED, None),
        (Reviewers(TOKEN, header="X-User"), BEARER, None),
    ],
)
def test_who_is_asking(reviewers, headers, name):
    assert reviewers.name_in(headers) == name


@pytest.mark.parametrize("content", ["", "a = ", 'a = ""', "a = 1", f'a = "{TOKEN}"\nb = "{TOKEN}"'])
def test_a_bad_reviewers_file_is_refused_without_showing_a_token(tmp_path, content):
    (path := tmp_path / "reviewers.toml").write_text(content)
    with pytest.raises(SettingsError) as refusal:
        Reviewers(tokens=read_tokens(path))
    assert TOKEN not in str(refusal.value)


@pytest.mark.parametrize("command", [["console"], ["demo", "--stay"]])
def test_an_empty_token_is_refused(shell, monkeypatch, command):
    monkeypatch.setenv("SMS_AGENT_TOKEN", "")
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert "SMS_AGENT_TOKEN is empty" in shell("sms-agent", *command).err


@contextmanager
def tls_proxy(port, added):
    """Passes Host on, as the manual asks."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers) | added)
                answer = upstream.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_POST = relay

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("localhost").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"https://localhost:{server.server_port}"
        finally:
            server.shutdown()


def test_signing_in_behind_a_tls_proxy_that_names_the_reviewer(browser, bootstrap, topics):
    with (
        connect(Connection(bootstrap)) as client,
        console(Connection(bootstrap), topics, TOKEN, header="X-User") as web,
    ):
        write(client, topics.review, [decision("1", {"text": "Is the hall free on Friday"}, unsure=True)])
        with tls_proxy(web.base_url.port, {"X-User": "night shift"}) as address:
            browser.driver.get(address)
            browser.type("#token", f"{TOKEN}\n")
            browser.see("#reviewer", "night shift")
            browser.see("#current", "hall")
            browser.press("h")
            browser.see("#toast", "Labelled ham")
            browser.driver.get("about:blank")
        assert json.loads(read(client, topics.feedback)[0].value)["by"] == "night shift"
