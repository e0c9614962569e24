import pytest

from sms_agent.model import Rules, RulesError
from tests.agent.model.messages import SCAM

RULES = """
[allow]
senders = ["MyBank", "+44 7700 900123", 32665]
sender_prefixes = ["+4479"]
domains = ["usps-redeliver.top", "good.example.com"]

[block]
senders = ["+447900000001"]
sender_prefixes = ["+44", "PROMO"]
domains = ["https://Example.com/", "*.icu"]
"""


@pytest.fixture
def ruled(starter, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES.replace("\n", "\r\n"), encoding="utf-8-sig")
    starter.rules = Rules.load(tmp_path / "rules.toml")
    return starter


@pytest.mark.parametrize(
    ("text", "sender", "blocked"),
    [
        ("see example.com", "mybank", False),
        ("hello", "447700900123", False),
        ("hello", 32665, False),
        ("hello", "+44 (7700) 900999", True),
        ("hello", "+447911111111", False),
        ("hello", "+447900000001", True),
        ("hello", "Promo-Shop", True),
        ("hello", "44123", None),
        ("hello", None, None),
        (SCAM, None, False),
        (f"{SCAM} or other.top/x", "", None),
        (SCAM.replace("deliver", "d\u0435liver"), None, None),
        ("see www.EXAMPLE.com/a", None, True),
        ("see ｅｘａｍｐｌｅ.com", None, True),
        ("see a.good.example.com", None, False),
        ("see good.example.com and anything.icu", None, True),
        ("see notexample.com or example.com.au", None, None),
        ("see https://good.example.com@other.top", None, None),
    ],
)
def test_the_most_exact_rule_decides(ruled, text, sender, blocked):
    verdicts = ruled.classify(["first", text], [None, sender])
    assert (bool(verdicts.spam[1]) if verdicts.reason[1] == "rule" else None) == blocked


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
