"""Shares a score out among the pieces of the text that made it."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import length_scale
from sms_agent.model.padding import in_passage
from sms_agent.text import kinds
from sms_agent.text.reading import spans_read, tokens_read
from sms_agent.text.workspace import PUNCTUATION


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
    bias: float

    def __new__(cls, pieces: Iterable[Piece]) -> "Explanation":
        return super().__new__(cls, sorted(pieces, key=lambda piece: -abs(piece.weight)))


def scaled_shares(
    features: NDArray[np.int64], shares: NDArray[np.float32], start: int, end: int
) -> NDArray[np.float64]:
    """What each feature of a lone message added to the score of its tokens from `start` to `end`."""
    inside = np.ones(len(features), np.bool_)
    if end - start < len(tokens_read("sorts")):
        inside[:] = [in_passage(feature, start, end) for feature in features.tolist()]
    return np.where(inside, shares.astype(float), 0) * length_scale(inside.sum())


def pieces(text: str, read_as: str, features: NDArray[np.int64], shares: NDArray[np.float64]) -> list[Piece]:
    """Sum the shares of the text that this thread read last, by token. A pair's goes half to each of its two."""
    sorts = tokens_read("sorts").tolist()
    partners, previous = [], None
    for token, sort in enumerate(sorts):
        partners.append(token if previous is None else previous)
        previous = previous if sort == PUNCTUATION else token

    whole, pair = kinds.WHOLE_MESSAGE, int(kinds.PAIR)
    by_token: dict[int, float] = defaultdict(float)
    traits: dict[str, float] = defaultdict(float)
    for feature, weight in zip(features.tolist(), shares.tolist(), strict=True):
        token, kind = kinds.token_of(feature), kinds.kind_of(feature)
        if token == whole:
            traits[kinds.WHOLE_MESSAGE_NAMES[kind]] += weight
        elif kind == pair:
            by_token[token] += weight / 2
            by_token[partners[token]] += weight / 2
        else:
            by_token[token] += weight

    spans = spans_read(read_as) if read_as == text else _spans_before_rewriting(text, read_as)
    found = [Piece(text[slice(*spans[token])], weight, *spans[token]) for token, weight in by_token.items()]
    return [piece for piece in found + [Piece(*trait, 0, 0) for trait in traits.items()] if piece.weight]


def _spans_before_rewriting(text: str, read_as: str) -> list[tuple[int, int]]:
    """Stemming and the like rewrite words, so line the two texts up again."""
    starts, ends = np.zeros((2, len(read_as) + 1), int)
    matcher = SequenceMatcher(None, text, read_as, autojunk=len(text) > 2000)
    for tag, low, high, new_low, new_high in matcher.get_opcodes():
        same = tag == "equal"
        starts[new_low:new_high] = np.arange(low, high) if same else low
        ends[new_low:new_high] = np.arange(low, high) + 1 if same else high
    spans = []
    for start, end in spans_read(read_as):
        start, end = int(starts[start]), int(ends[end - 1])
        while 0 < end < len(text) and text[end - 1 : end + 1].isalpha() and text[end].isascii():
            end += 1
        spans.append((start, end))
    return spans
