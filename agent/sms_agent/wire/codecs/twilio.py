"""Twilio's webhooks, as JSON or as a form, and its Event Streams events, alone or in an array."""

from typing import Any

import msgspec

from sms_agent.bus import Headers
from sms_agent.wire.codecs.plain import Codec, Paths
from sms_agent.wire.parsing import at, form_document, form_fields, unframed
from sms_agent.wire.sms import Content

_MEDIA = ("NumMedia", "MediaUrl0", "data.numMedia")


class TwilioCodec(Codec):
    paths = (
        Paths("MessageSid", "From", "Body", "AccountSid", "To"),
        Paths("data.messageSid", "data.from", "data.body", "data.accountSid", "data.to"),
    )

    def document(self, value: bytes, headers: Headers) -> bytes:
        form = form_fields(document := unframed(value))
        return form_document(form) if form else document

    def content(self, message: Any, paths: Paths) -> Content | None:
        if found := super().content(message, paths):
            return found
        is_picture = any(at(message, path) not in (None, "", 0, "0") for path in _MEDIA)
        is_this_shape = isinstance(at(message, "data"), dict) == paths.text.startswith("data.")
        return Content("") if is_picture and is_this_shape else None

    def unbundle(self, value: bytes) -> list[bytes]:
        try:
            return list(map(bytes, msgspec.json.decode(value, type=list[msgspec.Raw])))
        except msgspec.DecodeError, RecursionError:
            return []
