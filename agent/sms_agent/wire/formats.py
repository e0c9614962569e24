"""Finds the id, the sender and the text in inbound records."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sms_agent.options import SettingsError
from sms_agent.settings import Layout
from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.parsing import (
    MAX_NESTING,
    Unreadable,
    decode_json,
    field_names,
    form_fields,
    unframed,
)

__all__ = ["Fields", "Format", "Paths", "Unreadable", "decode_json"]

# SMPP's data codings. Jasmin sends one as a digit or as the byte itself.
_CODINGS = {3: "latin-1", 6: "iso8859-5", 7: "iso8859-8", 8: "utf-16-be"}
_CODECS = {sent: codec for number, codec in _CODINGS.items() for sent in (str(number), chr(number))}
_MOST_FIELDS_NAMED = 20


class Paths(NamedTuple):
    id: str
    sender: str
    text: str


class Fields(NamedTuple):
    id: Any  # as given; None if it has none
    sender: str | None
    text: str


_PLAIN = Paths("id", "sender", "text")
_PATHS = {
    "json": [_PLAIN],
    "text": [_PLAIN],
    "twilio": [Paths("MessageSid", "From", "Body"), Paths("data.messageSid", "data.from", "data.body")],
    "jasmin": [Paths("id", "from", "content")],
}


class Format:
    """Reads one record at a time. It defines each format; `BatchDecoder` only adds a short cut."""

    def __init__(self, layout: Layout) -> None:
        _check(layout)
        self.layout = layout
        self.paths = [
            Paths(layout.id_field or p.id, layout.sender_field or p.sender, layout.text_field or p.text)
            for p in _PATHS[layout.format]
        ]

    def read(self, value: bytes) -> tuple[bytes, Fields]:
        """The record as a JSON object, and its fields."""
        if self.layout.format == "text":
            message = {"text": self._decoded(value)}
            fields = self.fields(message)
            return msgspec.json.encode(message), fields
        document = unframed(value)
        if self.layout.format != "json" and (form := form_fields(document)):
            document = msgspec.json.encode(self._decoded_form(form))
        return document, self.fields(decode_json(document, MAX_NESTING))

    def fields(self, message: object) -> Fields:
        """The fields of a parsed message, such as a decision's `message`."""
        for paths in self.paths:
            text = self._coded_text(message) or _at(message, paths.text)
            if isinstance(text, str):
                identity = _at(message, paths.id)
                sender = sender_text(_at(message, paths.sender))
                return Fields(None if identity == "" else identity, sender, checked_length(text))
        wanted = " or ".join(dict.fromkeys(paths.text for paths in self.paths))
        seen = tuple(islice(field_names(message), _MOST_FIELDS_NAMED))
        raise Unreadable("no_text", f"no string at {wanted}", seen)

    def _decoded(self, value: bytes) -> str:
        try:
            text = value.decode(self.layout.encoding)
            text.encode()  # a few codecs let a lone surrogate through
        except UnicodeError:
            raise Unreadable("encoding", f"not {self.layout.encoding}") from None
        return text.removeprefix("\ufeff")

    def _decoded_form(self, form: dict[str, bytes]) -> dict[str, str]:
        if self.layout.format == "jasmin" and "content" in form:
            codec = _CODECS.get(form.get("coding", b"").decode("latin-1"))
            if codec or "binary" in form:  # which keeps whatever is replaced here
                form = form | {"content": form["content"].decode(codec or "utf-8", "replace").encode()}
        try:
            return {name: content.decode() for name, content in form.items()}
        except UnicodeDecodeError:
            raise Unreadable("encoding", "a field of the form is not UTF-8") from None

    def _coded_text(self, message: object) -> str | None:
        codec = _CODECS.get(str(_at(message, "coding"))) if self.layout.format == "jasmin" else None
        if codec is None:
            return None
        try:
            return bytes.fromhex(_at(message, "binary") or "").decode(codec, "replace")
        except (TypeError, ValueError):
            raise Unreadable("encoding", "binary is not hexadecimal") from None


def sender_text(sender: object) -> str | None:
    return str(sender) if type(sender) in (str, int) else None


def checked_length(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise Unreadable("too_long", f"the text has {len(text)} characters; the limit is {MAX_TEXT_LENGTH}")
    return text


def _at(message: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(message, dict):
            message = message.get(step)
        elif isinstance(message, list) and step.isdecimal() and int(step) < len(message):
            message = message[int(step)]
        else:
            return None
    return message


def _check(layout: Layout) -> None:
    named: Sequence[str | None] = layout.id_field, layout.sender_field, layout.text_field
    if layout.format == "text" and any(named):
        raise SettingsError("--format text has no fields to name")
    if any("" in path.split(".") for path in named if path):
        raise SettingsError("a field's path is names with dots between them, such as data.body")
    try:
        is_utf8 = "é".encode(layout.encoding, "replace").endswith("é".encode())
    except LookupError:
        raise SettingsError(f"--encoding: there is no text encoding {layout.encoding!r}") from None
    if layout.format != "text" and not is_utf8:
        raise SettingsError("--encoding is for --format text; JSON is always UTF-8")
