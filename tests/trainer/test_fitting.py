import random

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from sms_agent import SpamFilter
from sms_agent.files import MessageReader
from sms_agent.model import LabelError
from sms_agent.text import FeatureSettings, TextError
from sms_trainer import fitting, train
from sms_trainer.starter.generator import generate

EXAMPLES = list(generate(seed=3, copies=1, languages=["en"]))[::5]
TEXTS, SPAM = [example.text for example in EXAMPLES], [example.spam for example in EXAMPLES]


def test_the_split_of_almeida_et_al_reaches_an_mcc_of_0_955(corpora):
    chunks = list(MessageReader([str(corpora / "train" / "SMSSpamCollection")], labelled=True))
    texts, spam = [text for c in chunks for text in c.texts], [label for c in chunks for label in c.spam]
    guesses = train(texts[:1674], spam[:1674]).classify(texts[1674:]).probability >= 0.5
    assert matthews_corrcoef(spam[1674:], guesses) >= 0.955


def test_order_repeats_and_spelling_of_labels_do_not_matter(monkeypatch):
    monkeypatch.setattr(fitting, "_SAMPLE", 100)
    rows = [(text, "SPAM" if spam else "ham") for text, spam in zip(TEXTS, SPAM, strict=True)] * 2
    random.Random(0).shuffle(rows)
    assert train(*zip(*rows, strict=True)).identity == train(iter(TEXTS), np.array(SPAM, int)).identity


def test_repeats_and_conflicts_are_counted():
    trainer = fitting.Trainer()
    trainer.add(["one", "one", "two", "two"], [True, True, True, False])
    assert (trainer.repeats, trainer.conflicts, trainer.finish().messages) == (2, 1, (1, 1))


def test_near_copies_do_not_make_the_model_confident():
    """The labels are drawn at random for each template, so nothing can be known of a new one."""
    chance = random.Random(1)
    templates = [(text, chance.random() < 0.5) for text in TEXTS[::3]]
    rows = [(f"{text} {copy}", label) for text, label in templates for copy in range(10)]
    assert train(*zip(*rows, strict=True)).classify(TEXTS[1::3]).spam.mean() < 0.02


def test_training_on_a_base_keeps_what_it_knew():
    base = SpamFilter.starter()
    base.learn("Collect a zorblatt from the depot before Friday", "spam")
    model = train(["the quuxle meeting is moved", "cheap frobnitz offer"], ["ham", "spam"], base=base)
    assert model.messages == tuple(count + 1 for count in base.messages)
    assert model.label_count == 1
    assert (model.classify(TEXTS).spam == base.classify(TEXTS).spam).mean() > 0.99
    with pytest.raises(TextError, match="base model fixes"):
        train([], [], base=base, settings=FeatureSettings(pairs=False))


def test_categories_are_named_and_change_no_probability():
    plain, named = (
        train(TEXTS, SPAM),
        train(
            TEXTS,
            SPAM,
            categories=[e.topic.upper() if e.topic in ("ham-codes", "spam-parcel") else "" for e in EXAMPLES],
        ),
    )
    unseen = [
        "Your login code is 481516. Do not share it",
        "Parcel on hold, pay the customs fee at pkg-fee.top/a",
    ]
    assert named.classify(unseen).category.tolist() == ["ham-codes", "spam-parcel"]
    assert set(plain.classify(unseen).category) == {"unknown"}
    assert named.classify(unseen).probability.tolist() == plain.classify(unseen).probability.tolist()
    assert train(["hello there"], ["ham"], base=named).classify(unseen).category[0] == "ham-codes"


@pytest.mark.parametrize(
    ("names", "cause"), [(range(40), "28 categories"), (['a"b'] * 40, "letters, digits")]
)
def test_too_many_or_odd_categories_are_refused(names, cause):
    with pytest.raises(LabelError, match=cause):
        train(TEXTS[:40], SPAM[:40], categories=names)


def test_rare_features_can_be_dropped():
    assert train(TEXTS, SPAM, min_count=3).slots_in_use < train(TEXTS, SPAM).slots_in_use / 4


@pytest.mark.parametrize(
    ("texts", "labels", "cause"), [(["a", "b"], ["ham"], "differ in number"), (["a"], ["junk"], "not 'junk'")]
)
def test_bad_labels_are_refused(texts, labels, cause):
    with pytest.raises(LabelError, match=cause):
        train(texts, labels)
