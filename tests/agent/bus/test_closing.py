"""librdkafka can hang the whole process here, so the members live in one of their own."""

import subprocess
import sys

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
