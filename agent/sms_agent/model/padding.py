"""Scores a long message by its worst passage, so that harmless words around a spam do not wash it clean."""

from sms_agent.model.calibration import calibrated_log_odds, logistic
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, inlined, kernel, portable
from sms_agent.text.instructions import unsigned
from sms_agent.text.kinds import family_of, kind_of, token_of
from sms_agent.text.workspace import ODD_LINK, RISKY_LINK

_FEWEST_AROUND, _PLAINLY_PADDED, _FEWEST_INSIDE = 12, 24, 4  # tokens
_DOUBT = 0.1  # in log-odds, for each token around that is missing from plain padding
_SHORT_PASSAGE = 48  # features
_MOST_NUMBERS_AROUND = 1  # more, and it is the body of a real notice rather than padding
CONVINCING = 0.9  # a passage that scores less says nothing, and the whole message counts
_LINKS = kinds.STANDING >> 4


@portable
def in_passage(feature: int, start: int, end: int) -> bool:
    """Links, and what describes the whole message, belong to every passage."""
    everywhere = (kind_of(feature) >= kinds.CONTACTS) | (family_of(feature) == _LINKS)
    return bool(everywhere | (start <= token_of(feature) < end))


@inlined
def _fewest_around(message: Record) -> int:
    """Looking past a little padding risks a wrong block, which only a risky link justifies."""
    return _FEWEST_AROUND if message.standing == RISKY_LINK else _PLAINLY_PADDED


@inlined
def may_hide_spam(state: Record, message: Record, for_spam: float) -> bool:
    """Whether all the evidence for spam, if it stood in one short passage, could get the message blocked."""
    if message.tokens < _FEWEST_INSIDE + _fewest_around(message):
        return False
    return (
        logistic(
            calibrated_log_odds(state, message.standing, for_spam, _SHORT_PASSAGE) - state.passage_penalty
        )
        > CONVINCING
    )


@kernel
def worst_passage(
    state: Record, features: Array, shares: Array, message: Record, by_token: Array
) -> tuple[float, int, int]:
    """The log-odds and bounds of the most spam-like run of tokens; very low if what surrounds it is no padding."""
    tokens = message.tokens
    for token in range(tokens + 1):
        by_token[token] = 0
    for number in range(message.first, message.last):
        at = unsigned(number)
        token = min(token_of(features[at]), tokens)
        by_token[unsigned(token)] += shares[unsigned(number - message.first)]

    best = run = 0.0
    start = end = run_start = 0
    for token in range(tokens):
        if run <= 0:
            run, run_start = 0.0, token
        run += by_token[token]
        if run > best:
            best, start, end = run, run_start, token + 1
    around = tokens - (end - start)
    if around < _fewest_around(message) or end - start < _FEWEST_INSIDE:
        return -1e9, 0, 0

    total, inside, numbers = 0.0, 0, 0
    for number in range(message.first, message.last):
        at = unsigned(number)
        if in_passage(features[at], start, end):
            total += shares[unsigned(number - message.first)]
            inside += 1
        else:
            # Without spaces a token is one letter, and an ordinary message would pass for a padded one.
            kind = kind_of(features[at])
            numbers += (kind == kinds.DIGIT_RUN) | (kind == kinds.TRIPLE)
    if numbers > _MOST_NUMBERS_AROUND + (message.standing >= ODD_LINK):
        return -1e9, 0, 0
    penalty = state.passage_penalty + _DOUBT * max(_PLAINLY_PADDED - around, 0)
    return calibrated_log_odds(state, message.standing, total, inside) - penalty, start, end
