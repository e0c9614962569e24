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


def test_the_window_is_bounded_by_count_and_by_size():
    window = Recent()
    window.add([message("short")] * (recent.MOST_MESSAGES + 5))
    assert len(window) == recent.MOST_MESSAGES
    window.add([message("x" * 40_000)] * 200)
    assert len(window) == recent.MOST_CHARACTERS // 40_003


def test_rates_include_what_was_passed_over():
    window, now = Recent(), time.time()
    window.add([message("read", time=int((now - 30) * 1000))] * 10)
    window.count_unread(5000, now - 20, now - 10)
    assert sum(window.rates(now)) * recent.STEP == pytest.approx(5010)
    assert max(window.rates(now)) == pytest.approx(500)
