import subprocess
import sys

WATCHED = """
import ctypes, time
from sms_agent.stream.health import Health

with Health(1) as health:
    health.watch()
    for _ in range(15):
        health.pulse("loop", "progress")
        time.sleep(0.1)
    {inside}
{after}
"""


def run_watched(inside="", after=""):
    script = WATCHED.format(inside=inside, after=after)
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)


def test_a_call_that_hangs_with_the_interpreters_lock_ends_the_process():
    ended = run_watched(inside="ctypes.PyDLL(None).sleep(600)")
    assert ended.returncode == 1
    assert "most recent call first" in ended.stderr


def test_a_closed_watchdog_leaves_the_process_alone():
    ended = run_watched(after="time.sleep(3)")
    assert (ended.returncode, ended.stderr) == (0, "")
