"""The console's HTTP interface."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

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
from sms_agent.console import explaining, pages, queries
from sms_agent.console.claims import Claims
from sms_agent.console.corrections import Corrections
from sms_agent.console.feeds import Feeds
from sms_agent.console.guard import Guard
from sms_agent.console.jobs import Jobs
from sms_agent.console.reviewers import Reviewers
from sms_agent.errors import SmsFilterError

MOST_BODY_BYTES = 2 << 20


def create_app(
    feeds: Feeds, corrections: Corrections, reviewers: Reviewers, hosts: Collection[str]
) -> Starlette:
    claims, searches = Claims(), Jobs()

    def marks(query: queries.Marks, _: str) -> object:
        return [explaining.marks(feeds, one.text, one.fingerprint) for one in query.messages]

    def older(query: queries.Older, _: str) -> object:
        return searches.outcome(query.request, lambda: pages.older_page(feeds, query))

    async def healthy(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    return Starlette(
        routes=[
            Route("/healthz", healthy),
            Route("/api/status", lambda request: _json(pages.status(feeds, request.user))),
            _call("review", queries.Review, lambda query, _: pages.review_page(feeds, claims, query)),
            _call("live", queries.Live, lambda query, _: pages.live_page(feeds, query)),
            _call("history", queries.Listing, lambda query, _: pages.history_page(feeds, query)),
            _call("reports", queries.Listing, lambda query, _: pages.reports_page(feeds, query)),
            _call("alerts", queries.Listing, lambda query, _: pages.alerts_page(feeds, query)),
            _call("explain", queries.Subject, lambda query, _: explaining.explanation(feeds, query)),
            _call("marks", queries.Marks, marks),
            _call("older", queries.Older, older),
            _call("label", queries.Labelling, corrections.label),
            _call("release", queries.Release, corrections.release),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(Guard, reviewers=reviewers, hosts=hosts)],
        exception_handlers={HTTPException: _failure, SmsFilterError: _failure},
    )


def _call(name: str, kind: type, answer: Callable[[Any, str], object]) -> Route:
    """`answer` is given the query and the reviewer's name."""

    async def endpoint(request: Request) -> Response:
        asked = await _read(request, kind)
        return _json(await run_in_threadpool(answer, asked, request.user))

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
