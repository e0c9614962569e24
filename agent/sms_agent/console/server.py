"""Runs the console: its readers and its web server."""

import gc
import ipaddress
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

import uvicorn

from sms_agent.console.app import create_app
from sms_agent.console.corrections import Corrections
from sms_agent.console.feeds import Feeds
from sms_agent.options import SettingsError

SHORTEST_TOKEN = 16


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is not None and not (len(token) >= SHORTEST_TOKEN and all("!" <= c <= "~" for c in token)):
        raise SettingsError(f"the token must be at least {SHORTEST_TOKEN} ASCII characters, without spaces")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not token and not ipaddress.ip_address(address[0]).is_loopback:
            raise SettingsError(
                f"other machines can reach {host}, so the console needs a token there: "
                "set SMS_AGENT_TOKEN or --token-file"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot listen on {host}:{port} ({error}); check --host and --port") from None
    # Connections inherit it. Without it, a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(
    listener: socket.socket, feeds: Feeds, token: str | None = None, hosts: Collection[str] = ()
) -> Iterator[str]:
    """Serve in the background, and give the address to open."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    host = f"[{host}]" if ":" in host else host
    with ExitStack() as stack:
        stack.enter_context(feeds)
        corrections = stack.enter_context(Corrections(feeds))
        threading.Thread(target=corrections.prepare, daemon=True).start()
        app = create_app(feeds, corrections, token, [*hosts, host])
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        gc.freeze()  # searching all of Numba for cycles would hold up a request now and then
        thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
        thread.start()
        try:
            yield f"http://{host}:{port}"
        finally:
            server.should_exit = True
            thread.join(10)
