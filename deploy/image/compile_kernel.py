"""Leaves the machine code of all that `sms-agent` calls in Numba's cache."""

from sms_agent.console.feeds import compile_kernel
from sms_agent.model import Rules, SpamFilter

compile_kernel()
model = SpamFilter.starter()
model.rules = Rules({"block": {"senders": ["0"], "sender_prefixes": ["1"], "domains": ["example.com"]}})
for number in range(5000):  # enough for the ledger to grow
    model.learn(f"label {number}", "spam")
model.classify(["a few words to compile with"], ["sender"])
