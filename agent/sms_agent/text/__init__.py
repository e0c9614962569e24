"""Turns texts into hashed features."""

from typing import TYPE_CHECKING

from sms_agent.text.settings import MAX_TEXT_LENGTH, FeatureSettings, TextError

if TYPE_CHECKING:
    from sms_agent.text.reading import feature_hashes, template_keys, words

__all__ = ["MAX_TEXT_LENGTH", "FeatureSettings", "TextError", "feature_hashes", "template_keys", "words"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the limits and settings can be had without Numba.
    if name in __all__:
        from sms_agent.text import reading

        return getattr(reading, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
