"""Plain JSON. Every other codec overrides what its format does differently."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from sms_agent.bus import Headers
from sms_agent.options import SettingsError
from sms_agent.settings import Layout
from sms_agent.wire.parsing import Unreadable, at, unframed
from sms_agent.wire.sms import Content, decode_payload


class Paths(NamedTuple):
    id: str = "id"
    sender: str = "sender"
    text: str = "text"
    account: str = "account"
    recipient: str = "recipient"
    part: str = "part"


class Codec:
    paths: ClassVar[Sequence[Paths]] = (Paths(),)
    """Where the fields are, in each shape that the format has."""
    is_json: ClassVar[bool] = True
    """Whether a record that parses as JSON is its own document."""
    is_literal: ClassVar[bool] = True
    """Whether a string at a document's first `text` path is its text, just as it stands."""

    def __init__(self, layout: Layout) -> None:
        if "é".encode(layout.encoding, "replace")[-2:] != "é".encode():
            raise SettingsError("--encoding is for --format text; JSON is always UTF-8")

    def document(self, value: bytes, headers: Headers) -> bytes:
        """The record as the JSON that its decision will hold. Raises `Unreadable`."""
        return unframed(value)

    def content(self, message: Any, paths: Paths) -> Content | None:
        """What the parsed document says; None if it is not of this shape."""
        text = at(message, paths.text)
        if isinstance(text, str):
            return Content(text)
        return None if at(message, "coding") is None else payload_content(message)

    def unbundle(self, value: bytes) -> list[bytes]:
        """The records in one that could not be read as a single message."""
        return []

    def record(self, message: dict[str, Any]) -> bytes:
        """The other way: a record that holds the message."""
        try:
            return msgspec.json.encode(message)
        except UnicodeEncodeError:  # half an emoji can only be written as an escape
            return json.dumps(message).encode()


def payload_content(message: Any) -> Content | None:
    """Of a message that has its bytes in `binary`, as hex."""
    binary = at(message, "binary")
    if binary is None:
        return None
    try:
        return decode_payload(bytes.fromhex(binary), data_coding(message))
    except TypeError, ValueError:
        raise Unreadable("encoding", "binary is not hexadecimal") from None


def data_coding(message: Any) -> int:
    """A number, in decimal or after 0x, or the byte itself, as Jasmin sends it. ASCII if there is none."""
    given = at(message, "coding")
    coding = "1" if given in (None, "") else str(given)
    try:
        number = int(coding, 16 if "x" in coding else 10)
    except ValueError:
        number = ord(coding) if len(coding) == 1 else -1
    return number if 0 <= number <= 0xFF else 1
