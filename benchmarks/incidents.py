"""A simulated day of an aggregator on three agents: which incidents are found, and how many alerts are false.

The texts are real, but for the codes. Who sends what, and when, is made up. The day before is run first, with no
incidents, so that accounts have a past. The agents share their records through a list, not through Kafka.
"""

import argparse
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks import corpora
from tests.agent.behaviour.fleet import START, Fleet

DAY, STEP = 86_400, 10
ACCOUNTS, MESSAGES_A_DAY = 300, 300_000
KINDS = ("campaign", "domain", "volume", "blocked_share", "pumping")
SPEEDS = (0.3, 1, 5, 50)  # messages a second
CODES = ("Your verification code is {}", "{} is your login code. Do not share it.", "Use code {} to confirm")


class Row(NamedTuple):
    second: float
    text: str
    account: str
    sender: str
    recipient: str
    ham: bool
    incident: int = -1


class World:
    def __init__(self, seed):
        self.draw = draw = np.random.default_rng(seed)
        chat, inboxes = corpora.load("nus-chat"), corpora.joined(map(corpora.load, ("exais", "smishx")))
        self.chat, self.notices = chat.texts, inboxes.where(~inboxes.spam).texts
        self.spam = corpora.load("smishtank-2022").texts
        self.wordy = list(draw.permutation(sorted({text for text in self.chat if 80 < len(text) < 160})))
        self.sizes = draw.lognormal(0, 1.5, ACCOUNTS)
        self.trades = draw.choice(["chat", "notices", "codes"], ACCOUNTS, p=[0.2, 0.5, 0.3])
        self.rows, self.incidents = [], []

    def pick(self, items):
        return items[self.draw.integers(len(items))]

    def number(self, start="447"):
        return f"+{start}{self.draw.integers(10**9):09d}"[:13]

    def code(self, account):
        return CODES[account % 3].format(self.draw.integers(100_000, 999_999))

    def usual(self, day):
        """Busiest in the afternoon, with one spam in a hundred."""
        draw, hours = self.draw, np.arange(24)
        rhythm = 1.1 + np.cos((hours - 14) * np.pi / 12)
        seconds = 3600 * (
            draw.choice(hours, MESSAGES_A_DAY, p=rhythm / rhythm.sum()) + draw.random(MESSAGES_A_DAY)
        )
        accounts = draw.choice(ACCOUNTS, MESSAGES_A_DAY, p=self.sizes / self.sizes.sum())
        for second, account in zip(seconds.tolist(), accounts.tolist(), strict=True):
            trade, ham = self.trades[account], draw.random() > 0.01
            text = self.code(account) if trade == "codes" else self.pick(getattr(self, trade))
            sender = self.number() if trade == "chat" else f"Brand{account}"
            home = "447" if draw.random() < 0.97 else str(draw.integers(200, 999))
            text = text if ham else self.pick(self.spam)
            self.rows.append(Row(day * DAY + second, text, f"a{account}", sender, self.number(home), ham))

    def bulk(self, day, account, size):
        """A lawful send of one text, within ten minutes."""
        start, text = day * DAY + self.draw.uniform(8, 20) * 3600, self.pick(self.notices)
        for second in start + 600 * self.draw.random(int(size * self.draw.uniform(0.6, 1.6))):
            self.rows.append(Row(second, text, f"a{account}", f"Brand{account}", self.number(), True))

    def incident(self, kind, speed, account):
        """Up to 2,000 messages or half an hour."""
        number, start = len(self.incidents), DAY + self.draw.uniform(0.5, 23) * 3600
        farm, wording = [self.number() for _ in range(50)], str(self.wordy.pop())
        first = int(self.number(str(self.draw.integers(200, 999))))
        seconds = start + np.cumsum(self.draw.exponential(1 / speed, min(2000, int(1800 * speed))))
        for count, second in enumerate(seconds.tolist()):
            text = {
                "domain": f"{self.pick(self.chat)} https://parcel-{number}.example/{count}",
                "blocked_share": self.pick(self.spam),
                "pumping": self.code(account),
            }.get(kind, wording)
            sender = self.pick(farm) if kind in ("campaign", "domain") else f"Brand{account}"
            recipient = f"+{first + count}" if kind == "pumping" else self.number()
            self.rows.append(Row(second, text, f"a{account}", sender, recipient, False, number))
        self.incidents.append((kind, speed, f"a{account}", start, seconds[-1]))

    def build(self, newcomers):
        """Twenty accounts send in bulk on both days, and the newcomers only on the second."""
        senders = self.draw.permutation(np.flatnonzero(self.trades == "notices")).tolist()
        sizes = self.draw.integers(500, 3000, 20).tolist()
        for day in 0, 1:
            self.usual(day)
            for account, size in zip(senders, sizes + [1500] * newcomers * day, strict=False):
                self.bulk(day, account, size)
        free = self.draw.permutation(sorted(set(range(ACCOUNTS)) - set(senders[: 20 + newcomers]))).tolist()
        for kind, speed, _ in product(KINDS, SPEEDS, range(3)):
            trade = {"pumping": "codes", "campaign": "chat", "domain": "chat"}.get(kind, "notices")
            free.remove(account := next(account for account in free if self.trades[account] == trade))
            self.incident(kind, speed, account)
        self.rows.sort(key=lambda row: row.second)


def simulate(seed, newcomers):
    world, fleet = World(seed), Fleet(3, seed=seed)
    world.build(newcomers)
    seconds, blocked = np.array([row.second for row in world.rows]), 0
    while fleet.now < 2 * DAY + 900:
        step = STEP if fleet.now >= DAY else 6 * STEP
        first, last = np.searchsorted(seconds, [fleet.now, fleet.now + step])
        for agent in range(3):
            if rows := world.rows[first + (agent - first) % 3 : last : 3]:
                at, texts, accounts, senders, recipients, ham, _ = map(list, zip(*rows, strict=True))
                times = [START + int(1000 * second) for second in at]
                verdicts = fleet.decide(
                    texts, agent, accounts=accounts, senders=senders, recipients=recipients, times=times
                )
                blocked += int(verdicts.spam[ham].sum())
        fleet.wait(step, step)
    without = int(fleet.model.classify([row.text for row in world.rows if row.ham]).spam.sum())
    return world, fleet, blocked, without


def report(seed, newcomers):
    world, fleet, blocked, without = simulate(seed, newcomers)
    found, false, delays, first_day = Counter(), Counter(), [], 0
    for alert in (alert for alert in fleet.alerts if alert["state"] == "start"):
        second, account = (alert["time"] - START) / 1000, alert["sample"]["account"]
        hit = next((i for i in world.incidents if i[2] == account and i[3] <= second <= i[4] + 60), None)
        if second < DAY:
            first_day += 1
        elif hit:
            delays += [] if found[hit] else [second - hit[3]]
            found[hit] += 1
        else:
            false[alert["kind"]] += 1
    missed = Counter(incident[:2] for incident in world.incidents if incident not in found)
    states = Counter(alert["state"] for alert in fleet.alerts)
    print(
        f"seed {seed}: {len(world.rows):,} messages; found {len(found)} of {len(world.incidents)}, "
        f"{found.total() - len(found)} extra alerts for those, median delay {np.median(delays):.0f} s; "
        f"missed {dict(missed)}; false {dict(false)}, and {first_day} on the day before; "
        f"{states['end']} of {states['start']} ended; ham blocked {blocked}, and {without} without; "
        f"{sum(map(len, fleet.topic)) / 2e6:.1f} MB a day",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3], help="0 is the one used for tuning")
    parser.add_argument("--newcomers", type=int, default=3, help="accounts whose first bulk send is that day")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        report(seed, arguments.newcomers)
