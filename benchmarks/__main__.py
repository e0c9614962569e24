"""Every speed benchmark that runs ours beside peers. Set KAFKA_BOOTSTRAP to use Apache Kafka."""

import argparse
import subprocess
import sys

argparse.ArgumentParser(description=__doc__).parse_args()
for name in ("scoring", "commands", "pipeline", "latency", "serve", "demo"):
    print(f"\n== {name}", flush=True)
    if status := subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
        sys.exit(status)
