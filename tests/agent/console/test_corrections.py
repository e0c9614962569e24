import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from sms_agent.bus import connect
from sms_agent.console import corrections
from sms_agent.settings import Connection
from tests.agent.console.support import console, decision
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
        assert web.call("release", **place(one)) == {"released": True}
        assert web.call("release", **place(twin)) == {"released": False}
    with console(connection, topics) as web:
        row = blocked_rows(web, 2)[0]
        assert (row["released"], row["label"]) == (True, "ham")
        assert web.call("release", **place(row)) == {"released": False}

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
            answers = list(pool.map(lambda web, row=row: web.post("/api/release", json=place(row)), webs))
            assert sum(answer.json().get("released", 0) for answer in answers) <= 1
            webs[0].call(
                "release", **place(row)
            )  # had they all fenced one another, the reviewer would try again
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
            assert quick.call("release", **place(row)) == {"released": True}
            return encode(*arguments)

        monkeypatch.setattr(corrections, "encode_label", overtake)
        assert slow.call("release", **place(row)) == {"released": False}
    assert len(read(client, topics.ham)) == 1


def test_only_the_message_that_was_shown_can_be_released(bootstrap, topics):
    with connect(Connection(bootstrap)) as client, console(Connection(bootstrap), topics) as web:
        write(client, topics.spam, [decision("m1", INBOUND, "spam")])
        (row,) = blocked_rows(web)
        for wrong in {"fingerprint": "0" * 32}, {"offset": 10**30}, {"partition": 99}:
            assert web.post("/api/release", json=place(row) | wrong).status_code == 409
        assert not read(client, topics.ham, topics.feedback)


def test_what_is_labelled_leaves_every_queue_and_stays_gone(connection, client, topics):
    texts = [f"Claim voucher {number} before Friday at the shop" for number in range(3)]
    write(client, topics.review, [decision(text, {"text": text}, unsure=True) for text in texts])
    with console(connection, topics) as one, console(connection, topics) as other:
        assert [group["copies"] for group in other.call("review")["groups"]] == [3]
        assert one.call("label", text=texts[0], label="ham") == {"previous": None}
        assert one.call("label", text=texts[0], label="spam") == {"previous": "ham"}
        assert not one.call("review")["groups"]
        wait_for(lambda: not other.call("review")["groups"])
    with console(connection, topics) as restarted:
        assert not restarted.call("review")["groups"]
        restarted.call("label", text=texts[0], label="forget")
        assert restarted.call("review")["messages"] == 3
    assert not client.members(topics.group_id)


def test_a_label_wins_over_an_earlier_one_from_a_fast_clock(bootstrap, topics):
    confluent = pytest.importorskip("confluent_kafka")
    producer = confluent.Producer({"bootstrap.servers": bootstrap})
    soon = int(time.time() + 600) * 1000
    producer.produce(topics.feedback, b'{"text": "hello there", "label": "spam"}', timestamp=soon)
    producer.flush(10)
    with console(Connection(bootstrap), topics) as web:
        assert "error" not in web.post("/api/label", json={"text": "hello there", "label": "ham"}).json()
