"""Joins the parts of long messages, in whatever order they come."""

from collections import OrderedDict

import msgspec

MOST_PARTS = 255
REMEMBERED_SECONDS = 60.0
_REMEMBERED_MESSAGES = 20_000
_REMEMBERED_CHARACTERS = 4_000_000

Pieces = dict[int, str]  # by number


class Part(msgspec.Struct, frozen=True, gc=False):
    ref: str
    number: int  # from 1
    of: int


class Piece(msgspec.Struct, frozen=True, gc=False):
    """A part's text, and all that says which message it belongs to."""

    sender: str | None
    recipient: str | None
    account: str | None
    part: Part
    text: str


class Whole(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A long message, or as much of it as came."""

    text: str
    complete: bool
    pieces: Pieces


class Gathering(msgspec.Struct, eq=False, gc=False):
    """The parts that have come under one reference. It is closed once it has a `whole`."""

    name: tuple[str | None, str | None, str | None, str, int]
    of: int
    opened: float
    earlier: Whole | None  # the last message under this reference
    fresh: Pieces = {}
    repeats: Pieces = {}  # the same as the earlier message's
    whole: Whole | None = None
    marks: dict[object, int] = {}  # the caller's own, such as where it found the parts

    def whole_of(self, piece: Piece) -> Whole:
        """A repeat that a new part has displaced belongs to the earlier message."""
        assert self.whole
        is_ours = self.whole.pieces[piece.part.number] == piece.text
        return self.whole if is_ours or not self.earlier else self.earlier


class Joiner:
    """A closed message is remembered for a while, so that a late or repeated part still finds the rest."""

    def __init__(self) -> None:
        self._open: OrderedDict[object, Gathering] = OrderedDict()
        self._closed: OrderedDict[object, tuple[float, Whole, int]] = OrderedDict()
        self._characters = 0

    def __len__(self) -> int:
        return len(self._open)

    def add(self, piece: Piece, now: float) -> Gathering:
        ref, number, of = msgspec.structs.astuple(piece.part)
        name = piece.sender, piece.recipient, piece.account, ref, of
        gathering = self._open.get(name)
        if gathering and gathering.fresh.get(number, piece.text) != piece.text:
            if gathering.earlier and gathering.earlier.pieces.get(number) == piece.text:
                return gathering
            self._close(gathering, now)  # the reference has come round again
            gathering = None
        if gathering is None:
            closed, earlier, _ = self._closed.get(name, (now, None, 0))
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
        pieces, name = gathering.fresh, gathering.name
        if gathering.earlier:
            continues = gathering.earlier.pieces.keys().isdisjoint(pieces)
            pieces = (gathering.earlier.pieces if continues else gathering.repeats) | pieces
        text, last = "", 0
        for number in sorted(pieces):
            # A space for a gap, or the words on its two sides would run together.
            text, last = text + " " * (0 < last < number - 1) + pieces[number], number
        gathering.whole = Whole(text, len(pieces) == gathering.of, pieces)
        del self._open[name]

        size = sum(map(len, filter(None, name[:4]))) + len(text) + 20 * (1 + len(pieces))
        self._characters += size - self._closed.pop(name, (0, 0, 0))[2]
        self._closed[name] = now, gathering.whole, size
        while len(self._closed) > _REMEMBERED_MESSAGES or self._characters > _REMEMBERED_CHARACTERS:
            self._characters -= self._closed.popitem(last=False)[1][2]
