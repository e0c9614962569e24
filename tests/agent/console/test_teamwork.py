"""Two named reviewers and a browser: a decision lands on what the person saw, or not at all."""

import json
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from selenium.webdriver import ActionChains

from sms_agent.bus import connect
from sms_agent.console.feeds import Feeds
from sms_agent.console.reviewers import Reviewers
from sms_agent.console.server import serving
from sms_agent.settings import Connection, Layout, Scoring
from sms_agent.web.server import listen
from tests import proxy
from tests.agent.console.support import Web, decision
from tests.agents import read, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for

TOKENS = {"first": "the-first-reviewers-token", "second": "the-second-reviewers-token"}
RULES = '[block]\ndomains = ["bad.example"]\n'
ROOF = "We are doing roofs on your street this week, ask for the offer and I will pop round"
CHOIR = "The choir rehearsal has moved to the small hall behind the library"
HEDGE = "Shall we ask the neighbours about the hedge before the tree surgeon comes"


class Desk:
    """The browser is the first reviewer, and `colleague` the second."""

    def __init__(self, client, topics, between, address, colleague):
        self.client, self.topics, self.between = client, topics, between
        self.address, self.colleague = address, colleague
        self._numbers = count()

    def decide(self, topic, *texts, account=None, **more):
        """Into one partition, so that they are read together."""
        verdict, unsure = "spam" if topic == "spam" else "ham", topic == "review"
        values = [
            decision(f"m{next(self._numbers)}", {"text": text, "account": account}, verdict, unsure, **more)
            for text in texts
        ]
        write(self.client, getattr(self.topics, topic), values, [b"key"] * len(values))

    def labels(self):
        records = (json.loads(record.value) for record in read(self.client, self.topics.feedback))
        return [(record["text"], record["label"], record["by"]) for record in records]


@pytest.fixture
def desk(bootstrap, tmp_path):
    topics, rules = fresh_topics(bootstrap, partitions=1), tmp_path / "rules.toml"
    rules.write_text(RULES)
    with ExitStack() as parts:
        keep = parts.enter_context
        between = keep(proxy.Proxy(bootstrap))
        feeds = Feeds(Connection(between.address), topics, Layout(), Scoring(rules=rules))
        address = keep(serving(keep(listen("127.0.0.1", 0, None)), feeds, Reviewers(tokens=TOKENS)))
        wait_for(lambda: feeds.ready)
        yield Desk(
            keep(connect(Connection(bootstrap))),
            topics,
            between,
            address,
            keep(Web(address, TOKENS["second"])),
        )


@pytest.fixture
def page(browser, desk):
    browser.sign_in(desk.address, TOKENS["first"])
    yield browser
    assert [entry for entry in browser.driver.get_log("browser") if entry["source"] != "network"] == []
    browser.driver.get("about:blank")


@contextmanager
def another_tab(page, desk):
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("window")
    page.sign_in(desk.address, TOKENS["second"])
    try:
        yield
    finally:
        page.driver.close()
        page.driver.switch_to.window(first)


def release(page, row=1):
    page.run("document.querySelector(arguments[0]).click()", f"#live-rows li:nth-child({row}) .release")
    page.driver.find_element("css selector", "#confirm-release .primary").click()


def test_two_tabs_are_dealt_different_cards(page, desk):
    desk.decide("review", ROOF, ROOF, CHOIR)
    page.see("#current", "roofs")
    with another_tab(page, desk):
        page.see("#current", "choir")
        page.press("h")
        page.see("#review-empty", "Others are reviewing the rest")
    page.press("s")
    page.see("#toast", "Labelled spam")
    assert desk.labels() == [(CHOIR, "ham", "second"), (ROOF, "spam", "first")]


@pytest.mark.parametrize(
    ("read_here", "settled_there"),
    [(f"{ROOF} bit.ly/a1", f"{ROOF} bit.ly/a1"), (f"{ROOF} at 10", f"{ROOF} at 11")],
    ids=["the same short link", "a near copy"],
)
def test_a_card_that_a_colleague_settles_stays_and_refuses_the_opposite(page, desk, read_here, settled_there):
    desk.decide("review", read_here, read_here, CHOIR)
    page.see("#current", "roofs")
    desk.colleague.label(settled_there, "spam")
    page.see("#settled", "second labelled")
    page.press("h")
    page.see("#toast .failed", "Nothing was changed: second")
    assert desk.labels() == [(settled_there, "spam", "second")]
    page.press("k")
    page.see("#current", "choir")


def test_a_second_press_labels_nothing_unread(page, desk):
    desk.decide("review", ROOF, ROOF, CHOIR)
    page.see("#current", "roofs")
    page.run(  # once while the label is on its way, and once just as the next card appears
        """const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "s", bubbles: true}));
        const current = document.querySelector("#current");
        addEventListener("keyup", press, {once: true});
        new MutationObserver(() => setTimeout(press)).observe(current, {childList: true});"""
    )
    page.press("s")
    page.see("#current", "choir")
    page.press("k")
    page.see("#last", "Skipped")
    assert desk.labels() == [(ROOF, "spam", "first")]


def test_undo_does_not_erase_a_colleagues_correction(page, desk):
    desk.decide("review", ROOF)
    page.see("#current", "roofs")
    page.press("s")
    page.see("#last", "roofs")
    desk.colleague.label(ROOF, "ham")
    page.press("u")
    page.see("#toast .failed", "second labelled this ham")
    assert desk.labels()[-1] == (ROOF, "ham", "second")


def test_undo_outlasts_a_reload_names_its_text_and_never_acts_out_of_sight(page, desk):
    desk.decide("review", ROOF)
    desk.decide("spam", CHOIR)
    page.see("#current", "roofs")
    page.press("s")
    page.see("#last", "Labelled spam: “We are doing roofs")
    page.visit("try")
    page.press("Your")
    page.see("#result .bubble", "Your")
    page.visit("live")
    page.click("#live-rows .release")
    page.click("#confirm-release .primary")
    page.see("#last", "Released")
    page.press("u")
    page.see("#toast", "cannot be undone")
    assert len(desk.labels()) == 2

    page.visit("review")
    page.driver.refresh()
    page.see("#last", "roofs")
    page.press("u")
    page.see("#toast", "Undone: “We are doing roofs")
    assert desk.labels()[2:] == [(ROOF, "forget", "first")]


def test_on_a_phone_no_row_moves_under_the_finger(page, desk):
    for text in HEDGE, CHOIR, ROOF * 8:
        desk.decide("spam", text)
    with page.on_a_phone():
        page.visit("live")
        page.see("#live-rows li:first-child", "roofs")
        page.run("document.querySelector('#live-rows').scrollIntoView({block: 'center'})")
        second, third = (page.middle(f"#live-rows li:nth-child({row}) button.spam") for row in (2, 3))
        page.tap(page.middle("#live-rows .clamp"))
        page.see("#details .bubble", ROOF * 8)
        page.click("#details button")
        desk.decide("ham", "a newer message")
        page.tap(second)
        page.see("#live-rows", "labelled spam")
        assert page.middle("#live-rows li:nth-child(3) button.spam") == third
        assert page.run("return document.documentElement.scrollWidth") <= 390
    assert desk.labels() == [(CHOIR, "spam", "first")]


def test_two_releases_confirmed_while_answers_are_slow_both_happen(page, desk):
    desk.decide("spam", ROOF, CHOIR)
    page.visit("live")
    page.see("#live-pager", "of 2")
    desk.between.freeze()
    release(page, 1)
    page.see("#toast", "Still saving")
    release(page, 2)
    desk.between.thaw()
    wait_for(lambda: page.texts("#live-rows .release") == ["Released"] * 2)
    assert len(read(desk.client, desk.topics.ham)) == 2


def test_a_label_to_a_frozen_broker_shows_progress_and_then_its_outcome_even_after_a_reload(page, desk):
    desk.decide("review", ROOF)
    page.see("#current", "roofs")
    desk.between.freeze_at(proxy.PRODUCE)
    page.press("s")
    page.see("#toast", "Still saving")
    page.driver.refresh()
    page.see("#toast", "Still saving")
    desk.between.thaw()
    page.see("#last", "Labelled spam")
    assert desk.labels() == [(ROOF, "spam", "first")]


def test_what_will_not_change_the_next_copy_says_so_and_says_what_would(page, desk):
    desk.decide("review", "see you soon")
    desk.decide("spam", f"{CHOIR} bad.example/x", reason="rule", signals=["rule:block.domains:bad.example"])
    page.see("#current", "see you soon")
    page.press("s")
    page.see("#toast", "The next copy will still be delivered")
    page.see("#toast", "senders under [block]")
    page.visit("live")
    page.click("#live-rows .release")
    page.see("#release-rule", "the next copy will be blocked too")
    page.click("#confirm-release .primary")
    page.see("#toast", "The rules file has bad.example under block.domains")


def test_a_search_counts_pages_filters_and_reaches_dead_letters_and_older_messages(page, desk, monkeypatch):
    desk.decide("ham", *[f"Your refund of £{n} is ready" for n in range(130)])
    desk.decide("ham", CHOIR, account="acme", signals=["shadow", "would_block"])
    write(desk.client, desk.topics.dead_letter, [b"{broken"], headers=[[("sms-cause", b"bad_json")]])
    page.visit("live")
    page.click("#pause")
    page.type("#search", "ready refund")
    page.see("#live-pager", "1 to 100 of 130")
    page.click("#live-pager .older")
    page.see("#live-pager", "101 to 130 of 130")
    page.click("#pause")
    page.type("#search", "broken")
    page.see("#live-pager", "1 to 1 of 1")
    page.see("#live-rows", "Unreadable")
    page.click("#live-rows .why")
    page.see("#details", "bad_json")
    page.click("#details button")

    monkeypatch.setattr("sms_agent.console.recent.MOST_MESSAGES", 1)
    desk.decide("ham", HEDGE, account="acme", signals=["shadow", "would_block"])
    page.type("#search", "m7")
    page.see("#live-empty", "No match")
    page.click("#find-older")
    page.see("#live-rows", "£7 is ready")
    page.type("#search", " ")
    page.type("#live-account", "acme")
    page.see("#live-pager", "1 to 1 of 1")
    page.see("#live-rows", "Would block")


def test_a_row_can_be_selected_and_opens_to_its_reasons(page, desk):
    desk.colleague.label(ROOF, "spam")
    desk.decide("spam", ROOF, reason="report", category="scam", signals=["staff_label"])
    page.visit("live")
    page.see("#live-rows", "roofs")
    text = page.driver.find_element("css selector", "#live-rows .clamp")
    start = -text.size["width"] // 2 + 2
    ActionChains(page.driver).move_to_element_with_offset(text, start, 0).click_and_hold().move_by_offset(
        200, 0
    ).release().perform()
    assert "doing roofs" in page.run("return String(getSelection())")
    page.click("#live-rows .why")
    for said in "Blocked by a label", "scam", "m0", "second labelled", "Blocking begins at 90%":
        page.see("#details", said)


def test_history_reverts_and_reports_and_alerts_await_staff(page, desk):
    desk.colleague.label(ROOF, "spam")
    page.visit("history")
    page.see("#history-rows", "by second")
    page.click("#history-rows .revert")
    page.see("#history-rows", "since replaced")
    assert desk.labels()[-1] == (ROOF, "forget", "first")

    reports = [{"text": CHOIR, "label": "spam", "source": "subscriber", "by": name} for name in "aab"]
    write(desk.client, desk.topics.feedback, reports)
    page.visit("reports")
    page.see("#reports-rows", "2 reports of spam")
    page.click("#reports-rows button.ham")
    page.see("#toast", "Labelled ham")
    assert desk.colleague.call("reports")["found"] == 0

    topic = f"{desk.topics.topic_prefix}.alerts"
    desk.client.create(topic, 1, {})
    wait_for(lambda: desk.client.describe([topic]))
    alert = {"id": "a", "state": "start", "kind": "campaign", "started": 1, "summary": "A new wording."}
    alert |= {"subject": {"campaign": "9f"}, "evidence": {"senders": 31}, "sample": {"text": HEDGE}}
    write(desk.client, topic, [b"junk", alert])
    desk.decide("ham", HEDGE, ROOF)
    page.visit("alerts")
    page.see("#alerts-rows", "senders 31")
    page.click("#alerts-rows .messages")
    wait_for(lambda: ["hedge" in row for row in page.texts("#live-rows li")] == [True])
    write(desk.client, topic, [alert | {"state": "end", "subject": {}, "sample": None}])
    wait_for(lambda: not page.texts("#alerting"))


def test_keys_work_on_any_layout_focus_stays_and_signing_out_leaves_no_message(page, desk):
    desk.decide("review", ROOF)
    desk.decide("ham", CHOIR)
    page.see("#current", "roofs")
    page.press("")
    page.driver.execute_cdp_cmd(
        "Input.dispatchKeyEvent", {"type": "keyDown", "key": "\u044b", "code": "KeyS"}
    )
    page.see("#last", "Labelled spam")
    page.visit("live")
    page.see("#live-rows", "choir")
    page.run("document.querySelector('#live-rows button.spam').focus()")
    page.press("\n")
    page.see("#live-rows", "labelled spam by first")
    assert page.run("return document.activeElement.matches('#live-rows button.spam')")

    page.click("#sign-out")
    page.see("#sign-in")
    left = page.run("return document.body.textContent + JSON.stringify(sessionStorage)")
    assert not any(word in left for word in ("roofs", "choir", TOKENS["first"]))
