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


def test_a_misspelt_variable_is_named(shell, monkeypatch, caplog):
    for name in "RULE", "STATE_DIR", "SERVICE_PORT_METRICS":
        monkeypatch.setenv(f"SMS_AGENT_{name}", "x")
    assert shell("sms-agent", "classify", "hello").status == 0
    assert caplog.messages == ["SMS_AGENT_RULE is ignored; did you mean SMS_AGENT_RULES?"]


def test_a_password_on_the_command_line_is_refused_unrepeated(shell):
    for given in ["--sasl-password", "hunter2"], ["--sasl-password=hunter2"]:
        ended = shell("sms-agent", "status", *given)
        assert ended.status == 2
        assert "SMS_AGENT_SASL_PASSWORD" in ended.err
        assert "hunter2" not in ended.err


def test_export_refuses_a_state_folder_with_no_snapshot(shell):
    ended = shell("sms-agent", "export", "--state-dir", "typo", "--out", "live.model")
    assert (ended.status, "typo holds no snapshot" in ended.err) == (2, True)
