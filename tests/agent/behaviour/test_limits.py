from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sms_agent import SpamFilter
from sms_agent.behaviour.counters import COUNT, Counters
from sms_agent.engine import Messages
from sms_agent.model import Rules, RulesError
from tests.agent.behaviour.fleet import CHAT, CODE, HARMLESS, SCAM, START, Fleet

MODEL = SpamFilter.starter()


def limit(**changes):
    return {"limit": [{"name": "n", "by": ["account"], "max": 5, "per": "10s", "action": "block"} | changes]}


def test_pumping_is_cut_off_across_agents_however_the_numbers_are_written():
    fleet = Fleet(2, limit(by=["account", "recipient:7"], category="code"))
    assert not fleet.decide([CODE] * 3, 0, accounts="a", recipients="+882 160 0001").spam.any()
    verdicts = fleet.decide([CHAT] + [CODE] * 3, 1, accounts="a", recipients="008821600002")
    assert verdicts.spam.tolist() == [False, False, False, True]
    assert (verdicts.reason[3], verdicts.signals[3][-1]) == ("limit", "limit:n")
    others = {"accounts": ["b", "a", None], "recipients": ["8821600001", "8821610001", "8821600001"]}
    assert not fleet.decide([CODE] * 3, **others).spam.any()


@pytest.mark.parametrize(("action", "unsure"), [("review", True), ("alert", False)])
def test_the_milder_actions_deliver_and_raise_one_alert(action, unsure):
    fleet = Fleet(2, limit(action=action))
    for agent in 0, 1:
        verdicts = fleet.decide([CHAT] * 8, agent, accounts="a")
    assert (verdicts.spam.any(), verdicts.unsure.all()) == (False, unsure)
    fleet.wait(3)
    assert [(alert["kind"], alert["subject"]) for alert in fleet.alerts] == [("limit", {"limit": "n"})]


def test_campaigns_and_domains_are_counted_and_a_blocked_text_keeps_its_reason():
    links = [f"{CHAT} https://{host}/x" for host in ("a.shop.co.uk", "b.shop.co.uk", "other.co.uk")]
    verdicts = Fleet(1, limit(by=["domain"], max=1)).decide([*links, CHAT, CHAT])
    assert ["limit:n" in signals for signals in verdicts.signals] == [False, True, False, False, False]
    verdicts = Fleet(1, limit(by=["campaign"], max=1)).decide([HARMLESS, HARMLESS, SCAM, SCAM])
    assert verdicts.reason.tolist() == ["model", "limit", "model", "model"]


def test_a_link_to_an_address_is_counted_by_all_of_the_address():
    links = [f"{CHAT} http://{host}/x" for host in ("192.0.2.7", "198.51.100.7", "192.0.2.7")]
    verdicts = Fleet(1, limit(by=["domain"], max=1)).decide(links)
    assert ["limit:n" in signals for signals in verdicts.signals] == [False, False, True]


def test_a_batch_is_counted_in_the_order_of_its_times():
    times = [START + 1000 * second for second in (3, 2, 1, 14)]
    verdicts = Fleet(1, limit(max=2)).decide([CHAT] * 4, accounts="a", times=times)
    assert verdicts.spam.tolist() == [True, False, False, False]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from("ab")), max_size=120), st.integers(1, 120))
def test_batches_of_any_size_decide_as_one_message_at_a_time_would(sent, size):
    sent, fleet, passed, expected, found = sorted(sent), Fleet(2, limit(), model=MODEL), Counter(), [], []
    for second, account in sent:
        expected.append(sum(passed[account, second - back] for back in range(10)) >= 5)
        passed[account, second] += not expected[-1]
    for at in range(0, len(sent), size):
        seconds, accounts = zip(*sent[at : at + size], strict=True)
        columns = {"accounts": list(accounts), "times": [START + 1000 * second for second in seconds]}
        found += fleet.decide([CHAT] * len(seconds), at // size % 2, **columns).spam.tolist()
    assert found == expected


def test_a_restart_and_a_second_reading_neither_forget_nor_double():
    fleet = Fleet(1, limit())
    fleet.decide([CHAT] * 3, accounts="a")
    fleet.start_one()
    fleet.publish(list(fleet.topic))
    assert fleet.decide([CHAT] * 3, 1, accounts="a").spam.tolist() == [False, False, True]


@pytest.mark.parametrize("committed", [True, False])
def test_a_commit_in_doubt_counts_only_if_it_went_through(committed):
    fleet = Fleet(1, limit())
    decisions = fleet.engines[0].decide(Messages([CHAT] * 5, accounts=["a"] * 5, times=[START] * 5))
    records = fleet.watches[0].records_ahead(decisions)
    fleet.watches[0].doubt(records)
    fleet.publish(records * committed)
    assert fleet.decide([CHAT], accounts="a").spam[0] == committed


def test_a_full_table_keeps_the_large_counts_and_never_counts_too_many():
    counters, counts = Counters(sets=16), np.zeros(1000, COUNT)
    counts["key"], counts["count"], counts["expires"] = np.arange(1, 1001) * 1001, 1, 10
    counts["count"][0] = 50
    counters.add(counts, now=5)

    def over(most):
        return counters.admit(counts["key"].copy(), np.zeros(1000, int), np.arange(1000), 10, most)[0]

    assert over(50).tolist() == [True] + [False] * 999
    assert not over(51).any()


@pytest.mark.parametrize("wrong", [{"per": "5"}, {"per": "8d"}, {"by": ["country"]}, {"by": []}, {"max": -1}])
def test_a_bad_limit_is_refused_with_its_place(wrong):
    with pytest.raises(RulesError, match=r"limit\[0\]"):
        Rules(limit(**wrong))
