"""The bytes of a short message: its user data header (3GPP TS 23.040) and its alphabet (TS 23.038, SMPP 3.4)."""

import re
from contextlib import suppress
from typing import NamedTuple

import gsmcodecs  # noqa: F401  (registers the GSM alphabets)

from sms_agent.parts import Part

_GSM, _UCS2 = "gsm", "ucs2"
# Where several are named, the standard gives the characters and not their bytes; the strictest comes first.
_JAPANESE = ("iso2022_jp", "euc_jp", "shift_jis")
_SMPP_CODINGS = {
    0: (_GSM,),
    3: ("latin-1",),
    5: _JAPANESE,
    6: ("iso8859-5",),
    7: ("iso8859-8",),
    8: (_UCS2,),
    10: _JAPANESE,
    13: _JAPANESE,
    14: ("cp949",),
}
_CONCATENATION, _WIDE_CONCATENATION, _SINGLE_SHIFT, _LOCKING_SHIFT = 0x00, 0x08, 0x24, 0x25
_ELEMENT_LENGTHS = {_CONCATENATION: 3, _WIDE_CONCATENATION: 4, _SINGLE_SHIFT: 1, _LOCKING_SHIFT: 1}
_ELEMENT_LENGTHS |= {0x01: 2, 0x04: 2, 0x05: 4}  # a voicemail's mark, and ports
_LAST_LANGUAGE = 13
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


class Content(NamedTuple):
    text: str
    part: Part | None = None
    undecoded: bool = False  # then the text is only what could be made of the bytes


def decode_payload(payload: bytes, coding: int) -> Content:
    """Septets are taken to be unpacked, one to a byte, as SMPP carries them."""
    header = _header(payload)
    body = payload[payload[0] + 1 :] if header else payload
    for alphabet in (*_alphabets(coding), "utf-8"):
        with suppress(UnicodeError):
            text = _decoded(body, alphabet, header)
            return Content(text, _part(header), _is_compressed(coding) or has_controls(text))
    return Content(body.decode(errors="replace"), _part(header), undecoded=True)


def has_controls(text: str) -> bool:
    return _CONTROL.search(text) is not None


def _alphabets(coding: int) -> tuple[str, ...]:
    """None for ASCII and for data, which may yet be text."""
    group = coding >> 4
    if group == 0:
        return _SMPP_CODINGS.get(coding, ())
    if group < 8:
        return {1: (), 2: (_UCS2,)}.get(coding >> 2 & 3, (_GSM,))
    if group == 0xF and coding & 4:
        return ()
    return (_UCS2,) if group == 0xE else (_GSM,)


def _is_compressed(coding: int) -> bool:
    return coding & 0xA0 == 0x20


def _decoded(body: bytes, alphabet: str, header: dict[int, bytes]) -> str:
    if alphabet == _GSM:
        tables = (header.get(shift, b"\0")[0] for shift in (_LOCKING_SHIFT, _SINGLE_SHIFT))
        return body.decode("gsm23.038_{}_{}".format(*(n if n <= _LAST_LANGUAGE else 0 for n in tables)))
    if alphabet == _UCS2:
        # An emoji may be cut in half where a part ends. An odd byte is an error.
        order = "utf-16" if body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-16-be"
        return body.decode(order, "strict" if len(body) % 2 else "replace")
    return body.decode(alphabet)


def _header(payload: bytes) -> dict[int, bytes]:
    """The header's elements. Gateways drop the flag that announces one, so it is known by its exact shape."""
    if not payload or (end := payload[0] + 1) > len(payload):
        return {}
    elements, at = {}, 1
    while at + 2 <= end:
        kind, length = payload[at : at + 2]
        if _ELEMENT_LENGTHS.get(kind, length) != length:
            return {}
        elements[kind] = payload[at + 2 : at + 2 + length]
        at += 2 + length
    return elements if at == end and elements.keys() & _ELEMENT_LENGTHS.keys() else {}


def _part(header: dict[int, bytes]) -> Part | None:
    element = header.get(_CONCATENATION) or header.get(_WIDE_CONCATENATION)
    return Part(str(int.from_bytes(element[:-2])), element[-1], element[-2]) if element else None
