"""From a table's rows to the columns that matter."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from sms_agent.files.columns import ColumnFinder, Table, filled_width
from sms_agent.files.delimited import Rows
from sms_agent.files.options import FileError
from sms_agent.files.summary import FileSummary

EMPTY = "empty"
SPILLED = "text that spilled into further columns was joined again"


class Columns(NamedTuple):
    """What every format comes down to: for each role, a cell from each row."""

    lines: Sequence[int]
    cells: dict[str, list[str]]


def table_columns(
    parts: Iterator[Rows], separator: str, finder: ColumnFinder, summary: FileSummary
) -> Iterator[Columns]:
    first = next((part for part in parts if any(map(filled_width, part.cells))), None)
    if first is None:
        return
    table = finder.find(first.cells)
    summary.columns = table.describe()
    above = table.start - (table.header is not None)
    if table.has_doubtful_header:
        summary.remarks.append(f"took line {first.lines[above]} for a header")
    for line, row in zip(first.lines[:above], first.cells, strict=False):
        summary.skip("above the table" if filled_width(row) else EMPTY, line)
    for part in chain([Rows(first.lines[table.start :], first.cells[table.start :])], parts):
        lines, rows = _regular(part, table, separator, summary)
        cells = {role: list(map(itemgetter(column), rows)) for role, column in table.columns.items()}
        yield Columns(lines, cells)


def _regular(part: Rows, table: Table, separator: str, summary: FileSummary) -> Rows:
    """The rows of data, each made as wide as the table."""
    width, text, header = table.width, table.columns["text"], table.header
    if set(map(len, part.cells)) == {width} and header not in part.cells:
        return part
    lines, rows = [], []
    for line, row in zip(*part, strict=True):
        if row == header:
            summary.skip("the header again", line)
            continue
        if len(row) < width:
            row = row + [""] * (width - len(row))
        elif len(row) > width and (filled := filled_width(row)) > width:
            end = filled - table.after_text
            if table.after_text and list(table.columns.values()) != [text] and not _spills(row, text):
                raise FileError(
                    f"line {line} has {filled} cells where the table has {width}. "
                    f"Put quotes around each cell that holds {separator!r}"
                )
            row = [*row[:text], separator.join(row[text:end]), *row[end:filled]]
            summary.mend(SPILLED, line)
        lines.append(line)
        rows.append(row)
    return Rows(lines, rows)


def _spills(row: list[str], text: int) -> bool:
    """Whether the extra cells can be the text's, and not those of a column before it."""
    return not row[text].startswith(" ")
