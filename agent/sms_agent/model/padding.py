"""Scores a long message by its worst passage, so that harmless words around a spam do not wash it clean."""

from sms_agent.model.calibration import length_scale, sum_of
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, inlined, kernel, unsigned

FEWEST_WORDS = 24
_LINKS = kinds.STANDING >> 4


@inlined
def token_of(feature: int) -> int:
    return feature >> 40


@inlined
def in_passage(feature: int, start: int, end: int) -> bool:
    """Links, and what describes the whole message, belong to every passage."""
    token = token_of(feature)
    return bool((start <= token < end) | (token == kinds.WHOLE_MESSAGE) | (feature >> 36 & 15 == _LINKS))


@kernel
def worst_passage(
    state: Record, features: Array, weights: Array, message: Record, by_token: Array
) -> tuple[float, int, int]:
    """The log-odds and bounds of the most spam-like run of tokens; very low if what surrounds it is no padding."""
    tokens = message.tokens
    for token in range(tokens + 1):
        by_token[token] = 0
    for number in range(message.first, message.last):
        at = unsigned(number)
        token = min(token_of(features[at]), tokens)
        by_token[unsigned(token)] += state.slopes[sum_of(features[at], weights[at])] * weights[at]

    best = run = 0.0
    start = end = run_start = 0
    for token in range(tokens):
        if run <= 0:
            run, run_start = 0.0, token
        run += by_token[token]
        if run > best:
            best, start, end = run, run_start, token + 1
    if tokens - (end - start) < state.knobs[0] or end - start < state.knobs[1]:
        return -1e9, 0, 0

    total, inside, numbers = 0.0, 0, 0
    for number in range(message.first, message.last):
        at = unsigned(number)
        if in_passage(features[at], start, end):
            total += state.slopes[sum_of(features[at], weights[at])] * weights[at]
            inside += 1
        else:
            numbers += features[at] >> 32 & 255 == kinds.DIGIT_RUN
    if numbers > state.knobs[2]:
        return -1e9, 0, 0
    return (
        float(state.intercepts[message.standing] + total * length_scale(inside) - state.knobs[3]),
        start,
        end,
    )
