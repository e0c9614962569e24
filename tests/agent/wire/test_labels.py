import json

import pytest

from sms_agent.settings import Layout
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import Feedback, decode_label, encode_label
from sms_agent.wire.parsing import Unreadable

PLAIN = Format(Layout())


def test_a_label_and_a_message_with_half_an_emoji_have_the_same_text():
    text = "😀 see you \ud83d"
    _, fields = PLAIN.read(json.dumps({"text": text}).encode())
    assert decode_label(encode_label(text, "spam"), PLAIN) == Feedback(fields.text, "spam")


def test_a_decision_with_a_label_added_is_read_in_the_inbound_format():
    decision = {"verdict": "spam", "message": {"Body": "hi", "AccountSid": "AC1"}, "label": "Ham"}
    assert decode_label(json.dumps(decision).encode(), Format(Layout("twilio"))) == Feedback(
        "hi", "ham", verdict="spam"
    )


def test_a_label_may_say_who_gave_it_and_for_which_account():
    record = b'{"text": "hi", "label": "spam", "by": 447700900123, "source": "Subscriber", "account": "acme"}'
    expected = Feedback("hi", "spam", "447700900123", "subscriber", "acme")
    assert decode_label(record, PLAIN) == decode_label(encode_label(*expected[:5]), PLAIN) == expected


@pytest.mark.parametrize(
    "record",
    [
        [],
        "spam",
        {"text": "hi"},
        {"text": "hi", "label": ["spam"]},
        {"label": "ham"},
        {"text": "hi", "label": "spam", "source": "subscribers"},
        {"text": "hi", "label": "spam", "by": {"name": "Ann"}},
        {"text": "hi", "label": "spam", "account": ["acme"]},
        {"text": "hi", "label": "spam", "by": "a" * 257},
        {"text": "a" * 50_000, "label": "ham"},
    ],
    ids=range(10),
)
def test_anything_else_is_a_bad_label(record):
    with pytest.raises(Unreadable) as refusal:
        decode_label(json.dumps(record).encode(), PLAIN)
    assert refusal.value.cause == "bad_label"
