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
    largest,
    prefetch,
    records,
    sum_rows,
)
from sms_agent.model.base import (
    FOR_HAM,
    FOR_SPAM,
    IGNORED,
    KNOWN_WORDS,
    OF_HAM,
    OF_HAM_OR_CHAT,
    OF_SPAM,
    WORDS,
    Base,
)
from sms_agent.model.calibration import length_scale
from sms_agent.model.evidence import ALLOW, CONVINCING
from sms_agent.model.padding import Passage, is_outside, may_hide_spam, worst_passage
from sms_agent.text.columns import (
    MOST_FEATURES,
    MOST_TOKENS,
    NO_CONTACT,
    NO_LINK,
    PHONE_ONLY,
    PLAIN_LINK,
    TO_OPEN,
    Reading,
)
from sms_agent.text.features import LINKS, family_of

_FEW_TOKENS = 3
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
            ("shares", "f4", MOST_FEATURES),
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
    known_share: float  # of the words
    ham_column: int
    spam_column: int


def score(base: Base, reading: Reading, evidence: Array) -> int:
    """Returns how many of the features the base has no count for."""
    return _score(
        base.numbers, base.row_of_slot, base.scoring_weights, base.scales, *reading[1:3], _SCRATCH, evidence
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
    whole = _opinion(weighing, families, len(families), OF_HAM_OR_CHAT if text.risk == NO_CONTACT else OF_HAM)
    found.log_odds = numbers.intercepts[text.risk] + whole.evidence
    found.ham_column, found.spam_column = whole.ham_column, whole.spam_column
    found.known_share = whole.known_share
    found.unfamiliar = is_unfamiliar(numbers, text, found)
    found.is_code = numbers.is_code[whole.ham_column] and found.log_odds < 0 and not found.unfamiliar
    found.is_notice = _is_notice(numbers, whole)
    if NO_LINK < text.link_use < TO_OPEN or found.link_rule == ALLOW:
        _score_words_alone(weighing, text, found)
    if may_hide_spam(numbers, text, found, whole.for_spam):
        _score_passage(weighing, text, found)


@inlined
def is_unfamiliar(numbers: Record, text: Record, found: Record) -> bool:
    """A few unknown words with no contact may be a name or slang, and can do no harm."""
    return bool(
        found.known_share < numbers.familiar and (text.tokens > _FEW_TOKENS or text.risk > NO_CONTACT)
    )


@inlined
def _opinion(weighing: _Weighing, families: Array, count: int, choice: int) -> _Opinion:
    """Of the `count` features whose family is not IGNORED. `choice` is OF_HAM or OF_HAM_OR_CHAT."""
    numbers, sums = weighing.numbers, weighing.scratch.sums
    sum_rows(sums, weighing.weights, weighing.rows, weighing.scales, families)
    ham, spam = largest(sums, numbers.leads, choice), largest(sums, numbers.leads, OF_SPAM)
    evidence = sums[FOR_HAM] + sums[FOR_SPAM] + numbers.category_slope * (sums[spam] - sums[ham])
    known_share = sums[KNOWN_WORDS] / sums[WORDS] if sums[WORDS] else 1.0
    return _Opinion(evidence * length_scale(count), float(sums[FOR_SPAM]), float(known_share), ham, spam)


@inlined
def _is_notice(numbers: Record, opinion: _Opinion) -> bool:
    """Or a code. To a model without categories, any text may be one."""
    column = opinion.ham_column
    return bool((column == 0) | numbers.is_code[column] | numbers.is_notice[column])


@kernel
def _score_words_alone(weighing: _Weighing, text: Record, found: Record) -> None:
    chosen, numbers, count = weighing.scratch.chosen[: len(weighing.features)], weighing.numbers, 0
    for number in range(len(chosen)):
        family = family_of(weighing.features[number])
        chosen[number], count = IGNORED if family == LINKS else family, count + (family != LINKS)
    words = _opinion(weighing, chosen, count, OF_HAM)
    found.words_log_odds = numbers.intercepts[PHONE_ONLY if text.has_phone else NO_CONTACT] + words.evidence
    found.words_are_notice = _is_notice(numbers, words)


@kernel
def _score_passage(weighing: _Weighing, text: Record, found: Record) -> None:
    numbers, features, scratch = weighing.numbers, weighing.features, weighing.scratch
    for number in range(len(features)):
        row = weighing.weights[weighing.rows[number]]
        scales = weighing.scales[at_index(family_of(features[number]))]
        scratch.shares[number] = row[FOR_HAM] * scales[FOR_HAM] + row[FOR_SPAM] * scales[FOR_SPAM]
    passage = worst_passage(text, features, scratch.shares, scratch.by_token)
    log_odds = numbers.intercepts[text.risk] + passage.evidence - numbers.passage_penalty
    if log_odds <= CONVINCING:
        return
    chosen = scratch.chosen[: len(features)]
    _choose(features, passage, False, chosen)
    if found.unfamiliar and _opinion(weighing, chosen, len(features), OF_HAM).known_share < _KNOWN_PASSAGE:
        return
    _choose(features, passage, True, chosen)
    around = _opinion(weighing, chosen, len(features), OF_HAM)
    # Beside a stranger's link, even a little chat is padding.
    is_chat = numbers.is_personal[around.ham_column] and text.risk >= PLAIN_LINK and around.evidence < 0
    found.passage_log_odds = max(log_odds - (0.0 if is_chat else passage.doubt), 0.0)
    found.passage_start, found.passage_end = passage.start, passage.end


@inlined
def _choose(features: Array, passage: Passage, outside: bool, families: Array) -> None:
    """Each feature's family if it is on that side of the passage, else IGNORED."""
    for number in range(len(features)):
        wanted = is_outside(features[number], passage.start, passage.end) == outside
        families[number] = family_of(features[number]) if wanted else IGNORED
