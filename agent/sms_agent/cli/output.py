"""Tables for a terminal, JSON Lines for a pipe."""

import io
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sms_agent.options import option

_COLOURS = {"spam": "31", "unsure": "33", "ham": "32"}


@dataclass(frozen=True)
class Output:
    """Output."""

    output: Literal["table", "json"] | None = option(None, "default: a table on a terminal, else JSON Lines")

    @property
    def is_table(self) -> bool:
        return self.output == "table" if self.output else sys.stdout.isatty()


def outcome(spam: bool, unsure: bool) -> str:
    return "spam" if spam else "unsure" if unsure else "ham"


def coloured(text: str, like: str) -> str:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_COLOURS[like]}m{text}\x1b[0m"
    return text


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def escape_what_cannot_be_shown() -> None:
    """A message may be in a script that the terminal's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write_lines(lines: Sequence[str]) -> None:
    escape_what_cannot_be_shown()
    print("\n".join(lines), flush=True)


def write_json_lines(records: Sequence[object]) -> None:
    import msgspec

    # All is escaped for a terminal, which obeys controls that JSON lets by, and for half an emoji,
    # which has no UTF-8.
    try:
        encoded = None if sys.stdout.isatty() else msgspec.json.Encoder().encode_lines(records)
    except UnicodeEncodeError:
        encoded = None
    if encoded is None:
        encoded = "".join(json.dumps(record) + "\n" for record in msgspec.to_builtins(records)).encode()
    sys.stdout.buffer.write(encoded)
    sys.stdout.buffer.flush()
