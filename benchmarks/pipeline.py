"""Topic to topic, exactly once: the agent beside other pipelines, in messages a CPU second."""

import signal
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks import loads
from benchmarks import rig as rigging
from benchmarks.rig import Rig, cpu_seconds
from tests.agents import AgentProcess


class Pipeline(NamedTuple):
    runner: str  # the agent's client, or a function of `pipeline_peers`
    against: tuple[str, ...] = ()
    share: float = 1  # of a round's messages
    load: loads.Load = loads.PLAIN


PIPELINES = {
    "agent": Pipeline("librdkafka", ("fasttext", "copy")),
    "fasttext": Pipeline("librdkafka_fasttext"),
    "copy": Pipeline("librdkafka_copy"),
    "everything": Pipeline("librdkafka", ("agent",), load=loads.EVERYTHING),
    "parts": Pipeline("librdkafka", ("agent",), load=loads.PARTS),
    "avro": Pipeline("librdkafka", ("agent",), load=loads.AVRO),
    "kafka-python": Pipeline("kafka-python", ("kafka-python-copy",), 0.15),
    "kafka-python-copy": Pipeline("kafka_python_copy", share=0.15),
}
_WARM_UP = 2000


class Contender:
    """A pipeline in a process of its own, which is stopped except while it drains a backlog."""

    def __init__(self, rig, pipeline):
        self._rig, self._topics, runner = rig, rig.topics(), pipeline.runner
        if "_" in runner:
            peer = ["benchmarks.pipeline_peers", runner, rig.bootstrap, self._topics.topic_prefix]
            self._process = subprocess.Popen([sys.executable, "-m", *peer])
            rig.callback(lambda: (self._process.kill(), self._process.wait()))
        else:
            options = pipeline.load.prepare(rig, self._topics)
            agent = AgentProcess(rig.connection(runner), self._topics, "--session-timeout", 45, *options)
            self._process = rig.enter_context(agent).process

    def drain(self, values, keys):
        """Messages a CPU second, and a second."""
        self._process.send_signal(signal.SIGSTOP)
        self._rig.write(self._topics.inbound[0], values, keys)
        cpu, started = cpu_seconds(self._process.pid), time.monotonic()
        self._process.send_signal(signal.SIGCONT)
        self._rig.await_drained(self._topics.group_id, self._topics, self._process)
        spent = max(cpu_seconds(self._process.pid) - cpu, 0.01)
        return len(values) / spent, len(values) / (time.monotonic() - started)


def main(argv=None):
    parser = rigging.parser(__doc__)
    parser.add_argument("--messages", type=int, help="in a round (default: 500,000; embedded, 80,000)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PIPELINES, default=PIPELINES)
    given = parser.parse_args(argv)
    chosen = {name: PIPELINES[name] for name in given.only}

    rates = {name: [] for name in chosen}
    with Rig(given.bootstrap_servers) as rig:
        count = given.messages or (500_000 if rig.is_kafka else 80_000)
        contenders = {name: Contender(rig, pipeline) for name, pipeline in chosen.items()}
        for name, contender in contenders.items():
            contender.drain(*chosen[name].load.records(_WARM_UP))
        # They take turns, so that a change in the machine's load falls on all alike.
        for seed in range(1, given.rounds + 1):
            made = {load: load.records(count, seed) for load in {p.load for p in chosen.values()}}
            for name, pipeline in chosen.items():
                (values, keys), part = made[pipeline.load], slice(int(count * pipeline.share))
                rates[name].append(contenders[name].drain(values[part], keys[part]))

    print(f"{'median of ' + str(given.rounds) + ' rounds':34}{'a CPU second':>14}{'a second':>12}")
    for name, rounds in rates.items():
        by_cpu, by_clock = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:34}{by_cpu:14,.0f}{by_clock:12,.0f}")
    for ours, pipeline in chosen.items():
        for theirs in filter(rates.__contains__, pipeline.against):
            ratios = [a[0] / b[0] for a, b in zip(rates[ours], rates[theirs], strict=True)]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{ours} / {theirs}: {statistics.median(ratios):.2f}x ({spread})")


if __name__ == "__main__":
    main()
