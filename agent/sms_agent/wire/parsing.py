"""Turns one record's bytes into JSON, or says why it cannot."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from sms_agent.errors import SmsFilterError

MAX_NESTING = 64
SCHEMA_HEADER = "__value_schema_id"  # where Schema Registry's newer framing names the schema

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_REGISTRY_FRAME = 5  # a zero byte, then the schema's id
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
# An escaped backslash or a whole surrogate pair is matched only to step over it.
_LONE_SURROGATE = re.compile(
    rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
_FORM = re.compile(rb"[\w.%+-]+=")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]{0,39}\d{0,2}")
_MOST_FORM_FIELDS = 1000


class Unreadable(SmsFilterError):
    """Why a record is a dead letter. `cause` is one of `metrics.CAUSES`; the message quotes no content."""

    def __init__(self, cause: str, detail: str, fields: tuple[str, ...] = ()) -> None:
        super().__init__(detail)
        self.cause = cause
        self.fields = fields


class Stalled(SmsFilterError):
    """A record cannot be read for now, through no fault of its own."""


def decode_json(document: bytes, max_nesting: int = MAX_NESTING + 1) -> Any:
    """Parse JSON in which an emoji may have been cut in half. A decision nests one deeper than a message."""
    if _nests_deeper(document, max_nesting):
        raise Unreadable("too_deep", f"nested deeper than {max_nesting} levels")
    if not is_utf8(document):
        raise Unreadable("encoding", "not UTF-8")
    try:
        try:
            return msgspec.json.decode(document)
        except msgspec.DecodeError:
            mended = _LONE_SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], document)
            return msgspec.json.decode(mended)
    except msgspec.DecodeError as error:
        raise Unreadable("not_json", str(error)) from None


def is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def unframed(value: bytes) -> bytes:
    """The JSON in a record, without a byte-order mark or Schema Registry's frame."""
    if value.startswith(b"\0") and len(value) >= _REGISTRY_FRAME:
        schema, value = int.from_bytes(value[1:_REGISTRY_FRAME]), value[_REGISTRY_FRAME:]
        if not value.lstrip().startswith(b"{"):
            raise Unreadable(
                "not_json", f"Schema Registry framing (schema {schema}) around Avro or Protobuf, not JSON"
            )
    return value.removeprefix(_BYTE_ORDER_MARK)


def form_fields(value: bytes) -> dict[str, bytes] | None:
    """The fields of a webhook's form-encoded body, not yet decoded; None for anything else."""
    if not _FORM.match(value):
        return None
    try:
        pairs = parse_qsl(
            value.strip().decode("latin-1"), True, encoding="latin-1", max_num_fields=_MOST_FORM_FIELDS
        )
        return {name.encode("latin-1").decode(): content.encode("latin-1") for name, content in pairs}
    except ValueError:
        raise Unreadable("encoding", f"not a form in UTF-8 of at most {_MOST_FORM_FIELDS} fields") from None


def form_document(form: dict[str, bytes]) -> bytes:
    try:
        return msgspec.json.encode({name: content.decode() for name, content in form.items()})
    except UnicodeDecodeError:
        raise Unreadable("encoding", "a field of the form is not UTF-8") from None


def at(message: Any, path: str) -> Any:
    """What is at a dotted path, or None."""
    if "." not in path and isinstance(message, dict):
        return message.get(path)
    for step in path.split("."):
        if isinstance(message, dict):
            message = message.get(step)
        elif isinstance(message, list) and step.isdecimal() and int(step) < len(message):
            message = message[int(step)]
        else:
            return None
    return message


def field_names(message: object, prefix: str = "") -> Iterator[str]:
    """Dotted paths that are fit for a log: a key that might be a phone number or a text is left out."""
    if isinstance(message, list):
        yield from field_names(message[0] if message else None, prefix + "0.")
    elif isinstance(message, dict):
        for name, content in message.items():
            if _PLAIN_NAME.fullmatch(name):
                yield from field_names(content, f"{prefix}{name}.")
    elif prefix:
        yield prefix[:-1]


def _nests_deeper(document: bytes, limit: int) -> bool:
    if document.count(b"{") + document.count(b"[") <= limit:
        return False
    depth = 0
    for bracket in _STRING.sub(b"", document).translate(None, _NOT_BRACKETS):
        depth += 1 if bracket in b"[{" else -1
        if depth > limit:
            return True
    return False
