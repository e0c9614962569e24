import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest

from sms_agent.bus import connect
from sms_agent.bus.port import DEFAULT_RECORD_BYTES, Writing
from sms_agent.console import corrections
from sms_agent.settings import Connection
from tests import proxy
from tests.agent.console.support import Web, console, decision, started_console
from tests.agents import read, write
from tests.waiting import wait_for

INBOUND = {"text": "Your code is 123456 \ud83d", "to": "someone", "n": 1.50}


def blocked_rows(web, count=1):
    return wait_for(lambda: len(rows := web.call("live", verdict="spam")["rows"]) == count and rows)


def place(row):
    return {name: row[name] for name in ("partition", "offset", "fingerprint")}


def test_a_release_delivers_the_same_record_once_even_after_a_restart(connection, client, topics):
    blocked = decision("m1", INBOUND, "spam").replace(b"1.5", b"1.50")
    write(client, topics.spam, [blocked, blocked], [b"key"] * 2, [[("trace", b"7")]] * 2)
    with console(connection, topics) as web:
        one, twin = blocked_rows(web, 2)
        assert web.call("release", **place(one))["released"]
        assert not web.call("release", **place(twin))["released"]
    with console(connection, topics) as web:
        row = blocked_rows(web, 2)[0]
        assert (row["released"], row["label"]) == (True, "ham")
        assert not web.call("release", **place(row))["released"]

    (record,) = read(client, topics.ham)
    assert json.loads(record.value) == json.loads(blocked) | {"verdict": "ham", "reason": "released"}
    assert record.value.endswith(blocked[blocked.index(b'"message"') :])
    assert (record.key, list(record.headers)) == (b"key", [("trace", b"7")])


def test_consoles_that_race_release_each_message_once(bootstrap, topics, is_apache_kafka):
    if not is_apache_kafka:
        pytest.skip(
            "after an abort, the embedded broker hides that producer's later commits from some readers"
        )
    connection = Connection(bootstrap)
    with ExitStack() as parts:
        client = parts.enter_context(connect(connection))
        write(client, topics.spam, [decision(f"m{n}", {"text": "same"}, "spam") for n in range(3)])
        webs = [parts.enter_context(console(connection, topics)) for _ in range(3)]
        pool = parts.enter_context(ThreadPoolExecutor())
        for row in blocked_rows(webs[0], 3):
            answers = pool.map(lambda web, row=row: web.call("release", **place(row)), webs)
            assert sum(answer["released"] for answer in answers) == 1
        assert sorted(json.loads(record.value)["id"] for record in read(client, topics.ham)) == [
            "m0",
            "m1",
            "m2",
        ]


def test_a_console_overtaken_between_its_look_and_its_commit_does_not_release_again(
    connection, client, topics, monkeypatch
):
    write(client, topics.spam, [decision("m1", {"text": "hello"}, "spam")])
    with console(connection, topics) as slow, console(connection, topics) as quick:
        (row,) = blocked_rows(slow)
        encode = corrections.encode_label

        def overtake(*arguments):
            monkeypatch.undo()
            assert quick.call("release", **place(row))["released"]
            return encode(*arguments)

        monkeypatch.setattr(corrections, "encode_label", overtake)
        assert not slow.call("release", **place(row))["released"]
    assert len(read(client, topics.ham)) == 1


def test_only_the_message_that_was_shown_can_be_released(bootstrap, topics):
    with connect(Connection(bootstrap)) as client, console(Connection(bootstrap), topics) as web:
        write(client, topics.spam, [decision("m1", INBOUND, "spam")])
        (row,) = blocked_rows(web)
        for wrong in {"fingerprint": "0" * 32}, {"offset": 10**30}, {"partition": 99}:
            assert web.ask("release", **place(row) | wrong).status_code == 409
        assert not read(client, topics.ham, topics.feedback)


def test_what_is_labelled_leaves_every_queue_and_stays_gone(connection, client, topics):
    texts = [f"Claim voucher {number} before Friday at the shop" for number in range(3)]
    write(client, topics.review, [decision(text, {"text": text}, unsure=True) for text in texts])
    with console(connection, topics) as one, console(connection, topics) as other:
        assert [group["copies"] for group in other.call("review")["groups"]] == [3]
        assert one.label(texts[0], "ham")["previous"] == "forget"
        assert one.label(texts[0], "spam")["previous"] == "ham"
        assert not one.call("review")["groups"]
        wait_for(lambda: not other.call("review")["groups"])
    with console(connection, topics) as restarted:
        assert not restarted.call("review")["groups"]
        restarted.label(texts[0], "forget")
        assert restarted.call("review")["messages"] == 3
    assert not client.members(topics.group_id)


def test_a_label_wins_over_an_earlier_one_from_a_fast_clock(bootstrap, topics):
    confluent = pytest.importorskip("confluent_kafka")
    producer = confluent.Producer({"bootstrap.servers": bootstrap})
    soon = int(time.time() + 600) * 1000
    producer.produce(topics.feedback, b'{"text": "hello there", "label": "spam"}', timestamp=soon)
    producer.flush(10)
    with console(Connection(bootstrap), topics) as web:
        assert web.label("hello there", "ham")["previous"] == "spam"
        assert web.call("explain", text="hello there")["label"] == "ham"


def test_of_two_consoles_that_label_at_once_the_first_stands(connection, client, topics, monkeypatch):
    text = "The boiler man will call round on Thursday between two and four"
    with console(connection, topics) as slow, console(connection, topics) as quick:
        encode = corrections.encode_label

        def overtake(*arguments, **more):
            monkeypatch.undo()
            quick.label(text, "spam")
            return encode(*arguments, **more)

        monkeypatch.setattr(corrections, "encode_label", overtake)
        refused = slow.ask("label", text=text, label="ham")
        assert (refused.status_code, "labelled this spam" in refused.text) == (409, True)
        assert slow.call("explain", text=text)["verdict"] == "spam"
        assert "already" in slow.call("label", text=text, label="spam")
    assert json.loads(read(client, topics.feedback)[-1].value)["label"] == "spam"


def test_a_label_whose_write_times_out_is_stored_once_and_said_to_be(connection, client, topics, monkeypatch):
    monkeypatch.setattr(Writing.__init__, "__defaults__", (None, 2.0, DEFAULT_RECORD_BYTES))
    timed_out, disconnect = threading.Event(), corrections.Corrections._disconnect
    monkeypatch.setattr(
        corrections.Corrections, "_disconnect", lambda self: (timed_out.set(), disconnect(self))
    )
    with (
        proxy.Proxy(connection.bootstrap_servers) as between,
        console(replace(connection, bootstrap_servers=between.address), topics) as web,
        ThreadPoolExecutor() as pool,
    ):
        between.freeze_at(proxy.PRODUCE)
        answer = pool.submit(web.call, "label", text="see you at the gate", label="spam")
        try:
            assert between.trapped.wait(60)
            assert timed_out.wait(60)
        finally:
            between.thaw()
        assert answer.result()["previous"] == "forget"
    assert len(read(client, topics.feedback)) == 1


@pytest.mark.parametrize("committed", [False, True])
def test_a_console_killed_in_mid_release_delivers_once(needs_apache_kafka, bootstrap, topics, committed):
    direct = Connection(bootstrap)
    with connect(direct) as client, proxy.Proxy(bootstrap) as between, console(direct, topics) as survivor:
        write(client, topics.spam, [decision("m1", {"text": "hello"}, "spam")])
        asked = place(blocked_rows(survivor)[0]) | {"request": "1"}
        with started_console(Connection(between.address), topics) as (process, address), Web(address) as web:
            wait_for(lambda: web.status().get("ready"))
            between.freeze_at(proxy.END_TRANSACTION, delivered=committed)
            web.post("/api/release", json=asked)
            assert between.trapped.wait(60)
            process.kill()
        assert survivor.call("release", **asked, again=True)["released"]
        assert [len(read(client, topic)) for topic in (topics.ham, topics.feedback)] == [1, 1]
