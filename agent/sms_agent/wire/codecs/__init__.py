"""A codec for each inbound format."""

from sms_agent.wire.codecs.avro import AvroCodec
from sms_agent.wire.codecs.jasmin import JasminCodec
from sms_agent.wire.codecs.plain import Codec, Paths
from sms_agent.wire.codecs.text import TextCodec
from sms_agent.wire.codecs.twilio import TwilioCodec

__all__ = ["CODECS", "Codec", "Paths"]

CODECS: dict[str, type[Codec]] = {
    "json": Codec,
    "text": TextCodec,
    "twilio": TwilioCodec,
    "jasmin": JasminCodec,
    "avro": AvroCodec,
}
