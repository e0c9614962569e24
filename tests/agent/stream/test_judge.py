import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sms_agent import SpamFilter
from sms_agent.bus import Partition, Record
from sms_agent.metrics import CAUSES
from sms_agent.model import Thresholds
from sms_agent.settings import Layout
from sms_agent.stream import dead_letters
from tests.agent.stream.records import TOPICS, decide
from tests.agent.wire.test_decoding import VALUES

PRIZE = "URGENT! You have won a 1000 pound prize. Call 09061701461 to claim"


@pytest.fixture(scope="module")
def model():
    return SpamFilter.starter()


def test_a_decision_holds_the_verdict_and_the_message_byte_for_byte(model):
    value = b'{ "text": "%b", "id": 7, "cost": 1.10, "cut": "\\ud83d" }' % PRIZE.encode()
    _, written = decide(model, [value], key=b"k", headers=[("h", b"1")])
    ((key, decision, headers),) = written[TOPICS.spam]
    assert (key, headers) == (b"k", [("h", b"1")])
    assert decision.endswith(b'"message":%b}' % value)
    assert json.loads(decision) == {
        "id": 7,
        "verdict": "spam",
        "spam_probability": pytest.approx(model.classify([PRIZE]).probability[0], abs=1e-6),
        "unsure": False,
        "reason": "model",
        "model": model.identity,
        "message": json.loads(value),
    }


def test_an_unsure_message_is_delivered_and_copied_to_review():
    model = SpamFilter.starter()
    model.thresholds = Thresholds(spam=1.0, unsure=1e-300)
    _, written = decide(model, [b'{"text": "See you at six"}'])
    assert written[TOPICS.review] == written[TOPICS.ham]
    assert json.loads(written[TOPICS.review][0][1])["unsure"] is True


@given(VALUES, st.sampled_from(["json", "text", "twilio", "jasmin"]))
def test_any_bytes_give_one_verdict_or_one_dead_letter(model, values, format):
    outcome, written = decide(model, values, Layout(format))
    decisions = [json.loads(value.decode()) for _, value, _ in written[TOPICS.ham] + written[TOPICS.spam]]
    letters = written[TOPICS.dead_letter]
    assert len(decisions) + len(letters) + outcome.skipped == len(values)
    assert outcome.skipped == values.count(None)
    for _, value, headers in letters:
        assert value == values[int(dict(headers)["sms-source"].rpartition(b":")[2])]
        assert dict(headers)["sms-cause"].decode() in CAUSES


@pytest.mark.parametrize("bulk", ["value", "id", "key", "headers"])
def test_nothing_is_written_that_its_topic_would_refuse(model, bulk):
    causes = set()
    for size in range(1000, 6000, 61):
        filler = b"x" * size
        message = {"text": "hi"} | {"value": {"more": filler.decode()}, "id": {"id": filler.decode()}}.get(
            bulk, {}
        )
        key, headers = (filler if bulk == "key" else b"k"), [("h", filler if bulk == "headers" else None)]
        outcome, written = decide(
            model, [json.dumps(message).encode()], None, key, headers, record_bytes=4096
        )
        (record,) = written[TOPICS.ham] + written[TOPICS.dead_letter]
        assert dead_letters.record_size(*record) <= 4096
        causes |= {refusal.cause for _, refusal in outcome.refused} or {"judged"}
    assert causes == {"judged", "too_large"}
    origin = dead_letters.origin(Record(TOPICS.dead_letter, 0, 0, 0, *record))
    assert origin == (Partition(TOPICS.inbound[0], 0), 0, "too_large", False)
