import numpy as np

from sms_agent import SpamFilter
from sms_agent.engine import Engine, Messages, Stage


class SecondCopy(Stage):
    """Doubts a message to a recipient who has had one already."""

    def __init__(self):
        self.seen = set()

    def needs(self, rules):
        return ("recipients",)

    def check(self, decisions):
        again = np.array([recipient in self.seen for recipient in decisions.messages.recipients])
        return decisions.verdicts.overruled(again, "second_copy", unsure=True)

    def update(self, decisions):
        self.seen.update(decisions.messages.recipients)


def test_a_stage_checks_every_batch_and_counts_only_a_committed_one():
    model = SpamFilter.starter()
    engine = Engine(lambda: model, [SecondCopy()])
    messages = Messages(["See you at six"], recipients=["+447700900123"])
    assert engine.needs == {"recipients"}
    engine.decide(messages)
    decisions = engine.decide(messages)
    assert not decisions.verdicts.unsure[0]
    engine.committed(decisions)
    assert engine.decide(messages).verdicts.unsure[0]
