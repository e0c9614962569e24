import subprocess
import sys

import nltk
import pytest

from sms_agent.text import FeatureSettings
from sms_agent.text.linguistics import LinguisticsError, word_rewriter


def rewriter(stop_words=None, stem=None, lemmatise=False):
    try:
        return word_rewriter(FeatureSettings(stop_words=stop_words, stem=stem, lemmatise=lemmatise))
    except LinguisticsError as error:
        if "nltk.downloader" in str(error):
            pytest.skip(str(error))
        raise


def in_a_fresh_process(prelude, settings):
    script = f"""
import sys
{prelude}
from sms_agent.text import FeatureSettings
from sms_agent.text.linguistics import LinguisticsError, word_rewriter
try:
    print(word_rewriter(FeatureSettings({settings})), "nltk" in sys.modules)
except LinguisticsError as error:
    print(error)
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout


def test_with_no_option_set_nltk_is_not_imported():
    assert in_a_fresh_process("", "") == "None False\n"


def test_stemming_keeps_links_numbers_punctuation_and_capitals():
    text = "CLAIMING Prizes, (winning) 500pts: winnings.example/prizes or prizes@mail.example!"
    expected = "CLAIM Prize, (win) 500pts: winnings.example/prizes or prizes@mail.example!"
    assert rewriter(stem="english")(text) == expected


def test_stop_words_go_and_their_punctuation_stays():
    assert rewriter(stop_words="english")("Is THE prize yours? Don’t wait").split() == ["prize", "?", "wait"]


def test_lemmatising_knows_verbs_and_nouns():
    assert rewriter(lemmatise=True)("Mice were\nrunning") == "Mouse be\nrun"


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(LinguisticsError, match=nltk.stem.SnowballStemmer.languages[0]):
        rewriter(stem="klingon")


@pytest.mark.parametrize(
    ("prelude", "settings", "command"),
    [
        ("sys.modules['nltk'] = None", "stem='english'", "pip install nltk"),
        ("import nltk; nltk.data.path.clear()", "stop_words='english'", "nltk.downloader stopwords"),
        ("import nltk; nltk.data.path.clear()", "lemmatise=True", "nltk.downloader wordnet"),
    ],
)
def test_what_is_missing_comes_with_the_command_that_installs_it(prelude, settings, command):
    assert command in in_a_fresh_process(prelude, settings)
