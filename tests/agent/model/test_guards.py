"""Guards alone, on made-up evidence, and then on whole messages. The messages are model-written."""

from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sms_agent.model import SIGNALS, SpamFilter, Thresholds, guards
from sms_agent.model.evidence import ALLOW, BLOCK, EVIDENCE, HAM, SPAM
from sms_agent.model.verbs import REASONS, VERDICT
from sms_agent.text.columns import AS_A_NAME, ODD_LINK, TEXT
from tests.agent.model.messages import CHAT, HARMLESS, SCAM, missed
from tests.agent.text.texts import SAMPLES

STARTER = SpamFilter.starter()


def alone(guard, **columns):
    """What a guard does to a text with log-odds of 1 and these columns of the reading and the evidence."""
    rows = [np.zeros(1, kind)[0] for kind in (TEXT, EVIDENCE, VERDICT)]
    usual = {"log_odds": 1, "known_share": 1, "fewest_messages": 100, "subscribers_to_block": 3}
    for name, value in (usual | columns).items():
        for row in rows:
            if name in row.dtype.names:
                row[name] = value
    if not guard(*rows):
        return None
    verdict = rows[-1]
    flags = [name for name in ("spared", "reviewed", "calmed") if verdict[name]]
    return " ".join([f"{verdict.log_odds:.1f}", REASONS[verdict.reason], *flags])


class Case(NamedTuple):
    columns: dict
    result: str


CASES = {
    "blocked_link": Case({"link_rule": BLOCK}, "inf rule"),
    "blocked_sender": Case({"sender_rule": BLOCK}, "inf rule"),
    "allowed_sender": Case({"sender_rule": ALLOW}, "-inf rule"),
    "allowed_link": Case({"link_rule": ALLOW, "has_phone": True, "words_log_odds": 5}, "5.0 model"),
    "staff_label": Case({"own_label": (HAM, SPAM)}, "-inf report"),
    "staff_campaign": Case({"campaign_label": (SPAM, 0)}, "inf report"),
    "account_label": Case({"own_label": (0, SPAM)}, "inf report"),
    "rotated_contact": Case({"imitated": (1, 0), "risk": ODD_LINK}, "inf report"),
    "subscribers_agree": Case({"subscribers": 3}, "inf report"),
    "everyday_text": Case({"own_label": (SPAM, 0), "everyday": True}, "1.0 model"),
    "padded": Case({"passage_end": 5, "passage_log_odds": 5}, "5.0 model"),
    "link_in_passing": Case(
        {"link_use": AS_A_NAME, "words_are_notice": True, "words_log_odds": -1}, "-1.0 model"
    ),
    "unknown_words": Case({"unfamiliar": True, "known_share": 0}, "0.4 model spared reviewed"),
    "hostile_link": Case({"unfamiliar": True, "hostile_link": True}, "4.4 model"),
    "site_labels": Case({"site_shift": 2}, "3.0 model"),
    "usual_here": Case({"seen_pairs": 1}, "1.0 model calmed"),
    "untrained": Case({"fewest_messages": 9}, "1.0 model spared reviewed"),
    "encoded": Case({"encoded": True}, "1.0 model reviewed"),
    "resembles_report": Case({"imitated": (1, 0), "risk": ODD_LINK}, "1.0 model reviewed"),
    "subscriber_report": Case({"subscribers": 1}, "1.0 model reviewed"),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_each_guard_acts_on_its_evidence_and_on_no_other_text(name):
    assert alone(getattr(guards, name)) is None
    assert alone(getattr(guards, name), **CASES[name].columns) == CASES[name].result


def test_each_signal_is_explained_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "model.md").read_text(encoding="utf-8")
    assert [name for name in SIGNALS if f"`{name}`" not in manual or not SIGNALS[name]] == []


@given(st.floats(0.01, 1), st.floats(0.01, 1))
def test_a_probability_does_not_depend_on_the_thresholds(spam, unsure):
    texts, model = (
        [*SAMPLES, *CHAT, f"{HARMLESS} {SCAM}", missed("Brian", path="x") + " today"],
        STARTER.copy(),
    )
    model.learn(missed().replace("larkfield.com", "lark-fee.top"), "spam")
    model.learn(SCAM.replace("usps-", "ups-"), "ham")
    usual = model.classify(texts)
    model.thresholds = Thresholds(spam, unsure)
    changed = model.classify(texts)
    assert (changed.probability.tolist(), changed.signals) == (usual.probability.tolist(), usual.signals)


def outcome(text):
    verdicts = STARTER.classify([text])
    return "spam" if verdicts.spam[0] else "unsure" if verdicts.unsure[0] else "ham"


@pytest.mark.parametrize("between", [",", ";", "，", "。", "?next="])
def test_a_link_cannot_hide_in_the_path_of_a_known_one(between):
    assert (
        outcome(
            f"Your account is locked. Verify now https://www.usps.com/a{between}https://secure-verify.top/x"
        )
        == "spam"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Your card was charged 5.99 USD at MSBILL.INFO. Balance 120.50 USD",
        "Your verification code is 482913.\n\n@login-larkfield.web.app #482913",
        "482913 is your one time password. Do not share it with anyone. www.kvbmt24.com",
        "Cash withdrawal of KES 2,000.00 on 12/03 from account XX4821. Avail bal KES 9,120.00. www.nrthbk.com",
        "Your order has shipped. Track it at https://bücher.de/track",
        "Mama, tuma namba ya fundi na jina lake tafadhali",
    ],
)
def test_a_real_notice_is_not_blocked_for_a_link_in_passing(text):
    assert outcome(text) != "spam"


@pytest.mark.parametrize(
    "text",
    [
        "Your card was charged 599.00 USD. Not you? Cancel the payment immediately at secure-cancel.info",
        "Your code is 482913. If you did not request it your account is at risk, verify now at www.kvbmt24.com",
        "Congratulations, you have won! Claim your $500 at PRIZEZONE.TOP",
        "Sparkasse: Ihre pushTAN-Registrierung läuft heute ab. Jetzt erneuern: https://sparkasse-pushtan-update.xyz",
        "Twoja przesyłka została wstrzymana, dopłać brakującą kwotę: https://dhl-doplata.top/pl",
    ],
)
def test_an_imitation_that_asks_for_action_is_blocked_in_any_language(text):
    assert outcome(text) == "spam"


@pytest.mark.parametrize(
    "text",
    [
        "Twoja przesyłka czeka w punkcie odbioru, szczegóły znajdziesz tutaj: odbior24.top/a",
        "Το δέμα σας είναι έτοιμο για παραλαβή από το κατάστημα",
        "Ваше замовлення вже чекає у відділенні, заберіть його до п'ятниці",
        "আপনার পার্সেল এসেছে, অনুগ্রহ করে সংগ্রহ করুন",
    ],
)
def test_a_language_that_the_model_lacks_is_not_blocked_on_its_words(text):
    verdicts = STARTER.classify([text])
    assert (verdicts.spam[0], verdicts.category[0], verdicts.signals[0]) == (
        False,
        "unknown",
        ("unknown_words",),
    )


@pytest.mark.parametrize(
    "encode",
    [lambda data: data.hex(), lambda data: data.hex(" ").upper(), lambda data: b64encode(data).decode()],
)
def test_a_scam_in_hexadecimal_is_unsure(encode):
    assert outcome(encode(SCAM.encode("utf-16-be"))) == "unsure"


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Your Acme verification code is 481516. It expires in 10 minutes", "code"),
        ("Acct XX4821 debited with USD 45.10 on 12 Mar. Avail bal USD 210.33", "notice"),
        ("This weekend only: 30% off all shoes in store and online. Reply STOP to opt out", "promotion"),
        ("sorry im running late, start without me lol", "personal"),
        (SCAM, "phishing"),
        ("Tu código de verificación es 481516. No lo compartas con nadie", "code"),
        ("您的验证码是481516，五分钟内有效，请勿泄露", "code"),
    ],
)
def test_a_text_is_given_its_category(text, category):
    assert STARTER.classify([text]).category[0] == category
