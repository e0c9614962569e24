from sms_agent.bus import connect, ensure_topics
from sms_agent.console import tail
from sms_agent.console.feeds import Feeds
from sms_agent.settings import Connection, Layout, Scoring
from tests.agent.console.support import console, decision
from tests.agents import write
from tests.brokers import fresh_topics
from tests.waiting import wait_for


def test_it_passes_over_what_it_cannot_keep_up_with_and_says_so(connection, client, topics, monkeypatch):
    monkeypatch.setattr(tail, "RATE", 50)
    monkeypatch.setattr(tail, "MOST_BEHIND", 200)
    with console(connection, topics) as web:
        assert not web.call("live")["sampled"]
        write(client, topics.ham, [decision(f"m{n}.", {"text": "hi"}) for n in range(3000)], [b"key"] * 3000)
        live = wait_for(lambda: (page := web.call("live", search="m2999."))["rows"] and page)
        assert live["sampled"]
        assert live["windows"][0]["kept"] < 3000

        def counted():
            rates = web.call("live")["rates"]
            return round(sum(rates["ham"]) * rates["step"])

        wait_for(lambda: counted() == 3000)


def test_other_formats_are_read_and_foreign_records_do_no_harm(bootstrap, topics):
    connection = Connection(bootstrap)
    foreign = [
        None,
        b"\x83",
        b"[]",
        b"7",
        {"verdict": "ham", "spam_probability": "x"},
        decision(1, {"no": "text"}),
    ]
    good = decision("SM1", {"From": "Bank", "Body": "😀 Win a free prize now"})
    with connect(connection) as client:
        write(client, topics.feedback, [None, b"junk"])
        write(client, topics.ham, [*foreign, good])
    with console(connection, topics, layout=Layout("twilio")) as web:
        (row,) = web.call("live")["rows"]
        assert (row["id"], row["sender"]) == ("SM1", "Bank")
        for text in row["text"], "", "half \ud83d":
            assert "".join(part for part, _ in web.call("explain", text=text)["segments"]) == text


def test_missing_topics_are_named_until_they_appear(bootstrap):
    topics = fresh_topics()
    with (
        connect(Connection(bootstrap)) as client,
        Feeds(Connection(bootstrap), topics, Layout(), Scoring()) as feeds,
    ):
        assert topics.topic_prefix in wait_for(lambda: feeds.problem)
        ensure_topics(client, topics)
        wait_for(lambda: feeds.ready and not feeds.problem)
