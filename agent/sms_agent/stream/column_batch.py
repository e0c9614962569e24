"""A batch that no poll gave: records that were taken out of a bundle."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

from sms_agent.bus import Batch, Headers, Offsets, Record


class ColumnBatch(Batch):
    def __init__(self, columns: Sequence[list[Any]], positions: Offsets) -> None:
        self._columns, self.positions = columns, positions  # a column for each field of a Record

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        return cls(
            [list(column) for column in zip(*records, strict=True)] or [[] for _ in Record._fields], {}
        )

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, row: int) -> Record:
        record = Record._make(column[row] for column in self._columns)
        return record if record.headers else record._replace(headers=())

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([list(map(column.__getitem__, rows)) for column in self._columns], self.positions)

    def followed_by(self, others: Sequence[Self]) -> Self:
        columns = zip(self._columns, *(other._columns for other in others), strict=True)
        return type(self)([list(chain(*parts)) for parts in columns], self.positions)

    def topics(self) -> list[str]:
        return self._columns[0]

    def partitions(self) -> list[int]:
        return self._columns[1]

    def offsets(self) -> list[int]:
        return self._columns[2]

    def timestamps(self) -> list[int]:
        return self._columns[3]

    def stamped_by_broker(self) -> list[bool]:
        return [False] * len(self)

    def keys(self) -> list[bytes | None]:
        return self._columns[4]

    def values(self) -> list[bytes | None]:
        return self._columns[5]

    def headers(self) -> list[Headers | None]:
        return self._columns[6]
