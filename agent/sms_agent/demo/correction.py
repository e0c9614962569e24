"""Finds a message that the running agent gets wrong, labels it, and asks again."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sms_agent.demo.gateway import Answer, Gateway
from sms_agent.demo.messages import Template

_PATIENCE = 5.0


@dataclass(frozen=True)
class Correction:
    label: str
    was_mistake: bool  # False if the agent got everything right, and a right verdict was overruled instead
    before: Answer
    after: Answer
    seconds: float  # from sending the label to reading `after`
    variant: Answer  # the verdict, after the label, on the same template with its blanks filled anew


def correct_a_mistake(gateway: Gateway, templates: Sequence[Template]) -> Correction:
    chance = random.Random(0)
    messages = [template.fill(chance) for template in templates]
    tried = list(zip(templates, messages, gateway.ask(messages), strict=True))
    mistakes = [case for case in tried if case[0].label != case[2].verdict]
    if mistakes:
        # Missed spam first, since its label also stops the campaign; then the most confident mistake.
        template, message, before = min(mistakes, key=lambda c: (c[0].label != "spam", c[2].probability))
        label = template.label
    else:
        template, message, before = max(tried, key=lambda case: case[2].probability)
        label = "ham" if before.verdict == "spam" else "spam"

    start = time.monotonic()
    gateway.label(message["text"], label)
    while (after := gateway.ask([message])[0]).verdict != label and time.monotonic() < start + _PATIENCE:
        time.sleep(0.01)
    seconds = time.monotonic() - start
    return Correction(label, bool(mistakes), before, after, seconds, gateway.ask([template.fill(chance)])[0])
