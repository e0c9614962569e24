"""Runs the console: its readers and its web server."""

import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sms_agent.console.app import create_app
from sms_agent.console.corrections import Corrections
from sms_agent.console.feeds import Feeds
from sms_agent.console.reviewers import Reviewers
from sms_agent.web.server import address_of, running


@contextmanager
def serving(
    listener: socket.socket, feeds: Feeds, reviewers: Reviewers, hosts: Collection[str] = ()
) -> Iterator[str]:
    """Serve in the background, and give the address to open."""
    address = address_of(listener)
    with feeds, Corrections(feeds) as corrections:
        threading.Thread(target=corrections.prepare, daemon=True).start()
        with running(listener, create_app(feeds, corrections, reviewers, [*hosts, address])):
            yield address
