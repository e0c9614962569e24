import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta
from sklearn import metrics

from sms_trainer.measures import Confusion, advise_threshold, intervals


def outcomes(*cells):
    return np.repeat([False, False, True, True], cells), np.repeat([False, True, False, True], cells)


@pytest.mark.parametrize("cells", [(900, 7, 12, 81), (5, 40, 30, 2), (50, 0, 0, 50)])
def test_the_measures_equal_scikit_learns(cells):
    spam, blocked = outcomes(*cells)
    assert Confusion.of(spam, blocked) == cells
    assert Confusion(*cells).measures() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(spam, blocked),
            "precision": metrics.precision_score(spam, blocked),
            "recall": metrics.recall_score(spam, blocked),
            "f1": metrics.f1_score(spam, blocked),
            "mcc": metrics.matthews_corrcoef(spam, blocked),
            "spam_caught": metrics.recall_score(spam, blocked),
            "ham_blocked": 1 - metrics.recall_score(~spam, ~blocked),
        }
    )


def test_a_share_of_nothing_has_no_value():
    assert Confusion(90, 0, 10, 0).measures()["precision"] is None
    assert Confusion(0, 0, 10, 90).measures()["ham_blocked"] is None
    assert Confusion(0, 0, 10, 90).measures()["mcc"] is None


def test_for_distinct_messages_a_shares_interval_is_jeffreys():
    found = intervals(*outcomes(1000, 0, 10, 90), np.arange(1100))
    assert found["spam_caught"] == pytest.approx(beta.ppf([0.025, 0.975], 90.5, 10.5), abs=0.005)
    assert found["ham_blocked"] == pytest.approx((0, beta.ppf(0.975, 0.5, 1000.5)), rel=0.1)


def test_copies_of_one_message_add_no_confidence():
    low, high = intervals(*outcomes(1000, 0, 100, 900), np.arange(2000) // 100)["spam_caught"]
    assert high - low > 0.25


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.sampled_from([0.001, 0.1, 0.5]))
def test_the_advised_threshold_keeps_to_the_wanted_rate(ham, wanted):
    ham = np.array(ham)
    advice = advise_threshold(np.zeros(len(ham), bool), ham, np.arange(len(ham)), wanted)
    if advice.threshold is None:
        assert (ham == 1).mean() > wanted
    else:
        assert (ham >= advice.threshold).mean() == advice.ham_blocked <= wanted


def test_the_advised_threshold_is_no_higher_than_it_need_be():
    probability = np.array([0.1] * 8 + [0.6123, 0.95] + [0.5, 0.62, 0.99, 0.99])
    advice = advise_threshold(np.arange(14) >= 10, probability, np.arange(14), 0.1)
    assert (advice.threshold, advice.ham_blocked, advice.spam_caught) == (0.613, 0.1, 0.75)
    assert not advice.enough_ham
