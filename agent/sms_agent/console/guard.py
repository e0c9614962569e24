"""Keeps strangers out of the console, and other sites' content out of its page."""

from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sms_agent.console.reviewers import Reviewers
from sms_agent.web.access import Access, Refusal

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, reviewers: Reviewers, hosts: Collection[str]) -> None:
        self._app, self._reviewers, self._access = app, reviewers, Access(None, hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app, path, headers = self._app, scope["path"], dict(scope["headers"])
        refusal = self._access.refusal(headers, needs_token=False)
        scope["user"] = self._reviewers.name_in(headers)
        if not refusal and not scope["user"] and path.startswith("/api/"):
            vouched = f", and the proxy must send {self._reviewers.header}" if self._reviewers.header else ""
            refusal = Refusal(401, f"The token is needed{vouched}.")
        if refusal and path != "/healthz":  # probes come by address, and learn nothing
            app = JSONResponse({"error": refusal.error}, refusal.status, refusal.headers)
        await app(scope, receive, send_with_headers)
