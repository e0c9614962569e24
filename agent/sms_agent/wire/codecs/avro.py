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

_FRAME_BYTES = {b"\0": 5, b"\1": 17}  # by its first byte, which a number or a GUID follows


class AvroCodec(Codec):
    is_json = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        # Only now, so that no other format waits for these imports.
        from fastavro import schemaless_reader

        from sms_agent.wire.registry import Registry

        self._read, self._registry = schemaless_reader, Registry(layout.registry)
        self._schemas: dict[bytes, tuple[Any, bool]] = {}

    def document(self, value: bytes, headers: Headers) -> bytes:
        in_header = dict(headers).get(SCHEMA_HEADER) if headers else None
        frame = in_header or value
        frame = frame[: _FRAME_BYTES.get(frame[:1], 0)]
        schema, has_bytes = self._schemas.get(frame) or self._schema(frame)
        body = io.BytesIO(value if in_header else value[len(frame) :])
        try:
            message = self._read(body, schema, None)
            document = msgspec.json.encode(_with_hex(message) if has_bytes else message)
        except Exception:  # fastavro has no error of its own, and these would quote the record
            raise Unreadable("not_avro", "it does not fit its schema") from None
        if body.read(1):
            raise Unreadable("not_avro", "it is longer than its schema says")
        return document

    def record(self, message: dict[str, Any]) -> bytes:
        raise SettingsError("writing Avro takes a schema: use the producer that owns it")

    def _schema(self, frame: bytes) -> tuple[Any, bool]:
        """The schema that a frame names, and whether it may hold bytes."""
        if len(frame) != _FRAME_BYTES.get(frame[:1]):
            raise Unreadable(
                "not_avro", f"it has neither Schema Registry's frame nor the header {SCHEMA_HEADER}"
            )
        schema = self._registry.schema(uuid.UUID(bytes=frame[1:]) if frame[0] else int.from_bytes(frame))
        return self._schemas.setdefault(
            frame, (schema, any(map(repr(schema).__contains__, ("bytes", "fixed"))))
        )


def _with_hex(value: Any) -> Any:
    """Bytes are written as a payload's are in JSON."""
    if isinstance(value, dict):
        return {name: inner if type(inner) is str else _with_hex(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_hex, value))
    return value.hex() if isinstance(value, bytes) else value
