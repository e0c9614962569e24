"""Messages from any number of files, with an account of every row."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import cast

from sms_agent.files.byte_stream import open_stream
from sms_agent.files.columns import ColumnFinder
from sms_agent.files.formats import read_columns
from sms_agent.files.labels import LabelReader
from sms_agent.files.options import STANDARD_INPUT, FileError, ReadOptions
from sms_agent.files.summary import FileSummary
from sms_agent.files.tables import EMPTY, Columns
from sms_agent.text import MAX_TEXT_LENGTH

_OTHER_ROLES = ("label", "sender", "id", "record", "account", "recipient", "category")  # as in Chunk


@dataclass(frozen=True)
class Chunk:
    """Consecutive messages of one file. A column that the file lacks is None; an empty cell is ""."""

    file: str
    lines: Sequence[int]
    texts: list[str]
    labels: list[str] | None = None
    senders: list[str] | None = None
    ids: list[str] | None = None
    records: list[str] | None = None  # of JSON, each whole object
    accounts: list[str] | None = None
    recipients: list[str] | None = None
    categories: list[str] | None = None

    @property
    def spam(self) -> list[bool]:
        return [label == "spam" for label in self.labels or ()]


class MessageReader:
    """Iterates over the chunks of some files, in flat memory. The path `-` is standard input.

    `labelled` asks for a label with each message, and `allow_forget` admits that third label.
    `live` answers a slow pipe line by line, at the price of judging its layout from less.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        labelled: bool = False,
        allow_forget: bool = False,
        live: bool = False,
    ) -> None:
        self._paths = [os.fspath(path) for path in paths]
        self._options = options or ReadOptions()
        self._labelled = labelled
        self._allow_forget = allow_forget
        self._live = live
        self.summaries: list[FileSummary] = []
        self.bytes_read = 0
        # Checked now, so that a slip in the last name does not wait for all the files before it.
        for path in self._paths:
            if path != STANDARD_INPUT and not os.path.exists(path):
                raise FileError(f"{path}: there is no such file")

    @property
    def total_bytes(self) -> int | None:
        """What `bytes_read` will reach, unless a pipe is among the files."""
        if STANDARD_INPUT in self._paths or not all(map(os.path.isfile, self._paths)):
            return None
        return sum(map(os.path.getsize, self._paths))

    def __iter__(self) -> Iterator[Chunk]:
        self.summaries, self.bytes_read = [], 0
        for path in self._paths:
            summary = FileSummary("standard input" if path == STANDARD_INPUT else path)
            self.summaries.append(summary)
            try:
                yield from self._read(path, summary)
            except FileError as error:
                raise FileError(f"{summary.name}: {error}") from None

    def _read(self, path: str, summary: FileSummary) -> Iterator[Chunk]:
        labels = LabelReader(self._options, self._allow_forget)
        finder = ColumnFinder(self._options, labels, self._labelled)
        before = self.bytes_read
        counts = Counter({"ham": 0, "spam": 0} if self._labelled else {})
        with open_stream(path, self._live) as stream:
            for columns in read_columns(stream, self._options, finder, self._labelled, summary):
                lines, cells = _with_usable_text(columns, summary)
                if self._labelled:
                    lines, cells = _with_labels(Columns(lines, cells), labels, summary)
                    counts.update(cells["label"])
                    summary.labels = dict(counts)
                summary.messages += len(lines)
                self.bytes_read = before + stream.position
                if lines:
                    others = (cells.get(role) for role in _OTHER_ROLES)
                    yield Chunk(summary.name, lines, cells["text"], *others)
        if labels.inferred_ham is not None:
            summary.remarks.append(f"took {labels.inferred_ham[:40]!r}, the only other label, for ham")
        if self._labelled and not summary.messages:
            raise FileError("; ".join(["it holds no labelled messages", *summary.details()]))


def _keep(columns: Columns, kept: list[bool]) -> Columns:
    cells = {role: list(compress(column, kept)) for role, column in columns.cells.items()}
    return Columns(list(compress(columns.lines, kept)), cells)


def _with_usable_text(columns: Columns, summary: FileSummary) -> Columns:
    texts = columns.cells["text"]
    if all(map(str.strip, texts)) and max(map(len, texts), default=0) <= MAX_TEXT_LENGTH:
        return columns
    kept = [len(text) <= MAX_TEXT_LENGTH and bool(text.strip()) for text in texts]
    for index in (index for index, keep in enumerate(kept) if not keep):
        if texts[index].strip():
            cause = f"longer than {MAX_TEXT_LENGTH:,} characters"
        else:
            cause = "no text" if any(column[index].strip() for column in columns.cells.values()) else EMPTY
        summary.skip(cause, columns.lines[index])
    return _keep(columns, kept)


def _with_labels(columns: Columns, reader: LabelReader, summary: FileSummary) -> Columns:
    labels = reader.read(columns.cells["label"], columns.lines)
    columns.cells["label"] = cast(list[str], labels)
    if all(labels):
        return columns
    for line, label in zip(columns.lines, labels, strict=True):
        if label is None:
            summary.skip("no label", line)
    return _keep(columns, [label is not None for label in labels])
