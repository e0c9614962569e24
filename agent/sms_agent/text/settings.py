"""The choices that decide which features a text has. A model stores them and is always read with them."""

from dataclasses import dataclass

from sms_agent.errors import SmsFilterError

MAX_TEXT_LENGTH = 40_000  # the longest SMS, of 255 parts, has 39,015 characters
MIN_HASH_BITS, MAX_HASH_BITS = 8, 24


class TextError(SmsFilterError, ValueError):
    """A text, or a setting for reading texts, cannot be used."""


@dataclass(frozen=True)
class FeatureSettings:
    hash_bits: int = 21
    pairs: bool = True
    digits: bool = True
    punctuation: bool = True
    stop_words: str | None = None  # the NLTK language whose stop words are dropped
    stem: str | None = None  # the NLTK language whose Snowball stemmer is applied
    lemmatise: bool = False

    def __post_init__(self) -> None:
        if not MIN_HASH_BITS <= self.hash_bits <= MAX_HASH_BITS:
            raise TextError(
                f"hash bits must be from {MIN_HASH_BITS} to {MAX_HASH_BITS}, not {self.hash_bits}"
            )

    @property
    def slots(self) -> int:
        return 1 << self.hash_bits


DEFAULT_SETTINGS = FeatureSettings()
