import json

from sms_agent import SpamFilter
from sms_agent.settings import Layout
from tests.agent.stream.records import TOPICS, decide
from tests.agent.stream.test_judge import PRIZE


def event(sid, **data):
    return {"specversion": "1.0", "data": {"messageSid": sid, "from": "+15550100", **data}}


def test_each_event_of_an_array_gets_its_own_decision_or_dead_letter():
    events = [
        event("SM1", body="See you at six"),
        event("SM2", messageStatus="SENT"),
        event("SM3", body=PRIZE),
    ]
    values = [json.dumps(value).encode() for value in (events, event("SM4", body="See you at ten"), [])]
    _, written = decide(SpamFilter.starter(), values, Layout("twilio"), key=b"k")
    ham, spam, letters = (
        [json.loads(value) for _, value, _ in written[topic]]
        for topic in (TOPICS.ham, TOPICS.spam, TOPICS.dead_letter)
    )
    assert [decision["id"] for decision in ham] == ["SM1", "SM4"]
    assert [decision["message"] for decision in spam] == [events[2]]
    assert letters == [events[1], []]  # so a replay repeats none that has a decision
