"""Reads a batch of records into columns, running no Python code for a record that is plain JSON."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from itertools import compress, filterfalse, repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sms_agent.bus import Headers
from sms_agent.engine import MISSING_PARTS, UNDECODED, Messages
from sms_agent.parts import Part, Piece, Whole
from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.decisions import with_whole_text
from sms_agent.wire.formats import Format, as_name, joinable
from sms_agent.wire.parsing import MAX_NESTING, Unreadable, is_utf8

_FEW = 8  # records, for which the short cut costs more to set up than it saves
_ABSENT = msgspec.Raw()
_NO_ID = (_ABSENT, msgspec.Raw(b"null"), msgspec.Raw(b'""'))
_NAMES = {"senders": "sender", "accounts": "account", "recipients": "recipient"}  # a column's role


class _Part(msgspec.Struct, gc=False):
    ref: str | int
    number: int
    of: int


_LEAVES: dict[str, tuple[Any, Any]] = {
    "id": (msgspec.Raw, _ABSENT),
    "text": (str, msgspec.NODEFAULT),
    "part": (_Part | None, None),
    **dict.fromkeys(_NAMES.values(), (str | int | None, None)),
}


@dataclass
class Inbound:
    """A column for each thing known of a batch's records. Rows that have no message hold fillers."""

    documents: list[Any]  # the message, as JSON
    ids: list[Any]  # as JSON; empty if it has none
    texts: list[str]
    names: dict[str, Any]  # the columns of the senders, accounts and recipients that were asked for
    longest: int = 0  # no document has more bytes
    pieces: dict[int, Piece] = field(default_factory=dict)
    undecoded: set[int] = field(default_factory=set)
    unreadable: dict[int, Unreadable] = field(default_factory=dict)
    null: list[int] = field(default_factory=list)
    wholes: dict[int, Whole] = field(default_factory=dict)

    def join(self, wholes: dict[int, Whole]) -> None:
        """Have each of these rows judged as its whole message."""
        self.wholes = wholes
        for row, whole in wholes.items():
            self.texts[row] = whole.text
            self.documents[row] = with_whole_text(self.documents[row], whole.text)
            self.longest = max(self.longest, len(self.documents[row]))

    def only(self, rows: list[int]) -> Inbound:
        """`rows` are in order."""
        documents, ids, texts = (_take(column, rows) for column in (self.documents, self.ids, self.texts))
        names = {name: _take(column, rows) for name, column in self.names.items()}
        kept = Inbound(documents, ids, texts, names, self.longest)
        if noted := [*self.undecoded, *self.unreadable, *self.null, *self.wholes]:
            places = zip(noted, np.searchsorted(rows, noted).tolist(), strict=True)
            kept._note(self, {row: at for row, at in places if at < len(rows) and rows[at] == row})
        return kept

    def extend(self, more: Inbound) -> None:
        self._note(more, dict(enumerate(range(len(self.texts), len(self.texts) + len(more.texts)))))
        self.documents += more.documents
        self.ids += more.ids
        self.texts += more.texts
        for name, column in self.names.items():
            column += more.names[name]
        self.longest = max(self.longest, more.longest)

    def _note(self, other: Inbound, places: Mapping[int, int]) -> None:
        """Take over what is known of some of the other's rows, which have these places here."""
        self.undecoded |= {places[row] for row in other.undecoded if row in places}
        self.unreadable |= {places[row]: why for row, why in other.unreadable.items() if row in places}
        self.null += [places[row] for row in other.null if row in places]
        self.wholes |= {places[row]: whole for row, whole in other.wholes.items() if row in places}

    def messages(self, times: list[int] | None) -> tuple[Messages, NDArray[np.intp] | None]:
        """Each message once, and if any came in parts, the message of each row."""
        if not self.wholes:
            return Messages(self.texts, times=times, marks={UNDECODED: [*self.undecoded]}, **self.names), None
        leaders = np.arange(len(self.texts))
        first_rows = {whole: row for row, whole in self.wholes.items()}
        leaders[list(self.wholes)] = list(map(first_rows.__getitem__, self.wholes.values()))
        distinct, of_row = np.unique(leaders, return_inverse=True)
        rows = distinct.tolist()
        marks = {
            UNDECODED: of_row[[*self.undecoded]].tolist(),
            MISSING_PARTS: of_row[[row for whole, row in first_rows.items() if not whole.complete]].tolist(),
        }
        names: dict[str, Any] = {name: _take(column, rows) for name, column in self.names.items()}
        return Messages(
            _take(self.texts, rows), times=times and _take(times, rows), marks=marks, **names
        ), of_row


class BatchDecoder:
    """Lets msgspec pick the fields out of each record, and leaves the unusual ones to `Format.read`."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._paths = format.paths[0]._asdict()
        self._decoders: dict[tuple[str, ...], msgspec.json.Decoder[Any] | None] = {}

    def read(
        self,
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
        needs: Collection[str] = (),
    ) -> Inbound:
        """`needs` names the columns to fill besides the ids and the texts."""
        unusual: Iterable[int]
        columns = tuple(column for column in _NAMES if column in needs)
        if len(values) > _FEW and (decoder := self._decoder(columns)):
            inbound, unusual = self._read_directly(decoder, self._documents(values, headers), columns)
        else:
            count = len(values)
            names: dict[str, list[str | None]] = {column: [None] * count for column in columns}
            inbound, unusual = Inbound([b""] * count, [b""] * count, [""] * count, names), range(count)
        for row in unusual:
            self._read_one(inbound, row, values[row], (headers and headers[row]) or ())
        return inbound

    def _decoder(self, columns: tuple[str, ...]) -> msgspec.json.Decoder[Any] | None:
        if columns not in self._decoders:
            paths = {
                role: self._paths[role] for role in ("id", "text", "part", *map(_NAMES.__getitem__, columns))
            }
            is_direct = self._format.codec.is_literal and _are_separate(paths.values())
            self._decoders[columns] = msgspec.json.Decoder(_shape(paths)) if is_direct else None
        return self._decoders[columns]

    def _documents(self, values: Sequence[Any], headers: Sequence[Headers | None] | None) -> list[bytes]:
        """Empty for a record that has none."""
        codec = self._format.codec
        if codec.is_json:
            return list(values) if all(values) else [value or b"" for value in values]
        documents = []
        for value, its_headers in zip(values, headers or repeat(None), strict=False):
            try:
                documents.append(codec.document(value, its_headers or ()) if value else b"")
            except Unreadable:
                documents.append(b"")
        return documents

    def _read_directly(
        self, decoder: msgspec.json.Decoder[Any], documents: list[bytes], columns: tuple[str, ...]
    ) -> tuple[Inbound, list[int]]:
        parsed, failed = _parse_each(decoder, documents)
        ids, texts = self._column(parsed, "id"), self._column(parsed, "text")
        if _NO_ID[1] in ids or _NO_ID[2] in ids:
            ids = [b"" if identity in _NO_ID else identity for identity in ids]
        names = {column: _as_names(self._column(parsed, _NAMES[column])) for column in columns}
        lengths = _lengths(documents)
        inbound = Inbound(documents, ids, texts, names, int(lengths.max(initial=0)))
        unusual = {*failed, *_suspects(documents, lengths, texts)}
        if any(parts := self._column(parsed, "part")):
            rows = [row for row in compress(range(len(parts)), parts) if row not in unusual]
            unusual.update(self._read_pieces(inbound, rows))
        return inbound, sorted(unusual)

    def _read_pieces(self, inbound: Inbound, rows: list[int]) -> list[int]:
        """A part needs every name. Returns the rows that it could not read."""
        if not (decoder := self._decoder(tuple(_NAMES))):
            return rows
        parsed, failed = _parse_each(decoder, _take(inbound.documents, rows))
        names = (_as_names(self._column(parsed, role)) for role in ("sender", "recipient", "account"))
        for row, given, sender, recipient, account in zip(
            rows, self._column(parsed, "part"), *names, strict=True
        ):
            text = inbound.texts[row]
            if given and (part := joinable(Part(str(given.ref), given.number, given.of), text)):
                inbound.pieces[row] = Piece(sender, recipient, account, part, text)
        return _take(rows, failed)

    def _column(self, parsed: list[Any], role: str) -> list[Any]:
        parents = self._paths[role].split(".")[:-1]
        return list(map(attrgetter(".".join([*map(_attribute, parents), role])), parsed))

    def _read_one(self, inbound: Inbound, row: int, value: bytes | None, headers: Headers) -> None:
        if value is None:
            inbound.null.append(row)
            return
        try:
            inbound.documents[row], fields = self._format.read(value, headers)
        except Unreadable as refusal:
            inbound.unreadable[row] = refusal.with_traceback(None)
            return
        inbound.ids[row] = b"" if fields.id is None else msgspec.json.encode(fields.id)
        inbound.longest = max(inbound.longest, len(inbound.documents[row]))
        inbound.texts[row] = fields.text
        for column, names in inbound.names.items():
            names[row] = getattr(fields, _NAMES[column])
        if piece := fields.piece:
            inbound.pieces[row] = piece
        if fields.undecoded:
            inbound.undecoded.add(row)


def _take(column: list[Any], rows: list[int]) -> list[Any]:
    return list(map(column.__getitem__, rows))


def _as_names(column: list[Any]) -> list[str | None]:
    return list(map(as_name, column)) if int in set(map(type, column)) else column


class _Filler:
    """Stands in for a record that did not parse, whatever the path to its fields."""

    id, text = _ABSENT, ""
    sender = account = recipient = part = None

    def __getattr__(self, _: str) -> _Filler:
        return self


_FILLER = _Filler()


def _parse_each(decoder: msgspec.json.Decoder[Any], documents: list[bytes]) -> tuple[list[Any], list[int]]:
    parsed: list[Any] = []
    failed = []
    attempts = map(decoder.decode, documents)
    while len(parsed) < len(documents):
        try:
            parsed.extend(attempts)  # keeps what came before an error, and resumes after it
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            failed.append(len(parsed))
            parsed.append(_FILLER)
    return parsed, failed


def _suspects(documents: list[bytes], lengths: NDArray[np.int64], texts: list[str]) -> list[int]:
    """Rows that may be too long, too deep or not UTF-8: msgspec checks none of that in fields it skips."""
    rows: list[int] = np.flatnonzero(lengths > MAX_TEXT_LENGTH).tolist()
    # Each level of nesting takes two bytes outside the text, and most records have too few there.
    roomy = lengths - _lengths(texts) > 2 * MAX_NESTING
    joined = np.frombuffer(b"".join(compress(documents, roomy.tobytes())), np.uint8)
    openings = np.flatnonzero(joined | 0x20 == ord("{"))  # "[" too
    opened = np.diff(np.searchsorted(openings, np.cumsum(lengths[roomy])), prepend=0)
    rows += np.flatnonzero(roomy)[opened > MAX_NESTING].tolist()

    beyond_ascii = list(filterfalse(bytes.isascii, documents))
    if not is_utf8(b"\n".join(beyond_ascii)):
        rows += [row for row, document in enumerate(documents) if not is_utf8(document)]
    return rows


def _lengths(column: Sequence[Sized]) -> NDArray[np.int64]:
    return np.fromiter(map(len, column), np.int64, len(column))


def _are_separate(paths: Collection[str]) -> bool:
    """Whether no path leads to, or through, another's field; and none indexes a list."""
    ended = [path + "." for path in paths]
    overlap = sum(one.startswith(other) for one in ended for other in ended) > len(ended)
    return not overlap and all(step.replace("-", "_").isidentifier() for p in paths for step in p.split("."))


def _attribute(name: str) -> str:
    return "in_" + name.encode().hex()


def _shape(paths: Mapping[str, str]) -> type[msgspec.Struct]:
    """A struct that holds only the wanted fields, each named for its role, nested as the paths say."""
    fields: list[Any] = []
    nested: dict[str, dict[str, str]] = {}
    for role, path in paths.items():
        name, _, rest = path.partition(".")
        if rest:
            nested.setdefault(name, {})[role] = rest
        else:
            kind, default = _LEAVES[role]
            fields.append((role, kind, msgspec.field(default=default, name=name)))
    for name, inner in nested.items():
        shape = _shape(inner)
        absent = msgspec.NODEFAULT if "text" in inner else shape
        fields.append((_attribute(name), shape, msgspec.field(default_factory=absent, name=name)))  # type: ignore[arg-type]
    return msgspec.defstruct("Message", fields, kw_only=True, gc=False)
