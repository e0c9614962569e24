"""Leaves the machine code of all that `sms-agent` calls in Numba's cache."""

from sms_agent.behaviour.watch import warm_up
from sms_agent.model import Rules, SpamFilter

model = SpamFilter.starter()
model.rules = Rules({"limit": [{"name": "any", "by": ["account"], "max": 1, "per": "1m"}]})
warm_up(model)
