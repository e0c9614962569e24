"""The model's own opinion of a message, before labels of that text and rules have their say."""

import numpy as np

from sms_agent.model import bayes
from sms_agent.model.calibration import SUMS, calibrated_log_odds, logistic, sum_evidence
from sms_agent.model.counts import HAM, SPAM, slot_of
from sms_agent.model.padding import FEWEST_WORDS, worst_passage
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, entry, inlined, kernel, unsigned
from sms_agent.text.workspace import BATCH_FEATURES, MAX_FEATURES, MAX_TOKENS

smoothing = inlined(bayes.smoothing)

# Shared by all threads: compiled code holds the interpreter's lock, and no call reads what an earlier one left.
SCRATCH = np.zeros(
    1,
    [
        ("rows", "i4", 2 * (BATCH_FEATURES + MAX_FEATURES)),
        ("weights", "f4", BATCH_FEATURES + MAX_FEATURES),
        ("by_token", "f4", MAX_TOKENS + 1),
    ],
)


@inlined
def unseen(features: Array, weights: Array, message: Record) -> tuple[int, float]:
    """How many of a message's features were never seen, and the share of its words that were."""
    count = words = new_words = 0
    for number in range(message.first, message.last):
        is_word, is_new = features[unsigned(number)] >> 32 & 255 == kinds.WORD, weights[unsigned(number)] == 0
        count, words, new_words = count + is_new, words + is_word, new_words + (is_word & is_new)
    return count, 1 - new_words / max(words, 1)


@kernel
def score(state: Record, features: Array, scratch: Record, message: Record) -> tuple[float, int, int]:
    """The probability of spam from `scratch.weights`, and the bounds of the tokens that it rests on."""
    probability = logistic(calibrated_log_odds(state, features, scratch.weights, message))
    if message.words >= FEWEST_WORDS and probability < state.block_from:
        log_odds, start, end = worst_passage(state, features, scratch.weights, message, scratch.by_token)
        if end and logistic(log_odds) > max(probability, 0.5):
            return logistic(log_odds), start, end
    return probability, 0, message.tokens


@kernel
def weigh_without(
    state: Record,
    base: Array,
    live: Array,
    features: Array,
    weights: Array,
    message: Record,
    labels: tuple[int, int],
) -> None:
    """Weigh a message as if so many (ham, spam) labels of its wording had never come."""
    ham_out, spam_out = labels[HAM] * state.label_weight, labels[SPAM] * state.label_weight
    hams, spams = live[-1, HAM] - ham_out, live[-1, SPAM] - spam_out
    a = smoothing(state.alpha, hams, spams)
    for number in range(message.first, message.last):
        slot = slot_of(live, features[number])
        ham = min(max(live[slot, HAM] - ham_out, base[slot, HAM]), hams)
        spam = min(max(live[slot, SPAM] - spam_out, base[slot, SPAM]), spams)
        weights[number] = bayes.weight(ham, spam, hams, spams, a)


@entry
def fill_evidence(
    counts: Array, a: tuple[float, float], messages: Array, features: Array, scratches: Array, evidence: Array
) -> None:
    """A row for each message: its sums, then its share of known words."""
    scratch = scratches[0]
    bayes.weigh(counts, a, features, messages[len(evidence) - 1].last, scratch.rows, scratch.weights)
    for number in range(len(evidence)):
        sum_evidence(features, scratch.weights, messages[number], evidence[number])
        evidence[number, SUMS] = unseen(features, scratch.weights, messages[number])[1]
