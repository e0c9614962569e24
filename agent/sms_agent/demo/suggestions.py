"""Commands that work as printed, also from a virtual environment that was never activated."""

import shlex
import shutil
import sys
from pathlib import Path

from sms_agent.web.settings import missing_extra


def program() -> str:
    script = Path(sys.executable).with_name("sms-agent")
    if shutil.which("sms-agent") == str(script):
        return "sms-agent"
    return shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "sms_agent"])


def staying() -> str:
    command = f"{program()} demo --stay"
    if missing := missing_extra():
        return f"{shlex.join([sys.executable, '-m', 'pip', 'install', *missing])} && {command}"
    return command
