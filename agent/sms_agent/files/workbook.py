"""The rows of the sheet that holds the messages."""

import io
import zipfile
from collections.abc import Iterator
from itertools import count, islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from sms_agent.files.columns import ColumnFinder
from sms_agent.files.delimited import Rows
from sms_agent.files.json_lines import as_cell
from sms_agent.files.options import FileError
from sms_agent.files.summary import FileSummary

ROWS_AT_ONCE = 10_000
MAX_UNPACKED_BYTES = 1 << 30


def sheet_rows(data: bytes, name: str | None, finder: ColumnFinder, summary: FileSummary) -> Iterator[Rows]:
    try:
        if data.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise FileError("the workbook unpacks to more than the limit of 1 GiB. Save it as CSV")
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, finder)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FileError(
            f"this is not a workbook that can be opened ({error}). "
            "Unpack it if it is an archive, or take off its password"
        ) from None
    summary.form = f"sheet {sheet.name!r}"
    rows = _cells(sheet)
    for first in count(1, ROWS_AT_ONCE):
        cells = list(islice(rows, ROWS_AT_ONCE))
        if not cells:
            return
        yield Rows(range(first, first + len(cells)), cells)


def _cells(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is None:
        return
    for row in sheet.iter_rows():
        yield [cell if isinstance(cell, str) else as_cell(cell) for cell in row]


def _choose(book: CalamineWorkbook, name: str | None, finder: ColumnFinder) -> CalamineSheet:
    names = book.sheet_names
    if name is not None:
        if name not in names:
            raise FileError(f"--sheet {name} matches no sheet. There are: {', '.join(map(repr, names))}")
        return book.get_sheet_by_name(name, load_merged_cells=False)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    filled = [sheet for sheet in sheets if sheet.start is not None] or sheets[:1]
    found = [sheet for sheet in filled if finder.evidence(list(islice(_cells(sheet), 200))) > 0.5] or filled
    if len(found) != 1:
        listed = ", ".join(repr(sheet.name) for sheet in found)
        raise FileError(f"the messages could be on any of the sheets {listed}. Choose one with --sheet")
    return found[0]
