import numpy as np
import pytest

from sms_agent.text import FeatureSettings
from sms_trainer.report.vocabulary import Vocabulary


def test_words_count_once_a_message_and_rank_by_likelihood_ratio():
    texts = ["Lunch lunch LUNCH now", "lunch soon", "home now", "prize now", "prize cash now"]
    found = Vocabulary.of(texts, np.array([False, False, False, True, True]), FeatureSettings())
    assert [word[:3] for word in found.most_frequent[:2]] == [("now", 2, 2), ("lunch", 2, 0)]
    assert [word.text for word in found.least_frequent[:3]] == ["cash", "home", "soon"]
    assert [word.text for word in found.spammiest] == ["prize", "cash", "now"]
    assert found.spammiest[0].ratio == pytest.approx((3 / 4) / (1 / 5))
    assert found.hammiest[0].text == "lunch"
