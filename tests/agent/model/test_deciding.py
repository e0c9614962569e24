import pytest

from sms_agent.model import Label, SpamFilter, Thresholds
from sms_trainer.starter.generator import generate
from tests.agent.model.messages import CHAT, HARMLESS, SCAM, missed

NOTICE = "Northvale Bank: a payment of 240.00 was made from your account. If this was not you, {}"
CODE = "Zorblatt: {} is your login code. Never share it with anyone.{}"


def verdict(model, text):
    verdicts = model.classify([text])
    return "spam" if verdicts.spam[0] else "unsure" if verdicts.unsure[0] else "ham", verdicts.reason[0]


def test_a_reported_spam_and_its_variants_are_blocked(starter):
    assert verdict(starter, missed()) == ("ham", "model")
    starter.learn(missed(), "spam")
    for text in (missed(), missed("Li Wei", 1500, "x7Qa"), missed("brian"), missed("Chen").upper()):
        assert verdict(starter, text) == ("spam", "report")


def test_a_ham_label_frees_the_text_and_its_variants(starter):
    assert verdict(starter, SCAM) == ("spam", "model")
    starter.learn(SCAM, "ham")
    assert verdict(starter, SCAM) == verdict(starter, SCAM.replace("/a1", "/b2")) == ("ham", "report")


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (SCAM, "usps-redeliver.top", "usps-again.top"),
        (SCAM, "usps-redeliver.top/a1", "usps-again.top/a1 today please"),
        (SCAM, "usps-redeliver", "usps-redeliv\u0435r"),
        (SCAM, "/a1", "/a1 or usps-again.top"),
        ("URGENT! You have won a 2000 prize. To claim call 09061701461 now", "09061701461", "09061701999"),
        ("Part time job, earn 500 daily from home, apply now wa.me/15550100", "15550100", "15550199"),
    ],
)
def test_a_ham_label_never_clears_a_copy_with_other_contacts(starter, text, old, new):
    copy = text.replace(old, new)
    assert verdict(starter, copy)[0] == "spam"
    starter.learn(text, "ham")
    assert verdict(starter, copy) == ("spam", "model")


@pytest.mark.parametrize(
    "real", ["visit northvale.com/help", "call 0345 555 0100", "visit your branch", "go to a branch"]
)
def test_reports_of_a_fake_notice_do_not_block_the_real_one(starter, real):
    for number in range(5):
        starter.learn(NOTICE.format(f"{real.split()[0]} northvale-help{number}.top/help"), "spam")
    assert verdict(starter, NOTICE.format(real))[0] != "spam"


@pytest.mark.parametrize(
    "ending", ["", " Not you? Call 0345 555 0100", " Help: zorblatt.com", " meadowlane.com"]
)
def test_one_wrong_report_of_a_code_does_not_block_the_others(starter, ending):
    starter.learn(CODE.format(481516, ending), "spam")
    assert verdict(starter, CODE.format(481516, ending)) == ("spam", "report")
    assert verdict(starter, CODE.format(234299, ending)) == ("ham", "model")


@pytest.mark.parametrize(
    ("wording", "reported", "other"),
    [
        ("Use {} to log in to your Acme account", "482913", "105577"),
        ("Use {} to log in to your Acme account", "4829", "1055"),
        ("Enter {} on the Acme sign-in page to continue", "482 913", "105 577"),
        ("Use {} to approve this payment. Not you? Call 0800 123 4567", "482913", "105577"),
        ("Your Acme login code is {}", "KWPRQX", "HZTMBD"),
        ("Use {} to log in to your Acme account", "G7X4K2", "B9T3M6"),
        ("Ihr Bestätigungscode lautet {}. Nicht weitergeben.", "482913", "105577"),
        ("Il tuo codice di verifica è {}", "4829", "1055"),
        ("認証コードは{}です。誰にも教えないでください。", "482913", "105577"),
        ("인증번호는 {} 입니다", "482913", "105577"),
    ],
)
def test_a_code_is_known_for_one_in_any_wording(starter, wording, reported, other):
    starter.learn(wording.format(reported), "spam")
    assert verdict(starter, wording.format(reported)) == ("spam", "report")
    reworded = "Zeta: " + wording.format(other) + " danke merci"
    assert not starter.classify([wording.format(other), reworded]).spam.any()


@pytest.mark.parametrize("text", ["", "ok", "👍", "on my way", "I will call you later"])
def test_a_report_of_what_anyone_might_write_only_moves_the_counts(starter, text):
    before = starter.classify([text]).probability[0]
    starter.learn(text, "spam")
    assert starter.classify([text]).probability[0] > before
    assert verdict(starter, text)[0] != "spam"


def test_a_bare_link_can_be_reported_without_blocking_its_shortener(starter):
    starter.learn("bit.ly/Xy7", "spam")
    assert verdict(starter, "bit.ly/Xy7") == ("spam", "report")
    assert verdict(starter, "bit.ly/other")[1] == "model"


def test_a_ham_label_on_a_wordless_text_does_not_clear_the_others(starter):
    starter.learn(":)", "ham")
    assert verdict(starter, "$$$ 5000 !!!")[1] == "model"


@pytest.mark.parametrize(
    "padded", [f"{SCAM} {HARMLESS}", f"{HARMLESS} {SCAM}", f"{SCAM} " + "qwv zxk jqp " * 14]
)
def test_padded_spam_is_caught_and_reporting_it_spares_chat(starter, padded):
    assert verdict(starter, padded) == ("spam", "model")
    starter.learn(padded, "spam")
    assert not starter.classify([*CHAT, HARMLESS[:90]]).spam.any()


def test_thousands_of_spam_reports_and_no_ham_spare_chat(starter):
    spam = [example.text for example in generate(seed=9, copies=2) if example.spam]
    starter.apply([Label(text, "spam", 0, 0, offset) for offset, text in enumerate(spam)])
    assert starter.label_count > 3000
    assert not starter.classify(CHAT).spam.any()


@pytest.mark.parametrize("labels", [[], ["spam"], ["ham"]])
def test_an_empty_or_one_class_model_blocks_nothing(labels):
    model = SpamFilter.empty()
    for label in labels * 30:
        model.learn(f"{SCAM}{model.label_count}", label)
    assert not model.trained
    assert not model.classify([f"{SCAM}0", SCAM, *CHAT]).spam.any()


def test_a_model_that_knows_little_blocks_only_what_was_reported():
    model = SpamFilter.empty()
    model.learn(SCAM, "spam")
    model.learn(CHAT[1], "ham")
    assert verdict(model, SCAM) == ("spam", "report")
    assert verdict(model, SCAM.replace("on hold", "held up")) == ("unsure", "model")


@pytest.mark.parametrize(
    "text", ["Ваш заказ готов, заберите его завтра: zakaz-24.top/a", "ご注文の品を発送しました"]
)
def test_text_that_the_model_knows_nothing_about_is_unsure(starter, text):
    assert verdict(starter, text) == ("unsure", "model")


def test_thresholds_decide_between_spam_and_unsure(starter):
    probability = starter.classify([SCAM]).probability[0]
    starter.thresholds = Thresholds(spam=(probability + 1) / 2)
    assert verdict(starter, SCAM)[0] == "unsure"
    with pytest.raises(ValueError, match="above 0 and at most 1"):
        Thresholds(spam=90)
