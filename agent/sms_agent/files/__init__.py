"""The one reader of users' files: messages, labelled or not, a chunk at a time."""

from typing import TYPE_CHECKING

from sms_agent.files.options import STANDARD_INPUT, FileError, ReadOptions
from sms_agent.files.summary import FileSummary

if TYPE_CHECKING:
    from sms_agent.files.reader import Chunk, MessageReader

__all__ = ["STANDARD_INPUT", "Chunk", "FileError", "FileSummary", "MessageReader", "ReadOptions"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` does not wait for the parsers.
    if name in __all__:
        from sms_agent.files import reader

        return getattr(reader, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
