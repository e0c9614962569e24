"""The classifiers that ours is measured against, each trained on the public training corpora unless given others."""

import re
import tempfile
from functools import cache

import numpy as np

from benchmarks.corpora import Corpus, joined, public_training_data
from sms_trainer.starter.generator import generate

WANTED = True  # `benchmarks.accuracy --no-peers` turns it off

_WORD = re.compile(r"\w+|[^\w\s|:]")


@cache
def starter_data():
    """What the starter learned from, so that a peer starts with the same knowledge."""
    written = list(generate(seed=1, copies=1))
    return joined(
        [public_training_data(), Corpus([e.text for e in written], np.array([e.spam for e in written]))]
    )


@cache
def fasttext_model():
    """Ten dimensions and word pairs, as in fastText's paper on classification. Texts must hold no line break."""
    import fasttext

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for text, spam in zip(*public_training_data(), strict=True):
            print("__label__spam" if spam else "__label__ham", *text.split(), file=file)
        file.flush()
        return fasttext.train_supervised(file.name, dim=10, wordNgrams=2, epoch=10, thread=1, verbose=0)


@cache
def river_model():
    """River's multinomial naive Bayes; its Bernoulli one walks the whole vocabulary for each message."""
    from river import feature_extraction, naive_bayes

    model = feature_extraction.BagOfWords() | naive_bayes.MultinomialNB()
    for text, spam in zip(*public_training_data(), strict=True):
        model.learn_one(text, "spam" if spam else "ham")
    return model


def character_svm(corpus):
    from sms_trainer import baselines

    return baselines.character_svm().fit(*corpus)


class VowpalWabbit:
    """Logistic regression on words and word pairs."""

    def __init__(self):
        import vowpalwabbit

        self.model = vowpalwabbit.Workspace(
            "--quiet --loss_function logistic --link logistic --ngram 2 -b 21"
        )

    @staticmethod
    def _features(text):
        return "| " + " ".join(_WORD.findall(text.lower()))

    def learn(self, text, spam):
        self.model.learn(("1 " if spam else "-1 ") + self._features(text))

    def probability(self, text):
        return self.model.predict(self._features(text))
