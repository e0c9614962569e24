"""Who is asking: a token for each reviewer, a token for all, or the name that a proxy vouches for."""

import hmac
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sms_agent.options import SettingsError, secret
from sms_agent.web.server import check_token
from sms_agent.wire.labels import LONGEST_NAME

UNNAMED = "console"


@dataclass(frozen=True)
class Reviewers:
    shared_token: str | None = field(default=None, repr=False)
    tokens: Mapping[str, str] = field(default_factory=dict, repr=False)  # by name
    header: str | None = None

    def __post_init__(self) -> None:
        if self.tokens and self.header:
            raise SettingsError("give --reviewers-file or --user-header, not both")
        if self.shared_token is not None:
            check_token(self.shared_token)
        every = [*self.tokens.values(), self.shared_token]
        if len(set(every)) < len(every):
            raise SettingsError("two reviewers have the same token; give each their own")

    @property
    def any_token(self) -> str | None:
        return next(iter(self.tokens.values()), self.shared_token)

    def name_in(self, headers: Mapping[bytes, bytes]) -> str | None:
        """None for a stranger."""

        def presents(token: str) -> bool:
            return hmac.compare_digest(headers.get(b"authorization", b""), f"Bearer {token}".encode())

        for name, token in self.tokens.items():
            if presents(token):
                return name
        if self.any_token and not (self.shared_token and presents(self.shared_token)):
            return None
        if not self.header:
            return UNNAMED
        name = headers.get(self.header.lower().encode(), b"").decode(errors="replace").strip()
        return name if 0 < len(name) <= LONGEST_NAME else None


def read_tokens(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    form = f'{path} must have a line NAME = "TOKEN" for each reviewer, with quotes around a name that is not one word'
    try:
        tokens = tomllib.loads(secret(None, path) or "")
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{form} ({error})") from None
    if not tokens or not all(
        0 < len(name) <= LONGEST_NAME and isinstance(t, str) for name, t in tokens.items()
    ):
        raise SettingsError(form)
    for name, token in tokens.items():
        check_token(token, f"the token of {name!r}")
    return tokens
