import json

import pytest

from sms_agent.behaviour.explaining import explain
from sms_agent.behaviour.watch import stages
from sms_agent.engine import Engine, Messages, Stage
from sms_agent.model import Rules, RulesError
from sms_agent.settings import Scoring
from sms_agent.wire.decisions import encode_decisions
from tests.agent.behaviour.fleet import CHAT, CODE, SCAM, Fleet


def written(verdicts):
    return list(
        map(json.loads, encode_decisions([b"1"] * len(verdicts), [b"{}"] * len(verdicts), verdicts, "m"))
    )


def test_shadow_mode_delivers_everything_and_says_what_it_would_block():
    found = written(Fleet(shadow=True).decide([SCAM, CHAT]))
    assert [(d["verdict"], d["would_block"]) for d in found] == [("ham", True), ("ham", False)]


def test_an_account_can_be_in_shadow_mode_or_suspended():
    fleet = Fleet(rules={"account": {"new": {"shadow": True}, "bad": {"suspended": True}}})
    found = written(fleet.decide([SCAM, SCAM, CHAT, CHAT], accounts=["new", "old", "bad", None]))
    assert [(d["verdict"], d.get("would_block"), d["reason"]) for d in found] == [
        ("ham", True, "model"),
        ("spam", None, "model"),
        ("spam", None, "rule"),
        ("ham", None, "model"),
    ]


def test_an_account_has_its_own_lists_and_thresholds_but_cannot_allow_what_is_blocked_for_all():
    own = {"allow": {"senders": ["Shop", "Crook"]}, "block": {"senders": ["Rival"]}}
    rules = {"block": {"senders": ["Crook"]}, "account": {"a": own, "strict": {"spam_threshold": 1e-30}}}
    cases = [
        (SCAM, "a", "Shop", False),
        (SCAM, "b", "Shop", True),
        (CHAT, "a", "Rival", True),
        (CHAT, "b", "Rival", False),
        (CHAT, "a", "Crook", True),
        (CHAT, "strict", None, True),
    ]
    texts, accounts, senders, blocked = map(list, zip(*cases, strict=True))
    assert Fleet(rules=rules).decide(texts, accounts=accounts, senders=senders).spam.tolist() == blocked


def test_an_accounts_rule_is_named_and_binds_no_other_account():
    accounts = {f"a{n}": {"block": {"domains": [f"site{n}.com"]}} for n in range(1000)}
    accounts["a0"] |= {"allow": {"domains": ["win-prizes.example.top"]}, "unsure_threshold": 1e-30}
    fleet = Fleet(rules={"allow": {"domains": ["site7.com"]}, "account": accounts})
    link, prize = f"{CHAT} https://site7.com/x", SCAM.partition(" or call")[0]
    cases = [(link, "a7"), (link, "a8"), (prize, "a0"), (prize, "a1"), (CHAT, "a0")] * 200
    verdicts = fleet.decide([text for text, _ in cases], accounts=[account for _, account in cases])
    assert verdicts.spam.tolist() == [True, False, False, True, False] * 200
    assert verdicts.signals[-5][-1] == "rule:account.a7.block.domains:site7.com"
    assert (verdicts.unsure[-1], verdicts.signals[-1]) == (True, ("account_threshold",))


def test_a_category_is_reviewed_for_all_and_blocked_on_one_route():
    rules = {"categories": {"review": ["code"]}, "account": {"a": {"categories": {"block": ["code"]}}}}
    verdicts = Fleet(rules=rules).decide([CODE, CODE, CHAT], accounts=["a", "b", "a"])
    assert (verdicts.spam.tolist(), verdicts.unsure.tolist()) == ([True, False, False], [False, True, False])


def test_an_explanation_has_the_verdict_that_the_engine_gives(tmp_path):
    (tmp_path / "list.txt").write_text("bad.example.com")
    sections = {"block_lists": ["list.txt"], "categories": {"review": ["code"]}}
    fleet = Fleet(rules=Rules(sections | {"account": {"bad": {"suspended": True}}}, tmp_path))
    for text, account, signal in (
        (f"{CHAT} https://bad.example.com", None, "block_list"),
        (CODE, None, "category_rule"),
        (CHAT, "bad", "suspended"),
    ):
        found, decided = explain(fleet.model, text, None, account), fleet.decide([text], accounts=account)
        assert (found.spam, found.unsure, found.signals[-1]) == (decided.spam[0], decided.unsure[0], signal)


def test_rules_that_change_during_a_batch_apply_from_the_next():
    fleet = Fleet(rules={"account": {"bad": {"suspended": True}}})

    class Reload(Stage):
        def check(self, decisions):
            fleet.model.rules = Rules({"account": {"good": {"suspended": True}, "bad": {}}})
            return decisions.verdicts

    engine, messages = (
        Engine(lambda: fleet.model, [Reload(), *stages()]),
        Messages([CHAT] * 2, accounts=["bad", "good"]),
    )
    assert [engine.decide(messages).verdicts.spam.tolist() for _ in range(2)] == [
        [True, False],
        [False, True],
    ]


def test_a_misspelt_category_and_a_missing_list_are_refused(tmp_path):
    for text, problem in (
        ('categories.block = ["gambeling"]', "gambeling"),
        ('block_lists = ["no.txt"]', "no.txt"),
    ):
        (tmp_path / "rules.toml").write_text(text)
        with pytest.raises(RulesError, match=problem):
            Scoring(rules=tmp_path / "rules.toml").load()


def test_block_lists_hold_domains_paths_and_numbers_and_skip_bad_lines(tmp_path):
    lines = b"\xef\xbb\xbf# a feed\r\nBad.example.com\r\nhttps://bit.ly/Ab3/\n+44 7700 900123\n"
    lines += b"\nno good\n\xff\ncom\nxn--bcher-kva.de"
    (tmp_path / "list.txt").write_bytes(lines)
    rules = Rules({"block_lists": ["list.txt"]}, tmp_path)
    assert (len(rules), rules.lists.bad_lines) == (4, 3)
    listed = ["https://www.bad.example.com/x", "é bit.ly/Ab3.", "https://bit.ly/Ab3?u=1", "call 07700 900123"]
    listed.append("https://bücher.de")
    others = ["https://bucher.de", "https://example.com", "bit.ly/Ab34", "bit.ly", "call 07700 900124"]
    verdicts = Fleet(rules=rules).decide([f"{CHAT} {end}" for end in listed + others] * 100)
    assert ["block_list" in signals for signals in verdicts.signals] == ([True] * 5 + [False] * 5) * 100
    assert verdicts.spam[:5].all()
