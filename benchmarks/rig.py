"""What the stream's benchmarks share: a broker, traffic as a gateway writes it, and a process's costs."""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

import msgspec

from benchmarks.traffic import traffic
from sms_agent.bus import Outgoing, connect, lag, partitions_of
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.settings import Connection
from tests.brokers import fresh_topics

PARTITIONS = 6


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument(
        "--bootstrap-servers",
        default=os.environ.get("KAFKA_BOOTSTRAP"),
        help="Apache Kafka (default: KAFKA_BOOTSTRAP, else the embedded broker, with less load)",
    )
    return made


class Rig(contextlib.ExitStack):
    """Deletes the topics that it made when it is closed."""

    def __init__(self, bootstrap):
        super().__init__()
        self.is_kafka = bool(bootstrap)
        self.bootstrap = bootstrap or self.enter_context(EmbeddedBroker()).address
        self.client = self.enter_context(connect(Connection(self.bootstrap)))
        print(f"Broker: {'Apache Kafka' if self.is_kafka else 'embedded'}; {os.cpu_count()} cores")

    def topics(self):
        from confluent_kafka.admin import AdminClient

        topics = fresh_topics(self.bootstrap, PARTITIONS)
        admin = AdminClient({"bootstrap.servers": self.bootstrap})
        self.callback(lambda: [future.result() for future in admin.delete_topics(list(topics.all)).values()])
        return topics

    def folder(self):
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    def connection(self, client):
        return Connection(self.bootstrap, client=client)

    def write(self, topic, values, keys=None):
        with self.client.writer() as writer:
            writer.write(Outgoing(topic, values, keys))
            writer.flush()

    def lag(self, group, topics):
        return sum(lag(self.client, group, partitions_of(self.client, topics.inbound)).values())

    def await_drained(self, group, topics, process):
        while self.lag(group, topics):
            assert process.poll() is None, "the process under test has ended"
            time.sleep(0.1)


def messages(count, seed=0):
    """From a hundred thousand senders. No text repeats."""
    return [
        {"id": f"m{seed}-{number}", "sender": f"+4477009{number * 7919 % 100_000:05}", "text": text}
        for number, text in enumerate(traffic("english", count, seed))
    ]


def records(count, seed=0):
    """The values and keys of inbound records."""
    return encoded(messages(count, seed))


def encoded(sent, encode=msgspec.json.encode):
    return list(map(encode, sent)), [message["sender"].encode() for message in sent]


def cpu_seconds(pid):
    """Of all its threads, in user and system mode. Linux only."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmHWM"):
    """Resident memory: its peak, or with "VmRSS" its present size."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6
