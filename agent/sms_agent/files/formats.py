"""Telling which kind of file this is, and handing it to that kind's parser."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath

from sms_agent.files.byte_stream import Block, ByteStream
from sms_agent.files.columns import ColumnFinder
from sms_agent.files.delimited import SEPARATORS, Dialect
from sms_agent.files.json_lines import array_items, json_columns, looks_like_json
from sms_agent.files.options import FileError, ReadOptions
from sms_agent.files.summary import FileSummary
from sms_agent.files.tables import Columns, table_columns

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
ARRAY = re.compile(r'\ufeff?\s*\[\s*(\{\s*"|\]\s*$)')
EXCEL_HINT = re.compile(r'"?sep=([\t,;|])"?\s*')


def read_columns(
    stream: ByteStream, options: ReadOptions, finder: ColumnFinder, labelled: bool, summary: FileSummary
) -> Iterator[Columns]:
    declared = options.file_format
    if declared == "xlsx" or stream.head.startswith(WORKBOOK_MARKS):
        from sms_agent.files.workbook import sheet_rows

        rows = sheet_rows(stream.read_all(), options.sheet, finder, summary)
        return table_columns(rows, ",", finder, summary)

    encoding = options.file_encoding or stream.find_encoding()
    try:
        "".encode(encoding)
    except LookupError:
        raise FileError(f"--file-encoding {encoding} is not a text encoding that Python knows") from None
    opening = stream.head[:4096].decode(encoding, "ignore")
    is_array = declared in (None, "jsonl") and ARRAY.match(opening)
    blocks = array_items(stream.text(encoding)) if is_array else stream.blocks(encoding)
    sample = next(blocks, Block(1, []))
    blocks = chain([sample], blocks)
    encoding = codecs.lookup(encoding).name
    suffix = SUFFIXES.get(PurePath(summary.name.lower().removesuffix(".gz")).suffix)
    if is_array:
        summary.form = f"a JSON array, whose items count as lines, {encoding}"
        return json_columns(sample, blocks, finder, summary) if sample.lines else iter(())
    if not any(map(str.strip, sample.lines)) and declared is None:
        declared = "csv" if labelled else "lines"

    if declared == "jsonl" or (declared is None and (suffix == "jsonl" or looks_like_json(sample.lines))):
        summary.form = f"JSON Lines, {encoding}"
        return json_columns(sample, blocks, finder, summary)

    is_table = bool(declared or suffix or labelled or options.text_column)
    dialect = None if declared == "lines" else _find_dialect(sample, declared, suffix, is_table, finder)
    if dialect is not None:
        summary.form = f"{SEPARATORS[dialect.separator]}-separated, {encoding}"
        joint = dialect.separator + " " * dialect.padded
        return table_columns(dialect.rows(blocks, summary), joint, finder, summary)

    if labelled:
        raise FileError("--file-format lines has no place for labels. Use csv, tsv, jsonl or xlsx")
    summary.form = f"one message a line, {encoding}"
    return (Columns(range(first, first + len(lines)), {"text": lines}) for first, lines in blocks)


def _find_dialect(
    sample: Block, declared: str | None, suffix: str | None, is_table: bool, finder: ColumnFinder
) -> Dialect | None:
    """The separator that gives the most convincing table; None if the lines are just messages."""
    if sample.lines and (hint := EXCEL_HINT.fullmatch(sample.lines[0])):
        return Dialect(hint[1])
    top = Block(1, sample.lines[:200])
    evidence, regularity = {}, {}
    for separator in "\t" if declared == "tsv" else SEPARATORS:
        parts = Dialect.of(top, separator).rows([top], FileSummary(""))
        rows = [row for part in parts for row in part.cells if any(row)]
        found = finder.evidence(rows, strict=not is_table and separator != "\t")
        evidence[separator] = found if is_table or found > 0.5 else 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        share = max(widths.values(), default=0) / max(len(rows), 1)
        regularity[separator] = share if share > 0.8 else 0
    if not is_table and not any(evidence.values()):
        return None
    usual = "\t" if (declared or suffix) == "tsv" else ","
    best = max(evidence, key=lambda mark: (evidence[mark], regularity[mark], mark == usual))
    return Dialect.of(sample, best)
