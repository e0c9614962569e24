"""Every speed benchmark that runs ours beside peers. Set KAFKA_BOOTSTRAP to use Apache Kafka."""

import subprocess
import sys

for name in ("scoring", "commands", "pipeline", "latency"):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
