import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sms_agent import SpamFilter
from sms_agent.bus import Partition, Record
from sms_agent.metrics import CAUSES
from sms_agent.model import Rules, Thresholds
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
        "category": model.classify([PRIZE]).category[0],
        "signals": list(model.classify([PRIZE]).signals[0]),
        "model": model.identity,
        "message": json.loads(value),
    }


def test_an_unsure_message_is_delivered_and_copied_to_review():
    model = SpamFilter.starter()
    model.thresholds = Thresholds(spam=1.0, unsure=1e-300)
    _, written = decide(model, [b'{"text": "See you at six"}'])
    assert written[TOPICS.review] == written[TOPICS.ham]
    assert json.loads(written[TOPICS.review][0][1])["unsure"] is True


def test_each_decision_has_its_own_category_and_signals(tmp_path):
    model = SpamFilter.starter()
    (tmp_path / "rules.toml").write_text('[block]\ndomains = ["bad.example"]\n')
    model.rules = Rules.load(tmp_path / "rules.toml")
    model.learn(PRIZE, "ham", account="acme")
    texts, accounts = (
        [PRIZE, PRIZE, "Your code is 481516", "see www.bad.example"],
        ["acme", "other", None, None],
    )
    messages = [{"id": n, "text": text, "account": accounts[n]} for n, text in enumerate(texts)]
    _, written = decide(model, [json.dumps(message).encode() for message in messages])
    decided = sorted(
        (json.loads(v) for _, v, _ in written[TOPICS.ham] + written[TOPICS.spam]), key=lambda d: d["id"]
    )
    expected = model.classify(texts, accounts=accounts)
    assert [decision["verdict"] for decision in decided] == ["ham", "spam", "ham", "spam"]
    assert [decision["category"] for decision in decided] == expected.category.tolist()
    assert [tuple(decision["signals"]) for decision in decided] == expected.signals
    assert "rule:block.domains:bad.example" in decided[3]["signals"]


def test_how_a_message_arrived_is_in_its_signals(model):
    def part(ref, number, text):
        return {"text": text, "part": {"ref": ref, "number": number, "of": 2}}

    messages = [
        part(1, 2, "at six"),
        {"text": 5},
        part(2, 1, "See you"),
        part(1, 1, "See you "),
        {"binary": "83", "coding": 4},
    ]
    outcome, written = decide(model, [json.dumps(message).encode() for message in messages], key=b"k")
    decided = [json.loads(value) for _, value, _ in written[TOPICS.ham]]
    assert [(d.get("text"), set(d["signals"]) & {"missing_parts", "undecoded"}) for d in decided] == [
        ("See you at six", set()),
        ("See you", {"missing_parts"}),
        ("See you at six", set()),
        (None, {"undecoded"}),
    ]
    assert decided[3]["unsure"]
    assert len(outcome.decisions.messages) == 3  # the whole is scored once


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
