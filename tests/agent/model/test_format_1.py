"""The files in `format-1/` were written by release 0.1.0. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pytest

from sms_agent.model import Label, SpamFilter, Thresholds
from tests.agent.model.messages import CHAT, missed

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
LABELS = EXPECTED["labels"]


@pytest.fixture(params=["as it is", "saved again", "on today's starter"])
def labelled(request, tmp_path):
    model = SpamFilter.load(FOLDER / "labelled.model")
    assert model.notes == {"kept": [1, 2]}
    if request.param == "on today's starter":
        old, model = model, SpamFilter.starter()
        assert model.adopt_labels(old)
        assert not model.reads_like(old)
    if request.param != "as it is":
        model.save(tmp_path / "model")
        model = SpamFilter.load(tmp_path / "model")
    return model


def test_a_trained_model_gives_the_verdicts_that_it_gave():
    model = SpamFilter.load(FOLDER / "trained.model")
    assert model.thresholds == Thresholds(0.85, 0.5)
    assert np.mean(model.classify(EXPECTED["blocked"]).spam == list(EXPECTED["blocked"].values())) >= 0.98


def test_every_label_decides_its_text_and_its_variants(labelled):
    verdicts = labelled.classify([*LABELS, missed("Brian", 35)])
    assert verdicts.spam.tolist() == [label == "spam" for label in LABELS.values()] + [True]
    assert set(verdicts.reason) == {"report"}
    assert {text: labelled.label_of(text) for text in LABELS} == LABELS
    assert labelled.label_count == labelled.inherited_labels == len(LABELS)


def test_forgetting_them_all_leaves_the_base(labelled, tmp_path):
    for left, text in reversed(list(enumerate(LABELS))):
        labelled.forget(text)
        labelled.forget(text)
        assert (labelled.label_of(text), labelled.label_count) == (None, left)
    labelled.save(tmp_path / "after")
    after, bare, texts = SpamFilter.load(tmp_path / "after"), SpamFilter(labelled.base), [*LABELS, *CHAT]
    assert (after.identity, after.slots_in_use, after.messages) == (
        bare.identity,
        bare.slots_in_use,
        bare.messages,
    )
    assert after.classify(texts).probability.tolist() == bare.classify(texts).probability.tolist()


def test_reading_the_topic_again_makes_them_ordinary_labels(labelled):
    topic = [
        Label(text, label, 1000 + offset, 0, offset) for offset, (text, label) in enumerate(LABELS.items())
    ]
    fresh = SpamFilter(labelled.base)
    for model in labelled, fresh:
        model.apply(topic)
    assert (labelled.inherited_labels, labelled.identity, labelled.messages) == (
        0,
        fresh.identity,
        fresh.messages,
    )


def test_an_earlier_record_does_not_replace_one_but_another_topics_does(labelled):
    labelled.apply([Label(missed(), "ham", 999, 0, 0)])
    assert labelled.label_of(missed()) == "spam"
    labelled.unstamp_labels()
    last = list(LABELS)[-1]
    labelled.apply([Label(missed(), "ham", 999, 0, 0), Label(last, "spam", 999, 0, 1)])
    assert (labelled.label_of(missed()), labelled.label_of(last)) == ("ham", "spam")
