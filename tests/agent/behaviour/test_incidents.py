import tracemalloc

import pytest

from sms_agent.model import TrafficError
from tests.agent.behaviour.fleet import CHAT, CODE, HARMLESS, SCAM, Fleet

FARM = [f"+4477009001{number:02d}" for number in range(50)]


def flood(fleet, text, seconds=4, **columns):
    for _ in range(seconds):
        for agent in range(len(fleet.engines)):
            verdicts = fleet.decide([text] * 100, agent, **{"accounts": "acme"} | columns)
        fleet.wait(1)
    return verdicts


def with_a_past():
    fleet = Fleet(3)
    for _ in range(30):
        fleet.decide([CHAT] * 6, accounts="acme", senders="Acme")
        fleet.wait(60, 60)
    return fleet


def test_a_sim_farm_is_one_incident_that_goes_to_review_until_a_label_stops_it():
    fleet = with_a_past()
    verdicts = flood(fleet, f"{HARMLESS} lunch-club.example.org", senders=FARM * 2)
    [alert] = fleet.alerts
    assert (alert["kind"], alert["state"], alert["sample"]["account"]) == ("campaign", "start", "acme")
    assert 30 < alert["evidence"]["senders"] < 80
    assert verdicts.unsure.all()
    assert not verdicts.spam.any()
    assert not fleet.decide([CHAT]).unsure[0]
    fleet.model.learn(alert["sample"]["text"], "spam")
    assert fleet.decide([alert["sample"]["text"]]).spam[0]

    fleet.wait(400, 10)
    assert [(a["id"], a["state"]) for a in fleet.alerts] == [(alert["id"], "start"), (alert["id"], "end")]
    assert not any(secret.encode() in b"".join(fleet.topic) for secret in ("lunch", "acme", "7700900"))


def test_pumping_is_noticed_with_no_past():
    fleet = Fleet(3)
    assert not flood(fleet, CODE, recipients=[f"+88216001{n:04d}" for n in range(100)]).spam.any()
    assert [(a["kind"], a["subject"]) for a in fleet.alerts] == [
        ("pumping", {"account": "acme", "prefix": "8821600"})
    ]


@pytest.mark.parametrize(("text", "kind"), [(SCAM, "blocked_share"), (HARMLESS, "volume")])
def test_a_hijacked_account_is_one_incident_and_volume_blocks_nothing(text, kind):
    fleet = with_a_past()
    assert flood(fleet, text, senders="Acme").spam.all() == (text == SCAM)
    assert [(alert["kind"], alert["subject"]) for alert in fleet.alerts] == [(kind, {"account": "acme"})]


def test_a_brands_notice_and_an_everyday_greeting_are_no_campaign():
    fleet = Fleet(3)
    flood(fleet, HARMLESS, senders="Acme")
    flood(fleet, "Happy new year!", senders=FARM * 2)
    assert fleet.alerts == []


def test_an_agent_that_starts_later_knows_the_incident_and_can_end_it():
    fleet = Fleet()
    flood(fleet, HARMLESS, senders=FARM * 2)
    fleet.start_one()
    del fleet.watches[0], fleet.engines[0]
    assert flood(fleet, HARMLESS, senders=FARM * 2).unsure.all()
    fleet.wait(400, 10)
    assert [alert["state"] for alert in fleet.alerts] == ["start", "end"]


def test_a_foreign_record_is_refused():
    with pytest.raises(TrafficError):
        Fleet().watches[0].absorb(b"hello")


def test_a_sample_of_huge_messages_takes_little_memory():
    fleet = Fleet()
    fleet.decide(["so that the model has made its own tables"])
    tracemalloc.start()
    try:
        for batch in range(20):
            huge = [f"{batch} {number} " + "x" * 39_000 for number in range(20)]
            fleet.decide(huge, senders=huge, accounts=huge, recipients=huge)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 400 * 39_000 / 3


def test_a_flood_of_very_long_texts_goes_to_review():
    fleet, text = Fleet(), f"{HARMLESS}. " * 20 + "And do bring the garden chairs"
    fleet.decide([text] * 100, senders=[f"+4477009{number:05}" for number in range(100)])
    fleet.wait(3)
    assert "burst" in fleet.decide([text]).signals[0]
