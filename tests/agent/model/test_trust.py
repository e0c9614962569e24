"""Whose label counts, and for whom."""

import zipfile

import pytest

from sms_agent.model import Label, LabelError
from tests.agent.model.messages import SCAM, missed

NAMES = ["Amara", "Brian", "Chen", "Divya"]
CODE = "Zorblatt: {} is your login code. Never share it with anyone."


def outcome(model, text, account=None):
    verdicts = model.classify([text], accounts=[account])
    return "spam" if verdicts.spam[0] else "unsure" if verdicts.unsure[0] else "ham"


def report(model, text, by, **more):
    model.learn(text, "spam", by=by, source="subscriber", **more)


def test_one_subscriber_sends_a_campaign_to_review_and_three_block_it(starter):
    outcomes = []
    for name in NAMES[:3]:
        report(starter, missed(name), by=name)
        outcomes.append(outcome(starter, missed("Elena")))
    assert outcomes == ["unsure", "unsure", "spam"]
    starter.subscribers_to_block = 4
    assert outcome(starter, missed("Elena")) == "unsure"
    starter.subscribers_to_block = 3
    starter.forget(missed("Amara"), by="Amara", source="subscriber")
    assert outcome(starter, missed("Elena")) == "unsure"


@pytest.mark.parametrize("by", ["mallory", None])
def test_one_reporter_counts_once_and_hides_no_other(starter, by):
    other = "The Larkfield club has saved you a seat on the walk"
    before = starter.classify([other]).probability[0]
    starter.apply([Label(missed(amount=n), "spam", n, 0, n, by, "subscriber") for n in range(2000)])
    assert outcome(starter, missed("Elena")) == "unsure"
    assert starter.classify([other]).probability[0] == before
    for name in NAMES[:2]:
        report(starter, missed(name), by=name)
    assert outcome(starter, missed("Elena")) == "spam"


@pytest.mark.parametrize("link", ["larkfield.com/", "bit.ly/"])
def test_subscribers_never_outrank_staff(starter, link):
    texts = [missed(name, path=name).replace("larkfield.com/", link) for name in NAMES]
    starter.learn(texts[0], "ham", by="sam")
    for name, text in zip(NAMES, texts, strict=True):
        report(starter, text, by=name)
    assert outcome(starter, texts[0]) == "ham"
    assert outcome(starter, texts[1]) != "spam"


def test_subscribers_alone_cannot_block_codes(starter):
    for number, name in enumerate(NAMES * 3):
        report(starter, CODE.format(481516), by=f"{name}{number}")
    assert {outcome(starter, CODE.format(code)) for code in (481516, 234299)} == {"unsure"}


def test_an_accounts_label_decides_only_its_messages(starter):
    before = starter.classify([missed("Brian"), SCAM]).probability.tolist()
    starter.learn(missed(), "spam", account="acme")
    starter.learn(SCAM, "ham", account="acme")
    assert [outcome(starter, text, "acme") for text in (missed("Brian"), SCAM)] == ["spam", "ham"]
    for account in ("zeta", None):
        assert (
            starter.classify([missed("Brian"), SCAM], accounts=[account] * 2).probability.tolist() == before
        )
    assert (starter.label_of(SCAM), starter.label_of(SCAM, account="acme")) == (None, "ham")


def test_staffs_label_for_everyone_outranks_an_accounts(starter):
    starter.learn(SCAM, "spam")
    starter.learn(SCAM, "ham", account="acme")
    assert outcome(starter, SCAM, "acme") == "spam"
    starter.forget(SCAM)
    assert outcome(starter, SCAM, "acme") == "ham"


def test_ten_thousand_accounts_keep_their_own_labels(starter):
    accounts = [f"account {number}" for number in range(10_000)]
    starter.apply(
        [Label(missed(), ("ham", "spam")[n % 2], 0, 0, n, account=a) for n, a in enumerate(accounts)]
    )
    assert (
        starter.classify([missed("Brian")] * 10_000, accounts=accounts).spam.tolist() == [False, True] * 5000
    )


def test_a_clock_that_runs_ahead_does_not_outrank_a_later_label(starter):
    starter.apply([Label(SCAM, "spam", 1_800_000, 0, 7), Label(SCAM, "ham", 5, 0, 8)])
    assert starter.label_of(SCAM) == "ham"


def test_an_explanation_leads_to_the_label_that_decided(starter):
    starter.apply([Label(missed(), "spam", 0, 2, 41), Label(SCAM, "ham", 0, 1, 9, account="acme")])
    assert starter.explain(missed("Brian")).label_place == (2, 41)
    assert (starter.explain(SCAM, account="acme").label_place, starter.explain(SCAM).label_place) == (
        (1, 9),
        None,
    )


def test_a_file_holds_no_name(starter, tmp_path):
    report(starter, missed(), by="+447700900123", account="northvale")
    starter.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"7700900123" not in content
    assert b"northvale" not in content


def test_an_unknown_source_and_an_impossible_number_are_refused(starter):
    with pytest.raises(LabelError, match="'robot'"):
        starter.learn(SCAM, "spam", source="robot")
    with pytest.raises(LabelError, match="from 1 to 32"):
        starter.subscribers_to_block = 0


def test_subscribers_who_like_a_campaign_hide_no_report_of_it(starter):
    starter.apply([Label(missed(amount=n), "ham", n, 0, n, f"fan{n}", "subscriber") for n in range(200)])
    for name in NAMES[:3]:
        report(starter, missed(name), by=name)
    assert outcome(starter, missed("Elena")) == "spam"
