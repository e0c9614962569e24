"""Jasmin's deliveries, as JSON or as a form. They carry the message's bytes, whatever its alphabet."""

from typing import Any

from sms_agent.bus import Headers
from sms_agent.wire.codecs.plain import Codec, Paths, data_coding, payload_content
from sms_agent.wire.parsing import at, form_document, form_fields, unframed
from sms_agent.wire.sms import Content, decode_payload, has_controls


class JasminCodec(Codec):
    paths = (Paths(sender="from", text="content", recipient="to"),)
    is_literal = False

    def document(self, value: bytes, headers: Headers) -> bytes:
        form = form_fields(document := unframed(value))
        if not form:
            return document
        if "coding" in form:
            form["coding"] = form["coding"].decode("latin-1").encode()
        if "content" in form:
            # JSON cannot hold the bytes, so `content` becomes the text and `binary` keeps them.
            form["binary"] = form.get("binary") or form["content"].hex().encode()
            content = payload_content({name: field.decode(errors="replace") for name, field in form.items()})
            form["content"] = content.text.encode() if content else b""
        return form_document(form)

    def content(self, message: Any, paths: Paths) -> Content | None:
        if at(message, "binary") and paths.text == "content":
            return payload_content(message)
        found = super().content(message, paths)
        if not found or not (has_controls(found.text) or found.text[:4:2] == "\t\t"):  # Devanagari is 09xx
            return found
        # Whatever made this JSON wrote a character for each byte, and perhaps lost some.
        if max(found.text.replace("\ufffd", "?")) > "\xff":
            return found._replace(undecoded=True)
        decoded = decode_payload(found.text.encode("latin-1", "replace"), data_coding(message))
        return decoded._replace(undecoded=decoded.undecoded or "\ufffd" in found.text)
