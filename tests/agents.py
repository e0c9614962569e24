"""Real `sms-agent run` processes, and the records that go in and come out."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from sms_agent.bus import Outgoing, TopicReader
from sms_agent.bus.embedded import free_port
from tests.waiting import wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Usage(NamedTuple):
    threads: int
    descriptors: int
    megabytes: int
    peak_megabytes: int


def command_line(command, connection, topics, *arguments):
    return [
        *(command, "--bootstrap-servers", connection.bootstrap_servers, "--client", connection.client),
        *("--topic-prefix", topics.topic_prefix, *map(str, arguments)),
    ]


class AgentProcess:
    """Starts at once. As a context manager it waits until it is ready, and is killed at the end."""

    def __init__(self, connection, topics, *arguments, env=None):
        self.port = free_port()
        descriptor, self._log = tempfile.mkstemp(prefix="sms-agent-", suffix=".log")
        line = command_line("run", connection, topics, "--metrics-port", self.port, *arguments)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sms_agent", *line],
            stdout=descriptor,
            stderr=descriptor,
            env=os.environ | (env or {}),
        )
        os.close(descriptor)

    def __enter__(self):
        try:
            return self.wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, failure, *_):
        if failure:
            print(self.log)
        self.kill()

    @property
    def log(self):
        return Path(self._log).read_text() if os.path.exists(self._log) else self._last_log

    def wait_until_ready(self, timeout=180):
        """The first start after a change to the kernel compiles it."""

        def ready():
            assert self.process.poll() is None, self.log
            return self.get("/readyz")[0] == 200

        wait_for(ready, timeout)
        return self

    def get(self, path):
        try:
            with _DIRECT.open(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        found = [sample for family in families for sample in family.samples if sample.name == name]
        return [sample for sample in found if labels.items() <= sample.labels.items()]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    @property
    def model(self):
        return next((sample.labels["model"] for sample in self.samples("sms_model_info")), None)

    @property
    def traffic(self):
        return self.metric("sms_traffic_messages"), self.metric("sms_traffic_slots")

    @property
    def hazards(self):
        return {(sample.labels["kind"], sample.labels["topic"]) for sample in self.samples("sms_hazard")}

    @property
    def usage(self):
        """On Linux."""
        folder = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        now, peak = (int(status[name].split()[0]) >> 10 for name in ("VmRSS", "VmHWM"))
        return Usage(int(status["Threads"]), len(os.listdir(folder / "fd")), now, peak)

    @contextlib.contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._last_log = self.log
        Path(self._log).unlink(missing_ok=True)


def write(client, topic, values, keys=None, headers=None):
    """Anything but bytes and None is written as JSON."""
    values = [v if v is None or isinstance(v, bytes) else json.dumps(v).encode() for v in values]
    with client.writer() as writer:
        writer.write(Outgoing(topic, values, keys, headers))
        writer.flush()


def read(client, *topics, count=0, timeout=30, **where):
    """Every committed record, once there are at least `count`."""
    with TopicReader(client, topics, **where) as reader:
        records = [record for batch in reader.catch_up() for record in batch]
        wait_for(
            lambda: len(records) >= count or records.extend(reader.poll(5000)), timeout, f"{count} records"
        )
    return records


def decisions(client, topics, count):
    """By id; an id that came out twice fails the test."""
    found = [json.loads(record.value) for record in read(client, topics.ham, topics.spam, count=count)]
    by_id = {decision["id"]: decision for decision in found}
    assert len(by_id) == len(found)
    return by_id
