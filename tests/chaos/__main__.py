"""The long chaos run: python -m tests.chaos --kafka-home FOLDER, or --bootstrap-servers HOST:PORT"""

import argparse
import contextlib
import time

from sms_agent.settings import Connection
from tests.brokers import CLIENTS
from tests.chaos.storm import AGENT_FAULTS, BROKER_FAULTS, STEPS, Storm
from tests.cluster import KafkaCluster

parser = argparse.ArgumentParser(description=__doc__)
where = parser.add_mutually_exclusive_group(required=True)
where.add_argument(
    "--kafka-home", help="an unpacked Apache Kafka 3.9: start three brokers, and strike them too"
)
where.add_argument("--bootstrap-servers", help="every broker of a running Apache Kafka, which is left alone")
parser.add_argument(
    "--client", choices=CLIENTS, nargs="+", default=CLIENTS, help="dealt to the agents in turn"
)
parser.add_argument("--only", choices=AGENT_FAULTS + BROKER_FAULTS, nargs="+", help="these faults")
parser.add_argument("--delivery", choices=STEPS, default="exactly-once")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=300)
parser.add_argument("--messages", type=int, default=3_000_000)
given = parser.parse_args()

with KafkaCluster(given.kafka_home) if given.kafka_home else contextlib.nullcontext() as cluster:
    storm = Storm(
        Connection(cluster.address if cluster else given.bootstrap_servers),
        seed=given.seed,
        faults=given.faults,
        messages=given.messages,
        evicts=True,
        delivery=given.delivery,
        clients=given.client,
        cluster=cluster,
        only=given.only,
    )
    started = time.monotonic()
    findings = storm.run(lambda line: print(f"{time.monotonic() - started:6.0f} s {line}", flush=True))
print(dict(storm.struck), findings, sep="\n")
for client, usage in storm.usage.items():
    for name, column in zip(usage[0]._fields, zip(*usage, strict=True), strict=True):
        quarters = [column[len(column) * n // 4 : len(column) * (n + 1) // 4] for n in range(4)]
        print(
            f"{client} {name}: {column[0]} at first; most in each quarter:", *(max(q) for q in quarters if q)
        )
raise SystemExit(0 if findings.clean and not storm.leaks else 1)
