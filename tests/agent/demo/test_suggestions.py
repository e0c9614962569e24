import os
import subprocess

from sms_agent.demo import suggestions


def test_the_suggested_command_runs_although_it_is_not_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    shown = subprocess.run(f"{suggestions.staying()} --help", shell=True, capture_output=True, text=True)
    assert (shown.returncode, "--stay" in shown.stdout) == (0, True)


def test_what_the_console_lacks_is_installed_first(monkeypatch):
    monkeypatch.setattr(suggestions, "missing_extra", lambda: ["starlette"])
    assert " -m pip install starlette && " in suggestions.staying()
