from itertools import combinations, islice

import pytest

from sms_agent.console import review
from sms_agent.console.review import ReviewQueue, next_up
from sms_agent.model import Label
from tests.agent.console.support import message

COPIES = [message(f"Your parcel {n} is held, pay at depot.example.com/{n}", time=n) for n in range(100, 110)]
OTHER = message("Are you still selling the house on the corner?", time=200)


def label(text, name, time):
    return [Label(text, name, time, 0, 0)]


def sizes(queue, first=None, skipped=()):
    return [group.copies for group in next_up(queue.waiting(), 10, first, skipped)]


def distinct(count):
    wordings = islice(combinations(["you", "can", "see", "the", "car", "now", "how", "are", "new"], 6), count)
    return [message(" ".join(words), time=number) for number, words in enumerate(wordings)]


@pytest.fixture
def queue():
    queue = ReviewQueue()
    queue.add([*COPIES, OTHER])
    return queue


def test_near_copies_are_one_group_and_the_largest_comes_first(queue):
    campaign, single = next_up(queue.waiting(), 10, None, ())
    assert (campaign.copies, campaign.messages[0]) == (10, COPIES[-1])
    assert sizes(queue, first=single.key) == [1, 10]
    assert sizes(queue, skipped={campaign.key}) == [1]


def test_a_label_on_any_copy_settles_the_group_and_forgetting_it_brings_the_group_back(queue):
    queue.apply(label(COPIES[0].text, "spam", 300))
    assert sizes(queue) == [1]
    queue.apply(label(COPIES[0].text, "forget", 301))
    assert sizes(queue) == [10, 1]


def test_a_later_variant_that_is_still_unsure_needs_its_own_decision_but_a_repeat_does_not(queue):
    queue.apply(label(COPIES[0].text, "ham", 300))
    queue.add([message(COPIES[0].text, time=400)])
    assert sizes(queue) == [1]
    queue.add([message(COPIES[0].text.replace("100", "777"), time=500)])
    assert "777" in next_up(queue.waiting(), 1, None, ())[0].messages[0].text


def test_a_label_read_before_its_messages_settles_them():
    queue = ReviewQueue()
    queue.apply(label(COPIES[3].text, "spam", 300))
    queue.add(COPIES)
    assert not queue.waiting()


def test_a_flood_of_one_campaign_pushes_nothing_else_out(queue):
    queue.add(COPIES * 500)
    assert sizes(queue) == [review.MOST_COPIES, 1]
    assert not queue.overflowed


@pytest.mark.parametrize(("limit", "value"), [("MOST_GROUPS", 20), ("MOST_CHARACTERS", 20 * 24)])
def test_past_a_limit_the_oldest_groups_go_and_it_says_so(monkeypatch, limit, value):
    monkeypatch.setattr(review, limit, value)
    queue = ReviewQueue()
    queue.add(distinct(50))
    assert sorted(group.messages[0].time for group in queue.waiting()) == list(range(30, 50))
    assert queue.overflowed


def test_a_bulk_of_other_labels_does_not_unsettle_a_group(monkeypatch, queue):
    monkeypatch.setattr(review, "MOST_TEMPLATES", 10)
    queue.apply(label(COPIES[0].text, "spam", 300))
    queue.apply([Label(other.text, "ham", 400, 0, 0) for other in distinct(50)])
    queue.add(COPIES[:1])
    assert sizes(queue) == [1]
