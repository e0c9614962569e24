"""Joins the parts of long messages, in whatever order they come."""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_PARTS = 255
REMEMBERED_SECONDS = 60.0
_REMEMBERED_MESSAGES = 20_000
_REMEMBERED_CHARACTERS = 4_000_000

Pieces = dict[int, str]  # by number


class Part(NamedTuple):
    ref: str
    number: int  # from 1
    of: int


class Piece(NamedTuple):
    """A part's text, and all that says which message it belongs to."""

    sender: str | None
    recipient: str | None
    account: str | None
    part: Part
    text: str


@dataclass(frozen=True, eq=False)
class Whole:
    """A long message, or as much of it as came."""

    text: str
    complete: bool
    pieces: Pieces


@dataclass(eq=False)
class Gathering:
    """The parts that have come under one reference. It is closed once it has a `whole`."""

    name: tuple[object, ...]
    of: int
    opened: float
    earlier: Whole | None  # the last message under this reference
    fresh: Pieces = field(default_factory=dict)
    repeats: Pieces = field(default_factory=dict)  # the same as the earlier message's
    whole: Whole | None = None
    marks: dict[object, int] = field(
        default_factory=dict
    )  # the caller's own, such as where it found the parts

    def whole_of(self, piece: Piece) -> Whole:
        """A repeat that a new part has displaced belongs to the earlier message."""
        assert self.whole
        is_ours = self.whole.pieces[piece.part.number] == piece.text
        return self.whole if is_ours or not self.earlier else self.earlier


class Joiner:
    """A closed message is remembered for a while, so that a late or repeated part still finds the rest."""

    def __init__(self) -> None:
        self._open: OrderedDict[object, Gathering] = OrderedDict()
        self._closed: OrderedDict[object, tuple[float, Whole]] = OrderedDict()
        self._characters = 0

    def __len__(self) -> int:
        return len(self._open)

    def add(self, piece: Piece, now: float) -> Gathering:
        ref, number, of = piece.part
        name = piece.sender, piece.recipient, piece.account, ref, of
        gathering = self._open.get(name)
        if gathering and gathering.fresh.get(number, piece.text) != piece.text:
            if gathering.earlier and gathering.earlier.pieces.get(number) == piece.text:
                return gathering
            self._close(gathering, now)  # the reference has come round again
            gathering = None
        if gathering is None:
            closed, earlier = self._closed.get(name, (now, None))
            earlier = earlier if now - closed < REMEMBERED_SECONDS else None
            gathering = self._open[name] = Gathering(name, of, now, earlier)
        is_repeat = gathering.earlier and gathering.earlier.pieces.get(number) == piece.text
        (gathering.repeats if is_repeat else gathering.fresh)[number] = piece.text
        if of in (len(gathering.fresh), len(gathering.repeats)):
            self._close(gathering, now)
        return gathering

    def close_older(self, opened: float, now: float) -> None:
        """Stop waiting for the messages that began at or before `opened`."""
        while self._open and (oldest := next(iter(self._open.values()))).opened <= opened:
            self._close(oldest, now)

    def close_oldest(self, count: int, now: float) -> None:
        for gathering in list(self._open.values())[:count]:
            self._close(gathering, now)

    def _close(self, gathering: Gathering, now: float) -> None:
        earlier = gathering.earlier.pieces if gathering.earlier else {}
        continues = earlier.keys().isdisjoint(gathering.fresh)
        pieces = (earlier if continues else gathering.repeats) | gathering.fresh
        # A space for a gap, or the words on its two sides would run together.
        text = "".join(
            " " * (place > 0 and number - 1 not in pieces) + pieces[number]
            for place, number in enumerate(sorted(pieces))
        )
        gathering.whole = Whole(text, len(pieces) == gathering.of, pieces)
        del self._open[gathering.name]
        self._forget(gathering.name)
        self._closed[gathering.name] = now, gathering.whole
        self._characters += _size(gathering.name, gathering.whole)
        while len(self._closed) > _REMEMBERED_MESSAGES or self._characters > _REMEMBERED_CHARACTERS:
            self._forget(next(iter(self._closed)))

    def _forget(self, name: object) -> None:
        if closed := self._closed.pop(name, None):
            self._characters -= _size(name, closed[1])


def _size(name: object, whole: Whole) -> int:
    return len(repr(name)) + len(whole.text) + 20 * len(whole.pieces)
