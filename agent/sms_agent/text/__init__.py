"""Reading: from texts to hashed features and named columns. `docs/architecture.md` follows a message through it."""

from typing import TYPE_CHECKING

from sms_agent.text.settings import MAX_TEXT_LENGTH, FeatureSettings, TextError

if TYPE_CHECKING:
    from sms_agent.text.shortcuts import feature_hashes, new_reader, template_keys, words

__all__ = [
    "MAX_TEXT_LENGTH",
    "FeatureSettings",
    "TextError",
    "feature_hashes",
    "new_reader",
    "template_keys",
    "words",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the limits and settings can be had without Numba.
    if name in __all__:
        from sms_agent.text import shortcuts

        return getattr(shortcuts, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
