"""A streaming SMS spam filter. `SpamFilter` is the library; `sms-agent` is the program."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sms_agent.model import SpamFilter

__all__ = ["SpamFilter"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` does not wait for Numba.
    if name == "SpamFilter":
        from sms_agent.model import SpamFilter

        return SpamFilter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
