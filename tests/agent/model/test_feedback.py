import pytest

from sms_agent.model import Label, SpamFilter, Thresholds
from sms_trainer.starter.generator import generate
from tests.agent.model.messages import CHAT, HARMLESS, SCAM, missed

EVERYDAY = ["", "ok", "👍", "on my way", "I will call you later", "ありがとう", "감사합니다", "ขอบคุณครับ"]
NOTICE = "Northvale Bank: a payment of 240.00 was made from your account. If this was not you, {}"
CODE = "Zorblatt: {} is your login code. Never share it with anyone.{}"


def verdict(model, text):
    verdicts = model.classify([text])
    return "spam" if verdicts.spam[0] else "unsure" if verdicts.unsure[0] else "ham", verdicts.reason[0]


def test_a_reported_spam_and_its_variants_are_blocked(starter):
    assert verdict(starter, missed())[0] != "spam"
    starter.learn(missed(), "spam")
    for text in (missed(), missed("Li Wei", 1500, "x7Qa"), missed("brian"), missed("Chen").upper()):
        assert verdict(starter, text) == ("spam", "report")


@pytest.mark.parametrize(
    "variant",
    [
        missed("Mark", 75, "q2") + " Ref xkqzt",
        missed().replace("larkfield.com", "tpzkw.com"),
        missed("Grace").replace("larkfield.com", "lark-seats.top").replace("saved", "kept"),
        missed().replace("walking", "running").replace("details", "more"),
    ],
)
def test_one_report_stops_a_campaign_that_rotates_its_domain_or_a_few_words(starter, variant):
    starter.learn(missed(), "spam")
    assert verdict(starter, variant) == ("spam", "report")


def test_one_report_stops_a_campaign_that_rotates_its_number_but_not_a_number_that_is_usual_here(starter):
    starter.observe(NOTICE.replace("240", str(amount)).format("call 0345 555 0100") for amount in range(100))
    starter.learn(NOTICE.format("call 07700 900123"), "spam")
    assert verdict(starter, NOTICE.format("call 07700 900999")) == ("spam", "report")
    assert verdict(starter, NOTICE.format("call 0345 555 0100")) == ("ham", "model")


def test_a_ham_label_on_a_line_of_chat_does_not_clear_a_spam_that_ends_with_it(starter):
    line = "thanks for the update, will let you know when we are on the way home"
    starter.learn(line, "ham")
    spam = f"URGENT! YOU HAVE WON A £5000 CASH PRIZE. REPLY YES TO CLAIM YOUR AWARD {line}"
    assert verdict(starter, spam) == ("spam", "model")


def test_a_report_does_not_block_a_notice_that_says_something_else(starter):
    text = "Your card has been {} and the branch will be in touch with you this week"
    starter.learn(text.format("Suspended"), "spam")
    assert verdict(starter, text.format("Delivered"))[1] == "model"


def test_a_ham_label_says_nothing_of_a_host_that_many_senders_share(starter):
    spam = [
        f"{words} https://tx.vc/r/3Mq{n}/"
        for n, words in enumerate(["Claim 120 free spins", "Loan approved, sign"])
    ]
    before = starter.classify(spam).probability
    starter.learn("Larkfield Dental: reminder of the check-up on Monday https://tx.vc/r/2Ab7/", "ham")
    assert starter.classify(spam).probability == pytest.approx(before, abs=0.01)


def test_a_ham_label_does_not_make_unrelated_texts_in_an_unknown_script_confident(starter):
    other = "សូមអបអរសាទរ អ្នកបានឈ្នះរង្វាន់ធំ សូមផ្ញើលេខគណនីមក"
    starter.learn("ឥវ៉ាន់របស់អ្នកបានមកដល់ហើយ សូមមកទទួលនៅការិយាល័យ", "ham")
    assert verdict(starter, other) == ("unsure", "model")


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


@pytest.mark.parametrize("text", EVERYDAY)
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


def test_long_chat_that_ends_with_a_number_is_reviewed_and_not_blocked(starter):
    text = (
        "Thanks so much for yesterday, it was lovely to see you both and the garden looks great. I asked my brother "
        "about the plumber he used and he said he was really good and not too pricey. "
        "Text me on +447700900123 to confirm"
    )
    assert verdict(starter, text) == ("unsure", "model")


def test_thousands_of_spam_reports_and_no_ham_spare_chat(starter):
    spam = [example.text for example in generate(seed=9, copies=2, languages=["en"]) if example.spam]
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
    assert verdict(model, "Confirm your address and pay today at usps-redeliver.top/a1") == (
        "unsure",
        "model",
    )


@pytest.mark.parametrize("text", ["Το δέμα σας είναι έτοιμο: dema-24.top/a", "ឥវ៉ាន់របស់អ្នកបានមកដល់ហើយ"])
def test_text_that_the_model_knows_nothing_about_is_unsure(starter, text):
    assert verdict(starter, text) == ("unsure", "model")


def test_thresholds_decide_between_spam_and_unsure(starter):
    probability = starter.classify([SCAM]).probability[0]
    starter.thresholds = Thresholds(spam=(probability + 1) / 2)
    assert verdict(starter, SCAM)[0] == "unsure"
    with pytest.raises(ValueError, match="above 0 and at most 1"):
        Thresholds(spam=90)
