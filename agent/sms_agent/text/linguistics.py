"""NLTK's stop words, stemmers and lemmatiser, as an optional text-to-text step before the kernel."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

from sms_agent.errors import SmsFilterError

if TYPE_CHECKING:
    from sms_agent.text import FeatureSettings

_TOKEN = re.compile(r"\S+")
_AROUND_WORDS = "\"'()[]{}<>*_-.,;:!?¡¿«»“”‘’…"
_LONGEST_WORD = 40

Step = Callable[[str], str]


class LinguisticsError(SmsFilterError):
    """A text option needs something of NLTK's that is not there."""


def word_rewriter(settings: FeatureSettings) -> Step | None:
    """The step that these settings ask for, or None, in which case NLTK is never imported.

    It rewrites plain words only. Links, numbers, punctuation and capitals are evidence, so they stay.
    """
    if not (settings.stop_words or settings.stem or settings.lemmatise):
        return None
    try:
        return _rewriter(settings.stop_words, settings.stem, settings.lemmatise)
    except ImportError:
        raise LinguisticsError(
            "stop words, stemming and lemmatising need NLTK. Install it with: python -m pip install nltk"
        ) from None


@cache
def _rewriter(stop_language: str | None, stem_language: str | None, lemmatise: bool) -> Step:
    stop_words = _stop_words(stop_language) if stop_language else frozenset()
    steps = [_lemmatiser()] if lemmatise else []
    if stem_language:
        steps.append(_stemmer(stem_language))

    def rewrite_token(match: re.Match[str]) -> str:
        token = match[0]
        word = token.strip(_AROUND_WORDS)
        if not 0 < len(word) <= _LONGEST_WORD or not all(
            unicodedata.category(sign)[0] in "LM" or sign in "'’" for sign in word
        ):
            return token
        base = word.lower().replace("’", "'")
        if base in stop_words:
            return token.replace(word, "", 1)
        for step in steps:
            base = step(base)
        cased = base.upper() if word.isupper() else base.capitalize() if word[0].isupper() else base
        return token.replace(word, cased, 1)

    afresh = partial(_TOKEN.sub, rewrite_token)
    remembered = lru_cache(maxsize=1 << 16)(afresh)
    # Long stretches stay out of the cache, which bounds its memory.
    return lambda text: " ".join(
        [remembered(part) if len(part) <= _LONGEST_WORD else afresh(part) for part in text.split(" ")]
    )


def _stop_words(language: str) -> frozenset[str]:
    from nltk.corpus import stopwords

    try:
        languages = stopwords.fileids()
    except LookupError:
        raise _missing_data("stopwords") from None
    _check_language("stop words", language, languages)
    return frozenset(stopwords.words(language))


def _stemmer(language: str) -> Step:
    from nltk.stem import SnowballStemmer

    _check_language("stemmer", language, SnowballStemmer.languages)
    stem: Step = SnowballStemmer(language).stem
    return stem


def _lemmatiser() -> Step:
    from nltk.stem import WordNetLemmatizer

    lemma = WordNetLemmatizer().lemmatize
    try:
        lemma("words")
    except LookupError:
        raise _missing_data("wordnet") from None

    def lemmatise(word: str) -> str:
        # With no tagger, verbs go first: as nouns, "was" and "has" become "wa" and "ha".
        verb: str = lemma(word, "v")
        return verb if verb != word else lemma(word, "n")

    return lemmatise


def _check_language(what: str, language: str, languages: list[str]) -> None:
    if language not in languages:
        raise LinguisticsError(f"NLTK has no {what} for {language!r}. It has: {', '.join(sorted(languages))}")


def _missing_data(package: str) -> LinguisticsError:
    return LinguisticsError(
        f"NLTK's {package} data is not installed. Install it with: python -m nltk.downloader {package}"
    )
