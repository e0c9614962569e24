"""The settings of a command that serves HTTP. Importing this is quick."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sms_agent.options import SettingsError, option, secret


@dataclass(frozen=True)
class Listening:
    """Access."""

    host: str = option("127.0.0.1", "the address to listen on; any but loopback needs a token", "ADDRESS")
    token: str | None = option(None, "what clients must present", secret=True)
    token_file: Path | None = option(
        None, "holds the token that clients must present; or set SMS_AGENT_TOKEN", "FILE"
    )
    allowed_host: tuple[str, ...] = option(
        (), "a name by which clients reach it, besides localhost; can be repeated", "NAME", separator=","
    )

    def read_token(self) -> str | None:
        return read_token(self.token, self.token_file)


def read_token(given: str | None, file: Path | None) -> str | None:
    token = secret(given, file)
    # Other empty variables count as unset. This one is a secret that failed to arrive, and would leave the door open.
    if token is None and os.environ.get("SMS_AGENT_TOKEN") == "":
        raise SettingsError("SMS_AGENT_TOKEN is empty: give it a token, or unset it")
    return token and token.strip()


def missing_extra() -> list[str]:
    return [name for name in ("starlette", "uvicorn") if not find_spec(name)]


def require_extra() -> None:
    if missing_extra():
        raise SettingsError("this needs the 'console' extra: pip install starlette uvicorn httptools")
