"""The parts of the rules file that the engine's stages apply: limits, accounts and categories."""

import re
from typing import Annotated, Literal

import msgspec

MOST_LIMITS = 10  # each is a signal, and a batch has room for 40

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_PART = re.compile(r"account|campaign|domain|(sender|recipient)(:[1-9][0-9]?)?")
_Probability = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Section(msgspec.Struct, forbid_unknown_fields=True):
    senders: list[str | int] = []
    sender_prefixes: list[str | int] = []
    domains: list[str] = []


class Limit(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=40)]
    by: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    max: Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]
    per: str
    action: Literal["block", "review", "alert"] = "alert"
    category: str | None = None

    def __post_init__(self) -> None:
        if not all(map(_PART.fullmatch, self.by)):
            raise ValueError(
                "by takes account, sender, recipient, campaign, domain, or the like of recipient:7"
            )
        if not re.fullmatch(r"[1-9][0-9]{0,5}[smhd]", self.per) or self.seconds > 7 * _UNITS["d"]:
            raise ValueError('per is a time of up to seven days, such as "30s", "5m", "1h" or "1d"')

    @property
    def seconds(self) -> int:
        return int(self.per[:-1]) * _UNITS[self.per[-1]]


class Categories(msgspec.Struct, forbid_unknown_fields=True):
    block: list[str] = []
    review: list[str] = []


class Account(msgspec.Struct, forbid_unknown_fields=True):
    spam_threshold: _Probability | None = None
    unsure_threshold: _Probability | None = None
    shadow: bool = False
    suspended: bool = False
    allow: Section = msgspec.field(default_factory=Section)
    block: Section = msgspec.field(default_factory=Section)
    categories: Categories = msgspec.field(default_factory=Categories)

    def __post_init__(self) -> None:
        if (self.unsure_threshold or 0) > (self.spam_threshold or 1):
            raise ValueError("unsure_threshold is above spam_threshold")
