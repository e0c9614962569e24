"""`sms-agent serve` beside FastAPI with fastText: requests a CPU second, and latency at a steady rate."""

import asyncio
import contextlib
import multiprocessing
import socket
import time

import numpy as np

from benchmarks.rig import Rig, cpu_seconds, parser, records
from tests.agent.serve.support import server
from tests.agents import command_line

CONNECTIONS = 32
RATE = 1000


def run_peer(listener, ready):
    """As FastAPI's guide has it, but with `async def`, which saves it a thread for each request."""
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel

    from benchmarks.peers import fasttext_model

    class Message(BaseModel):
        id: str
        sender: str
        text: str

    class Decision(BaseModel):
        id: str
        verdict: str
        probability: float
        message: Message

    app, model = FastAPI(), fasttext_model()

    @app.post("/v1/check")
    async def check(message: Message) -> Decision:
        (label,), (probability,) = model.predict(message.text.replace("\n", " "))
        return Decision(id=message.id, verdict=label[9:], probability=probability, message=message)

    ready.set()
    uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False, timeout_keep_alive=75)).run(
        [listener]
    )


@contextlib.contextmanager
def peer():
    context = multiprocessing.get_context("fork")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = context.Process(target=run_peer, args=(listener, ready := context.Event()), daemon=True)
        process.start()
        try:
            assert ready.wait(120), "the peer did not start"
            yield listener.getsockname()[1], process.pid
        finally:
            process.kill()


async def load(port, bodies, rate):
    """Seconds for each request. With a rate they count from when it was due, so a stall is not hidden."""
    head = b"POST /v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CONNECTIONS)]
    start, seconds = time.perf_counter(), []

    async def client(first, reader, writer):
        for number in range(first, len(bodies), CONNECTIONS):
            due = start + number / rate if rate else time.perf_counter()
            if rate:
                await asyncio.sleep(due - time.perf_counter())
            writer.write(head % len(bodies[number]) + bodies[number])
            headers = await reader.readuntil(b"\r\n\r\n")
            assert headers.startswith(b"HTTP/1.1 200"), headers
            await reader.readexactly(int(headers.partition(b"content-length: ")[2].partition(b"\r")[0]))
            seconds.append(time.perf_counter() - due)
        writer.close()

    await asyncio.gather(*(client(first, *connection) for first, connection in enumerate(connections)))
    return seconds


def measure(name, port, pid, count):
    def phase(total, rate, seed):
        bodies, before = records(total, seed)[0], cpu_seconds(pid)
        seconds = asyncio.run(load(port, bodies, rate))
        time.sleep(0.3)  # what is done after the answer counts too
        return total / (cpu_seconds(pid) - before), seconds

    asyncio.run(load(port, records(200, seed=9)[0], None))
    # Steady first: a server that has been quiet counts all that it sees as traffic, which costs most.
    steady, seconds = phase(10 * RATE, RATE, 0)
    busy, _ = phase(count, None, 1)
    median, p99 = 1000 * np.percentile(seconds, [50, 99])
    print(f"{name:24} {busy:10,.0f} {steady:10,.0f} {median:8.2f} {p99:8.2f}", flush=True)


def main():
    options = parser(__doc__)
    options.add_argument("--requests", type=int, default=60_000)
    arguments = options.parse_args()
    with Rig(arguments.bootstrap_servers) as rig:
        print(
            f"Requests a CPU second from {CONNECTIONS} busy connections and at {RATE:,} a second; ms at that rate"
        )
        print(f"{'':24} {'busy':>10} {'steady':>10} {'median':>8} {'p99':>8}")
        with peer() as (port, pid):
            measure("FastAPI with fastText", port, pid, arguments.requests)
        lines = {"serve": [], "serve with Kafka": command_line("serve", rig.connection("auto"), rig.topics())}
        for name, line in lines.items():
            with server(*line) as web:
                measure(name, web.base_url.port, web.pid, arguments.requests)


if __name__ == "__main__":
    main()
