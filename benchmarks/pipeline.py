"""Topic to topic, exactly once: the agent beside other pipelines, in messages a CPU second."""

import signal
import statistics
import subprocess
import sys
import time
from importlib.util import find_spec

from benchmarks import rig as rigging
from benchmarks.rig import Rig, cpu_seconds, records
from tests.agents import AgentProcess

# Each pipeline's name, the client or the peer that runs it, and its share of the messages.
PIPELINES = {
    "agent, librdkafka": ("librdkafka", 1),
    "librdkafka + msgspec + fastText": ("librdkafka_fasttext", 1),
    "librdkafka, copying only": ("librdkafka_copy", 1),
    "Quix Streams + River": ("quix_river", 0.05),
    "agent, kafka-python": ("kafka-python", 0.15),
    "kafka-python, copying only": ("kafka_python_copy", 0.15),
}
RATIOS = (
    ("agent, librdkafka", "librdkafka + msgspec + fastText", "at least 2"),
    ("agent, librdkafka", "Quix Streams + River", "at least 20"),
    ("agent, librdkafka", "librdkafka, copying only", "none"),
    ("agent, kafka-python", "kafka-python, copying only", "at least 0.75"),
)
_WARM_UP = 2000


class Contender:
    """A pipeline in a process of its own, which is stopped except while it drains a backlog."""

    def __init__(self, rig, runner):
        self._rig, self._topics = rig, rig.topics()
        if "_" in runner:
            peer = ["benchmarks.pipeline_peers", runner, rig.bootstrap, self._topics.topic_prefix]
            self._process = subprocess.Popen([sys.executable, "-m", *peer])
            rig.callback(lambda: (self._process.kill(), self._process.wait()))
        else:
            agent = AgentProcess(rig.connection(runner), self._topics, "--session-timeout", 45)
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
    parser.add_argument("--only", default="", help="pipelines whose name holds this")
    given = parser.parse_args(argv)
    chosen = {name: how for name, how in PIPELINES.items() if given.only in name}
    if not find_spec("quixstreams") and chosen.pop("Quix Streams + River", None):
        print("Quix Streams is not installed; it is in the 'bench' extra")

    rates = {name: [] for name in chosen}
    with Rig(given.bootstrap_servers) as rig:
        count = given.messages or (500_000 if rig.is_kafka else 80_000)
        contenders = {name: Contender(rig, runner) for name, (runner, _) in chosen.items()}
        for contender in contenders.values():
            contender.drain(*records(_WARM_UP))
        # They take turns, so that a change in the machine's load falls on all alike.
        for seed in range(1, given.rounds + 1):
            values, keys = records(count, seed)
            for name, (_, share) in chosen.items():
                part = slice(int(count * share))
                rates[name].append(contenders[name].drain(values[part], keys[part]))

    print(f"{'median of ' + str(given.rounds) + ' rounds':34}{'a CPU second':>14}{'a second':>12}")
    for name, rounds in rates.items():
        by_cpu, by_clock = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:34}{by_cpu:14,.0f}{by_clock:12,.0f}")
    for ours, theirs, target in RATIOS:
        if ours in rates and theirs in rates:
            ratios = [a[0] / b[0] for a, b in zip(rates[ours], rates[theirs], strict=True)]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{ours} / {theirs}: {statistics.median(ratios):.2f}x ({spread}; target: {target})")


if __name__ == "__main__":
    main()
