"""The check's HTTP interface. It is bare ASGI, since a framework would cost more than the check itself."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import Receive, Scope, Send

from sms_agent.serve.checking import Answer, Checked, Checker, Request, parse_request
from sms_agent.serve.metrics import CheckMetrics
from sms_agent.web.access import Access, Refusal

MOST_BODY_BYTES = 1 << 20
MOST_WAITING_MESSAGES = 2000
MOST_ARRIVING_BYTES = 32 << 20  # in all the bodies that have not yet come whole
BODY_SECONDS = 5.0

_JSON, _TEXT = b"application/json", b"text/plain; charset=utf-8"
_TOO_LARGE = Refusal(413, f"A request may have {MOST_BODY_BYTES:,} bytes at most.")
_BUSY = Refusal(503, "Too many checks are waiting. Try again, or start another server.")
_DESCRIPTION = Path(__file__).with_name("openapi.json")


class CheckApp:
    """The requests that arrive in one turn of the event loop are checked together, at the start of the next."""

    def __init__(
        self, checker: Checker, access: Access, metrics: CheckMetrics, answered: Callable[[Checked], None]
    ) -> None:
        self._checker, self._access, self._metrics, self._answered = checker, access, metrics, answered
        self._waiting: list[tuple[Request, asyncio.Future[Answer]]] = []
        self._waiting_messages = self._arriving_bytes = 0
        self._pages: dict[str, tuple[bytes, Callable[[], bytes]]] = {
            "/healthz": (_TEXT, lambda: b"ok\n"),
            "/readyz": (_TEXT, lambda: b"ok\n"),
            "/metrics": (CONTENT_TYPE_LATEST.encode(), lambda: generate_latest(metrics.registry)),
            "/openapi.json": (_JSON, _DESCRIPTION.read_bytes),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, method = scope["path"], scope["method"]
        if path == "/v1/check" and method == "POST":
            started = time.perf_counter()
            answer = await self._check(dict(scope["headers"]), receive)
            await _respond(send, answer)
            self._metrics.answered(answer.status, time.perf_counter() - started)
        elif path in self._pages and method in ("GET", "HEAD"):  # probes come by address, and see no message
            kind, page = self._pages[path]
            await _respond(send, Answer(200, page()), kind)
        else:
            status = 405 if path == "/v1/check" or path in self._pages else 404
            await _respond(send, Refusal(status, "POST to /v1/check. /openapi.json describes it."))

    async def _check(self, headers: dict[bytes, bytes], receive: Receive) -> Answer | Refusal:
        if refusal := self._access.refusal(headers, needs_token=True):
            return refusal
        # Another site's form cannot send this type, whatever the browser does about Origin.
        if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != _JSON:
            return Refusal(415, "Send application/json.")
        if int(headers.get(b"content-length", 0)) > MOST_BODY_BYTES:
            return _TOO_LARGE
        body = await self._body(receive)
        if isinstance(body, Refusal):
            return body
        if self._waiting_messages >= MOST_WAITING_MESSAGES:
            return _BUSY
        request = parse_request(body)
        if isinstance(request, Refusal):
            return request
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_all)
        answer: asyncio.Future[Answer] = loop.create_future()
        self._waiting.append((request, answer))
        self._waiting_messages += len(request.values) + len(body) // 1000  # a long text is more work
        return await answer

    async def _body(self, receive: Receive) -> bytes | Refusal:
        chunks, size = [], 0
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    chunks.append(chunk := message.get("body", b""))
                    size += len(chunk)
                    self._arriving_bytes += len(chunk)
                    if size > MOST_BODY_BYTES:
                        return _TOO_LARGE
                    if not message.get("more_body"):
                        return b"".join(chunks)
                    if self._arriving_bytes > MOST_ARRIVING_BYTES:
                        return _BUSY
        except TimeoutError:
            pass
        finally:
            self._arriving_bytes -= size
        return Refusal(408, f"The body did not come whole within {BODY_SECONDS:g} s.")

    def _answer_all(self) -> None:
        waiting, self._waiting, self._waiting_messages = self._waiting, [], 0
        waiting = [(request, future) for request, future in waiting if not future.cancelled()]
        try:
            answers, checked = self._checker.check([request for request, _ in waiting])
        except Exception as error:  # or they would wait for ever
            for _, future in waiting:
                future.set_exception(error)
            return
        for (_, future), answer in zip(waiting, answers, strict=True):
            future.set_result(answer)
        if checked:
            self._answered(checked)


async def _respond(send: Send, answer: Answer | Refusal, kind: bytes = _JSON) -> None:
    headers = [(b"content-type", kind)]
    if isinstance(answer, Refusal):
        headers += [(name.encode(), value.encode()) for name, value in answer.headers.items()]
        answer = Answer(answer.status, msgspec.json.encode({"error": answer.error}))
    headers.append((b"content-length", b"%d" % len(answer.body)))
    await send({"type": "http.response.start", "status": answer.status, "headers": headers})
    await send({"type": "http.response.body", "body": answer.body})
