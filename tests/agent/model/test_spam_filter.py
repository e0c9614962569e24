import copy
import doctest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sms_agent.model import spam_filter
from tests.agent.model.messages import CHAT, SCAM, missed

TEXTS = [*CHAT, SCAM, "half an emoji \ud83d"]


def test_the_docstring_runs():
    assert doctest.testmod(spam_filter) == (0, 4)


@pytest.mark.parametrize("container", [tuple, iter, np.array, lambda texts: np.array(texts, object)])
def test_any_iterable_of_strings_is_classified(starter, container):
    assert starter.classify(container(TEXTS)).spam.tolist() == [text == SCAM for text in TEXTS]


def test_no_texts_give_no_verdicts(starter):
    assert starter.classify([]).probability.shape == (0,)


def test_a_lone_string_is_not_taken_for_its_letters(starter):
    with pytest.raises(TypeError, match="put a single one in a list"):
        starter.classify("hello")


def test_a_score_does_not_depend_on_the_batch(starter):
    alone = [starter.classify([text]).probability[0] for text in TEXTS]
    assert starter.classify(TEXTS * 700).probability.tolist() == alone * 700


def test_threads_classify_while_another_learns(starter):
    def learn():
        for number in range(2000):
            starter.learn(missed(path=number), "spam")

    with ThreadPoolExecutor(3) as pool:
        learning = pool.submit(learn)
        results = list(pool.map(lambda _: starter.classify(TEXTS * 50).spam.tolist(), range(200)))
        learning.result()
    assert all(result == [text == SCAM for text in TEXTS] * 50 for result in results)
    assert starter.label_count == 2000


@pytest.mark.parametrize("duplicate", [spam_filter.SpamFilter.copy, copy.deepcopy])
def test_a_copy_learns_apart(starter, duplicate):
    twin = duplicate(starter)
    twin.learn(missed(), "spam")
    assert (starter.label_count, twin.label_count) == (0, 1)
    assert not starter.classify([missed()]).spam[0]
