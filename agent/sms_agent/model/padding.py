"""Finds a text's worst passage, so that harmless words around a spam do not wash it clean."""

from typing import NamedTuple

from sms_agent.machine import Array, Record, at_index, inlined, kernel
from sms_agent.model.calibration import length_scale
from sms_agent.model.evidence import CONVINCING
from sms_agent.text.columns import ODD_LINK, RISKY_LINK
from sms_agent.text.features import CONTACTS, DIGIT_RUN, LINKS, TRIPLE, family_of, kind_of, token_of

_FEWEST_INSIDE, _FEWEST_AROUND, _PADDED_BY_A_RISKY_LINK, _PLAINLY_PADDED = 4, 8, 12, 24  # tokens
_DOUBT = 0.1  # in log-odds, for each token around that is missing from plain padding
_BEYOND_DOUBT = 100.0
_SHORT_PASSAGE = 48  # features
_MOST_NUMBERS_AROUND = 1  # more, and it is the body of a real notice rather than padding


class Passage(NamedTuple):
    start: int  # in tokens
    end: int
    evidence: float  # in log-odds, before the intercept; very low if the rest is plainly no padding
    doubt: float  # in log-odds, that the rest is padding


@inlined
def is_outside(feature: int, start: int, end: int) -> bool:
    """Links, and what describes the whole text's contacts and spelling, belong to every passage."""
    everywhere = (kind_of(feature) >= CONTACTS) | (family_of(feature) == LINKS)
    return not (everywhere | (start <= token_of(feature)) & (token_of(feature) < end))


@inlined
def may_hide_spam(numbers: Record, text: Record, found: Record, for_spam: float) -> bool:
    """Whether all the evidence for spam, if it stood in one short passage, would convince where the whole does not."""
    at_best = (
        numbers.intercepts[text.risk] + for_spam * length_scale(_SHORT_PASSAGE) - numbers.passage_penalty
    )
    washed = found.log_odds < CONVINCING or found.unfamiliar
    return bool(text.tokens >= _FEWEST_INSIDE + _FEWEST_AROUND and at_best > CONVINCING and washed)


@kernel
def worst_passage(text: Record, features: Array, shares: Array, by_token: Array) -> Passage:
    """The run of tokens whose features' shares of the log-odds have the highest sum."""
    by_token[: text.tokens + 1] = 0
    for number in range(len(features)):
        by_token[at_index(min(token_of(features[number]), text.tokens))] += shares[number]
    best = run = 0.0
    start = end = run_start = 0
    for token in range(text.tokens):
        run, run_start = max(run, 0.0) + by_token[token], run_start if run > 0 else token
        start, end, best = (
            run_start if run > best else start,
            token + 1 if run > best else end,
            max(run, best),
        )

    around, total, inside, numbers = text.tokens - (end - start), 0.0, 0, 0
    if around < _FEWEST_AROUND or end - start < _FEWEST_INSIDE:
        return Passage(0, 0, -_BEYOND_DOUBT, 0.0)
    for number in range(len(features)):
        kind, outside = kind_of(features[number]), is_outside(features[number], start, end)
        total, inside = total + (0.0 if outside else shares[number]), inside + (not outside)
        # Without spaces a token is one letter, and any text would pass for a padded one.
        numbers += outside & ((kind == DIGIT_RUN) | (kind == TRIPLE))
    if numbers > _MOST_NUMBERS_AROUND + (text.risk >= ODD_LINK):
        return Passage(0, 0, -_BEYOND_DOUBT, 0.0)
    enough = _PADDED_BY_A_RISKY_LINK if text.risk == RISKY_LINK else _PLAINLY_PADDED
    doubt = _DOUBT * max(_PLAINLY_PADDED - around, 0) if around >= enough else _BEYOND_DOUBT
    return Passage(start, end, total * length_scale(inside), doubt)
