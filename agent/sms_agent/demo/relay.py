"""Stands between the embedded broker and its clients, and keeps them from spinning.

Kafka holds a fetch until there is something to send. This broker answers at once, and so is asked again at once.
"""

import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_HOST = "127.0.0.1"
_FETCH = (1).to_bytes(2)
BETWEEN_FETCHES = 0.15  # seconds, on one connection


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 128


@contextmanager
def relayed(broker_port: int) -> Iterator[str]:
    """Gives the address for clients."""

    def serve(client: socket.socket, *_: object) -> None:
        with suppress(OSError), socket.create_connection((_HOST, broker_port)) as broker:
            threading.Thread(target=answer, args=(broker, client), daemon=True).start()
            due = 0.0
            for request in _frames(client, broker):
                if request[4:6] == _FETCH:
                    time.sleep(max(0, due - time.monotonic()))
                    due = time.monotonic() + BETWEEN_FETCHES
                broker.sendall(request)

    def answer(broker: socket.socket, client: socket.socket) -> None:
        # The broker gives out its own address, as a name and a port, and clients must come back here.
        theirs, ours = (_HOST.encode() + number.to_bytes(4) for number in (broker_port, port))
        with suppress(OSError):
            for response in _frames(broker, client):
                client.sendall(response.replace(theirs, ours))

    with _Server((_HOST, 0), serve) as server:  # type: ignore[arg-type]
        port = server.socket.getsockname()[1]
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"{_HOST}:{port}"
        finally:
            server.shutdown()


def _frames(source: socket.socket, target: socket.socket) -> Iterator[bytes]:
    """Each with its length in front. When the source ends, so does the target."""
    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        with source.makefile("rb") as stream:
            while length := stream.read(4):
                yield length + stream.read(int.from_bytes(length))
    finally:
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
