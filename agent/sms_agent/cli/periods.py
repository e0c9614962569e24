"""The times that narrow a search, as they are typed and shown."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from sms_agent.options import SettingsError, option

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_NO_END = 2**62


@dataclass(frozen=True)
class Period:
    """Period (a time is 2026-03-01 or 2026-03-01T14:30, in UTC unless it has an offset, or an age such as 2h)."""

    since: str | None = option(None, "from this time on", "TIME")
    until: str | None = option(None, "before this time", "TIME")

    def __post_init__(self) -> None:
        if not self.milliseconds:
            raise SettingsError("--since must be earlier than --until")

    @cached_property
    def milliseconds(self) -> range:
        start = _parsed(self.since, "--since") if self.since else -1  # the timestamp of a record without one
        return range(start, _parsed(self.until, "--until") if self.until else _NO_END)


def shown(milliseconds: int) -> str:
    return _second(milliseconds // 1000) + f".{milliseconds % 1000:03}Z"


@lru_cache(1)
def _second(seconds: int) -> str:
    try:
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    except OverflowError, OSError:  # a producer may stamp a record with anything
        return str(seconds)


def _parsed(text: str, flag: str) -> int:
    if age := re.fullmatch(r"(\d{1,9})([smhd])", text):
        return round(1000 * (time.time() - int(age[1]) * _SECONDS[age[2]]))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise SettingsError(
            f"{flag} takes a time such as 2026-03-01T14:30, or an age such as 2h, not {text!r}"
        ) from None
    return round(1000 * moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
