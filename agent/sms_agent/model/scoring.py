"""The model's own opinion of a message, before labels of that text and rules have their say."""

from typing import NamedTuple

import numpy as np

from sms_agent.model import bayes
from sms_agent.model.calibration import calibrated_log_odds, logistic, shares_of
from sms_agent.model.counts import HAM, SPAM, slot_of
from sms_agent.model.padding import CONVINCING, may_hide_spam, worst_passage
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, inlined, kernel
from sms_agent.text.instructions import unsigned
from sms_agent.text.kinds import kind_of, token_of
from sms_agent.text.lanes import WIDTH, count_from, load, load_halves, store, total, where
from sms_agent.text.workspace import BATCH_FEATURES, MAX_FEATURES, MAX_TOKENS

# Shared by all threads: compiled code holds the interpreter's lock, and no call reads what an earlier one left.
SCRATCH = np.zeros(
    1,
    [
        ("rows", "i4", 2 * bayes.ROWS_AT_ONCE),
        ("weights", "f4", BATCH_FEATURES + MAX_FEATURES),
        ("other_weights", "f4", BATCH_FEATURES + MAX_FEATURES),
        ("shares", "f4", BATCH_FEATURES + MAX_FEATURES),
        ("by_token", "f4", MAX_TOKENS + 1),
    ],
)


WITHHELD = 0.6  # the most that a text in unknown words is given
_KNOWN_PASSAGE = 0.8  # the share of known words that lets a passage be judged amid unknown ones
_UNKNOWN = 0.25  # with a smaller share of known words, a text is unsure whatever its score


class Score(NamedTuple):
    probability: float
    doubtful: bool  # unsure, and not to be blocked, whatever the probability
    start: int  # the tokens that were scored
    end: int


@kernel
def known_share(features: Array, weights: Array, message: Record, start: int, end: int) -> float:
    """The share of a passage's words that the model has counts for."""
    words = new = 0
    for number in range(message.first, message.last):
        feature = features[unsigned(number)]
        is_word = (kind_of(feature) == kinds.WORD) & (start <= token_of(feature)) & (token_of(feature) < end)
        words, new = words + is_word, new + (is_word & (weights[unsigned(number)] == 0))
    return 1 - new / max(words, 1)


@inlined
def _sum_shares(
    state: Record, features: Array, weights: Array, shares: Array, message: Record
) -> tuple[float, float, float]:
    """Fill `shares`, from its start. Returns their sum, the sum of those for spam, and the share of known words."""
    words = unseen = count_from(0) & 0
    both = for_spam = where(words, load(weights, 0), 0)
    for at in range(message.first, message.last, WIDTH):
        inside, described = count_from(at) < message.last, load_halves(features, at)[1]
        lanes = where(inside, load(weights, at), 0)
        parts = shares_of(state, described >> 4, lanes)
        store(shares, at - message.first, parts)
        both, for_spam = both + parts, for_spam + where((parts < 0) == 0, parts, 0)
        is_word = inside & (described & 255 == kinds.WORD)
        words, unseen = words - is_word, unseen - (is_word & (lanes == 0))
    return total(both), total(for_spam), 1 - total(unseen) / max(total(words), 1)


@kernel
def score(state: Record, features: Array, weights: Array, scratch: Record, message: Record) -> Score:
    """Leaves each feature's share of the score in `scratch.shares`."""
    shares, for_spam, known = _sum_shares(state, features, weights, scratch.shares, message)
    probability = logistic(calibrated_log_odds(state, message.standing, shares, message.last - message.first))
    familiar = known >= state.familiar
    if (probability < state.block_from or not familiar) and may_hide_spam(state, message, for_spam):
        log_odds, start, end = worst_passage(state, features, scratch.shares, message, scratch.by_token)
        worse = logistic(log_odds) > max(probability * familiar, CONVINCING)
        if worse and (familiar or known_share(features, weights, message, start, end) >= _KNOWN_PASSAGE):
            return Score(logistic(log_odds), False, start, end)
    start, end = 0, message.tokens
    if familiar:
        return Score(probability, False, start, end)
    return Score(min(probability, WITHHELD), probability >= state.unsure_from or known < _UNKNOWN, start, end)


@kernel
def weigh_without(
    base: Array,
    live: Array,
    a: tuple[float, float],
    features: Array,
    weights: Array,
    message: Record,
    out: tuple[int, int],
) -> None:
    """Weigh a message as if so many (ham, spam) like it had never been added to `base`."""
    hams, spams = live[-1, HAM] - out[HAM], live[-1, SPAM] - out[SPAM]
    for number in range(message.first, message.last):
        slot = slot_of(live, features[number])
        ham = min(max(live[slot, HAM] - out[HAM], base[slot, HAM]), hams)
        spam = min(max(live[slot, SPAM] - out[SPAM], base[slot, SPAM]), spams)
        weights[number] = bayes.weight(ham, spam, hams, spams, a)
