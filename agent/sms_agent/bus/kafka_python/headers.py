"""Lets kafka-python read past a header name that is not UTF-8, which would otherwise stop its partition."""

from typing import Any

from kafka.record.default_records import DefaultRecordBatch

_read_record = DefaultRecordBatch._read_msg


class _Lenient(bytearray):
    """Its slices decode as Java's client decodes a name: with U+FFFD for what is not UTF-8."""

    def __getitem__(self, where: Any) -> Any:
        part = super().__getitem__(where)
        return _Lenient(part) if isinstance(where, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _read_any_record(batch: Any) -> Any:
    try:
        return _read_record(batch)
    except UnicodeDecodeError:
        batch._buffer = _Lenient(batch._buffer)
        return _read_record(batch)


def accept_any_header_name() -> None:
    DefaultRecordBatch._read_msg = _read_any_record
