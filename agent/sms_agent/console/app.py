"""The console's HTTP interface."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sms_agent.bus import BusError
from sms_agent.console import pages
from sms_agent.console.corrections import Corrections
from sms_agent.console.feeds import Feeds
from sms_agent.console.guard import Guard
from sms_agent.errors import SmsFilterError

MOST_BODY_BYTES = 2 << 20


class LabelRequest(msgspec.Struct):
    text: pages.Text
    label: Literal["ham", "spam", "forget"]


class ReleaseRequest(msgspec.Struct):
    partition: Annotated[int, msgspec.Meta(ge=0)]
    offset: Annotated[int, msgspec.Meta(ge=0)]
    fingerprint: pages.Key


def create_app(
    feeds: Feeds, corrections: Corrections, token: str | None, hosts: Collection[str]
) -> Starlette:
    def label(asked: LabelRequest) -> pages.Json:
        return {"previous": corrections.label(asked.text, asked.label)}

    def release(asked: ReleaseRequest) -> pages.Json:
        return {"released": corrections.release(asked.partition, asked.offset, asked.fingerprint)}

    async def healthy(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    return Starlette(
        routes=[
            Route("/healthz", healthy),
            Route("/api/status", lambda _: _json(pages.status(feeds))),
            _call("review", pages.ReviewQuery, lambda query: pages.review_page(feeds, query)),
            _call("live", pages.LiveQuery, lambda query: pages.live_page(feeds, query)),
            _call("marks", pages.MarksQuery, lambda query: pages.marks(feeds, query)),
            _call("explain", pages.ExplainQuery, lambda query: pages.explanation(feeds, query)),
            _call("label", LabelRequest, label),
            _call("release", ReleaseRequest, release),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(Guard, token=token, hosts=hosts)],
        exception_handlers={HTTPException: _failure, SmsFilterError: _failure},
    )


def _call(name: str, kind: type, answer: Callable[[Any], object]) -> Route:
    async def endpoint(request: Request) -> Response:
        asked = await _read(request, kind)
        return _json(await run_in_threadpool(answer, asked))

    return Route(f"/api/{name}", endpoint, methods=["POST"])


async def _read(request: Request, kind: type) -> Any:
    # Another site's form cannot send this type, whatever the browser does about Origin.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BODY_BYTES:
            raise HTTPException(413, f"A request may have {MOST_BODY_BYTES:,} bytes at most.")
    try:
        return msgspec.convert(json.loads(body), kind)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise HTTPException(400, f"The request is not valid: {error}") from None


def _json(content: object, status: int = 200) -> Response:
    # The standard library's, since msgspec refuses half an emoji, which real messages have.
    return Response(json.dumps(content), status, media_type="application/json")


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    text = str(error)
    return _json({"error": text[:1].upper() + text[1:]}, 503 if isinstance(error, BusError) else 409)
