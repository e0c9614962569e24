import json
from urllib.parse import urlencode

import pytest

from sms_agent.options import SettingsError
from sms_agent.parts import Part
from sms_agent.settings import Layout
from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.formats import Format
from sms_agent.wire.parsing import MAX_NESTING, Unreadable

REGISTRY = b"\0\0\0\0\x07"
UCS2 = "你好".encode("utf-16-be").hex()


def as_json(**message):
    return json.dumps(message).encode()


def nested(depth):
    return b'{"text":"hi","x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


READABLE = {
    "plain": (Layout(), as_json(id="a", sender="Bank", text="hi"), ("a", "Bank", "hi")),
    "numbers": (Layout(), as_json(id=2**70, sender=4477, text="hi"), (2**70, "4477", "hi")),
    "nulls": (Layout(), as_json(id=None, sender=None, text=""), (None, None, "")),
    "odd sender": (Layout(), as_json(id="", sender={"name": "x"}, text="hi"), (None, None, "hi")),
    "byte-order mark": (Layout(), b"\xef\xbb\xbf" + as_json(text="hi"), (None, None, "hi")),
    "schema registry": (Layout(), REGISTRY + as_json(text="hi"), (None, None, "hi")),
    "half an emoji": (Layout(), as_json(text="😀 \\ud83d \ud83d"), (None, None, "😀 \\ud83d \ufffd")),
    "deepest": (Layout(), nested(MAX_NESTING), (None, None, "hi")),
    "brackets in text": (Layout(), as_json(text='"' + "[" * 500), (None, None, '"' + "[" * 500)),
    "longest": (Layout(), as_json(text="é" * MAX_TEXT_LENGTH), (None, None, "é" * MAX_TEXT_LENGTH)),
    "dotted paths": (
        Layout(text_field="sms.body", id_field="sms.meta.ref", sender_field="from"),
        as_json(sms={"body": "hi", "meta": {"ref": 5}}, **{"from": "me"}),
        (5, "me", "hi"),
    ),
    "absent parent": (Layout(id_field="meta.ref"), as_json(text="hi"), (None, None, "hi")),
    "list index": (Layout(text_field="parts.1"), as_json(parts=["a", "b"]), (None, None, "b")),
    "id is the sender": (Layout(id_field="sender"), as_json(sender="me", text="hi"), ("me", "me", "hi")),
    "raw text": (Layout("text", encoding="utf-16"), "Привет".encode("utf-16"), (None, None, "Привет")),
    "raw text like JSON": (Layout("text"), b'{"text": 1}', (None, None, '{"text": 1}')),
    "twilio webhook": (
        Layout("twilio"),
        as_json(MessageSid="SM1", From="+1", Body="hi"),
        ("SM1", "+1", "hi"),
    ),
    "twilio form": (
        Layout("twilio"),
        urlencode({"MessageSid": "SM1", "From": "+1", "Body": "a & é"}).encode(),
        ("SM1", "+1", "a & é"),
    ),
    "twilio event": (
        Layout("twilio"),
        as_json(id="EZ1", data={"messageSid": "SM1", "from": "+1", "body": "hi"}),
        ("SM1", "+1", "hi"),
    ),
    "twilio picture": (Layout("twilio"), b"MessageSid=MM1&From=%2B1&NumMedia=1", ("MM1", "+1", "")),
    "twilio picture event": (
        Layout("twilio"),
        as_json(data={"messageSid": "MM1", "numMedia": 2}),
        ("MM1", None, ""),
    ),
    "bytes in JSON": (Layout(), as_json(binary=UCS2, coding=8), (None, None, "你好")),
    "a part": (Layout(), as_json(text="hi", part={"ref": 1, "number": 1, "of": 2}), (None, None, "hi")),
    "another kind of part": (
        Layout(),
        as_json(text="hi", part="wheel", account=5, recipient=[]),
        (None, None, "hi"),
    ),
    "jasmin": (
        Layout("jasmin"),
        as_json(id="j", content="hi", coding=0, **{"from": "33"}),
        ("j", "33", "hi"),
    ),
    "jasmin UCS-2": (
        Layout("jasmin"),
        as_json(content="O`Y}", coding="8", binary=UCS2),
        (None, None, "你好"),
    ),
    "jasmin form": (
        Layout("jasmin"),
        b"content=%FF%60&coding=%08&binary=" + UCS2.encode(),
        (None, None, "你好"),
    ),
    "jasmin Cyrillic": (Layout("jasmin"), as_json(content="?", coding=6, binary="b4d0"), (None, None, "Да")),
    "jasmin data": (Layout("jasmin"), b"content=%83&coding=4&binary=83", (None, None, "\ufffd")),
}
UNREADABLE = {
    "latin-1 form": (Layout("twilio"), b"Body=caf%E9", "encoding"),
    "twilio status": (Layout("twilio"), b"MessageSid=SM1&MessageStatus=sent&NumMedia=0", "no_text"),
    "empty": (Layout(), b"", "not_json"),
    "raw text": (Layout(), b"hello", "not_json"),
    "two objects": (Layout(), b'{"text":"a"},{"text":"b"}', "not_json"),
    "NaN": (Layout(), b'{"text":"a","x":NaN}', "not_json"),
    "avro": (Layout(), REGISTRY + b"\x04hi", "not_json"),
    "latin-1 text": (Layout(), b'{"text":"caf\xe9"}', "encoding"),
    "latin-1 elsewhere": (Layout(), b'{"text":"hi","city":"N\xeemes"}', "encoding"),
    "not an object": (Layout(), b'["hi"]', "no_text"),
    "numeric text": (Layout(), as_json(text=5), "no_text"),
    "too long": (Layout(), as_json(text="a" * (MAX_TEXT_LENGTH + 1)), "too_long"),
    "just too deep": (Layout(), nested(MAX_NESTING + 1), "too_deep"),
    "far too deep": (Layout(), nested(200_000), "too_deep"),
    "raw bytes": (Layout("text"), b"\x83", "encoding"),
    "jasmin bad hex": (Layout("jasmin"), as_json(content="", coding=8, binary="zz"), "encoding"),
}


@pytest.mark.parametrize(("layout", "value", "fields"), READABLE.values(), ids=READABLE)
def test_fields_are_found(layout, value, fields):
    document, found = Format(layout).read(value)
    assert found[:3] == fields
    assert isinstance(json.loads(document), dict)


def test_a_jasmin_form_is_passed_on_in_its_own_coding():
    document, _ = Format(Layout("jasmin")).read(b"content=Caf%E9+1&coding=3&from=Z%C3%BC")
    assert json.loads(document) == {
        "content": "Café 1",
        "coding": "3",
        "from": "Zü",
        "binary": "436166e92031",
    }


@pytest.mark.parametrize(("layout", "value", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_what_cannot_be_read_has_a_cause(layout, value, cause):
    with pytest.raises(Unreadable) as refusal:
        Format(layout).read(value)
    assert refusal.value.cause == cause


def test_avro_is_named_with_its_schema():
    with pytest.raises(Unreadable, match=r"schema 7\) around Avro"):
        Format(Layout()).read(REGISTRY + b"\x04hi")


def test_the_fields_that_were_seen_are_named_but_never_a_number_or_a_sentence():
    with pytest.raises(Unreadable) as refusal:
        Format(Layout()).read(as_json(sms={"body": "hi", "+447700900123": 1}, to=["x"], **{"call me": 1}))
    assert refusal.value.fields == ("sms.body", "to.0")


def test_account_recipient_and_part_are_found_and_written_where_the_options_say():
    format = Format(Layout(account_field="meta.user", recipient_field="to", part_field="meta.sar"))
    record = format.write(
        {"text": "hi", "account": 7, "recipient": "+1", "part": {"ref": 9, "number": "2", "of": 3}}
    )
    assert json.loads(record)["meta"]["user"] == 7
    assert format.read(record)[1][3:6] == ("7", "+1", Part("9", 2, 3))


@pytest.mark.parametrize(
    ("number", "of", "length"), [(0, 2, 1), (3, 2, 1), (1, 1, 1), (1, 256, 1), (1, 255, 200)]
)
def test_a_part_that_no_sms_could_have_is_a_message_by_itself(number, of, length):
    record = as_json(text="a" * length, part={"ref": 1, "number": number, "of": of})
    assert Format(Layout()).read(record)[1].part is None


@pytest.mark.parametrize(
    "layout",
    [
        {"encoding": "latin-1"},
        {"format": "text", "encoding": "rot13"},
        {"format": "text", "text_field": "body"},
        {"text_field": "a..b"},
        {"format": "avro"},
    ],
)
def test_a_layout_that_makes_no_sense_is_refused(layout):
    with pytest.raises(SettingsError):
        Format(Layout(**layout))
