"""The pipelines that the agent is measured against. Each is exactly-once, and runs until it is killed."""

import gc
import sys
from itertools import chain

import msgspec

from sms_agent.settings import Topics

BATCH = 10_000
FETCHING = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100}


class Inbound(msgspec.Struct, gc=False):
    id: str
    text: str


class Decision(msgspec.Struct, gc=False):
    id: str
    verdict: str
    spam_probability: float
    unsure: bool
    reason: str
    model: str
    message: msgspec.Raw


def librdkafka_loop(bootstrap, topics, group, handle):
    from confluent_kafka import Consumer, Producer

    common = {"bootstrap.servers": bootstrap, "socket.nagle.disable": True}
    reading = {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    consumer = Consumer(common | reading | FETCHING)
    producer = Producer(
        common | {"transactional.id": group, "partitioner": "murmur2_random", "linger.ms": 20}
    )
    producer.init_transactions()
    consumer.subscribe(list(topics.inbound))
    gc.disable()
    while True:
        if messages := [message for message in consumer.consume(BATCH, 0.05) if not message.error()]:
            producer.begin_transaction()
            handle(messages, producer.produce)
            positions = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
            producer.commit_transaction()


def librdkafka_copy(bootstrap, topics, group):
    ham = topics.ham

    def copy(messages, produce):
        for message in messages:
            produce(ham, message.value(), message.key())

    librdkafka_loop(bootstrap, topics, group, copy)


def librdkafka_fasttext(bootstrap, topics, group):
    from benchmarks.peers import fasttext_model

    predict, ham, spam = fasttext_model().predict, topics.ham, topics.spam
    decode, encode, raw = msgspec.json.Decoder(Inbound).decode, msgspec.json.Encoder().encode, msgspec.Raw

    def judge(messages, produce):
        values = [message.value() for message in messages]
        parsed = list(map(decode, values))
        labels, chances = predict([inbound.text.replace("\n", " ") for inbound in parsed])
        for message, value, inbound, label, chance in zip(
            messages, values, parsed, labels, chances, strict=True
        ):
            probability = chance.item() if label[0] == "__label__spam" else 1 - chance.item()
            topic, verdict = (spam, "spam") if probability >= 0.9 else (ham, "ham")
            decision = Decision(
                inbound.id, verdict, probability, 0.5 <= probability < 0.9, "model", "ft", raw(value)
            )
            produce(topic, encode(decision), message.key())

    librdkafka_loop(bootstrap, topics, group, judge)


def kafka_python_copy(bootstrap, topics, group):
    from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata

    common = {"bootstrap_servers": bootstrap, "metrics_enabled": False}
    reading = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
    }
    consumer = KafkaConsumer(*topics.inbound, group_id=group, **common, **reading)
    producer = KafkaProducer(transactional_id=group, batch_size=256 << 10, linger_ms=20, **common)
    producer.init_transactions()
    consumer.topics()  # so that its first assignment is not made without metadata
    send, ham = producer.send, topics.ham
    gc.freeze()
    gc.set_threshold(200_000)
    while True:
        if polled := consumer.poll(1000, 5000):
            producer.begin_transaction()
            for record in chain.from_iterable(polled.values()):
                send(ham, record.value, record.key)
            offsets = {p: OffsetAndMetadata(records[-1].offset + 1, "", -1) for p, records in polled.items()}
            producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
            producer.commit_transaction()


if __name__ == "__main__":
    name, address, prefix = sys.argv[1:]
    globals()[name](address, Topics(prefix), Topics(prefix).group_id)
