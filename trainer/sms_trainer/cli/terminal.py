"""Progress and what was read go to standard error; results go to standard output."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from sms_agent.files import Chunk, FileSummary, MessageReader
from sms_agent.logs import printable


def _console(stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else 200
    )


def _progress() -> Progress:
    return Progress(console=_console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def tracked[T](items: Sequence[T], doing: str) -> Iterator[T]:
    with _progress() as progress:
        yield from progress.track(items, description=doing)


def chunks_of(reader: MessageReader, doing: str) -> Iterator[Chunk]:
    with _progress() as progress:
        task = progress.add_task(doing, total=reader.total_bytes)
        count = 0
        for chunk in reader:
            yield chunk
            count += len(chunk.texts)
            progress.update(task, completed=reader.bytes_read, description=f"{doing} {count:,}")


@dataclass(frozen=True)
class Account:
    """What was read."""

    files: list[FileSummary]
    repeats: int
    conflicts: int

    def count(self, label: str) -> int:
        return sum(file.labels[label] for file in self.files)

    def lines(self) -> list[str]:
        lines = [line for file in self.files for line in file.lines()]
        total = (
            f"In all: {self.count('ham'):,} ham and {self.count('spam'):,} spam. Repeats of an earlier text: "
            f"{self.repeats:,}. Of those, with a conflicting label: {self.conflicts:,}."
        )
        return [*map(printable, lines), total]

    def as_json(self) -> dict[str, Any]:
        return {"ham": self.count("ham"), "spam": self.count("spam"), **asdict(self)}


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table)
    print()


def print_markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    titles = [title.replace("\n", " ") for title in header]
    for row in (titles, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(row), "|")
    print()
