"""Three agents under load, while a seeded sequence of faults strikes them and their brokers."""

import contextlib
import dataclasses
import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sms_agent.bus import Interrupted, Outgoing, connect, lag, partitions_of
from sms_agent.settings import Connection
from tests import proxy
from tests.agents import AgentProcess
from tests.brokers import fresh_topics
from tests.chaos.verifier import verify
from tests.waiting import wait_for

SESSION_TIMEOUT = 6
# An agent has seven clients, and each may yet meet every broker, as a leader and as a coordinator.
SLACK_THREADS = 7 * (3 + 1)
SLACK_DESCRIPTORS = 3 * SLACK_THREADS  # librdkafka gives each such thread a socket and a pipe
AGENT_FAULTS = ("kill_in_commit", "cut_in_commit", "pause", "kill", "cut", "restart")
BROKER_FAULTS = ("kill_broker", "roll_brokers")
_AMONG_THEM = ("kill_broker", *BROKER_FAULTS)
TEXTS = (
    "Running {} minutes late: {}, {} and {} first, then {}, {} or {}",
    "Your code is {}. Do not share it with anyone",
    "URGENT! You have won a {} pound prize. Call 09061701461 to claim",
    "Parcel {} is on hold, pay the fee at redeliver-now.example.top/pay",
    "Привет, встретимся в {}",
)
WORDS = """lunch garden kitchen train dog cat film school coffee milk bread cake football beach park river uncle
sister friend coat bag book chair window shower laundry homework dinner music teacher""".split()  # noqa: SIM905
STEPS = {
    "exactly-once": (
        proxy.ADD_PARTITIONS,
        proxy.PRODUCE,
        proxy.ADD_OFFSETS,
        proxy.TRANSACTION_OFFSETS,
        proxy.END_TRANSACTION,
    ),
    "at-least-once": (proxy.PRODUCE, proxy.OFFSET_COMMIT),
}


def _text(kind, number):
    """Wordings keep changing, so that there is always traffic to share."""
    if number % 200 == 0:
        return " ".join(random.Random(number).sample(WORDS, 9))
    return TEXTS[kind % len(TEXTS)].format(
        number, *(WORDS[number // step % 30] for step in (1, 7, 31, 97, 211, 6007))
    )


def _message(number):
    ref, place = divmod(number, 40)
    if place in (3, 31):
        part = {"ref": 2 * ref, "number": 1 + (ref + (place == 3)) % 2, "of": 2}
    elif place == 17:
        part = {"ref": 2 * ref + 1, "number": 1, "of": 2}
    else:
        return {"id": number, "text": _text(number, number)}
    return {"id": number, "text": _text(ref, number), "part": part}


class Load:
    """Numbered messages under a few hundred keys, with a bad record and a label now and then.

    Of every forty, two are the parts of one message, in either order, and one is a part whose other never comes.
    """

    def __init__(self, writer, topics, seed):
        self._writer, self._topics, self._random = writer, topics, random.Random(seed)
        self.sent = 0

    def send(self, count):
        numbers = range(self.sent, self.sent + count)
        self.sent += count
        messages = list(map(_message, numbers))
        values = [json.dumps(message).encode() for message in messages]
        keys = [
            b"%d" % (m["part"]["ref"] % 299 if "part" in m else self._random.randrange(300)) for m in messages
        ]
        self._writer.write(Outgoing(self._topics.inbound[0], values, keys))
        if count and self._random.random() < 0.2:
            self._writer.send(self._topics.inbound[0], b"bad %d" % self.sent)
            text = f"The rota for ward {self._random.randrange(40)} is pinned up by the lifts"
            label = {"text": text, "label": self._random.choice(["ham", "spam", "forget"])}
            self._writer.send(self._topics.feedback, json.dumps(label).encode())
        self._writer.flush()


class Victim:
    """An agent with a proxy and a state folder of its own, which comes back when it is killed."""

    def __init__(self, connection, topics, arguments):
        self.client, self.proxy = connection.client, proxy.Proxy(connection.bootstrap_servers)
        through_proxy = dataclasses.replace(connection, bootstrap_servers=self.proxy.address)
        self._start = lambda: AgentProcess(through_proxy, topics, *arguments)
        self.agent = self._start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.agent.__exit__(*failure)
        self.proxy.__exit__()

    def kill(self):
        self.agent.kill()
        self.proxy.cut()
        self.proxy.thaw()
        self.agent = self._start()

    def restart(self):
        assert self.agent.stop() == 0
        self.kill()


class Storm:
    def __init__(self, connection, *, seed, faults, messages, evicts, delivery="exactly-once", **wider):
        """`evicts`: whether the broker drops silent members and expires transactions, as Kafka does.

        `wider` may give the agents' `clients`, a `cluster` whose brokers are struck too, and `only` some faults.
        """
        self._connection, self._seed, self._faults, self._messages = connection, seed, faults, messages
        self._evicts, self._delivery = evicts, delivery
        self._clients, self._cluster = wider.get("clients", [connection.client]), wider.get("cluster")
        self._kinds = wider.get("only") or 3 * AGENT_FAULTS + (_AMONG_THEM if self._cluster else ())
        self._random = random.Random(seed)
        self.struck = Counter()
        self.usage = defaultdict(list)
        """By client, what its agents held each time that they had settled."""

    def run(self, report=lambda line: None):
        bootstrap = self._connection.bootstrap_servers
        self._topics = topics = fresh_topics(bootstrap, partitions=6)
        with contextlib.ExitStack() as parts:
            self._client = client = parts.enter_context(connect(Connection(bootstrap)))
            folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
            self._victims = victims = [parts.enter_context(self._victim(folder, n)) for n in range(3)]
            self._load = Load(parts.enter_context(client.writer()), topics, self._seed)
            self._inputs = partitions_of(client, [*topics.inbound, topics.feedback])

            self._settle()
            for number, fault in enumerate(self._plan(), 1):
                self._quota = self._messages * number // self._faults
                victim = self._random.choice(victims)
                victim.agent.wait_until_ready()
                self._keep_sending(0.3)
                getattr(self, f"_{fault}")(victim)
                self.struck[fault] += 1
                self._load.send(self._quota - self._load.sent)
                report(f"{number:3} {fault:15} {self._load.sent:,} sent")
                # Without a rest, most faults would find an idle agent. With only rests, none would overlap.
                if self._random.random() < 0.6:
                    self._settle()
            self._settle()
            wait_for(lambda: not any(victim.agent.metric("sms_feedback_lag") for victim in victims))
            with contextlib.suppress(AssertionError):  # the verifier is the judge of that
                wait_for(lambda: len(set(self._models())) == 1, 60)
            return verify(bootstrap, topics, self._models())

    @property
    def leaks(self):
        """The clients whose agents came to hold more than a connection to every broker accounts for."""
        return [
            client
            for client, (first, *later) in self.usage.items()
            if any(
                u.threads > first.threads + SLACK_THREADS
                or u.descriptors > first.descriptors + SLACK_DESCRIPTORS
                for u in later
            )
        ]

    def _models(self):
        """The base and the labels, and the traffic."""
        return [(victim.agent.model, victim.agent.traffic) for victim in self._victims]

    def _settle(self):
        def drained():
            with contextlib.suppress(Interrupted):
                return not any(lag(self._client, self._topics.group_id, self._inputs).values())

        for victim in self._victims:
            victim.agent.wait_until_ready()
        wait_for(drained, 180, "no lag")
        for victim in self._victims if sys.platform == "linux" else ():
            self.usage[victim.client].append(victim.agent.usage)

    def _victim(self, folder, number):
        arguments = ["--state-dir", folder / str(number), "--snapshot-interval", 2, "--stall-timeout", 150]
        arguments += ["--session-timeout", SESSION_TIMEOUT, "--delivery", self._delivery]
        if number == 0 or not self._evicts:
            arguments += ["--instance-id", f"agent{number}"]
        client = self._clients[number % len(self._clients)]
        return Victim(dataclasses.replace(self._connection, client=client), self._topics, arguments)

    def _plan(self):
        plan = [self._kinds[number % len(self._kinds)] for number in range(self._faults)]
        self._random.shuffle(plan)
        return plan

    def _keep_sending(self, seconds, until=lambda: False):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until():
            left = self._quota - self._load.sent
            # Tapering, so that a long fault meets messages to its end.
            self._load.send(min(left, 1 + left // 40 if left > 2000 else 4))
            time.sleep(0.02)

    def _freeze_in_commit(self, victim):
        victim.proxy.freeze_at(self._random.choice(STEPS[self._delivery]), self._random.random() < 0.5)
        self._keep_sending(3, victim.proxy.trapped.is_set)
        self.struck["(of which caught in a commit)"] += victim.proxy.trapped.is_set()

    def _kill(self, victim):
        victim.kill()

    def _restart(self, victim):
        victim.restart()

    def _cut(self, victim):
        victim.proxy.cut()

    def _kill_in_commit(self, victim):
        self._freeze_in_commit(victim)
        victim.kill()

    def _cut_in_commit(self, victim):
        self._freeze_in_commit(victim)
        victim.proxy.cut()
        victim.proxy.thaw()

    def _pause(self, victim):
        """On a broker that evicts, often long enough to lose its partitions and wake as a zombie."""
        if self._random.random() < 0.5:
            self._freeze_in_commit(victim)
        with victim.agent.paused():
            self._keep_sending(self._random.uniform(1, 3 * SESSION_TIMEOUT if self._evicts else 2))
            victim.proxy.thaw()

    def _kill_broker(self, victim):
        """Half the time, with one agent's commit held halfway."""
        broker = self._random.choice(self._cluster.brokers)
        if self._random.random() < 0.5:
            self._freeze_in_commit(victim)
        self._cluster.kill(broker)
        victim.proxy.thaw()
        self._keep_sending(self._random.uniform(0, 8))
        self._under_load(self._bring_back, broker)

    def _roll_brokers(self, _):
        for broker in self._cluster.brokers:
            self._under_load(self._cluster.stop, broker)
            self._under_load(self._bring_back, broker)

    def _bring_back(self, broker):
        self._cluster.start(broker)
        self._cluster.await_replicas()

    def _under_load(self, action, broker):
        with ThreadPoolExecutor(1) as pool:
            done = pool.submit(action, broker)
            self._keep_sending(600, done.done)
            done.result()
