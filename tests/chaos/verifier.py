"""Judges a run from its committed records alone. It shares no code with the agent, not even the adapters."""

import json
import time
from collections import Counter
from dataclasses import dataclass

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition


@dataclass(frozen=True)
class Findings:
    messages: int
    lost: int
    doubled: int
    out_of_order: int
    wrong_reviews: int
    wrong_dead_letters: int
    models: int
    # Of messages that were sent whole; right, if a fault kept them apart for too long.
    parts_judged_apart: int
    summaries: int

    @property
    def clean(self):
        faults = self.lost, self.doubled, self.out_of_order, self.wrong_reviews, self.wrong_dead_letters
        return self.messages > 0 and not any(faults) and self.models == 1


def verify(bootstrap, topics, models):
    """Inbound values are JSON with ids that rise in the order sent, or else start with `bad`."""
    sent, bad = Counter(), Counter()
    for record in committed(bootstrap, topics.inbound[0]):
        if record.value().startswith(b"bad"):
            bad[record.value()] += 1
        else:
            sent[json.loads(record.value())["id"]] += 1

    judged, unsure, out_of_order, apart = Counter(), Counter(), 0, 0
    for topic in topics.ham, topics.spam:
        latest = {}
        for record in committed(bootstrap, topic):
            decision = json.loads(record.value())
            judged[decision["id"]] += 1
            unsure[decision["id"]] += decision["unsure"]
            out_of_order += decision["id"] < latest.get(record.key(), -1)
            latest[record.key()] = decision["id"]
            message = decision["message"]
            apart += message.get("part", {}).get("ref", 1) % 2 == 0 and decision["text"] == message["text"]

    reviews = Counter(json.loads(record.value())["id"] for record in committed(bootstrap, topics.review))
    letters = Counter(record.value() for record in committed(bootstrap, topics.dead_letter))
    return Findings(
        messages=sent.total(),
        lost=(sent - judged).total(),
        doubled=(judged - sent).total(),
        out_of_order=out_of_order,
        wrong_reviews=(unsure - reviews).total() + (reviews - unsure).total(),
        wrong_dead_letters=(bad - letters).total() + (letters - bad).total(),
        models=len(set(models)),
        parts_judged_apart=apart,
        summaries=sum(1 for _ in committed(bootstrap, topics.traffic)),
    )


def committed(bootstrap, topic, patience=60):
    config = {"group.id": "verifier", "isolation.level": "read_committed", "enable.auto.commit": False}
    config |= {"bootstrap.servers": bootstrap, "enable.partition.eof": True, "fetch.queue.backoff.ms": 10}
    with Consumer(config) as consumer:
        partitions = [
            TopicPartition(topic, n) for n in consumer.list_topics(topic, 10).topics[topic].partitions
        ]
        ends = high_watermarks(bootstrap, partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in ends])
        deadline = time.monotonic() + patience
        while ends:
            assert time.monotonic() < deadline, f"a transaction is still open in {topic}"
            for record in consumer.consume(10_000, 0.05):
                if not record.error():
                    deadline = time.monotonic() + patience
                    yield record
                elif record.error().code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(record.error())
                elif record.offset() >= ends.get(record.partition(), 0):
                    ends.pop(record.partition(), None)


def high_watermarks(bootstrap, partitions):
    config = {"bootstrap.servers": bootstrap, "group.id": "verifier", "isolation.level": "read_uncommitted"}
    with Consumer(config) as consumer:
        return {p.partition: consumer.get_watermark_offsets(p, 10)[1] for p in partitions}
