"""Sends a harmless-looking text from many numbers, and waits for the agent's alert."""

import json
import time
from collections.abc import Iterator

from sms_agent.bus import TopicReader
from sms_agent.demo.agent import DemoError
from sms_agent.demo.gateway import Gateway

_TEXT = "Hi, are we still meeting for lunch at the usual place tomorrow? Let me know when you can"
_COPIES, _NUMBERS = 300, 50
_PATIENCE = 30.0


def catch_a_flood(gateway: Gateway, alerts: TopicReader) -> Iterator[str]:
    """Tells what happens, a line at a time."""
    copies = [
        {"text": _TEXT, "account": "flood", "sender": f"+4477009001{n % _NUMBERS:02d}"}
        for n in range(_COPIES)
    ]
    started = time.monotonic()
    passed = sum(answer.verdict == "ham" for answer in gateway.ask(copies))
    yield f'Sent {_COPIES} copies of "{_TEXT}" from {_NUMBERS} numbers; {passed} were delivered.'
    while time.monotonic() < started + _PATIENCE:
        for alert in (json.loads(value or b"") for value in alerts.poll().values()):
            if alert["sample"] and alert["sample"]["text"] == _TEXT:
                yield f"An alert came after {time.monotonic() - started:.1f} s: {alert['summary']}"
                [after] = gateway.ask(copies[:1])
                yield (
                    f"The next copy is {after.verdict}"
                    + ", and goes to review, where one label stops it" * after.unsure
                    + "."
                )
                return
    raise DemoError(f"the flood raised no alert within {_PATIENCE:g} s")
