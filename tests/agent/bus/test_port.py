"""Both adapters keep the port's promises."""

import threading
import time

import pytest

from sms_agent.bus import (
    BusError,
    Interrupted,
    Membership,
    Outgoing,
    connect,
    ensure_topics,
    lag,
    partitions_of,
)
from sms_agent.bus.embedded import free_port
from sms_agent.bus.port import Committed
from sms_agent.bus.topics import record_limit
from sms_agent.settings import Connection, Delivery
from tests.agents import read
from tests.brokers import CLIENTS, fresh_topics
from tests.waiting import wait_for


def write(client, topic, values, keys=None, transactional_id=None):
    with client.writer(transactional_id) as writer:
        writer.write(Outgoing(topic, values, keys))
        writer.flush()


def test_keys_values_and_headers_come_back_as_written(client, topics):
    headers = [("trace", b"\x00\xff"), ("trace", b"again")]
    with client.writer() as writer:
        writer.send(topics.ham, b"\x83", b"\x83", headers)
        writer.send(topics.ham, None, b"\x83")
        writer.flush()
    first, second = read(client, topics.ham)
    assert (first.key, first.value, list(first.headers)) == (b"\x83", b"\x83", headers)
    assert (second.value, list(second.headers), second.offset) == (None, [], 1)
    assert abs(first.timestamp / 1000 - time.time()) < 60


def test_both_clients_put_a_key_in_the_same_partition_and_name_a_topic_alike(bootstrap, topics):
    keys = [str(number).encode() for number in range(40)]
    described = []
    for name in CLIENTS:
        with connect(Connection(bootstrap, client=name)) as client:
            write(client, topics.ham, keys, keys)
            described.append(client.describe([topics.ham]))
            records = read(client, topics.ham)
    assert len(records) == 80
    assert len({(record.key, record.partition) for record in records}) == 40
    assert described[0] == described[1]


def test_a_reader_can_start_near_the_end(client, topics):
    write(client, topics.feedback, [b"%d" % number for number in range(10)])
    assert [record.value for record in read(client, topics.feedback, last=3)] == [b"7", b"8", b"9"]


def test_a_reader_skips_aborted_records_and_catches_up_past_markers(client, topics):
    write(client, topics.feedback, [b"kept"], transactional_id=topics.group_id)
    with client.writer(topics.group_id) as writer:
        writer.send(topics.feedback, b"aborted")
        partitions = partitions_of(client, [topics.feedback])
        wait_for(lambda: client.end_offsets(partitions)[partitions[0]] == 3)
    wait_for(lambda: client.end_offsets(partitions)[partitions[0]] == 4)
    assert [record.value for record in read(client, topics.feedback)] == [b"kept"]


def test_a_newer_writer_fences_an_older_one_of_the_same_name(client, topics):
    with client.writer(topics.group_id) as older:
        write(client, topics.feedback, [b"newer"], transactional_id=topics.group_id)
        with pytest.raises(Interrupted):  # noqa: PT012
            older.send(topics.feedback, b"older")
            older.flush()
    assert [record.value for record in read(client, topics.feedback)] == [b"newer"]


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_drained_topic_that_was_written_in_transactions_has_no_lag(client, topics, delivery):
    values = [b"%d" % number for number in range(30)]
    write(client, topics.inbound[0], values, values, transactional_id=f"{topics.group_id}-source")
    partitions = partitions_of(client, topics.inbound)
    name = f"{topics.group_id}-a"

    def drained():
        batch = member.poll(7, 0.1)
        if batch.positions:
            member.commit([Outgoing(topics.ham, batch.values())], batch.positions, "note")
        return not any(lag(client, topics.group_id, partitions).values())

    with client.join(Membership(topics.group_id, name, topics.inbound, Delivery(delivery))) as member:
        wait_for(lambda: sum(client.end_offsets(partitions, stable=True).values()) == 33)
        wait_for(drained)
        assert member.assignment == set(partitions)
        assert [(m.name, m.partitions) for m in client.members(topics.group_id)] == [
            (name, tuple(partitions))
        ]
    assert {committed.note for committed in client.committed(topics.group_id, partitions).values()} == {
        "note"
    }
    assert sorted(record.value for record in read(client, topics.ham)) == sorted(values)
    assert client.members(topics.group_id) == []


def test_missing_topics_are_created_and_feedback_never_expires(client):
    topics = fresh_topics()
    with pytest.raises(BusError, match=f"no such topic: {topics.ham}"):
        partitions_of(client, [topics.ham])
    ensure_topics(client, topics, partitions=2)
    assert len(partitions_of(client, topics.all)) == 11
    assert client.topic_config(topics.feedback)["retention.ms"] == "-1"


@pytest.mark.parametrize("name", CLIENTS)
def test_an_unreachable_broker_is_named_and_no_thread_is_left(name):
    threads = set(threading.enumerate())
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(Interrupted, match=f"cannot reach Kafka at {address}.*(?i:refused)"):
        connect(Connection(address, client=name, connect_timeout=0.5))
    wait_for(lambda: set(threading.enumerate()) <= threads, 5)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_records_are_read(client, bootstrap, topics, codec):
    compressing = Connection(bootstrap, "librdkafka", client_property=(f"producer.compression.type={codec}",))
    write(connect(compressing), topics.feedback, [b"again and again"] * 50)
    assert [record.value for record in read(client, topics.feedback)] == [b"again and again"] * 50


def test_a_header_name_that_is_not_utf8_does_not_stop_a_reader(client, bootstrap, topics):
    class Malformed(str):
        def encode(self, *_):
            return b"\xff"

    with connect(Connection(bootstrap, "kafka-python")) as sender, sender.writer() as writer:
        for name in Malformed("x"), "fine":
            writer.send(topics.feedback, b"value", headers=[(name, b"1")])
        writer.flush()
    first = [] if client.name == "librdkafka" else [("\ufffd", b"1")]
    assert [(record.value, list(record.headers)) for record in read(client, topics.feedback)] == [
        (b"value", first),
        (b"value", [("fine", b"1")]),
    ]


def test_a_successor_waits_out_a_commit_in_doubt_and_starts_from_the_last_one(client, topics):
    def join(name):
        delivery = Delivery(instance_id="only")
        return client.join(
            Membership(topics.group_id, f"{topics.group_id}-{name}", [topics.feedback], delivery)
        )

    write(client, topics.feedback, [b"0", b"1", b"2"])
    with join("first") as first:
        first.commit([], wait_for(lambda: first.poll(1, 0.1)).positions)
        positions = wait_for(lambda: first.poll(1, 0.1)).positions
        first._add_to_transaction({partition: Committed(at, "") for partition, at in positions.items()})
        abort = threading.Timer(1, first._writer.close)
        abort.start()
        with join("second") as second:
            assert wait_for(lambda: second.poll(1, 0.1)).values() == [b"1"]
        abort.join()


def test_a_transaction_of_records_without_keys_marks_only_the_partitions_it_wrote(bootstrap, topics):
    with connect(Connection(bootstrap, "kafka-python")) as client, client.writer(topics.group_id) as writer:
        for _ in range(40):
            writer.write(Outgoing(topics.ham, [b"one", b"two"]))
            writer.flush()
        wait_for(lambda: len(read(client, topics.ham)) == 80)
        ends = client.end_offsets(partitions_of(client, [topics.ham]))
    assert sum(ends.values()) == 40 * 3
    assert all(ends.values())


def test_a_topic_with_no_size_limit_to_speak_of_can_be_joined_for(client, topics):
    roomy = f"{topics.topic_prefix}.roomy"
    client.create(roomy, 1, {"max.message.bytes": "2147483647"})
    limit = wait_for(lambda: client.describe([roomy]) and record_limit(client, [roomy]))
    assert limit == 64 << 20
    client.join(Membership.of(topics.group_id, topics.inbound, Delivery(), limit)).close()


def test_a_new_topic_is_waited_for_while_a_broker_has_not_heard_of_it(client, monkeypatch):
    topics, describe, asked = fresh_topics(), client.describe, []
    monkeypatch.setattr(
        client, "describe", lambda names: describe(names) if asked.append(names) or len(asked) > 3 else {}
    )
    ensure_topics(client, topics, only=[topics.ham], partitions=1)
    assert len(asked) >= 4
    assert topics.ham in describe([topics.ham])


def test_offsets_are_found_by_time(client, topics):
    partitions = partitions_of(client, [topics.feedback])
    write(client, topics.feedback, [b"early"])
    [early] = read(client, topics.feedback)
    wait_for(lambda: time.time() * 1000 > early.timestamp + 2)
    write(client, topics.feedback, [b"late"])
    found = [
        client.offsets_at(partitions, early.timestamp + later)[partitions[0]] for later in (0, 1, 3_600_000)
    ]
    assert found == [0, 1, -1]
