import subprocess
import sys

from sms_agent.cli import COMMANDS

SHOW_EVERY_HELP = """
import contextlib, sys
from sms_agent.cli import COMMANDS, main
for argv in [["--help"], *([command, "--help"] for command in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main(argv)
print("loaded:", *sorted({"numba", "numpy", "kafka", "confluent_kafka"} & set(sys.modules)))
"""


def test_help_loads_nothing_slow():
    shown = subprocess.run(
        [sys.executable, "-c", SHOW_EVERY_HELP], capture_output=True, text=True, check=True
    )
    assert all(f"usage: sms-agent {command} " in shown.stdout for command in COMMANDS)
    assert shown.stdout.endswith("loaded:\n")


def test_a_missing_address_is_one_line_and_status_2():
    ended = subprocess.run([sys.executable, "-m", "sms_agent", "replay"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "--bootstrap-servers" in ended.stderr
