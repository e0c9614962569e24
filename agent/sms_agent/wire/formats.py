"""Finds a message's fields in a record, through the codec of its format, and puts them into one."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from sms_agent.bus import Headers
from sms_agent.parts import MOST_PARTS, Part, Piece
from sms_agent.settings import Layout
from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.codecs import CODECS
from sms_agent.wire.parsing import MAX_NESTING, Unreadable, at, decode_json, field_names

_MOST_FIELDS_NAMED = 20


class Fields(NamedTuple):
    id: Any  # as given; None if it has none
    sender: str | None
    text: str
    account: str | None = None
    recipient: str | None = None
    part: Part | None = None
    undecoded: bool = False

    @property
    def piece(self) -> Piece | None:
        return Piece(self.sender, self.recipient, self.account, self.part, self.text) if self.part else None


class Format:
    """Reads one record at a time. It defines what is read; `BatchDecoder` only adds a short cut."""

    def __init__(self, layout: Layout) -> None:
        self.codec = CODECS[layout.format](layout)
        self.paths = [paths._replace(**layout.named_paths) for paths in self.codec.paths]

    def read(self, value: bytes, headers: Headers = ()) -> tuple[bytes, Fields]:
        """The record as a JSON object, and its fields."""
        document = self.codec.document(value, headers)
        return document, self.fields(decode_json(document, MAX_NESTING))

    def fields(self, message: object) -> Fields:
        """The fields of a parsed message, such as a decision's `message`."""
        for paths in self.paths:
            if content := self.codec.content(message, paths):
                identity, text = at(message, paths.id), checked_length(content.text)
                return Fields(
                    None if identity == "" else identity,
                    as_name(at(message, paths.sender)),
                    text,
                    as_name(at(message, paths.account)),
                    as_name(at(message, paths.recipient)),
                    joinable(_part(at(message, paths.part)) or content.part, text),
                    content.undecoded,
                )
        wanted = " or ".join(dict.fromkeys(paths.text for paths in self.paths))
        seen = tuple(islice(field_names(message), _MOST_FIELDS_NAMED))
        raise Unreadable("no_text", f"no string at {wanted}", seen)

    def write(self, fields: Mapping[str, object]) -> bytes:
        """A record with these fields, which are named as in `Paths`."""
        message: dict[str, Any] = {}
        for role, value in fields.items():
            *parents, name = getattr(self.paths[0], role).split(".")
            inner = message
            for parent in parents:
                inner = inner.setdefault(parent, {})
            inner[name] = value
        return self.codec.record(message)


def as_name(value: object) -> str | None:
    """A sender, an account or a recipient may be a number."""
    return str(value) if type(value) in (str, int) else None


def checked_length(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise Unreadable("too_long", f"the text has {len(text)} characters; the limit is {MAX_TEXT_LENGTH}")
    return text


def _part(given: object) -> Part | None:
    if not isinstance(given, dict) or (ref := as_name(given.get("ref"))) is None:
        return None
    try:
        return Part(ref, int(given["number"]), int(given["of"]))
    except KeyError, TypeError, ValueError:
        return None


def joinable(part: Part | None, text: str) -> Part | None:
    """A part that no long SMS could have is judged alone, as a handset would show it alone."""
    is_possible = part and 1 <= part.number <= part.of and 2 <= part.of <= MOST_PARTS
    return part if part and is_possible and (len(text) + 1) * part.of <= MAX_TEXT_LENGTH else None
