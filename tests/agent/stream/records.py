"""Batches without a broker."""

from types import SimpleNamespace

from sms_agent.bus import Partition, Record
from sms_agent.bus.kafka_python.reading import KafkaPythonBatch
from sms_agent.engine import Engine
from sms_agent.settings import Layout, Topics
from sms_agent.stream.judge import Judge
from sms_agent.stream.waiting import WaitingRoom

TOPICS = Topics()


def decide(model, values, layout=None, key=None, headers=(), record_bytes=1_000_000):
    """The outcome for these inbound values, and its records as (key, value, headers) by topic."""
    topic = TOPICS.inbound[0]
    records = [Record(topic, 0, offset, 0, key, value, headers) for offset, value in enumerate(values)]
    batch = KafkaPythonBatch(records, {Partition(topic, 0): len(values)})
    outcome = Judge(TOPICS, layout or Layout(), record_bytes, Engine(lambda: model), WaitingRoom(0)).decide(
        batch, SimpleNamespace(model=model)
    )
    written = {topic: [] for topic in TOPICS.outputs}
    for outgoing in outcome.outputs:
        nothing = [None] * len(outgoing.values)
        rows = zip(outgoing.keys or nothing, outgoing.values, outgoing.headers or nothing, strict=True)
        written[outgoing.topic] += rows
    return outcome, written
