"""Where `classify`, `explain`, `send` and `label` get their messages."""

import gc
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

from sms_agent.files import STANDARD_INPUT, ReadOptions
from sms_agent.logs import printable
from sms_agent.options import SettingsError, argument, option
from sms_agent.text.settings import MAX_TEXT_LENGTH, TextError

if TYPE_CHECKING:
    from sms_agent.files import Chunk, MessageReader

ARGUMENTS = "arguments"
_LIKE_A_FILE = re.compile(r"[^\s:]+\.(csv|tsv|jsonl|xlsx|txt)(\.gz)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class MessageOptions:
    """Messages (with no text and no file, standard input is read)."""

    texts: tuple[str, ...] = argument("a message; quote it", "TEXT...", default=())
    input: tuple[str, ...] = option(
        (), "a file: one message a line, CSV, TSV, JSON Lines or xlsx; can be repeated", "FILE"
    )
    sender: str | None = option(None, "the sender of messages that name none", "SENDER")
    account: str | None = option(None, "the account of messages that name none", "ACCOUNT")
    reading: ReadOptions

    def open(self, labelled: bool = False) -> Feed:
        texts = [text for text in self.texts if text != STANDARD_INPUT]
        paths = [os.path.expanduser(path) for path in self.input]
        if STANDARD_INPUT in self.texts:
            paths.append(STANDARD_INPUT)
        for number, text in enumerate(texts, 1):
            _check_text(number, text)
        if not texts and not paths:
            if sys.stdin.isatty():
                raise SettingsError("give a message in quotes, a file with --input FILE, or pipe messages in")
            paths = [STANDARD_INPUT]

        tune_for_batches()
        from sms_agent.files import MessageReader

        reader = MessageReader(paths, self.reading, labelled=labelled, allow_forget=True, live=True)
        return Feed(texts, reader, self.sender, self.account)


def tune_for_batches() -> None:
    """Set up this process for going through files. Call it before NumPy is imported."""
    # A chunk's rows all die together, so looking for cycles among them only wastes time.
    gc.set_threshold(100_000)
    # The matrices are small, and on a busy machine BLAS's spinning threads double the time of training.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _check_text(number: int, text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise TextError(f"message {number} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
    # Never opened: a script that passes on a stranger's message must not be made to read a file.
    if os.path.isfile(text) or _LIKE_A_FILE.fullmatch(text):
        raise SettingsError(
            f"{text} looks like a file. To read it, put --input before it; to use it as a message, pipe it in"
        )


def _filled(column: list[str] | None, default: str, count: int) -> list[str]:
    return [cell or default for cell in column] if column else [default] * count


@dataclass(frozen=True)
class Feed:
    """The chunks of the arguments and then of the files."""

    texts: list[str]
    reader: MessageReader
    sender: str | None
    account: str | None

    def __iter__(self) -> Iterator[Chunk]:
        from sms_agent.files import Chunk

        given = [Chunk(ARGUMENTS, range(1, len(self.texts) + 1), self.texts)] if self.texts else []
        for chunk in chain(given, self.reader):
            if self.sender:
                chunk = replace(chunk, senders=_filled(chunk.senders, self.sender, len(chunk.texts)))
            if self.account:
                chunk = replace(chunk, accounts=_filled(chunk.accounts, self.account, len(chunk.texts)))
            yield chunk

    def check(self) -> None:
        """Read the files through, if they can be read again, so that a bad row stops all and not half."""
        if self.reader.total_bytes is not None:
            for _ in self.reader:
                pass

    @property
    def skipped(self) -> int:
        return sum(note.count for file in self.reader.summaries for note in file.skipped.values())

    def report(self) -> None:
        for summary in self.reader.summaries:
            for line in summary.lines():
                print(printable(line), file=sys.stderr)
