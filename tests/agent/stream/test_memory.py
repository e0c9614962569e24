import gc
import json
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from sms_agent.bus import connect
from sms_agent.settings import AgentSettings, Connection, Delivery, Layout, LocalState, Running, Scoring
from sms_agent.stream import assembly
from tests.agents import AgentProcess, write
from tests.waiting import wait_for

BATCHES = 20


def test_a_committed_batch_is_not_kept(connection, client, topics, monkeypatch):
    """Only Apache Kafka holds an empty fetch open, which is what makes kafka-python keep a stack."""
    monkeypatch.setattr(assembly.gc, "freeze", lambda: None)
    monkeypatch.setattr(assembly.gc, "set_threshold", lambda _: None)
    write(client, topics.inbound[0], [{"text": "See you at six"}] * BATCHES)
    running = Running(metrics_port=0, batch_size=1)
    settings = AgentSettings(connection, topics, Layout(), Scoring(), LocalState(), Delivery(), running)
    stop, batches, alive = threading.Event(), weakref.WeakSet(), []

    with assembly.assembled(settings, stop) as agent, ThreadPoolExecutor(1) as pool:
        decide = agent.judge.decide

        def count_and_decide(batch, follower):
            batches.add(batch)
            gc.collect()
            alive.append(len(batches))
            return decide(batch, follower)

        agent.judge.decide = count_and_decide
        ran = pool.submit(agent.run)
        try:
            wait_for(lambda: len(alive) >= BATCHES or ran.done(), 60)
        finally:
            stop.set()
        ran.result()
    assert max(alive) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it measures in /proc")
def test_a_tightly_packed_backlog_drains_within_500_mb(needs_apache_kafka, connection, bootstrap, topics):
    packing = Connection(bootstrap, "librdkafka", client_property=("producer.compression.type=zstd",))
    with connect(packing) as sender:
        write(sender, topics.inbound[0], [json.dumps({"text": "hello " * 6666}).encode()] * 10_000)
    with AgentProcess(connection, topics) as agent:
        wait_for(lambda: agent.metric("sms_verdicts_total") == 10_000, 300)
        assert agent.usage.peak_megabytes < 500
