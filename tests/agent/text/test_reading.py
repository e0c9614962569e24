import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sms_agent.text import (
    MAX_TEXT_LENGTH,
    FeatureSettings,
    TextError,
    feature_hashes,
    new_reader,
    template_keys,
    words,
)
from sms_agent.text import features as kinds
from tests.agent.text.readings import columns, features, reading
from tests.agent.text.texts import awkward_texts


def tokens(text):
    return [text[token.start : token.end] for token in new_reader().tokens(text)]


@pytest.mark.parametrize(
    "disguised",
    [
        "cl\u2062aim your parcel",
        "claim your p\u0430rcel",
        "𝐜𝐥𝐚𝐢𝐦 your ｐａｒｃｅｌ",
        "ᴄʟᴀɪᴍ your ⓟⓐⓡⓒⓔⓛ",
        "clàím yoúr parcél",
        "cla\u0301im your parcel",
        "c1a1m y0ur p@rc3l",
        "cIaim your parcel",
        "c l a i m your parcel",
        "c l a i m y o u r p a r c e l",
        "c.l.a.i.m your p-a-r-c-e-l",
        "cla.im your par_cel",
    ],
)
def test_a_disguise_is_undone_and_noted(disguised):
    assert features(disguised, leave_out=[kinds.DISGUISE, kinds.ACCENTS]) == features("claim your parcel")
    assert features(disguised) > features("claim your parcel")


@pytest.mark.parametrize(
    "text",
    [
        "Привет, мой номер тот же",
        "Ваш код на example.com",
        "नमस्ते दुनिया",
        "می\u200cخواهم",
        "👨\u200d👩 ❤\ufe0f",
        "u r a star",
        "Danke schön",
    ],
)
def test_honest_text_is_not_suspect(text):
    assert features(text) == features(text, leave_out=[kinds.DISGUISE])


def test_other_scripts_keep_their_words():
    assert words("Привет, МОЙ номер") == ["привет", "мой", "номер"]
    assert words("नमस्ते दुनिया") == ["नमस्ते", "दुनिया"]
    assert words("İNDİRİM ındırım") == ["indirim", "indirim"]


def test_scripts_without_spaces_share_features():
    kinds_shared = {feature >> 32 for feature in features("恭喜您中奖了") & features("您已中奖")}
    assert {kinds.WORD, kinds.PAIR} <= kinds_shared


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("call +1 (800) 555-0199", "call 08001234567", True),
        ("it is $1,250.00", "it is $7", True),
        ("due 2026-03-01", "due 1/3/26", True),
        ("use 481516", "use 4815", True),
        ("use 481516", "use 10:30", False),
        ("due 2026-03-01", "due 202-555-0199", False),
        ("text 80086", "order 80086", False),
        ("ring 4815162342", "order 4815162342", False),
    ],
)
def test_numbers_become_kinds(one, other, same):
    sorts = [
        {feature for feature in features(text) if feature >> 32 == kinds.NUMBER} for text in (one, other)
    ]
    assert [len(found) for found in sorts] == [1, 1]
    assert (sorts[0] == sorts[1]) == same


def test_tokens_point_into_the_original_text():
    assert tokens("😀 Pаy £1.99 at shop24.so/a, w i n") == [
        "😀",
        "Pаy",
        "£",
        "1.99",
        "at",
        "shop24.so/a",
        ",",
        "w i n",
    ]


@settings(max_examples=500)
@given(awkward_texts, st.integers(1, 70))
def test_equal_identities_have_equal_features(text, spaces):
    """Unlearning takes off the features of the text that it is given, so they must be the ones learned."""
    plain, identity = features(text), columns(text).identity.tolist()
    assert features(" " * spaces + text + " ") == plain
    assert columns(" " * spaces + text + " ").identity.tolist() == identity


@given(st.lists(awkward_texts, max_size=8))
def test_a_text_reads_the_same_alone_and_in_a_batch(texts):
    bounds, hashes = feature_hashes(texts * 40)
    for number, text in enumerate(texts, 39 * len(texts)):
        assert np.array_equal(hashes[bounds[number] : bounds[number + 1]], feature_hashes([text])[1])


@pytest.mark.parametrize(
    ("option", "kind"), [("pairs", kinds.PAIR), ("digits", kinds.DIGIT_RUN), ("punctuation", kinds.MARK)]
)
def test_a_family_can_be_switched_off(option, kind):
    assert kind in {feature >> 32 for feature in features("Win 500 now!")}
    assert kind not in {
        f >> 32 for f in features("Win 500 now!", settings=FeatureSettings(**{option: False}))
    }


def test_repeats_of_a_template_share_a_key():
    template = "Hi {}, your order {} is on its way and will arrive by {}: shop.example.com/{}"
    keys = template_keys(
        [template.format("Amara", 1, "9:00", "a"), template.format("Li Wei", 77, "17:30", "zz"), "hi"]
    )
    assert keys[0] == keys[1] != keys[2]


def test_a_text_past_the_limit_is_refused_by_its_place():
    assert words("é" * MAX_TEXT_LENGTH)
    with pytest.raises(TextError, match="text 1 has 40,001 characters; the limit is 40,000"):
        feature_hashes(["fine", "é" * (MAX_TEXT_LENGTH + 1)])


@pytest.mark.parametrize("wrong", [None, 5, b"bytes", float("nan"), ["nested"], object()])
def test_what_is_not_text_is_refused_by_its_place(wrong):
    with pytest.raises(TypeError, match="text 1 is"):
        feature_hashes(["fine", wrong])


def test_a_reading_is_not_changed_by_the_next():
    first = reading("Pay at shop24.so/a")
    kept = [part.tobytes() for part in first[1:]]
    reading("Something else entirely, at other.example.com")
    assert [part.tobytes() for part in first[1:]] == kept


def test_a_words_opening_is_four_characters_in_any_alphabet():
    def shared(one, other):
        return kinds.OPENING in {feature >> 32 for feature in features(one) & features(other)}

    assert shared("посылка", "посылки")
    assert not shared("посылка", "победа")
