"""Avro in either of Schema Registry's framings. Each record is read with the schema that it was written with."""

import io
import uuid
from typing import Any

import msgspec

from sms_agent.bus import Headers
from sms_agent.options import SettingsError
from sms_agent.settings import Layout
from sms_agent.wire.codecs.plain import Codec
from sms_agent.wire.parsing import SCHEMA_HEADER, Unreadable

_ID_BYTES = {b"\0": 4, b"\1": 16}  # by the frame's first byte: a number, or a GUID


class AvroCodec(Codec):
    is_json = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        # Only now, so that no other format waits for these imports.
        from fastavro import schemaless_reader

        from sms_agent.wire.registry import Registry

        self._read, self._registry = schemaless_reader, Registry(layout.registry)

    def document(self, value: bytes, headers: Headers) -> bytes:
        body = io.BytesIO(value)
        in_header = next((content for name, content in headers if name == SCHEMA_HEADER), None)
        schema = self._registry.schema(_schema_id(io.BytesIO(in_header) if in_header else body))
        try:
            document = msgspec.json.encode(_with_hex(self._read(body, schema, None)))
        except Exception:  # fastavro has no error of its own, and these would quote the record
            raise Unreadable("not_avro", "it does not fit its schema") from None
        if body.read(1):
            raise Unreadable("not_avro", "it is longer than its schema says")
        return document

    def record(self, message: dict[str, Any]) -> bytes:
        raise SettingsError("writing Avro takes a schema: use the producer that owns it")


def _schema_id(frame: io.BytesIO) -> int | uuid.UUID:
    length = _ID_BYTES.get(frame.read(1))
    if length is None or len(identity := frame.read(length)) < length:
        raise Unreadable("not_avro", f"it has neither Schema Registry's frame nor the header {SCHEMA_HEADER}")
    return int.from_bytes(identity) if length == 4 else uuid.UUID(bytes=identity)


def _with_hex(value: Any) -> Any:
    """Bytes are written as a payload's are in JSON."""
    if isinstance(value, dict):
        return {name: inner if type(inner) is str else _with_hex(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_hex, value))
    return value.hex() if isinstance(value, bytes) else value
