"""A batch that no poll gave: records that were held back, or taken out of a bundle."""

from collections.abc import Sequence
from typing import Any, Self

from sms_agent.bus import Batch, Headers, Offsets, Record


class ColumnBatch(Batch):
    def __init__(self, columns: Sequence[list[Any]], positions: Offsets) -> None:
        self._columns, self.positions = columns, positions  # a column for each field of a Record

    @classmethod
    def of(cls, records: Sequence[Record], after: Batch | None = None) -> Self:
        columns = [list(column) for column in zip(*records, strict=True)] or [[] for _ in Record._fields]
        if after:
            places = after.topics(), after.partitions(), after.offsets(), after.timestamps()
            before: tuple[list[Any], ...] = (*places, after.keys(), after.values(), after.headers())
            columns = [first + then for first, then in zip(before, columns, strict=True)]
        return cls(columns, {})

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, row: int) -> Record:
        record = Record._make(column[row] for column in self._columns)
        return record if record.headers else record._replace(headers=())

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([list(map(column.__getitem__, rows)) for column in self._columns], self.positions)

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
