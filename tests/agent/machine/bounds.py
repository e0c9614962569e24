"""Run by `test_compiled` in a process where the kernel is compiled with bounds checks."""

import numba
from hypothesis import given, settings

from sms_agent.model import Rules, SpamFilter
from sms_agent.text import MAX_TEXT_LENGTH
from tests.agent.text.texts import awkward_texts

assert numba.config.BOUNDSCHECK
model = SpamFilter.starter()
model.rules = Rules({"block": {"sender_prefixes": ["9"], "domains": ["example.com"]}})


def exercise(text):
    model.learn(text, "ham")
    model.observe([text])
    verdicts = model.classify([text, text[::-1], "see meadow.top " + text[:200]], [text, None, ""])
    assert ((verdicts.probability >= 0) & (verdicts.probability <= 1)).all()
    model.forget(text)
    assert model.label_count == 0


settings(max_examples=1500, derandomize=True, deadline=None, database=None)(given(awkward_texts)(exercise))()
for unit in (
    "a",
    "1",
    "1 ",
    "a ",
    "a.",
    "a1 ",
    "a.co ",
    "a.a.a.a.a.a.a.a.a.co ",
    "⑽",
    "㎠",
    "が",
    "奖\u0301",
    "😀",
    "\ufdfa",
    "@",
    "a[.]",
    "a.co/a,",
    "а",
):
    exercise((unit * MAX_TEXT_LENGTH)[:MAX_TEXT_LENGTH])
exercise("".join(map(chr, range(0x4E00, 0x4E00 + MAX_TEXT_LENGTH))))
exercise("奖" + "\u0301" * (MAX_TEXT_LENGTH - 1))
for start in range(0, 0x110000, MAX_TEXT_LENGTH):
    exercise("".join(map(chr, range(start, min(start + MAX_TEXT_LENGTH, 0x110000)))))
