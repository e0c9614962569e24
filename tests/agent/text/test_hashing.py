import struct

import mmh3
from hypothesis import given
from hypothesis import strategies as st

from sms_agent.text import FeatureSettings, feature_hashes
from sms_agent.text import features as kinds
from tests.agent.text.readings import columns, features, reading

plain_words = st.one_of(
    st.text("abcdefghjklmnopqrstuvwxyzABCDEFGHZ", min_size=2, max_size=40),
    st.text("бгджлщюяЖЯ", min_size=1, max_size=20),
)


def murmur(feature, kind):
    return mmh3.hash(feature, int(kind), signed=False)


def features_of(text, kind):
    return {feature % 2**24 for feature in features(text) if feature >> 32 == kind}


@given(st.lists(plain_words, min_size=1, max_size=30))
def test_slots_of_words_openings_and_pairs_equal_mmh3(words):
    spelled = [word.lower() for word in words]
    hashes = [murmur(word, kinds.WORD) for word in spelled]
    pairs = zip([0, *hashes], [*hashes, 0], strict=True)
    expected = {
        kinds.WORD: hashes,
        kinds.OPENING: [murmur(word[:4], kinds.OPENING) for word in spelled if len(word) >= 5],
        kinds.PAIR: [murmur(struct.pack("<II", *pair), kinds.PAIR) for pair in pairs],
    }
    for kind, values in expected.items():
        assert features_of(" ".join(words), kind) == {value % 2**24 for value in values}


@given(st.text("!#%&(),;<=>?[]^{|}~", min_size=1, max_size=20) | st.sampled_from("😀€→"))
def test_slots_of_punctuation_equal_mmh3(signs):
    assert features_of(f"see {signs} you", kinds.MARK) == {murmur(signs, kinds.WORD) % 2**24}


@given(st.integers(0, 9999))
def test_slots_of_short_numbers_equal_mmh3(number):
    assert features_of(f"win {number} now", kinds.NUMBER_TEXT) == {
        murmur(str(number), kinds.NUMBER_TEXT) % 2**24
    }


@given(st.text("abcdefgh ", max_size=90).map(lambda text: text.replace(" ", " zz")))
def test_identity_is_the_128_bit_mmh3_of_the_trimmed_text(text):
    assert tuple(columns(f"  {text}\n").identity.tolist()) == mmh3.hash64(text.strip())


def test_a_slot_counts_once_a_message_even_when_features_collide():
    text = " ".join(f"word{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij") * 2
    slots = (reading(text, FeatureSettings(hash_bits=8)).features & 255).tolist()
    assert sorted(slots) == sorted({hashed & 255 for hashed in feature_hashes([text])[1].tolist()})
