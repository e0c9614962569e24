"""The long chaos run: python -m tests.chaos --bootstrap-servers HOST:PORT"""

import argparse
import time

from sms_agent.settings import Connection
from tests.brokers import CLIENTS
from tests.chaos.storm import STEPS, Storm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bootstrap-servers", required=True, help="a one-node Apache Kafka")
parser.add_argument("--client", choices=CLIENTS, default=CLIENTS[0])
parser.add_argument("--delivery", choices=STEPS, default="exactly-once")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=100)
parser.add_argument("--messages", type=int, default=1_000_000)
given = parser.parse_args()

storm = Storm(
    Connection(given.bootstrap_servers, client=given.client),
    seed=given.seed,
    faults=given.faults,
    messages=given.messages,
    evicts=True,
    delivery=given.delivery,
)
started = time.monotonic()
findings = storm.run(lambda line: print(f"{time.monotonic() - started:6.0f} s {line}", flush=True))
print(dict(storm.struck), findings, sep="\n")
raise SystemExit(0 if findings.clean else 1)
