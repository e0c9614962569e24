"""The usual scikit-learn models, each as it comes, to set this one beside."""

import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


def length_and_punctuation(texts: Sequence[str]) -> NDArray[np.float64]:
    """For each text: its characters, and the share of those other than spaces that is ASCII punctuation."""
    lengths = np.array([len(text) for text in texts], np.float64)
    marks = lengths - [len(text.translate(_WITHOUT_PUNCTUATION)) for text in texts]
    return np.column_stack([lengths, marks / np.maximum(lengths - [text.count(" ") for text in texts], 1)])


def character_svm(seed: int = 0) -> Any:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(characters, LinearSVC(random_state=seed))


def random_forest(seed: int = 0) -> Any:
    features = make_union(TfidfVectorizer(), FunctionTransformer(length_and_punctuation))
    return make_pipeline(features, RandomForestClassifier(random_state=seed, n_jobs=-1))


BASELINES: dict[str, Callable[[int], Any]] = {
    "always ham": lambda seed: DummyClassifier(strategy="constant", constant=0),
    "Bernoulli naive Bayes": lambda seed: make_pipeline(CountVectorizer(), BernoulliNB()),
    "multinomial naive Bayes": lambda seed: make_pipeline(CountVectorizer(), MultinomialNB()),
    "TF-IDF random forest": random_forest,
    "character SVM": character_svm,
}
