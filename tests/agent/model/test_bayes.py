import doctest

import numpy as np
import pytest
from sklearn.naive_bayes import BernoulliNB

from sms_agent import SpamFilter
from sms_agent.model import bayes
from sms_agent.text import FeatureSettings, feature_hashes
from sms_trainer import train
from sms_trainer.starter.generator import generate

EXAMPLES = list({example.text: example for example in generate(seed=5, copies=1, languages=["en"])}.values())[
    ::12
]
TEXTS, SPAM = [example.text for example in EXAMPLES], [example.spam for example in EXAMPLES]


def presence(texts, slots):
    bounds, hashes = feature_hashes(texts)
    matrix = np.zeros((len(texts), slots), np.bool_)
    matrix[np.repeat(np.arange(len(texts)), np.diff(bounds)), hashes % slots] = True
    return matrix


@pytest.mark.parametrize("alpha", [1.0, 0.03])
def test_log_odds_equal_scikit_learns_on_the_occupied_slots(alpha):
    settings = FeatureSettings(hash_bits=15)
    seen, unseen = presence(TEXTS[::2], settings.slots), presence(TEXTS[1::2], settings.slots)
    occupied = seen.any(axis=0)
    joint = (
        BernoulliNB(alpha=alpha)
        .fit(seen[:, occupied], SPAM[::2])
        .predict_joint_log_proba(unseen[:, occupied])
    )
    ours = train(TEXTS[::2], SPAM[::2], settings=settings).log_odds(TEXTS[1::2], alpha)
    assert ours == pytest.approx(joint[:, 1] - joint[:, 0], abs=1e-3)


def test_four_messages_worked_by_hand():
    """Ham: {lunch}, {lunch, now}, {now}. Spam: {win, now}. The message is {win, now}, and alpha is 1."""
    counts, messages = np.array([[2, 0], [2, 1], [0, 1]]), np.array([3, 1])  # lunch, now, win
    ham = 3 / 4 * (1 - 3 / 5) * (3 / 5) * (1 / 5)
    spam = 1 / 4 * (1 - 1 / 3) * (2 / 3) * (2 / 3)
    weights = bayes.weights(
        np.array([[2, 1], [0, 1], [0, 0]]), messages, np.ones(2)
    )  # now, win, an empty slot
    log_odds = bayes.baseline(counts, messages, np.ones(2)) + weights.sum()
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(spam / (spam + ham))


def test_the_docstring_runs():
    assert doctest.testmod(bayes) == (0, 1)


def test_empty_slots_carry_no_evidence():
    small, large = (
        train(TEXTS[:9] + TEXTS[-3:], SPAM[:9] + SPAM[-3:], settings=FeatureSettings(hash_bits=bits))
        for bits in (21, 23)
    )
    assert small.log_odds(TEXTS[:9]) == pytest.approx(large.log_odds(TEXTS[:9]))


def test_learning_one_by_one_equals_training_in_a_batch():
    texts, spam = TEXTS + TEXTS[:20], SPAM + SPAM[:10] + [not label for label in SPAM[10:20]]
    one_by_one = SpamFilter.empty()
    for text, label in zip(texts, spam, strict=True):
        one_by_one.learn(text, "spam" if label else "ham")
    assert one_by_one.log_odds(TEXTS) == pytest.approx(train(texts, spam).log_odds(TEXTS))


def test_a_word_never_seen_counts_after_one_label(starter):
    other = "here is a zorblatt from the shop"
    slots, before = starter.slots_in_use, starter.classify([other])
    starter.learn("Collect a zorblatt from the depot before Friday", "spam")
    after = starter.classify([other])
    assert starter.slots_in_use > slots
    assert after.unseen < before.unseen
    assert after.probability[0] > before.probability[0]
    assert after.reason[0] == "model"
