"""Where a member starts, and how much it takes at a time."""

import dataclasses

import pytest
from confluent_kafka.admin import NewPartitions
from kafka.coordinator.consumer import ConsumerProtocolAssignment

from sms_agent.bus import Interrupted, Membership, MissingTopic, Partition, connect, ensure_topics
from sms_agent.bus.port import Committed
from sms_agent.settings import Connection, Delivery
from tests.agents import write
from tests.brokers import fresh_topics
from tests.waiting import wait_for


@pytest.fixture
def topics(bootstrap):
    return fresh_topics(bootstrap, partitions=1)


@pytest.fixture
def join(client, topics):
    membership = Membership.of(topics.group_id, topics.inbound, Delivery(instance_id="only"), 10**6)
    return lambda **changes: client.join(dataclasses.replace(membership, **changes))


def numbered(count):
    return [b"%d" % number for number in range(count)]


def take(member, count, note=""):
    """Read and commit that many records. Returns their values, and the offsets found expired."""
    values, expired = [], []

    def step():
        batch = member.poll(count - len(values), 0.1)
        member.commit([], batch.positions, note)
        values.extend(batch.values())
        expired.extend(batch.expired.values())
        return len(values) == count

    wait_for(step)
    return values, sum(expired)


def test_a_place_is_not_carried_into_a_remade_topic(needs_apache_kafka, join, client, admin, topics):
    (inbound,) = topics.inbound
    write(client, inbound, numbered(5))
    with join() as member:
        take(member, 5)
        admin.delete(inbound)
        ensure_topics(client, topics, partitions=1)
        write(client, inbound, numbered(20))
        with pytest.raises(Interrupted):
            take(member, 1)
        member.commit([], {Partition(inbound, 0): 5})  # as one that was already under way would
    with join() as member:
        assert take(member, 20) == (numbered(20), 0)


def test_a_deleted_topic_is_named_and_the_others_are_still_read(join, client, admin, topics):
    write(client, topics.inbound[0], numbered(1))
    admin.delete(topics.feedback)
    with join(topics=[*topics.inbound, topics.feedback]) as member:
        assert take(member, 1) == (numbered(1), 0)
        admin.delete(topics.inbound[0])
        with pytest.raises(Interrupted, match=topics.inbound[0]):
            take(member, 1)
    with pytest.raises(MissingTopic, match=topics.inbound[0]):
        join()


def test_a_static_member_that_returns_finds_partitions_added_meanwhile(join, client, admin, topics):
    (inbound,) = topics.inbound
    with join() as member:
        wait_for(lambda: member.poll(1, 0.1) or member.assignment)
    admin.create_partitions([NewPartitions(inbound, 2)])[inbound].result()
    wait_for(lambda: len(client.describe([inbound])[inbound].partitions) == 2)
    with join() as member:
        wait_for(lambda: member.poll(1, 0.1) or len(member.assignment or ()) == 2)


def test_expired_offsets_are_counted_once_and_kept_with_the_commit(join, client, admin, topics):
    (inbound,) = topics.inbound
    write(client, inbound, numbered(20))
    admin.expire(inbound, before=2)  # before the group's time, so no loss
    for before, first, expired in (2, b"2", 0), (8, b"8", 5), (8, b"9", 0), (12, b"12", 2):
        admin.expire(inbound, before)
        with join() as member:
            assert take(member, 1) == ([first], expired)
    place = Partition(inbound, 0)
    wait_for(lambda: client.committed(topics.group_id, [place])[place].expired == 7)


def test_a_member_learns_the_note_that_it_starts_from(join, client, topics):
    place = Partition(topics.inbound[0], 0)
    write(client, place.topic, numbered(3))
    with join() as member:
        take(member, 2, {place: "two\nlines"})
    with join() as member:
        wait_for(lambda: member.poll(1, 0.1))
        assert member.acquired()[place][:2] == (2, "two\nlines")
        assert member.acquired() == {}


def test_another_programs_commit_is_taken_at_its_word():
    assert Committed.of(7, '{"model": "a"}') == Committed(7, '{"model": "a"}', "", 0)
    assert Committed.of(7, None) == Committed(7, "", "", 0)


def test_a_batch_is_bounded_by_its_unpacked_size(join, bootstrap, topics):
    packing = Connection(bootstrap, "librdkafka", client_property=("producer.compression.type=zstd",))
    with connect(packing) as sender:
        write(sender, topics.inbound[0], [b"a" * 40_000] * 600)
    sizes = []
    with join() as member:
        wait_for(lambda: sizes.append(len(member.poll(10_000, 0.1))) or sum(sizes) == 600)
    assert max(sizes) * 40_000 < 8 << 20


@pytest.mark.parametrize("connection", ["kafka-python"], indirect=True)
def test_an_assignment_that_cannot_be_parsed_is_a_reason_to_join_again(join, client, topics, monkeypatch):
    """A coordinator sends no bytes at all to a member that the group's leader left out."""
    decode = ConsumerProtocolAssignment.decode
    write(client, topics.inbound[0], numbered(3))
    with monkeypatch.context() as patch, join() as member:
        patch.setattr(ConsumerProtocolAssignment, "decode", lambda _: decode(b""))
        with pytest.raises(Interrupted):
            take(member, 1)
    with join() as member:
        assert take(member, 3) == (numbered(3), 0)
