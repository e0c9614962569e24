"""Finds a text's worst passage, so that harmless words around a spam do not wash it clean."""

from sms_agent.machine import Array, Record, at_index, inlined, kernel
from sms_agent.model.base import FOR_HAM, FOR_SPAM
from sms_agent.model.calibration import length_scale
from sms_agent.model.evidence import CONVINCING
from sms_agent.text.columns import ODD_LINK, RISKY_LINK
from sms_agent.text.features import CONTACTS, DIGIT_RUN, LINKS, TRIPLE, family_of, kind_of, token_of

_FEWEST_INSIDE, _FEWEST_AROUND, _PADDED_BY_A_RISKY_LINK, _PLAINLY_PADDED = 4, 8, 12, 24  # tokens
_DOUBT = 0.1  # in log-odds, for each token around that is missing from plain padding
_SHORT_PASSAGE = 48  # features
_MOST_NUMBERS_AROUND = 1  # more, and it is the body of a real notice rather than padding
_BEYOND_DOUBT = 100.0


@inlined
def is_outside(feature: int, start: int, end: int) -> bool:
    """Links, and what describes the whole text's contacts and spelling, belong to every passage."""
    everywhere = (kind_of(feature) >= CONTACTS) | (family_of(feature) == LINKS)
    return not (everywhere | (start <= token_of(feature) < end))


@inlined
def may_hide_spam(numbers: Record, text: Record, found: Record, for_spam: float) -> bool:
    """Whether all the evidence for spam, if it stood in one short passage, would convince where the whole does not."""
    at_best = (
        numbers.intercepts[text.risk] + for_spam * length_scale(_SHORT_PASSAGE) - numbers.passage_penalty
    )
    washed = found.log_odds < 2 * CONVINCING or found.unfamiliar
    return bool(text.tokens >= _FEWEST_INSIDE + _FEWEST_AROUND and at_best > CONVINCING and washed)


@kernel
def find_passage(
    text: Record, features: Array, rows: Array, weights: Array, scales: Array, by_token: Array
) -> tuple[int, int, float]:
    """The bounds of the most spam-like run of tokens, and how doubtful it is that the rest is padding.

    The end is 0 if the rest is plainly none.
    """
    by_token[: text.tokens + 1] = 0
    for number in range(len(features)):
        row, family = weights[rows[number]], at_index(family_of(features[number]))
        share = row[FOR_HAM] * scales[family, FOR_HAM] + row[FOR_SPAM] * scales[family, FOR_SPAM]
        by_token[at_index(min(token_of(features[number]), text.tokens))] += share

    best = run = 0.0
    start = end = run_start = 0
    for token in range(text.tokens):
        run, run_start = (run + by_token[token], run_start) if run > 0 else (float(by_token[token]), token)
        if run > best:
            best, start, end = run, run_start, token + 1

    around, numbers = text.tokens - (end - start), 0
    for feature in features:  # without spaces a token is one letter, and any text would pass for a padded one
        numbers += ((kind_of(feature) == DIGIT_RUN) | (kind_of(feature) == TRIPLE)) & is_outside(
            feature, start, end
        )
    if (
        around < _FEWEST_AROUND
        or end - start < _FEWEST_INSIDE
        or numbers > _MOST_NUMBERS_AROUND + (text.risk >= ODD_LINK)
    ):
        return 0, 0, 0.0
    enough = _PADDED_BY_A_RISKY_LINK if text.risk == RISKY_LINK else _PLAINLY_PADDED
    return start, end, _DOUBT * max(_PLAINLY_PADDED - around, 0) if around >= enough else _BEYOND_DOUBT
