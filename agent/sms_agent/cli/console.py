"""Serve the review console: unsure messages to settle, live verdicts, and the live model to try."""

import contextlib
import logging
import time
from dataclasses import dataclass
from pathlib import Path

from sms_agent.cli.memory import share_one_heap
from sms_agent.options import option
from sms_agent.settings import Connection, Layout, Scoring, Topics
from sms_agent.web.settings import Listening, require_extra
from sms_agent.web.stopping import interrupt_on_sigterm

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    port: int = option(8080, "the console's port; 0 takes a free one", "N", within=(0, 65535))
    reviewers_file: Path | None = option(None, 'a line NAME = "TOKEN" for each reviewer', "FILE")
    user_header: str | None = option(None, "the header in which a trusted proxy names the reviewer", "NAME")
    listening: Listening
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring


def run(options: Options) -> int:
    require_extra()
    share_one_heap()
    interrupt_on_sigterm()

    from sms_agent.bus import Interrupted, connect
    from sms_agent.console.feeds import Feeds
    from sms_agent.console.reviewers import Reviewers, read_tokens
    from sms_agent.console.server import serving
    from sms_agent.web.server import listen

    host, token = options.listening.host, options.listening.read_token()
    reviewers = Reviewers(token, read_tokens(options.reviewers_file), options.user_header)
    with contextlib.suppress(KeyboardInterrupt), listen(host, options.port, reviewers.any_token) as listener:
        feeds = Feeds(options.connection, options.topics, options.layout, options.scoring)
        # A wrong password ends it here. A broker that is away is for the page to report.
        with contextlib.suppress(Interrupted):
            connect(options.connection).close()
        with serving(listener, feeds, reviewers, [host, *options.listening.allowed_host]) as address:
            log.info("The console is at %s", address)
            while True:
                time.sleep(3600)
    return 0
