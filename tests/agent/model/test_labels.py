import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sms_agent.model import Label, LabelError, SpamFilter
from sms_agent.text import FeatureSettings
from tests.agent.model.messages import CHAT, SCAM, missed

TEXTS = [*CHAT[:2], SCAM, missed(), missed("Brian"), f" {SCAM}\n", ""]


def test_spam_then_ham_then_forget_leaves_the_counts_of_the_start(starter):
    counts, identity, slots = starter._labels.counts.copy(), starter.identity, starter.slots_in_use
    starter.learn(missed(), "spam")
    starter.learn(missed(), "ham")
    assert (starter.label_of(missed()), starter.label_count) == ("ham", 1)
    assert starter.identity != identity
    starter.forget(missed())
    assert np.array_equal(starter._labels.counts, counts)
    assert (starter.identity, starter.slots_in_use, starter.label_of(missed())) == (identity, slots, None)


def test_one_label_sent_100_times_across_a_restart_counts_once(starter, tmp_path):
    labels = [Label(missed(), "spam", 1000 + offset, 0, offset) for offset in range(100)]
    starter.apply(labels[:1])
    once = starter._labels.counts.copy()
    starter.apply(labels[:50])
    starter.save(tmp_path / "model")
    restarted = SpamFilter.load(tmp_path / "model")
    restarted.apply(labels)
    assert np.array_equal(restarted._labels.counts, once)


@given(st.data())
def test_any_order_and_repetition_of_labels_gives_the_same_model(data):
    one = st.tuples(
        st.sampled_from(TEXTS),
        st.sampled_from(["ham", "spam", "forget"]),
        st.integers(-1, 3),
        st.integers(0, 2),
    )
    labels = [Label(*drawn, offset) for offset, drawn in enumerate(data.draw(st.lists(one, min_size=1)))]
    repeats = data.draw(st.lists(st.sampled_from(labels)))
    shuffled, in_order = (SpamFilter.empty(FeatureSettings(hash_bits=12)) for _ in range(2))
    for label in data.draw(st.permutations(labels + repeats)):
        shuffled.apply([label])
    last_of_partition = {(label.text.strip(), label.partition): label for label in labels}
    for label in sorted(last_of_partition.values(), key=lambda label: label[2:4]):
        in_order.forget(label.text) if label.label == "forget" else in_order.learn(label.text, label.label)
    assert np.array_equal(shuffled._labels.counts, in_order._labels.counts)
    assert shuffled.identity == in_order.identity
    assert shuffled.classify(TEXTS).probability.tolist() == in_order.classify(TEXTS).probability.tolist()


def test_labels_survive_the_tables_growing(starter):
    texts = [missed(path=number) for number in range(3000)]
    starter.apply([Label(text, "spam", 0, 0, offset) for offset, text in enumerate(texts)])
    assert starter.label_count == 3000
    assert {starter.label_of(text) for text in texts[::50]} == {"spam"}


def test_forgetting_a_text_that_was_never_learned_changes_nothing(starter):
    starter.forget(SCAM)
    assert starter.identity == starter.base_identity
    assert not starter._labels.counts.any()


def test_labels_move_to_another_base(starter):
    starter.learn(missed(), "spam")
    other = SpamFilter.empty()
    assert other.adopt_labels(starter)
    assert other.messages == (0, 1)
    assert not other.adopt_labels(starter)
    assert not SpamFilter.empty(FeatureSettings(pairs=False)).adopt_labels(starter)
    other.forget(missed())
    assert not other._labels.counts.any()
    assert starter.label_of(missed()) == "spam"


def test_an_unknown_label_is_refused(starter):
    with pytest.raises(LabelError, match="'junk'"):
        starter.learn("hello", "junk")
    with pytest.raises(LabelError, match="'junk'"):
        starter.apply([Label("hello", "junk", 0, 0, 0)])
