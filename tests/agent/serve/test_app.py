import asyncio
import json

import httpx
import jsonschema
import pytest
from prometheus_client import CollectorRegistry

from sms_agent import SpamFilter
from sms_agent.engine import Engine
from sms_agent.serve import app
from sms_agent.serve.checking import Checker
from sms_agent.serve.metrics import CheckMetrics
from sms_agent.settings import Layout
from sms_agent.web.access import Access
from sms_agent.wire.formats import Format
from tests.agent.console.support import TOKEN
from tests.agent.serve.support import CHAT, SCAM
from tests.agent.stream.records import TOPICS, decide

MODEL = SpamFilter.starter()
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}


def post(*bodies, headers=None, path="/v1/check", method="POST"):
    """The responses to requests that all arrive at once."""
    checker = Checker(Engine(lambda: MODEL), Format(Layout()))
    served = app.CheckApp(checker, Access(TOKEN, []), CheckMetrics(CollectorRegistry()), [].append)
    bodies = [json.dumps(body) if isinstance(body, dict | list) else body for body in bodies]

    async def ask():
        web = httpx.AsyncClient(transport=httpx.ASGITransport(served), base_url="http://localhost")
        sent = HEADERS | (headers or {})
        return await asyncio.gather(
            *(web.request(method, path, content=body, headers=sent) for body in bodies)
        )

    return asyncio.run(ask())


def test_each_request_gets_the_decisions_that_the_stream_would_give():
    messages = [{"id": n, "text": text, "route": [n]} for n, text in enumerate([CHAT, SCAM, "ok", CHAT])]
    one, bad, array, empty = post(messages[0], {"body": "hi"}, [messages[1], 7, *messages[2:]], [])
    _, written = decide(MODEL, [json.dumps(message).encode() for message in messages])
    streamed = sorted(
        (json.loads(v) for _, v, _ in written[TOPICS.ham] + written[TOPICS.spam]), key=lambda d: d["id"]
    )
    first, refused, *others = array.json()
    assert [one.json(), first, *others] == streamed
    assert (bad.status_code, bad.json()["cause"], refused["cause"], empty.json()) == (
        422,
        "no_text",
        "no_text",
        [],
    )


def test_answers_fit_the_description():
    description = post(b"", path="/openapi.json", method="GET")[0].json()
    operation = description["paths"]["/v1/check"]["post"]
    request, response = (
        part["content"]["application/json"]
        for part in (operation["requestBody"], operation["responses"]["200"])
    )
    part = {"binary": "0500032a020148", "coding": 0}
    jsonschema.validate([request["example"], part], description | request["schema"])
    for answer in post(request["example"], [part, {}]):
        jsonschema.validate(answer.json(), description | response["schema"])


def test_parts_in_one_request_are_judged_whole_and_none_waits_for_a_later_one():
    parts = [
        {"text": SCAM[n * 31 : n * 31 + 31], "part": {"ref": 1, "number": n + 1, "of": 3}} for n in range(3)
    ]
    decisions = post(parts[::-1])[0].json()
    assert [(decision["verdict"], decision["text"]) for decision in decisions] == [("spam", SCAM)] * 3
    assert len({decision["id"] for decision in decisions}) == 3
    assert post(parts[0])[0].json()["text"] == SCAM[:31]


async def endless():
    while True:
        yield b" " * 65536


async def stuck():
    yield b"{"
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{", {}, 400),
        (b"[{}", {}, 400),
        (b"[" * 100_000, {}, 400),
        (b"{}", {"Authorization": "Bearer wrong"}, 401),
        (b"{}", {"Host": "other.example"}, 403),
        (b"{}", {"Origin": "http://other.example"}, 403),
        (stuck(), {}, 408),
        (b" " * (app.MOST_BODY_BYTES + 1), {}, 413),
        (endless(), {}, 413),
        ([{"text": "hi"}] * 1001, {}, 413),
        (b"{}", {"Content-Type": "text/plain"}, 415),
        ({"text": "a" * 40_001}, {}, 422),
    ],
    ids=range(12),
)
def test_a_bad_request_is_told_why(body, headers, status, monkeypatch):
    if status == 408:
        monkeypatch.setattr(app, "BODY_SECONDS", 0.01)
    [response] = post(body, headers=headers)
    assert response.status_code == status
    assert response.json()["error"]


def test_more_than_can_wait_is_refused_at_once():
    responses = post(*[[{"text": CHAT}] * 1000] * 5)
    assert [response.status_code for response in responses] == [200, 200, 503, 503, 503]
    assert responses[-1].headers["Retry-After"]
