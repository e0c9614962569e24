"""Which words the messages use, counted once a message."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest, nsmallest
from typing import NamedTuple

from sms_agent.text import FeatureSettings, words
from sms_trainer.corpus import Flags

LISTED = 20


class Word(NamedTuple):
    text: str
    ham: int
    spam: int
    ratio: float  # P(word | spam) / P(word | ham)

    @property
    def messages(self) -> int:
        return self.ham + self.spam


@dataclass(frozen=True)
class Vocabulary:
    size: int
    seen_once: int
    most_frequent: list[Word]
    least_frequent: list[Word]
    hammiest: list[Word]
    spammiest: list[Word]

    @classmethod
    def of(cls, texts: Iterable[str], spam: Flags, settings: FeatureSettings) -> Vocabulary:
        in_ham: Counter[str] = Counter()
        in_spam: Counter[str] = Counter()
        for text, is_spam in zip(texts, spam.tolist(), strict=True):
            (in_spam if is_spam else in_ham).update(set(words(text, settings)))
        spam_total, ham_total = int(spam.sum()), int((~spam).sum())

        def ratio(word: str) -> float:
            # Laplace's smoothing, without which every word of one class alone would tie at infinity.
            return ((in_spam[word] + 1) / (spam_total + 2)) / ((in_ham[word] + 1) / (ham_total + 2))

        found = [Word(w, in_ham[w], in_spam[w], ratio(w)) for w in sorted(in_ham.keys() | in_spam.keys())]
        telling = found if spam_total and ham_total else []
        return cls(
            len(found),
            sum(word.messages == 1 for word in found),
            nlargest(LISTED, found, key=lambda word: word.messages),
            nsmallest(LISTED, found, key=lambda word: word.messages),
            nsmallest(LISTED, (w for w in telling if w.ham and w.ratio < 1), key=lambda word: word.ratio),
            nlargest(LISTED, (w for w in telling if w.spam and w.ratio > 1), key=lambda word: word.ratio),
        )
