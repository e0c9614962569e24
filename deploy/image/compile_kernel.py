"""Leaves the machine code of all that `sms-agent` calls in Numba's cache."""

from sms_agent.model import SpamFilter

SpamFilter.starter().warm_up()
