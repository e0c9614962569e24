"""Rows of CSV and TSV, whether their quotes are syntax (Excel's) or text (UCI's)."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

from sms_agent.files.byte_stream import Block
from sms_agent.files.labels import WORDS
from sms_agent.files.summary import FileSummary

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
BARE_QUOTES = "quotes that do not pair up were kept as text"
JOINED_ROWS = "quotes join lines that look like rows; they were read as one text"


class Rows(NamedTuple):
    lines: Sequence[int]
    cells: list[list[str]]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False

    @classmethod
    def of(cls, sample: Block, separator: str) -> Dialect:
        lines = [line for line in sample.lines[:200] if separator in line and line.strip(separator)]
        padded = bool(lines) and all(line.partition(separator)[2].startswith(" ") for line in lines)
        if separator != "\t":
            return cls(separator, padded=padded)
        # A program that quotes does so properly throughout, so one slip shows that the quotes are text.
        trial = FileSummary("")
        cls(separator)._parse(sample, trial, final=False)
        return cls(separator, quoted=not trial.mended)

    def rows(self, blocks: Iterable[Block], summary: FileSummary) -> Iterator[Rows]:
        unfinished = Block(0, [])
        for block in blocks:
            if unfinished.lines:
                block = Block(unfinished.first_line, unfinished.lines + block.lines)
            rows, unfinished = self._parse(block, summary, final=False)
            yield rows
        if unfinished.lines:
            yield self._parse(unfinished, summary, final=True)[0]

    def _parse(self, block: Block, summary: FileSummary, final: bool) -> tuple[Rows, Block]:
        """The block's rows, and its last lines if they are inside a quoted cell that may yet close."""
        first, lines = block
        separator = self.separator
        if self.padded:
            rows: list[list[str]] = [[] for _ in lines]
        elif self.quoted:
            rows = [
                _plainly_quoted(line, separator) if '"' in line else line.split(separator) for line in lines
            ]
        else:
            rows = [line.split(separator) for line in lines]
        numbers = range(first, first + len(lines))
        if all(rows):
            return Rows(numbers, rows), Block(0, [])

        starts_row = [True] * len(lines)
        unfinished = Block(0, [])
        for start in [index for index, row in enumerate(rows) if not row]:
            if not starts_row[start]:
                continue
            reader = csv.reader(
                (lines[index] + "\n" for index in range(start, len(lines))),
                delimiter=separator,
                skipinitialspace=self.padded,
                strict=True,
            )
            try:
                rows[start] = next(reader)
                end = start + reader.line_num
                if end == start + 1 or not self._are_rows(lines[start:end], len(rows[start])):
                    starts_row[start + 1 : end] = [False] * (end - start - 1)
                    if {line.count(separator) + 1 for line in lines[start + 1 : end - 1]} == {
                        len(rows[start])
                    }:
                        summary.mend(JOINED_ROWS, first + start)
                    continue
            except csv.Error as error:
                if not final and "end of data" in str(error) and not self._are_rows(lines[start:]):
                    unfinished = Block(first + start, lines[start:])
                    del starts_row[start:]
                    break
            summary.mend(BARE_QUOTES, first + start)
            rows[start] = lines[start].split(separator)
        return Rows(list(compress(numbers, starts_row)), list(compress(rows, starts_row))), unfinished

    def _are_rows(self, lines: list[str], width: int = 2) -> bool:
        """Whether lines that a pair of quotes would join are each a whole row."""
        rows = [line.split(self.separator) for line in islice(filter(None, lines), 50)]
        if len(rows) < 2 or min(map(len, rows)) < max(width, 2):
            return False
        return self.separator == "\t" or any(
            all(row[column].strip().lower() in WORDS for row in rows) for column in (0, 1, -1)
        )


def _plainly_quoted(line: str, separator: str) -> list[str]:
    """The cells of a line with just one of them in quotes, else []. That is most lines, and `csv` is slower."""
    before, _, rest = line.partition('"')
    inside, closed, after = rest.partition('"')
    cells, later = before.split(separator), after.split(separator)
    if cells[-1] or later[0] or not closed or '"' in after:
        return []
    cells[-1] = inside
    return cells + later[1:] if after else cells
