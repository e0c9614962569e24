"""Serve the review console: unsure messages to settle, live verdicts, and the live model to try."""

import contextlib
import logging
import signal
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sms_agent.options import SettingsError, option, secret
from sms_agent.settings import Connection, Layout, Scoring, Topics

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    host: str = option("127.0.0.1", "the address to listen on; any but loopback needs a token", "ADDRESS")
    port: int = option(8080, "the console's port; 0 takes a free one", "N", within=(0, 65535))
    token: str | None = option(None, "what reviewers sign in with", secret=True)
    token_file: Path | None = option(None, "holds the token to sign in with; or set SMS_AGENT_TOKEN", "FILE")
    allowed_host: tuple[str, ...] = option(
        (),
        "a name by which browsers reach the console, besides localhost; can be repeated",
        "NAME",
        separator=",",
    )
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring


def require_extra() -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise SettingsError("the console needs the 'console' extra: pip install starlette uvicorn")


def run(options: Options) -> int:
    require_extra()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from sms_agent.bus import Interrupted, connect
    from sms_agent.console.feeds import Feeds
    from sms_agent.console.server import listen, serving

    token = secret(options.token, options.token_file)
    with contextlib.suppress(KeyboardInterrupt), listen(options.host, options.port, token) as listener:
        feeds = Feeds(options.connection, options.topics, options.layout, options.scoring)
        # A wrong password ends it here. A broker that is away is for the page to report.
        with contextlib.suppress(Interrupted):
            connect(options.connection).close()
        with serving(listener, feeds, token, [options.host, *options.allowed_host]) as address:
            log.info("The console is at %s", address)
            while True:
                time.sleep(3600)
    return 0
