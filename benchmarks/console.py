"""The console's start, answers and memory: at a usual size, at ten times that, and beside an agent at full speed.

python -m benchmarks.console HOST:PORT

It needs Apache Kafka, since the embedded broker is not made for such backlogs, and Linux, for /proc.
"""

import argparse
import json
import os
import statistics
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen

from benchmarks.traffic import labelled_traffic
from sms_agent.bus import Outgoing, connect, lag, partitions_of
from sms_agent.bus.embedded import free_port
from sms_agent.settings import Connection
from tests.agent.console.support import Web
from tests.agents import AgentProcess, command_line
from tests.brokers import fresh_topics
from tests.waiting import wait_for

USUAL_MESSAGES, USUAL_LABELS, FLOOD = 100_000, 20_000, 6_000_000
# A low threshold sends far more to review than is usual.
SCORING = ("--unsure-threshold", "0.05")


def publish(client, topic, documents, times=1):
    values = [json.dumps(document).encode() for document in documents]
    with client.writer() as writer:
        for _ in range(times):
            writer.write(Outgoing(topic, values))
        writer.flush()


@contextmanager
def console(connection, topics):
    port, start = free_port(), time.perf_counter()
    line = command_line("console", connection, topics, "--port", port, "--log-level", "warning", *SCORING)
    with Popen([sys.executable, "-m", "sms_agent", *line]) as process, Web(f"http://127.0.0.1:{port}") as web:
        try:
            wait_for(lambda: web.status().get("ready"), 300)
            print(f"  ready in {time.perf_counter() - start:.1f} s")
            yield web, Path(f"/proc/{process.pid}")
        finally:
            process.terminate()


def cpu_seconds(proc):
    return sum(map(int, (proc / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def browse(web, proc, until):
    """A busy reviewer: every kind of request, twice a second."""
    calls = {
        "review": lambda: web.call("review"),
        "live": lambda: web.call("live"),
        "search": lambda: web.call("live", search="parcel"),
        "explain": lambda: web.call("explain", text="Your parcel is waiting at example.com/1234"),
        "label": lambda: web.call("label", text=f"see you in {time.time()} minutes then", label="ham"),
    }
    times = {name: [] for name in calls}
    start, cpu = time.perf_counter(), cpu_seconds(proc)
    while not until():
        for name, call in calls.items():
            before = time.perf_counter()
            call()
            times[name].append(1000 * (time.perf_counter() - before))
        time.sleep(0.5)
    share = (cpu_seconds(proc) - cpu) / (time.perf_counter() - start)
    peak = int((proc / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    print("  ms, median/worst:", *(f"{n} {statistics.median(t):.0f}/{max(t):.0f}" for n, t in times.items()))
    print(f"  {share:.0%} of a core, {peak:.0f} MB at most, {web.status()['waiting']:,} groups waiting")


def main(bootstrap):
    connection = Connection(bootstrap)
    texts, spam = labelled_traffic(10 * USUAL_LABELS)
    messages = [{"text": text} for text in texts[:USUAL_MESSAGES]]
    labels = [{"text": text, "label": "spam" if s else "ham"} for text, s in zip(texts, spam, strict=True)]
    with connect(connection) as client:

        def drained(topics):
            return not any(lag(client, topics.group_id, partitions_of(client, topics.inbound)).values())

        for scale in 1, 10:
            print(f"{scale * USUAL_MESSAGES:,} verdicts and {scale * USUAL_LABELS:,} labels in the topics")
            topics = fresh_topics(bootstrap, 6)
            publish(client, topics.feedback, labels[: scale * USUAL_LABELS])
            publish(client, topics.inbound[0], messages, scale)
            with AgentProcess(connection, topics, *SCORING):
                wait_for(lambda topics=topics: drained(topics), 300)
            with console(connection, topics) as (web, proc):
                end = time.monotonic() + 8
                browse(web, proc, lambda end=end: time.monotonic() > end)

        print(f"While an agent drains {FLOOD:,} messages")
        topics = fresh_topics(bootstrap, 6)
        publish(client, topics.inbound[0], messages, FLOOD // len(messages))
        with console(connection, topics) as (web, proc), AgentProcess(connection, topics, *SCORING):
            start = time.perf_counter()
            browse(web, proc, lambda: drained(topics))
            print(f"  the agent decided on about {FLOOD / (time.perf_counter() - start):,.0f} a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bootstrap", metavar="HOST:PORT", help="a broker to use")
    main(parser.parse_args().bootstrap)
