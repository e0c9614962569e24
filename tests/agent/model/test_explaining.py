import math

import pytest
from hypothesis import given

from sms_agent import SpamFilter
from sms_agent.text import FeatureSettings
from sms_trainer import train
from tests.agent.model.messages import CHAT, HARMLESS, SCAM, missed
from tests.agent.text.texts import awkward_texts

STARTER = SpamFilter.starter()


@pytest.mark.parametrize("text", [*CHAT, SCAM, missed(), f"{HARMLESS} {SCAM}", ""])
def test_the_pieces_and_the_intercept_add_up_to_the_score(text):
    explanation, calibration = STARTER.explain(text), STARTER.base.calibration
    log_odds = explanation.bias + sum(piece.weight for piece in explanation)
    assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(STARTER.classify([text]).probability[0])
    penalty = calibration.passage_penalty * text.startswith(HARMLESS)
    assert min(abs(explanation.bias + penalty - intercept) for intercept in calibration.intercepts) < 1e-4


@given(awkward_texts)
def test_pieces_are_spans_of_the_original_heaviest_first(text):
    explanation = STARTER.explain(text)
    assert all(piece.text == text[piece.start : piece.end] for piece in explanation if piece.end)
    assert all(piece.end <= len(text) for piece in explanation)
    weights = [abs(piece.weight) for piece in explanation]
    assert weights == sorted(weights, reverse=True)


def test_a_disguised_word_is_shown_as_it_was_written():
    explanation = STARTER.explain("🎁 Cl\u2062aim your p r i z e at win-prize.top")
    for_spam = {piece.text for piece in explanation if piece.weight > 0}
    assert {"Cl\u2062aim", "p r i z e", "win-prize.top", "(disguised letters)"} <= for_spam


@pytest.mark.parametrize("text", ["Danke schön", "谢谢"])
def test_an_honest_text_is_not_explained_by_what_it_lacks(text):
    assert not {"(disguised letters)", "(links and numbers)"} & {
        piece.text for piece in STARTER.explain(text)
    }


def test_a_stemmed_word_is_shown_as_it_was_written():
    model = train(
        ["winning prizes", "having lunch"], ["spam", "ham"], settings=FeatureSettings(stem="english")
    )
    assert {"Winning", "prizes"} <= {piece.text for piece in model.explain("Winning prizes, then")}


def test_a_report_is_named_as_the_reason(starter):
    starter.learn(missed(), "spam")
    explanation = starter.explain(missed("Brian"))
    assert (explanation.spam, explanation.reason, explanation.probability) == (True, "report", 1)
