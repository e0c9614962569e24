"""Leaves the machine code of all that `sms-agent` calls in Numba's cache."""

from sms_agent.behaviour.watch import Watch
from sms_agent.engine import Engine, Messages
from sms_agent.model import Rules, SpamFilter

model = SpamFilter.starter()
model.warm_up()
model.rules = Rules({"limit": [{"name": "any", "by": ["sender"], "max": 1, "per": "1m"}]})
engine = Engine(lambda: model, [Watch()])
engine.committed(engine.decide(Messages(["text"], ["sender"])))
