"""What a newcomer's machine pays: the wait for the first verdict, and `demo --stay` with its trickle. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.rig import cpu_seconds

AGENT = [sys.executable, "-u", "-m", "sms_agent"]


def first_start(arguments, last_line):
    """Seconds until it prints that, with nothing compiled."""
    with tempfile.TemporaryDirectory() as cache:
        started = time.monotonic()
        with _running(arguments, last_line, NUMBA_CACHE_DIR=cache) as process:
            seconds = time.monotonic() - started
            process.terminate()
    return seconds


def staying(seconds):
    """The share of a core that it and its children take."""
    with _running(["demo", "--stay"], "Ctrl-C") as process:
        time.sleep(5)
        children = subprocess.check_output(["pgrep", "-P", str(process.pid)], text=True).split()
        before = sum(map(cpu_seconds, [process.pid, *children]))
        time.sleep(seconds)
        spent = sum(map(cpu_seconds, [process.pid, *children])) - before
        process.terminate()
    return spent / seconds


def _running(arguments, last_line, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*AGENT, *arguments], env=os.environ | variables, text=True, **pipes)
    assert any(last_line in line for line in process.stdout), "it ended early"
    return process


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"first classify: {first_start(['classify', 'See you at six'], 'verdict'):.1f} s")
    print(f"first demo, until its agent is ready: {first_start(['demo'], 'The broker is at'):.1f} s")
    print(f"demo --stay: {staying(20):.0%} of a core")


if __name__ == "__main__":
    main()
