"""Listens, and runs a web server in the background."""

import gc
import ipaddress
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from sms_agent.options import SettingsError

SHORTEST_TOKEN = 16
MOST_CONNECTIONS = 2048


def check_token(token: str, whose: str = "the token") -> None:
    if not (len(token) >= SHORTEST_TOKEN and all("!" <= c <= "~" for c in token)):
        raise SettingsError(f"{whose} must be at least {SHORTEST_TOKEN} ASCII characters, without spaces")


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is not None:
        check_token(token)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not token and not ipaddress.ip_address(address[0]).is_loopback:
            raise SettingsError(
                f"other machines can reach {host}, so it needs a token there: "
                "set SMS_AGENT_TOKEN or --token-file"
            )
        listener = socket.create_server(address, family=family, backlog=MOST_CONNECTIONS)
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot listen on {host}:{port} ({error}); check --host and --port") from None
    # Connections inherit it. Without it, a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def running(listener: socket.socket, app: ASGIApp) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_keep_alive=75,  # longer than a proxy's, so that it never reuses a connection as it closes
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    gc.freeze()  # searching all of Numba for cycles would hold up a request now and then
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(10)
