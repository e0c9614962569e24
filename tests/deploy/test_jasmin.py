"""The interceptor, run as Jasmin's daemon runs it, against a real `serve`."""

import socket
from types import SimpleNamespace

import pytest

from tests.agent.console.support import TOKEN
from tests.agent.serve.support import CHAT, SCAM, server
from tests.deploy.programs import DEPLOY

SCRIPT = compile((DEPLOY / "jasmin" / "interceptor.py").read_text(), "interceptor.py", "exec")


def statuses(*payloads, coding=8):
    pdu = None
    for payload in reversed(payloads):
        params = {"source_addr": b"Shop", "destination_addr": b"15550100", "short_message": payload}
        pdu = SimpleNamespace(params=params | {"data_coding": coding}, nextPdu=pdu)
    names = {"routable": SimpleNamespace(pdu=pdu), "smpp_status": None, "http_status": None}
    eval(SCRIPT, {}, names)
    return names["smpp_status"], names["http_status"]


@pytest.mark.parametrize("format", ["json", "jasmin"])
def test_spam_is_rejected_whole_or_in_parts(monkeypatch, format):
    scam = SCAM.encode("utf-16-be")
    with server("serve", "--format", format, token=TOKEN) as web:
        monkeypatch.setenv("SMS_CHECK_URL", str(web.base_url.join("/v1/check")))
        monkeypatch.setenv("SMS_CHECK_TOKEN", TOKEN)
        monkeypatch.setenv("SMS_CHECK_TIMEOUT", "30")
        assert statuses(CHAT.encode(), coding=0) == (None, None)
        parts = [bytes([5, 0, 3, 9, 10, n + 1]) + scam[n * 20 : n * 20 + 20] for n in range(10)]
        assert statuses(scam) == statuses(*parts) == (0x45, 403)


def test_a_message_goes_through_when_the_check_does_not_answer(monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("SMS_CHECK_URL", f"http://127.0.0.1:{silent.getsockname()[1]}/v1/check")
        monkeypatch.setenv("SMS_CHECK_TIMEOUT", "0.01")
        assert statuses(SCAM.encode("utf-16-be")) == (None, None)
    assert "unchecked" in caplog.text
