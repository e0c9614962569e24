"""Engines that share their records through a list, as agents do through the traffic topic."""

from sms_agent import SpamFilter
from sms_agent.behaviour.watch import Watch, stages
from sms_agent.engine import Engine, Messages
from sms_agent.model import Rules

START = 1_700_000_400_000  # a whole ten minutes, in milliseconds
CHAT = "See you at six, I'll bring the bread"
SCAM = "URGENT! You have WON a £900 prize. Claim now at win-prizes.example.top/c or call 09061700000"
CODE = "Your verification code is 482913. Do not share it with anyone."
HARMLESS = "Hi, are we still meeting for lunch at the usual place tomorrow? Let me know when you can"


class Fleet:
    def __init__(self, size=1, rules=None, shadow=False, model=None, seed=0):
        self.model, self.now = model or SpamFilter.starter(), 0.0
        self.model.rules = rules if isinstance(rules, Rules) else Rules(rules)
        self.topic, self.alerts, self.watches, self.engines = [], [], [], []
        for number in range(size):
            self.start_one(shadow, seed + number)

    def start_one(self, shadow=False, seed=0):
        self.watches.append(watch := Watch(clock=lambda: self.now, seed=seed))
        self.engines.append(Engine(lambda: self.model, stages(watch, shadow)))
        for record in self.topic:
            watch.absorb(record)

    def decide(self, texts, agent=0, **columns):
        """A column may be one value for all."""
        columns = {"times": START + round(1000 * self.now)} | columns
        columns = {name: v if isinstance(v, list) else [v] * len(texts) for name, v in columns.items()}
        decisions = self.engines[agent].decide(Messages(texts, **columns))
        records = self.watches[agent].records_ahead(decisions)
        self.engines[agent].committed(decisions)
        self.publish(records)
        return decisions.verdicts

    def wait(self, seconds, step=1):
        for _ in range(seconds // step):
            self.now += step
            self.publish([record for watch in self.watches for record in watch.records()])
            self.alerts += [alert for watch in self.watches for alert in watch.alerts()]

    def publish(self, records):
        self.topic += records
        for record in records:
            for watch in self.watches:
                watch.absorb(record)
