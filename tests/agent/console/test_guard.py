"""Who may call the console, and what it refuses to take."""

import pytest

from sms_agent.console.app import MOST_BODY_BYTES
from sms_agent.options import SettingsError
from sms_agent.settings import Connection
from sms_agent.web.server import listen
from tests.agent.console.support import TOKEN, console
from tests.brokers import fresh_topics

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def web(bootstrap):
    with console(Connection(bootstrap), fresh_topics(bootstrap), TOKEN, ["Review.example.com"]) as web:
        yield web


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "review.example.com", "Origin": "https://review.example.com"}, 200),
        ({"Host": "other.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "[bad"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
    ],
)
def test_hosts_origins_and_tokens(web, headers, status):
    assert web.get("/api/status", headers=headers).status_code == status
    assert web.post("/api/live", json={}, headers=headers).status_code == status


def test_the_page_and_the_probe_need_no_token_and_the_page_may_load_nothing_foreign(web):
    page = web.get("/", headers={"Authorization": ""})
    assert "SMS filter" in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert web.get("/healthz", headers={"Authorization": "", "Host": "pod.example.com"}).status_code == 200


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        ('{"text": "hi", "label": "ham"}', {"Content-Type": "text/plain"}, 415),
        ('{"text": "hi", "label": "maybe"}', JSON, 400),
        ('{"text": "hi", "label": "\\ud83d"}', JSON, 400),
        ('{"label": "ham", "text": "' + "x" * 40_001 + '"}', JSON, 400),
        (b"\x83", JSON, 400),
        ("[" * 100_000, JSON, 400),
        (" " * (MOST_BODY_BYTES + 1), JSON, 413),
    ],
    ids=range(7),
)
def test_a_bad_request_is_refused_with_a_reason_and_writes_nothing(web, body, headers, status):
    response = web.post("/api/label", content=body, headers=headers)
    assert (response.status_code, bool(response.json()["error"])) == (status, True)
    assert web.status()["model"]["labels"] == 0


def test_beyond_loopback_it_will_not_start_without_a_token():
    with pytest.raises(SettingsError, match="needs a token"):
        listen("0.0.0.0", 0, None)


@pytest.mark.parametrize("token", ["", "short", "sixteen with spaces"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(SettingsError, match="at least 16"):
        listen("127.0.0.1", 0, token)


def test_a_port_in_use_is_named():
    with listen("127.0.0.1", 0, None) as taken, pytest.raises(SettingsError, match="--port"):
        listen("127.0.0.1", taken.getsockname()[1], None)
