"""The base model's own opinion of each text: its log-odds, its category, and how many of its words are known."""

from typing import NamedTuple

import numpy as np

from sms_agent.machine import (
    ROW_WIDTH,
    Array,
    Record,
    at_index,
    entry,
    inlined,
    kernel,
    prefetch,
    records,
    sum_rows,
)
from sms_agent.model.base import FIRST_CATEGORY, FOR_HAM, FOR_SPAM, IGNORED, Base
from sms_agent.model.calibration import length_scale
from sms_agent.model.evidence import ALLOW
from sms_agent.model.padding import find_passage, is_outside, may_hide_spam
from sms_agent.text.columns import (
    MOST_FEATURES,
    MOST_TOKENS,
    NO_CONTACT,
    NO_LINK,
    PHONE_ONLY,
    TO_OPEN,
    Reading,
)
from sms_agent.text.features import LINKS, WORD, family_of

_LOOK_AHEAD = 64  # features
_KNOWN_PASSAGE = 0.8  # the share of known words that lets a passage be judged amid unknown ones

# Shared by all threads: compiled code holds the interpreter's lock, and no call reads what an earlier one left.
_SCRATCH = np.zeros(
    1,
    records(
        [
            ("sums", "f4", ROW_WIDTH),
            ("rows", "u4", MOST_FEATURES),
            ("families", "u1", MOST_FEATURES),
            ("chosen", "u1", MOST_FEATURES),
            ("by_token", "f4", MOST_TOKENS + 1),
        ]
    ),
)


class _Weighing(NamedTuple):
    """The base, and a text's features with their rows in it."""

    numbers: Record
    weights: Array
    scales: Array
    features: Array
    rows: Array
    scratch: Record


class _Opinion(NamedTuple):
    evidence: float  # in log-odds, before the intercept
    for_spam: float  # unscaled, and without the evidence for ham
    ham_column: int
    spam_column: int


def score(base: Base, reading: Reading, evidence: Array) -> int:
    """Returns how many of the features the base has no count for."""
    return _score(
        base.numbers, base.row_of_slot, base.weights, base.scales, *reading[1:3], _SCRATCH, evidence
    )


@entry
def _score(
    numbers: Array,
    row_of_slot: Array,
    weights: Array,
    scales: Array,
    texts: Array,
    features: Array,
    scratches: Array,
    evidence: Array,
) -> int:
    scratch, mask, unseen = scratches[0], len(row_of_slot) - 1, 0
    for number in range(len(features)):  # a loop of its own, so that many rows are on their way at once
        prefetch(row_of_slot, features[min(number + _LOOK_AHEAD, len(features) - 1)] & mask)
        row = row_of_slot[at_index(features[number] & mask)]
        prefetch(weights, row)
        scratch.rows[number], scratch.families[number] = row, family_of(features[number])
        unseen += row == 0
    for number in range(len(texts)):
        text, found = texts[number], evidence[number]
        first, last = text.first, text.last
        weighing = _Weighing(
            numbers[0], weights, scales, features[first:last], scratch.rows[first:last], scratch
        )
        _score_text(weighing, scratch.families[first:last], text, found)
    return unseen


@inlined
def _score_text(weighing: _Weighing, families: Array, text: Record, found: Record) -> None:
    numbers = weighing.numbers
    whole = _opinion(weighing, families, len(families))
    found.log_odds = numbers.intercepts[text.risk] + whole.evidence
    found.ham_category, found.spam_category = (
        numbers.codes[whole.ham_column],
        numbers.codes[whole.spam_column],
    )
    found.known_share = _known_share(weighing, families)
    found.unfamiliar = found.known_share < numbers.familiar
    found.is_code = numbers.is_code[whole.ham_column] and found.log_odds < 0 and not found.unfamiliar
    if NO_LINK < text.link_use < TO_OPEN or found.link_rule == ALLOW:
        _score_words_alone(weighing, text, found)
    if may_hide_spam(numbers, text, found, whole.for_spam):
        _score_passage(weighing, text, found)


@kernel
def _opinion(weighing: _Weighing, families: Array, count: int) -> _Opinion:
    """Of the `count` features whose family is not IGNORED."""
    numbers, sums = weighing.numbers, weighing.scratch.sums
    sum_rows(sums, weighing.weights, weighing.rows, weighing.scales, families)
    ham = _likeliest(sums, FIRST_CATEGORY, numbers.first_spam_column)
    spam = _likeliest(sums, numbers.first_spam_column, numbers.last_column)
    evidence = sums[FOR_HAM] + sums[FOR_SPAM] + numbers.category_slope * (sums[spam] - sums[ham])
    return _Opinion(evidence * length_scale(count), float(sums[FOR_SPAM]), ham, spam)


@inlined
def _likeliest(sums: Array, start: int, end: int) -> int:
    """Column 0, which stands for no category, if there is none to choose from."""
    best, most = 0, -np.inf
    for column in range(start, end):
        value = sums[at_index(column)]
        best, most = column if value > most else best, max(value, most)
    return best


@inlined
def _known_share(weighing: _Weighing, families: Array) -> float:
    words = unknown = 0
    for number in range(len(families)):
        words += families[number] == WORD
        unknown += (families[number] == WORD) & (weighing.rows[number] == 0)
    return 1 - unknown / max(words, 1)


@kernel
def _score_words_alone(weighing: _Weighing, text: Record, found: Record) -> None:
    chosen, numbers, count = weighing.scratch.chosen[: len(weighing.features)], weighing.numbers, 0
    for number in range(len(chosen)):
        family = family_of(weighing.features[number])
        chosen[number], count = IGNORED if family == LINKS else family, count + (family != LINKS)
    words = _opinion(weighing, chosen, count)
    found.words_log_odds = numbers.intercepts[PHONE_ONLY if text.has_phone else NO_CONTACT] + words.evidence
    uncategorised = words.ham_column == 0
    found.words_are_notice = (
        uncategorised or numbers.is_code[words.ham_column] or numbers.is_notice[words.ham_column]
    )


@kernel
def _score_passage(weighing: _Weighing, text: Record, found: Record) -> None:
    numbers, features, scratch = weighing.numbers, weighing.features, weighing.scratch
    start, end, doubt = find_passage(
        text, features, weighing.rows, weighing.weights, weighing.scales, scratch.by_token
    )
    if not end:
        return
    chosen, inside = scratch.chosen[: len(features)], 0
    for number in range(len(features)):
        chosen[number] = family_of(features[number]) if is_outside(features[number], start, end) else IGNORED
    if doubt and numbers.is_personal[_opinion(weighing, chosen, len(features)).ham_column]:
        doubt = 0.0  # little is around it, but that little is chat
    for number in range(len(features)):
        chosen[number] = family_of(features[number]) if chosen[number] == IGNORED else IGNORED
        inside += chosen[number] != IGNORED
    if found.unfamiliar and _known_share(weighing, chosen) < _KNOWN_PASSAGE:
        return
    passage = _opinion(weighing, chosen, inside)
    found.passage_log_odds = (
        numbers.intercepts[text.risk] + passage.evidence - numbers.passage_penalty - doubt
    )
    found.passage_start, found.passage_end = start, end
    if found.passage_log_odds > found.log_odds:
        found.spam_category = numbers.codes[passage.spam_column]
