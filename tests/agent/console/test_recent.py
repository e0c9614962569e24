import time

import pytest

from sms_agent.console import recent
from sms_agent.console.recent import Recent
from tests.agent.console.support import message


def test_a_search_looks_in_text_sender_and_id_whatever_the_case():
    window = Recent()
    found = [message("Straße"), message("a", sender="STRASSE"), message("b", id="strasse-7")]
    window.add([*found, message("other")])
    assert window.search(" strasse ") == found


@pytest.mark.parametrize(
    ("query", "text", "matches"),
    [
        ("ready refund", "Your refund of £450 is ready", True),
        ("refund late", "Your refund of £450 is ready", False),
        ("it's", "It\u2019s here", True),
        ("istanbul", "İstanbul", True),
        ("+44 7700 900888", "call +447700900888", True),
        ("+447700900888", "call (07700) 900-888", True),
        ("07700 900888 call", "call +447700900888", True),
        ("+44 7700 900888", "call +447700900889", False),
        ("450 2027", "£450 by 2027", True),
        ("1500", "£1,500", True),
        ("123", "\u0661\u0662\u0663", True),
    ],
)
def test_words_match_in_any_order_and_numbers_in_any_form(query, text, matches):
    window = Recent()
    window.add([message(text)])
    assert bool(window.search(query)) == matches


def test_the_oldest_leave_first_in_whatever_order_partitions_were_read(monkeypatch):
    monkeypatch.setattr(recent, "MOST_MESSAGES", 2)
    window = Recent()
    window.add([message("text", time=time) for time in (9, 8, 1, 2)])
    assert {found.time for found in window.search("")} == {8, 9}


def test_the_window_is_bounded_by_count_and_by_size():
    window = Recent()
    window.add([message("short")] * (recent.MOST_MESSAGES + 5))
    assert len(window) == recent.MOST_MESSAGES
    window.add([message("x" * 40_000)] * 200)
    assert len(window) == recent.MOST_CHARACTERS // 40_000


def test_rates_include_what_was_passed_over():
    window, now = Recent(), time.time()
    window.add([message("read", time=int((now - 30) * 1000))] * 10)
    window.count_unread(5000, now - 20, now - 10)
    assert sum(window.rates(now)) * recent.STEP == pytest.approx(5010)
    assert max(window.rates(now)) == pytest.approx(500)
