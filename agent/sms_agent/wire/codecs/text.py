"""Records that are the text alone."""

from typing import Any

import msgspec

from sms_agent.bus import Headers
from sms_agent.options import SettingsError
from sms_agent.settings import Layout
from sms_agent.wire.codecs.plain import Codec
from sms_agent.wire.parsing import Unreadable


class TextCodec(Codec):
    is_json = False

    def __init__(self, layout: Layout) -> None:
        if layout.named_paths:
            raise SettingsError("--format text has no fields to name")
        self._encoding = layout.encoding

    def document(self, value: bytes, headers: Headers) -> bytes:
        try:
            return msgspec.json.encode({"text": value.decode(self._encoding).removeprefix("\ufeff")})
        except UnicodeError:
            raise Unreadable("encoding", f"not {self._encoding}") from None

    def record(self, message: dict[str, Any]) -> bytes:
        text: str = message["text"]
        return text.encode(self._encoding)
