"""Payloads in each data coding, in each way that a delivery reaches the topic."""

import json
from urllib.parse import urlencode

import pytest

from sms_agent.parts import Part
from sms_agent.settings import Layout
from sms_agent.wire.formats import Format

JASMIN = Format(Layout("jasmin"))
RUSSIAN, JAPANESE, HINDI = "Ваша карта заблокирована", "お荷物をお届けしました", "तत्काल भुगतान करें"
UCS2 = RUSSIAN.encode("utf-16-be")
PAYLOADS = {
    "GSM": (0, b"\x01 \x00 \x05 \x1b\x65", "£ @ é €"),
    "GSM with a class": (0xF0, b"\x015 now", "£5 now"),
    "GSM, flash": (0x10, b"\x015 now", "£5 now"),
    "GSM, voicemail": (0xC8, b"\x015 now", "£5 now"),
    "Turkish shift table": (0, b"\x03\x24\x01\x01\x1bsifre", "şifre"),
    "unknown shift table": (0, b"\x06\x25\x01\x63\x24\x01\x01\x1bs", "ş"),
    "UCS-2": (8, UCS2, RUSSIAN),
    "UCS-2 with a class": (0x18, UCS2, RUSSIAN),
    "UCS-2, voicemail": (0xE0, UCS2, RUSSIAN),
    "UCS-2 in Devanagari": (8, HINDI.encode("utf-16-be"), HINDI),
    "UCS-2 that starts like a header": (8, "؈؄ رصيدك".encode("utf-16-be")[2:], "؄ رصيدك"),
    "little-endian": (8, b"\xff\xfe" + RUSSIAN.encode("utf-16-le"), RUSSIAN),
    "after a seven-byte header": (8, bytes.fromhex("060804002a0201") + UCS2, RUSSIAN),
    "Shift JIS": (5, JAPANESE.encode("shift_jis"), JAPANESE),
    "ISO-2022-JP": (10, JAPANESE.encode("iso2022_jp"), JAPANESE),
    "EUC-JP": (13, JAPANESE.encode("euc_jp"), JAPANESE),
    "Korean": (14, "인증번호 1234".encode("euc_kr"), "인증번호 1234"),
    "Latin-1": (3, b"caf\xe9", "café"),
    "ASCII": (1, b"a@b_c", "a@b_c"),
    "text sent as data": (4, b"hello", "hello"),
}


def deliveries(coding, payload):
    yield urlencode({"content": payload, "coding": bytes([coding]), "binary": payload.hex()}).encode()
    yield urlencode({"content": payload, "coding": coding}).encode()
    for spelt in coding, chr(coding), hex(coding):
        yield json.dumps({"content": "?", "coding": spelt, "binary": payload.hex()}).encode()


@pytest.mark.parametrize(("coding", "payload", "text"), PAYLOADS.values(), ids=PAYLOADS)
def test_a_payload_is_decoded_and_its_document_reads_the_same(coding, payload, text):
    for delivery in deliveries(coding, payload):
        document, fields = JASMIN.read(delivery)
        assert (fields.text, fields.undecoded) == (text, False)
        assert JASMIN.fields(json.loads(document)) == fields


@pytest.mark.parametrize("name", ["GSM", "UCS-2", "UCS-2 in Devanagari", "after a seven-byte header"])
def test_json_without_binary_may_hold_the_bytes_or_the_text(name):
    coding, payload, text = PAYLOADS[name]
    for content in payload.decode("latin-1"), text:
        assert JASMIN.fields({"content": content, "coding": coding}).text == text


@pytest.mark.parametrize(
    ("header", "part"),
    [("0500032a0302", Part("42", 2, 3)), ("060804012a0201", Part("298", 1, 2)), ("0500032a0300", None)],
)
def test_a_concatenation_header_gives_the_part(header, part):
    fields = JASMIN.fields({"coding": 0, "binary": header + b"hello".hex()})
    assert (fields.text, fields.part) == ("hello", part)


@pytest.mark.parametrize(
    ("coding", "payload"),
    [
        (4, bytes.fromhex("0605040b8423f0dc0601ae")),  # WAP push
        (0, bytes.fromhex("e8329bfd06")),  # packed septets
        (8, UCS2[:-1]),
        (0x20, b"compressed"),
        (9, b"\x01\x02"),
        (1, UCS2),
    ],
)
def test_what_cannot_be_decoded_is_marked(coding, payload):
    assert all(JASMIN.read(delivery)[1].undecoded for delivery in deliveries(coding, payload))
