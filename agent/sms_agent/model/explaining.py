"""Shares a score out among the pieces of the text that made it."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from math import log
from typing import NamedTuple

import numpy as np

from sms_agent.machine import Array, Record
from sms_agent.model.base import FOR_HAM, FOR_SPAM, Base
from sms_agent.model.calibration import length_scale
from sms_agent.model.padding import is_outside
from sms_agent.model.verdicts import Verdicts
from sms_agent.text import features
from sms_agent.text.columns import Reading
from sms_agent.text.reading import Reader


class Piece(NamedTuple):
    """`text[start:end]` and its weight in log-odds, positive for spam. A trait of the whole text has no span."""

    text: str
    weight: float
    start: int
    end: int


class Explanation(tuple[Piece, ...]):
    """The pieces, heaviest first. When the model decided, `bias` plus their weights is the probability's log-odds."""

    probability: float
    spam: bool
    unsure: bool
    reason: str
    category: str
    signals: tuple[str, ...]
    label_place: tuple[int, int] | None  # the partition and offset of a label that bore on it
    bias: float

    def __new__(cls, pieces: Iterable[Piece]) -> Explanation:
        return super().__new__(cls, sorted(pieces, key=lambda piece: -abs(piece.weight)))

    def take_verdict(self, verdicts: Verdicts) -> None:
        self.probability, self.spam = float(verdicts.probability[0]), bool(verdicts.spam[0])
        self.unsure, self.reason = bool(verdicts.unsure[0]), str(verdicts.reason[0])
        self.category, self.signals = str(verdicts.category[0]), verdicts.signals[0]


def explanation(
    base: Base, text: str, reading: Reading, found: Record, site_shares: Array | None, verdicts: Verdicts
) -> Explanation:
    """Of a lone text, from its reading, its evidence and its verdict."""
    shares = _base_shares(base, reading.features, found, verdicts.signals[0])
    shares += 0 if site_shares is None else site_shares
    result = Explanation(_pieces(base.reader, text, reading.features, shares))
    result.take_verdict(verdicts)
    result.bias = base.calibration.intercepts[reading.texts[0].risk]
    if 1e-9 < result.probability < 1 - 1e-9:
        result.bias = log(result.probability / (1 - result.probability)) - float(shares.sum())
    return result


def _base_shares(base: Base, found_features: Array, found: Record, signals: tuple[str, ...]) -> Array:
    """What each feature of a lone text added to the score that the guards chose."""
    families: Array = features.family_of(found_features)
    counted = np.ones(len(families), np.bool_)
    if "link_in_passing" in signals or ("allowed_link" in signals and "padded" not in signals):
        counted = families != features.LINKS
    elif "padded" in signals:
        counted[:] = [
            not is_outside(f, found.passage_start, found.passage_end) for f in found_features.tolist()
        ]
    rows = base.row_of_slot[found_features & len(base.row_of_slot) - 1]
    cells = base.weights[rows] * base.scales[families] * counted[:, None]
    shares = cells[:, FOR_HAM] + cells[:, FOR_SPAM]
    if base.calibration.category_slope and "padded" not in signals:
        shares += base.calibration.category_slope * (cells[:, found.spam_column] - cells[:, found.ham_column])
    return shares.astype(float) * length_scale(int(counted.sum()))


def _pieces(reader: Reader, text: str, found_features: Array, shares: Array) -> list[Piece]:
    """Sum the shares by token. A pair's goes half to each of its two."""
    tokens, read_as = reader.tokens(text), reader.as_read(text)
    partners, previous = [], None
    for number, token in enumerate(tokens):
        partners.append(number if previous is None else previous)
        previous = previous if token.kind == features.MARK else number

    by_token: dict[int, float] = defaultdict(float)
    traits: dict[str, float] = defaultdict(float)
    columns: Array = features.token_of(found_features), features.kind_of(found_features), shares
    for number, kind, weight in zip(*(column.tolist() for column in columns), strict=True):
        if number == features.WHOLE_TEXT:
            traits[features.WHOLE_TEXT_NAMES[kind]] += weight
        elif kind == features.PAIR:
            by_token[number] += weight / 2
            by_token[partners[number]] += weight / 2
        else:
            by_token[number] += weight

    spans = [(token.start, token.end) for token in tokens]
    spans = spans if read_as == text else _before_rewriting(text, read_as, spans)
    found = [
        Piece(text[slice(*spans[number])], weight, *spans[number]) for number, weight in by_token.items()
    ]
    return [piece for piece in found + [Piece(*trait, 0, 0) for trait in traits.items()] if piece.weight]


def _before_rewriting(text: str, read_as: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Stemming and the like rewrite words, so line the two texts up again."""
    starts, ends = np.zeros((2, len(read_as) + 1), int)
    matcher = SequenceMatcher(None, text, read_as, autojunk=len(text) > 2000)
    for tag, low, high, new_low, new_high in matcher.get_opcodes():
        same = tag == "equal"
        starts[new_low:new_high] = np.arange(low, high) if same else low
        ends[new_low:new_high] = np.arange(low, high) + 1 if same else high
    original = []
    for start, end in spans:
        start, end = int(starts[start]), int(ends[end - 1])
        while 0 < end < len(text) and text[end - 1 : end + 1].isalpha() and text[end].isascii():
            end += 1
        original.append((start, end))
    return original
