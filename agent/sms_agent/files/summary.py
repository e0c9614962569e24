"""The account of one file: how it was read, what it held and what was left out."""

from dataclasses import dataclass, field

LINES_KEPT = 20


@dataclass
class Note:
    """Rows that share a fate. Only the first line numbers are kept, so that memory stays flat."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.lines) < LINES_KEPT:
            self.lines.append(line)

    def __str__(self) -> str:
        more = self.count - len(self.lines)
        listed = ", ".join(map(str, self.lines)) + (f" and {more:,} more" if more else "")
        return f"line {listed}" if self.count == 1 else f"lines {listed}"


@dataclass
class FileSummary:
    name: str
    form: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    messages: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, Note] = field(default_factory=dict)
    mended: dict[str, Note] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def skip(self, cause: str, line: int) -> None:
        self.skipped.setdefault(cause, Note()).add(line)

    def mend(self, how: str, line: int) -> None:
        self.mended.setdefault(how, Note()).add(line)

    def lines(self) -> list[str]:
        return [self.headline(), *(f"  {detail}" for detail in self.details())]

    def headline(self) -> str:
        classes = ", ".join(f"{count:,} {label}" for label, count in self.labels.items())
        found = ", ".join(f"{role} in {column}" for role, column in self.columns.items())
        read = f"{self.messages:,} message{'' if self.messages == 1 else 's'}"
        return f"{self.name}: {read}{classes and f' ({classes})'}; {self.form}{found and f'; {found}'}"

    def details(self) -> list[str]:
        return [
            *self.remarks,
            *(f"mended {note.count:,} ({how}): {note}" for how, note in self.mended.items()),
            *(f"skipped {note.count:,} ({cause}): {note}" for cause, note in self.skipped.items()),
        ]
