"""The console in a browser, against a broker and a running agent."""

import json
from contextlib import ExitStack
from itertools import count

import pytest

from sms_agent.bus import connect
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.settings import Connection
from tests.agent.console.support import TOKEN, Web, console_process, decision
from tests.agents import AgentProcess, read, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for

# Whatever the starter model thinks, everything is unsure until it is reported, if no traffic is counted.
THRESHOLDS = ("--unsure-threshold", "1e-30", "--spam-threshold", "1")


class Stack:
    def __init__(self, client, topics, address):
        self.client, self.topics, self.address = client, topics, address
        self._numbers, self._texts = count(), set()

    def verdict_on(self, text, **fields):
        self._texts.add(text)
        key = f"m{next(self._numbers)}".encode()
        write(self.client, self.topics.inbound[0], [{"text": text, **fields}], [key])
        found = wait_for(
            lambda: [r for r in read(self.client, self.topics.ham, self.topics.spam) if r.key == key]
        )
        return json.loads(found[0].value)["verdict"]

    def empty_the_queue(self):
        """Whichever test comes next must not find this one's messages in front."""
        with Web(self.address) as web:
            wait_for(lambda: web.status().get("ready"))
            while self._texts:
                web.label(self._texts.pop(), "ham")


@pytest.fixture(scope="module")
def stack(browser, bootstrap):
    connection, topics = Connection(bootstrap), fresh_topics(bootstrap)
    with ExitStack() as parts:
        parts.enter_context(AgentProcess(connection, topics, *THRESHOLDS, env={"SMS_AGENT_OBSERVE": "false"}))
        address = parts.enter_context(console_process(connection, topics, *THRESHOLDS))
        yield Stack(parts.enter_context(connect(connection)), topics, address)


@pytest.fixture
def page(browser, stack):
    stack.empty_the_queue()
    browser.driver.get(f"{stack.address}/healthz")
    browser.run("sessionStorage.clear()")
    browser.driver.get(stack.address)
    browser.see("#connection", "Connected")
    browser.driver.get_log("browser")
    yield browser
    assert browser.driver.get_log("browser") == []


def test_a_key_relabels_a_campaign_and_undo_takes_it_back(page, stack):
    text = "We are doing roofs on your street this week, ask for offer {} and I will pop round"
    assert [stack.verdict_on(text.format(number)) for number in range(10, 15)] == ["ham"] * 5
    page.see("#current .copies", "5 copies")
    page.see("#current mark")

    page.press("s")
    page.see("#toast", "Labelled spam")
    wait_for(lambda: "roofs" not in "".join(page.texts("#review")))
    wait_for(lambda: stack.verdict_on(text.format(99)) == "spam")

    page.press("u")
    page.see("#current", "roofs")
    wait_for(lambda: stack.verdict_on(text.format(99)) == "ham")

    labels = len(read(stack.client, stack.topics.feedback))
    page.press("k")
    wait_for(lambda: "roofs" not in "".join(page.texts("#review")))
    page.press("u")
    page.see("#current", "roofs")
    assert len(read(stack.client, stack.topics.feedback)) == labels
    page.press("h")
    page.see("#toast", "Labelled ham")


def test_ham_on_one_shortened_link_brings_up_the_next_for_its_own_decision(page, stack):
    text = "Your boiler is due for its service, you can pick a day that suits you at bit.ly/{}"
    for path in "scam", "scam", "real":
        stack.verdict_on(text.format(path))
    page.see("#current .copies", "3 copies")
    page.driver.refresh()  # the card keeps the text that came first; a new one starts with the newest
    page.see("#current .bubble", "bit.ly/real")
    page.press("h")
    page.see("#current .bubble", "bit.ly/scam")
    page.see("#current .copies", "2 copies")


def test_markup_links_and_direction_overrides_stay_text(page, stack):
    markup = '<script>document.title="run"</script><img src=x onerror="document.title=1"><a href="/x">x</a>'
    stack.verdict_on(
        f"{markup} http://example.com/a \u202egpj.exe", sender="<b>Bank</b>\u202e", id="<i>7</i>"
    )
    for view, place in ("review", "#review"), ("live", "#live-rows"):
        page.click(f"nav a[href='#{view}']")
        page.see(place, markup)
        page.see(place, "U+202Egpj.exe")
    page.see("#live-rows", "<b>Bank</b>")
    assert (
        page.driver.execute_script("return document.querySelector('main :is(script, img, a, b, i)')") is None
    )
    assert page.driver.execute_script("return document.body.textContent.includes('\\u202e')") is False
    assert page.driver.title == "SMS filter console"


def test_a_row_is_found_relabelled_and_released(page, stack):
    text = "The choir rehearsal has moved to the small hall behind the library"
    stack.verdict_on(text, sender="Choir")
    page.click("nav a[href='#live']")
    page.type("#search", "choir rehearsal")
    wait_for(lambda: [text in row for row in page.texts("#live-rows li")] == [True])
    page.click("#live-rows button.spam")
    page.see("#live-rows", "labelled spam")

    page.click("#pause")
    wait_for(lambda: stack.verdict_on(text, id="wanted") == "spam")
    assert not page.texts("#live-rows button.release")
    page.click("#pause")
    page.click("#live-rows button.release")
    page.click("#confirm-release .primary")
    page.see("#toast", "Released to ham")
    page.see("#live-rows .release", "Released")
    delivered = [json.loads(record.value) for record in read(stack.client, stack.topics.ham)]
    assert [d["id"] for d in delivered if d["reason"] == "released"] == ["wanted"]


def test_trying_a_message_shows_its_verdict_change_with_a_label(page):
    page.click("nav a[href='#try']")
    page.type("#text", "shall we ask the neighbours about the hedge on sunday")
    page.see("#result .bubble", "sunday")
    page.see("#result", "Unsure, so delivered")
    page.click("#try-spam")
    page.see("#result", "by a label")
    assert page.texts("#result .large") == ["Spam"]
    page.click("#try-forget")
    page.see("#result", "Unsure, so delivered")


def test_signing_in_an_empty_queue_and_a_broker_that_goes_and_comes_back(browser):
    with EmbeddedBroker() as broker:
        connection, topics = Connection(broker.address), fresh_topics(broker.address)
        with console_process(connection, topics, "--connect-timeout", 1, token=TOKEN) as address:
            browser.driver.get(address)
            browser.type("#token", "wrong\n")
            browser.see("#wrong-token")
            browser.type("#token", f"{TOKEN}\n")
            browser.see("#review-empty", "Nothing to review")

            broker.stop()
            browser.see("#connection", "Broker down")
            broker.start()
            with connect(connection) as client:
                write(client, topics.review, [decision("1", {"text": "back again"}, unsure=True)])
            browser.see("#current", "back again")
            browser.see("#problem", "No agent is judging")
        browser.see("#connection", "Offline")
