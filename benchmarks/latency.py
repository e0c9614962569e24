"""How soon the agent answers: to a message, to a label and to being started; and what it costs when idle."""

import statistics
import threading
import time

import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks import rig as rigging
from benchmarks.rig import PARTITIONS, Rig, cpu_seconds, records
from sms_agent.wire.labels import encode_label
from tests.agents import AgentProcess
from tests.brokers import CLIENTS

NOTICE = "Our choir meets in the small hall on Thursday, bring the blue folder"
_SETTLING_SECONDS = 2


class Decision(msgspec.Struct):
    id: str
    verdict: str


class Probe:
    """Writes records, and notes when a `read_committed` consumer first sees each verdict."""

    def __init__(self, rig, topics):
        self.topics, self.sent, self.arrived = topics, {}, {}
        common = {"bootstrap.servers": rig.bootstrap, "socket.nagle.disable": True}
        self.producer = Producer(common)  # waits up to 5 ms to fill a batch, which counts against us
        self._consumer = Consumer(common | {"group.id": "probe", "enable.auto.commit": False})
        self._consumer.assign(
            [TopicPartition(t, n, 0) for t in (topics.ham, topics.spam) for n in range(PARTITIONS)]
        )
        self._stopping = threading.Event()
        listener = threading.Thread(target=self._listen)
        listener.start()
        rig.callback(self.producer.flush, 10)
        rig.callback(lambda: (self._stopping.set(), listener.join(), self._consumer.close()))

    def send(self, identity, value, key=None):
        self.sent[identity] = time.perf_counter()
        self.producer.produce(self.topics.inbound[0], value, key)

    def await_all(self):
        deadline = time.monotonic() + 120
        while len(self.arrived) < len(self.sent):
            assert time.monotonic() < deadline, "some verdicts never came"
            self.producer.poll(0.01)

    def _listen(self):
        decode = msgspec.json.Decoder(Decision).decode
        while not self._stopping.is_set():
            if first := self._consumer.poll(0.1):
                messages, now = [first, *self._consumer.consume(10_000, 0)], time.perf_counter()
                for decision in (decode(message.value()) for message in messages):
                    self.arrived[decision.id] = now, decision.verdict


def message_latencies(probe, rate, seconds, seed, settling=_SETTLING_SECONDS):
    values, keys = records(rate * (seconds + settling), seed)
    ids = [f"m{seed}-{number}" for number in range(len(values))]
    started = time.perf_counter()
    for number, record in enumerate(zip(ids, values, keys, strict=True)):
        if (early := started + number / rate - time.perf_counter()) > 0.001:
            probe.producer.poll(0)
            time.sleep(early)
        probe.send(*record)
    probe.await_all()
    return [probe.arrived[i][0] - probe.sent[i] for i in ids[rate * settling :]]


def label_latencies(probe, count):
    """From writing a label until a changed verdict is committed, sending its text every 10 ms."""
    latencies = []
    for turn in range(count):
        label, ids = ("spam", "ham")[turn % 2], []
        time.sleep(0.05 + turn * 0.037 % 0.2)
        started = time.perf_counter()
        probe.producer.produce(probe.topics.feedback, encode_label(NOTICE, label))
        while not (changed := [probe.arrived[i][0] for i in ids if probe.arrived.get(i, (0, 0))[1] == label]):
            assert len(ids) < 3000, "the verdict never changed"
            ids.append(f"label{turn}-{len(ids)}")
            probe.send(ids[-1], msgspec.json.encode({"id": ids[-1], "text": NOTICE}))
            time.sleep(0.01)
        latencies.append(min(changed) - started)
        probe.await_all()
    return latencies


def seconds_to_ready(rig, client, topics):
    started = time.monotonic()
    with AgentProcess(rig.connection(client), topics) as agent:
        seconds = time.monotonic() - started
        agent.stop()
    return seconds


def idle_share(agent, seconds):
    time.sleep(_SETTLING_SECONDS)
    before = cpu_seconds(agent.process.pid)
    time.sleep(seconds)
    return (cpu_seconds(agent.process.pid) - before) / seconds


def main(argv=None):
    parser = rigging.parser(__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="for each measurement")
    parser.add_argument("--client", choices=CLIENTS, action="append")
    given = parser.parse_args(argv)

    def show(what, latencies, target):
        p50, p99 = np.percentile(latencies, [50, 99]) * 1000
        print(
            f"  {what:30} p50 {p50:5.0f} ms  p99 {p99:5.0f} ms  (of {len(latencies):,}; target: p99 {target} ms)"
        )

    for client in given.client or CLIENTS:
        with Rig(given.bootstrap_servers) as rig:
            print(client)
            topics = rig.topics()
            ready = statistics.median(seconds_to_ready(rig, client, topics) for _ in range(5))
            print(f"  {'start to ready':30} {ready:.1f} s  (median of 5; target: 3 s)")
            agent = rig.enter_context(AgentProcess(rig.connection(client), topics))
            print(f"  {'idle':30} {idle_share(agent, given.seconds):.1%} of a core  (target: 2%)")
            probe = Probe(rig, topics)
            for seed, rate in enumerate((10, 10_000)):
                show(f"{rate:,} messages a second", message_latencies(probe, rate, given.seconds, seed), 50)
            show("label to changed verdict", label_latencies(probe, 5 * given.seconds), 250)


if __name__ == "__main__":
    main()
