"""The settings of a command that serves HTTP. Importing this is quick."""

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
        token = secret(self.token, self.token_file)
        return token and token.strip()


def require_extra() -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise SettingsError("this needs the 'console' extra: pip install starlette uvicorn httptools")
