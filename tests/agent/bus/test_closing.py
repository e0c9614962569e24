"""Closing a client lets go of all that it holds, and never hangs."""

import dataclasses
import os
import subprocess
import sys
import threading

import pytest

from sms_agent.bus import Interrupted, Membership, TopicReader, connect, lag
from sms_agent.settings import Delivery
from tests import proxy
from tests.waiting import wait_for

# librdkafka can hang the whole process here, so the members live in one of their own.
CLOSE_UNPOLLED_MEMBERS = """
import sys, time
from sms_agent.bus import Membership, connect
from sms_agent.settings import Connection, Delivery

bootstrap, topic = sys.argv[1:]
delivery = Delivery(delivery="at-least-once", instance_id="only")
with connect(Connection(bootstrap, client="librdkafka")) as client:
    members = [client.join(Membership.of(f"{topic}-{n}", [topic], delivery, 10**6)) for n in range(30)]
    time.sleep(2)  # their assignments arrive, and wait for a poll
    for member in members:
        member.close()
"""


def test_closing_with_a_rebalance_pending_neither_hangs_nor_complains(bootstrap, topics):
    command = [sys.executable, "-c", CLOSE_UNPOLLED_MEMBERS, bootstrap, topics.inbound[0]]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")


def in_use():
    return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it counts in /proc")


@on_linux
def test_closing_frees_threads_and_descriptors_without_the_garbage_collector(connection, topics):
    def open_and_close():
        with connect(connection) as client:
            membership = Membership.of(topics.group_id, topics.inbound, Delivery(instance_id="only"), 10**6)
            with client.join(membership) as member, TopicReader(client, topics.inbound) as reader:
                lag(client, topics.group_id, list(reader.positions))
                return client, member, reader

    kept = [open_and_close()]  # so that nothing can be collected
    threads, descriptors = in_use()
    kept += [open_and_close() for _ in range(3)]
    wait_for(lambda: in_use()[0] <= threads and in_use()[1] <= descriptors, 10)


@on_linux
def test_a_commit_that_gets_no_answer_leaves_no_thread_behind(connection, topics):
    def waiting():
        return [thread for thread in threading.enumerate() if thread.name in ("committing", "closing")]

    delivery = Delivery(instance_id="only", transaction_timeout=1)
    membership = Membership.of(topics.group_id, topics.inbound, delivery, 10**6)
    with (
        proxy.Proxy(connection.bootstrap_servers) as between,
        connect(dataclasses.replace(connection, bootstrap_servers=between.address)) as client,
        client.join(membership) as member,
    ):
        wait_for(lambda: member.poll(1, 0.1) or member.assignment)
        between.swallowed = proxy.ADD_OFFSETS
        with pytest.raises(Interrupted):
            member.commit([], dict.fromkeys(member.assignment, 0))
    wait_for(lambda: not waiting(), 20)
