"""Rows of CSV and TSV, whether their quotes are syntax (Excel's) or text (UCI's)."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from sms_agent.files.labels import WORDS
from sms_agent.files.source import Block
from sms_agent.files.summary import FileSummary

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
BARE_QUOTES = "quotes that do not pair up were kept as text"


class Rows(NamedTuple):
    lines: Sequence[int]
    cells: list[list[str]]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False

    @classmethod
    def of(cls, sample: Block, separator: str) -> "Dialect":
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
        if not self.padded and not (self.quoted and '"' in "".join(lines)):
            cells = [line.split(separator) for line in lines]
            return Rows(range(first, first + len(lines)), cells), Block(0, [])
        numbers: list[int] = []
        cells = []
        done = 0
        while done < len(lines):
            start = done
            reader = self._reader(lines[index] for index in range(start, len(lines)))
            try:
                for row in reader:
                    end = start + reader.line_num
                    if end > done + 1:
                        if self._are_rows(lines[done:end]):
                            break
                        row = next(self._reader(line + "\n" for line in lines[done:end]))
                    numbers.append(first + done)
                    cells.append(row)
                    done = end
                else:
                    break
            except csv.Error as error:
                if not final and "end of data" in str(error) and not self._are_rows(lines[done:]):
                    break
            summary.mend(BARE_QUOTES, first + done)
            numbers.append(first + done)
            cells.append(lines[done].split(separator))
            done += 1
        return Rows(numbers, cells), Block(first + done, lines[done:])

    def _reader(self, lines: Iterable[str]) -> "Reader":
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True)

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether lines that a pair of quotes would join are each a whole row."""
        rows = [line.split(self.separator) for line in islice(filter(None, lines), 50)]
        if len(rows) < 2 or min(map(len, rows)) < 2:
            return False
        return self.separator == "\t" or any(
            all(row[column].strip().lower() in WORDS for row in rows) for column in (0, 1, -1)
        )
