import pytest

from sms_agent.model import Rules, RulesError
from tests.agent.model.messages import SCAM

RULES = """
[allow]
senders = ["MyBank", "+44 7700 900123", 32665]
sender_prefixes = ["+4479"]
domains = ["usps-redeliver.top", "good.example.com"]

[block]
senders = ["+447900000001", "СБЕР", "@gmail.com"]
sender_prefixes = ["+44", "PROMO"]
domains = ["https://Example.com/", "*.icu", "bücher.de", "xn--mller-kva.de"]
"""


@pytest.fixture
def ruled(starter, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES.replace("\n", "\r\n"), encoding="utf-8-sig")
    starter.rules = Rules.load(tmp_path / "rules.toml")
    return starter


@pytest.mark.parametrize(
    ("text", "sender", "blocked"),
    [
        ("see example.com", "mybank", True),
        (SCAM.replace("usps-", "ups-"), "mybank", False),
        ("hello", "447700900123", False),
        ("hello", 32665, False),
        ("hello", "+44 (7700) 900999", True),
        ("hello", "+447911111111", False),
        ("hello", "+447900000001", True),
        ("hello", "Promo-Shop", True),
        ("hello", "00447700900999", True),
        ("hello", "+44 (0)7700 900999", True),
        ("hello", "whatsapp:+447700900999", True),
        ("hello", "tel:0044 7700 900123", False),
        ("hello", "07700 900999", None),
        ("hello", "Сбер", True),
        ("hello", "Some.One@Gmail.com", True),
        ("hello", "one@notgmail.com", None),
        ("hello", "44123", None),
        ("hello", None, None),
        (SCAM, None, False),
        (f"{SCAM} or other.top/x", "", None),
        (SCAM.replace("deliver", "d\u0435liver"), None, None),
        ("see www.EXAMPLE.com/a", None, True),
        ("see ｅｘａｍｐｌｅ.com", None, True),
        ("see a.good.example.com", None, False),
        ("see good.example.com and anything.icu", None, True),
        ("see example[.]com/a", None, True),
        ("زورواexample.com/a", None, True),
        ("see google.com/url?q=https://example.com", None, True),
        ("see https://www.Bücher.de/a", None, True),
        ("see https://xn--bcher-kva.de/a", None, True),
        ("see https://müller.de/a", None, True),
        ("see https://bucher.de/a or https://exämple.com", None, None),
        ("see notexample.com or example.com.au", None, None),
        ("see https://good.example.com@other.top", None, None),
    ],
)
def test_the_most_exact_rule_decides(ruled, text, sender, blocked):
    verdicts = ruled.classify(["first", text], [None, sender])
    assert (bool(verdicts.spam[1]) if verdicts.reason[1] == "rule" else None) == blocked


@pytest.mark.parametrize(
    ("home", "prefix", "sender"),
    [("+33", "+33270", "02 70 12 34 56"), (1, "+1202", "(202) 555-0199"), (7, "+7900", "8 900 123-45-67")],
)
def test_a_national_number_matches_given_a_home_country(starter, home, prefix, sender):
    starter.rules = Rules({"home_country": home, "block": {"sender_prefixes": [prefix]}})
    assert starter.classify(["hello"] * 3, [sender, "20255", "+447700900123"]).spam.tolist() == [
        True,
        False,
        False,
    ]


def test_a_verdict_names_its_rule(ruled):
    assert ruled.classify(["hello", "see a.icu/x", "hello"], ["Promo-Shop", "MyBank", None]).signals == [
        ("blocked_sender", "rule:block.sender_prefixes:PROMO"),
        ("blocked_link", "rule:block.domains:*.icu"),
        (),
    ]


def test_an_allowed_domain_vouches_for_its_link_only(starter):
    starter.rules = Rules({"allow": {"domains": ["dpd.co.uk", "dp-trk7.top"]}})
    scam = (
        "HSBC: a new payee was added. If this was NOT you call our fraud team now on 020 7946 0921 dpd.co.uk"
    )
    real = "Your parcel is out for delivery today. Follow it at dp-trk7.top/Xy7 or ring the depot on 020 7946 0921"
    verdicts = starter.classify([scam, real])
    assert (verdicts.reason.tolist(), verdicts.spam[1]) == (["model", "model"], False)
    assert verdicts.probability[0] > 0.5


def test_a_label_says_nothing_of_a_host_that_is_declared_shared(starter):
    one, other = (
        f"Your appointment is tomorrow, please confirm at zqxv7.com/{path}" for path in ("Ab1", "Cd2")
    )
    starter.learn(one, "ham")
    assert starter.classify([other]).reason[0] == "report"
    starter.rules = Rules({"shared_domains": ["zqxv7.com"]})
    assert starter.classify([one, other]).reason.tolist() == ["report", "model"]


def test_a_rule_overrides_a_report(ruled):
    ruled.learn(SCAM, "spam")
    assert not ruled.classify([SCAM]).spam[0]


def test_senders_stay_in_step_over_a_large_batch(ruled):
    senders = ["PROMO" if number % 7 == 0 else None if number % 2 else "x" * 40 for number in range(5000)]
    assert ruled.classify(["hello"] * 5000, senders).spam.tolist() == [
        sender == "PROMO" for sender in senders
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[allow\n", "line 1"),
        ("[alow]\n", "alow"),
        ("[block]\ndomains = 'a.com'", "block.domains"),
        ("[block]\ndomains = ['a.com', 'bit.ly/abc']", "entry 2 of block.domains is not a domain"),
        ("[block]\nsender_prefixes = ['+']", "entry 1 of block.sender_prefixes"),
        ("[block]\nsenders = ['+44*']", "no \\*"),
        ("[allow]\nsenders = ['5550100']\n[block]\nsenders = ['555-0100']", "under \\[allow\\] too"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause_and_no_number(tmp_path, content, cause):
    (tmp_path / "rules.toml").write_text(content)
    with pytest.raises(RulesError, match=cause) as refusal:
        Rules.load(tmp_path / "rules.toml")
    assert "0100" not in str(refusal.value)


@pytest.mark.parametrize(
    ("block", "sender", "blocked"),
    [
        ({"senders": ["@mybank.com"]}, "A@MyBank.com", True),
        ({"senders": ["@mybank.com"]}, "a@my-bank.com", False),
        ({"senders": ["a@mybank.com"]}, "a@my.bank.com", False),
        ({"senders": ["whatsapp:+12025550100", "202 555 0199"]}, "+12025550199", True),
        ({"senders": ["+12025550199"]}, "+1\xa0202\xa0555\xa00199", True),
        ({"sender_prefixes": ["+44"]}, "(443) 555-0100", False),
        ({"sender_prefixes": ["+44"]}, "447700900123", True),
        ({"sender_prefixes": ["+44", "44"]}, "44123", True),
    ],
)
def test_a_rule_matches_its_sender_and_no_lookalike(starter, block, sender, blocked):
    starter.rules = Rules({"home_country": 1, "block": block})
    assert starter.classify(["hello"] * 2, [sender, "202 555 0111"]).spam.tolist() == [blocked, False]
