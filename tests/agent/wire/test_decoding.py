"""The short cut for whole batches must agree with reading each record by itself."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sms_agent.settings import Layout
from sms_agent.wire.decoding import BatchDecoder
from sms_agent.wire.formats import Format
from sms_agent.wire.parsing import Unreadable
from tests.agent.wire.test_formats import READABLE, UNREADABLE

CASES = [*READABLE.values(), *UNREADABLE.values()]
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
NAMES = st.sampled_from(["id", "sender", "text", "data", "x", "account", "recipient", "part"])
DOCUMENTS = st.dictionaries(
    NAMES, st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=4)
).map(lambda message: json.dumps({"text": "hi"} | message).encode())
PARTS = st.fixed_dictionaries(
    {"part": st.fixed_dictionaries(dict.fromkeys(("ref", "number", "of"), st.integers(0, 3) | LEAVES))},
    optional=dict.fromkeys(("sender", "account", "recipient"), LEAVES),
).map(lambda message: json.dumps({"text": "hi"} | message).encode())
DAMAGED = st.builds(
    lambda value, at, junk: value[:at] + junk + value[at:],
    DOCUMENTS,
    st.integers(0, 30),
    st.binary(max_size=2),
)
VALUES = st.lists(st.none() | st.binary(max_size=30) | DOCUMENTS | PARTS | DAMAGED, min_size=1, max_size=8)


def assert_agrees(layout, values):
    values = values + [b'{"text": "a batch of a few takes no short cut"}'] * 8
    format = Format(layout)
    inbound = BatchDecoder(format).read(values, needs=("senders", "accounts", "recipients"))
    assert inbound.null == [row for row, value in enumerate(values) if value is None]
    for row in set(range(len(values))) - set(inbound.null):
        try:
            expected = format.read(values[row])
        except Unreadable as refusal:
            expected = refusal.cause
        if row in inbound.unreadable:
            assert inbound.unreadable[row].cause == expected
        else:
            identity = json.loads(bytes(inbound.ids[row]) or b"null")
            sender, *others = (names[row] for names in inbound.names.values())
            document, fields = expected
            assert inbound.documents[row] == document
            assert (identity, sender, inbound.texts[row], *others) == fields[:5]
            assert (inbound.pieces.get(row), row in inbound.undecoded) == (fields.piece, fields.undecoded)


@pytest.mark.parametrize("layout", dict.fromkeys(case[0] for case in CASES))
def test_every_known_case_in_one_batch(layout):
    assert_agrees(layout, [None, *(case[1] for case in CASES)])


@given(
    VALUES,
    st.sampled_from(
        [Layout(), Layout(text_field="data.text", id_field="data.id"), Layout(account_field="x.account")]
    ),
)
def test_any_records(values, layout):
    assert_agrees(layout, values)


@given(VALUES, VALUES, st.data())
def test_some_rows_followed_by_more_are_what_reading_them_together_gives(first, more, data):
    rows = sorted(data.draw(st.sets(st.integers(0, len(first) - 1))))
    read = BatchDecoder(Format(Layout())).read
    put_together, expected = read(first).only(rows), read([*map(first.__getitem__, rows), *more])
    put_together.extend(read(more))
    assert (put_together.null, put_together.undecoded) == (expected.null, expected.undecoded)
    assert put_together.unreadable.keys() == expected.unreadable.keys()
    for row in set(range(len(expected.texts))).difference(expected.null, expected.unreadable):
        assert (put_together.documents[row], put_together.texts[row]) == (
            expected.documents[row],
            expected.texts[row],
        )
