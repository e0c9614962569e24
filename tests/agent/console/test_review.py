from dataclasses import replace
from itertools import combinations, islice

import pytest

from sms_agent import SpamFilter
from sms_agent.console import review
from sms_agent.console.review import ReviewQueue, next_up
from sms_agent.model import Label, Rules
from sms_agent.text import FeatureSettings
from sms_trainer import train
from tests.agent.console.support import message

COPIES = [message(f"Your parcel {n} is held, pay at depot.example.com/{n}", time=n) for n in range(100, 110)]
OTHER = message("Are you still selling the house on the corner?", time=200)
NOTICE = "Your parcel could not be delivered today, choose a new day at {}"


class Desk:
    """A queue and a model that follow one feedback topic."""

    def __init__(self, *messages):
        self.queue, self.model, self.applied = ReviewQueue(), SpamFilter.starter(), 0
        self.queue.add(messages)
        self.waiting()

    def label(self, text, name, time=None, partition=0):
        self.model.apply([Label(text, name, time or 1000 + self.applied, partition, self.applied)])
        self.applied += 1

    def waiting(self, first=None, skipped=()):
        return next_up(self.queue.waiting(self.model), 100, first, skipped)

    def sizes(self, **choice):
        return [group.copies for group in self.waiting(**choice)]

    def texts(self):
        return {message.text for group in self.waiting() for message in group.messages}


def in_turn(texts):
    return [message(text, time=number) for number, text in enumerate(texts)]


def distinct(count):
    wordings = combinations(["you", "can", "see", "the", "car", "now", "how", "are", "new"], 6)
    return in_turn(map(" ".join, islice(wordings, count)))


@pytest.fixture
def desk():
    return Desk(*COPIES, OTHER)


def test_near_copies_are_one_group_and_the_largest_comes_first(desk):
    campaign, single = desk.waiting()
    assert (campaign.copies, campaign.messages[0]) == (10, COPIES[-1])
    assert desk.sizes(first=single.key) == [1, 10]
    assert desk.sizes(skipped={campaign.key}) == [1]


@pytest.mark.parametrize("name", ["ham", "spam"])
def test_a_label_on_any_copy_settles_the_group_and_forgetting_it_brings_the_group_back(desk, name):
    desk.label(COPIES[0].text, name)
    assert desk.sizes() == [1]
    desk.queue.add([message(COPIES[0].text.replace("100", "777"), time=5000)])
    assert desk.sizes() == [1]
    desk.label(COPIES[0].text, "forget")
    assert desk.sizes() == [11, 1]


@pytest.mark.parametrize("name", ["ham", "spam"])
@pytest.mark.parametrize(
    "contacts",
    [
        ("depot.example.com/1", "depot-fee.example.top/1"),
        ("07700 900123", "07700 900999"),
        ("wa.me/447700900123", "wa.me/447700900999"),
    ],
)
def test_a_copy_with_another_domain_or_number_is_another_group_and_outlasts_a_ham_label(contacts, name):
    one, other = map(NOTICE.format, contacts)
    desk = Desk(*in_turn([other, one]))
    assert desk.sizes() == [1, 1]
    desk.label(one, name)
    assert desk.texts() == ({other} if name == "ham" else set())


def test_ham_clears_one_shortened_link_and_spam_clears_them_all():
    first, *others = texts = [NOTICE.format(f"bit.ly/x{n}") for n in range(30)]
    desk = Desk(*in_turn([*texts, first]))
    desk.label(first, "ham")
    assert (desk.sizes(), desk.texts()) == ([29], set(others))
    desk.label(first, "spam")
    assert not desk.waiting()


def test_it_says_when_it_drops_a_shortened_link():
    desk = Desk(*in_turn(NOTICE.format(f"bit.ly/x{n}") for n in range(review.MOST_SHARED_HOST_TEXTS)))
    assert not desk.queue.overflowed
    desk.queue.add([message(NOTICE.format("bit.ly/more"))])
    assert desk.queue.overflowed


def test_a_report_of_a_one_time_code_leaves_the_other_codes():
    one, other = (f"{code} is your verification code, do not share it" for code in (482913, 771204))
    desk = Desk(*in_turn([other, one]))
    desk.label(one, "spam")
    assert desk.texts() == {other}


def test_opposite_labels_in_a_campaign_settle_only_their_own_texts():
    desk = Desk(*COPIES[:3])
    desk.label(COPIES[0].text, "ham")
    desk.label(COPIES[1].text, "spam")
    assert desk.texts() == {COPIES[2].text}


def test_a_labelled_text_leaves_although_its_report_blocks_nothing():
    desk = Desk(message("ok"))
    desk.label("ok", "spam")
    assert not desk.waiting()


def test_an_undone_label_that_is_read_after_its_undoing_settles_nothing(desk):
    desk.label(OTHER.text, "forget", time=301)
    desk.label(OTHER.text, "ham", time=300, partition=1)
    assert desk.sizes() == [10, 1]


def test_a_label_read_before_its_messages_settles_them():
    desk = Desk()
    desk.label(COPIES[3].text, "spam")
    desk.queue.add(COPIES)
    assert not desk.waiting()


def test_a_report_settles_its_variants_under_a_model_that_stems():
    desk = Desk(*COPIES)
    desk.model = train(
        [OTHER.text, "winning prizes"], ["ham", "spam"], settings=FeatureSettings(stem="english")
    )
    assert desk.sizes() == [10]
    desk.label(COPIES[0].text.replace("parcel", "parcels"), "spam")
    assert not desk.waiting()


def test_an_accounts_label_settles_only_its_copies():
    desk = Desk(*(replace(OTHER, account=account) for account in ("acme", "zeta")))
    desk.model.learn(OTHER.text, "ham", account="acme")
    assert [message.account for message in desk.waiting()[0].messages] == ["zeta"]


def test_new_rules_and_a_new_model_are_asked_again(desk):
    desk.model.rules = Rules({"block": {"domains": ["depot.example.com"]}})
    assert desk.sizes() == [1]
    desk.model = SpamFilter.starter()
    assert desk.sizes() == [10, 1]


def test_a_flood_of_one_campaign_pushes_nothing_else_out(desk):
    desk.queue.add(COPIES * 500)
    assert desk.sizes() == [5010, 1]
    assert not desk.queue.overflowed


@pytest.mark.parametrize(("limit", "value"), [("MOST_GROUPS", 20), ("MOST_CHARACTERS", 20 * 24)])
def test_past_a_limit_the_oldest_groups_go_and_it_says_so(monkeypatch, limit, value):
    monkeypatch.setattr(review, limit, value)
    desk = Desk(*distinct(50))
    assert sorted(group.messages[0].time for group in desk.waiting()) == list(range(30, 50))
    assert desk.queue.overflowed
