"""One text at a time, for tests."""

from sms_agent.text import FeatureSettings, new_reader
from sms_agent.text.columns import WITH_HOSTS, WITH_KEYS

WIDE = FeatureSettings(hash_bits=24)


def reading(text, settings=WIDE):
    return next(new_reader(settings).read([text], WITH_KEYS | WITH_HOSTS))


def columns(text):
    return reading(text).texts[0]


def features(text, leave_out=(), settings=WIDE):
    """Each as its kind << 32 | its hash."""
    found = reading(text, settings).features.tolist()
    return {feature & (1 << 40) - 1 for feature in found if feature >> 32 & 255 not in leave_out}
