"""The agent under strain: a long backlog, a million labels, and the death of a neighbour."""

import signal
import time

import msgspec

from benchmarks import loads
from benchmarks import rig as rigging
from benchmarks.latency import Probe, message_latencies
from benchmarks.rig import Rig, megabytes, records
from sms_agent.bus import connect
from sms_agent.settings import Connection
from tests import proxy
from tests.agents import AgentProcess, read, write
from tests.brokers import CLIENTS
from tests.chaos.storm import Load, Victim
from tests.waiting import wait_for


def backlog(rig, client, count):
    values, keys = records(min(count, 200_000))
    bulky = [b'{"text": "See you at six", "attachment": "%b"}' % (b"x" * 500_000)] * (count // 2000)
    sizes = {"a tenth of it": (values[: count // 10], 1), "the backlog": (values, count // len(values))}
    for name, (part, times) in (sizes | {"records of 500 kB": (bulky, 1)}).items():
        topics = rig.topics()
        for _ in range(times):
            rig.write(topics.inbound[0], part, keys[: len(part)])
        with AgentProcess(rig.connection(client), topics) as agent:
            rig.await_drained(topics.group_id, topics, agent.process)
            peak = megabytes(agent.process.pid)
        print(f"  {name}, {len(part) * times:,} records: peak {peak:.0f} MB  (target: 400 MB)")

    topics = rig.topics()
    rig.write(topics.inbound[0], values, keys)
    with Victim(rig.connection(client), topics, ["--stall-timeout", 600]) as victim:
        victim.proxy.swallowed = proxy.PRODUCE
        wait_for(lambda: victim.agent.metric("sms_aborts_total") >= 8, 300)
        victim.proxy.swallowed = None
        rig.await_drained(topics.group_id, topics, victim.agent.process)
        print(
            f"  an output that fails 8 times: peak {megabytes(victim.agent.process.pid):.0f} MB  (target: 400 MB)"
        )


def packed(rig, client, _):
    """Backlogs that are tiny on the wire. U+FDFA then grows eighteenfold when it is normalised."""
    zstd = Connection(rig.bootstrap, "librdkafka", client_property=("producer.compression.type=zstd",))
    for name, text, count in ("one letter", "a" * 40_000, 10_000), ("U+FDFA", "\ufdfa" * 40_000, 3000):
        topics = rig.topics()
        with connect(zstd) as sender:
            write(sender, topics.inbound[0], [msgspec.json.encode({"text": text})] * count)
        with AgentProcess(rig.connection(client), topics) as agent:
            rig.await_drained(topics.group_id, topics, agent.process)
            print(f"  {count:,} texts of {name}, 40,000 times: peak {megabytes(agent.process.pid):.0f} MB")


def traffic(rig, client, count):
    topics, (values, keys) = rig.topics(), records(count // (1 if client == "librdkafka" else 5))
    rig.write(topics.inbound[0], values, keys)
    with AgentProcess(rig.connection(client), topics) as agent:
        rig.await_drained(topics.group_id, topics, agent.process)
        agent.stop()
    shared = sum(len(record.value) for record in read(rig.client, topics.traffic))
    share = shared / sum(map(len, values))
    print(f"  {len(values):,} at full speed: {shared:,} bytes of summaries, {share:.3%} of inbound")


def labels(rig, client, count):
    values, topics, folder = loads.labels(count), rig.topics(), rig.folder()

    with AgentProcess(rig.connection(client), topics, "--state-dir", folder / "burst") as agent:
        probe = Probe(rig, topics)
        message_latencies(probe, 100, 1, seed=0)
        unlabelled = megabytes(agent.process.pid)
        agent.process.send_signal(signal.SIGSTOP)
        rig.write(topics.feedback, values)
        agent.process.send_signal(signal.SIGCONT)
        waits, seed = [], 0
        while agent.metric("sms_model_labels") < count:  # no two of these labels share a text
            waits += message_latencies(probe, 100, 3, seed := seed + 1, settling=0)
        print(f"  during a burst of {count:,} labels, the longest wait: {max(waits):.2f} s")
        agent.stop()

    for name, target in ("full replay", 60), ("restart from a snapshot", 5):
        started = time.monotonic()
        with AgentProcess(rig.connection(client), topics, "--state-dir", folder / "restart") as agent:
            seconds = time.monotonic() - started
            if name == "full replay":
                wait_for(lambda: agent.metric("sms_last_snapshot_timestamp_seconds"))
            more = [megabytes(agent.process.pid, field) - unlabelled for field in ("VmRSS", "VmHWM")]
            agent.stop()
        print(
            f"  {name}: {seconds:.1f} s, {more[0]:.0f} MB more, {more[1]:.0f} at peak  (targets: {target} s, 300 MB)"
        )


def takeover(rig, client, _):
    """The worst case: killed with its transaction open, so the broker must expire that too."""
    seconds = []
    for _ in range(3):
        topics = rig.topics()
        with (
            AgentProcess(rig.connection(client), topics) as survivor,
            Victim(rig.connection(client), topics, []) as victim,
            rig.client.writer() as writer,
        ):
            load = Load(writer, topics, seed=0)
            wait_for(lambda load=load: load.send(50) or victim.agent.metric("sms_verdicts_total"), 180)
            victim.proxy.freeze_at(proxy.END_TRANSACTION, delivered=False)
            wait_for(lambda load=load: load.send(50) or victim.proxy.trapped.wait(0.1))
            victim.agent.kill()
            killed = time.monotonic()
            victim.proxy.cut()
            rig.await_drained(topics.group_id, topics, survivor.process)
            seconds.append(time.monotonic() - killed)
    print(f"  takeover after kill -9: {', '.join(f'{s:.1f}' for s in seconds)} s  (target: 15 s)")


def main(argv=None):
    trials = {"backlog": (backlog, 2_000_000), "labels": (labels, 1_000_000), "takeover": (takeover, 0)}
    trials |= {"packed": (packed, 0), "traffic": (traffic, 1_000_000)}
    parser = rigging.parser(__doc__)
    parser.add_argument("--client", choices=CLIENTS, action="append")
    parser.add_argument("--only", choices=trials, action="append")
    given = parser.parse_args(argv)
    if not given.bootstrap_servers:
        print("These need Apache Kafka: the embedded broker neither limits fetches nor evicts members.")
        return
    for client in given.client or CLIENTS:
        for name in given.only or trials:
            with Rig(given.bootstrap_servers) as rig:
                print(f"{client}: {name}")
                trial, size = trials[name]
                trial(rig, client, size)


if __name__ == "__main__":
    main()
