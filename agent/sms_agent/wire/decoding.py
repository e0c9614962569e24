"""Reads a batch of records into columns, running no Python code for a record that is plain JSON."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.formats import Format, Paths, sender_text
from sms_agent.wire.parsing import MAX_NESTING, Unreadable, is_utf8

_ABSENT = msgspec.Raw()
_NO_ID = (_ABSENT, msgspec.Raw(b"null"), msgspec.Raw(b'""'))
_LEAVES = {
    "id": (msgspec.Raw, _ABSENT),
    "sender": (str | int | None, None),
    "text": (str, msgspec.NODEFAULT),
}


@dataclass
class Inbound:
    """A column for each thing known of a batch's records. Rows that have no message hold fillers."""

    documents: list[Any]  # the message, as JSON
    ids: list[Any]  # as JSON; empty if it has none
    texts: list[str]
    senders: list[str | None] | None
    longest: int = 0  # no document has more bytes
    unreadable: dict[int, Unreadable] = field(default_factory=dict)
    null: list[int] = field(default_factory=list)

    def only(self, mask: bytes) -> "Inbound":
        documents, ids, texts = (list(compress(c, mask)) for c in (self.documents, self.ids, self.texts))
        return Inbound(
            documents, ids, texts, self.senders and list(compress(self.senders, mask)), self.longest
        )


class BatchDecoder:
    """Lets msgspec pick the fields out of each record, and leaves the unusual ones to `Format.read`."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._paths = format.paths[0]
        # Jasmin's text depends on another field, and raw text is not JSON.
        self._direct = format.layout.format in ("json", "twilio") and _are_separate(self._paths)
        if self._direct:
            wanted = {"id": self._paths.id, "text": self._paths.text}
            self._without_senders = msgspec.json.Decoder(_shape(wanted))
            self._with_senders = msgspec.json.Decoder(_shape(wanted | {"sender": self._paths.sender}))

    def read(self, values: Sequence[bytes | None], with_senders: bool) -> Inbound:
        unusual: Iterable[int]
        if self._direct:
            inbound, unusual = self._read_directly(values, with_senders)
        else:
            count = len(values)
            senders: list[str | None] | None = [None] * count if with_senders else None
            inbound, unusual = Inbound([b""] * count, [b""] * count, [""] * count, senders), range(count)
        for row in unusual:
            self._read_one(inbound, row, values[row])
        return inbound

    def _read_directly(self, values: Sequence[bytes | None], with_senders: bool) -> tuple[Inbound, list[int]]:
        documents: list[Any] = list(values) if all(values) else [value or b"" for value in values]
        parsed, failed = _parse_each(self._with_senders if with_senders else self._without_senders, documents)
        ids, texts = self._column(parsed, "id"), self._column(parsed, "text")
        if _NO_ID[1] in ids or _NO_ID[2] in ids:
            ids = [b"" if identity in _NO_ID else identity for identity in ids]
        senders = self._column(parsed, "sender") if with_senders else None
        if senders and int in set(map(type, senders)):
            senders = list(map(sender_text, senders))
        lengths = _lengths(documents)
        inbound = Inbound(documents, ids, texts, senders, int(lengths.max(initial=0)))
        return inbound, sorted({*failed, *_suspects(documents, lengths, texts)})

    def _column(self, parsed: list[Any], role: str) -> list[Any]:
        parents = getattr(self._paths, role).split(".")[:-1]
        return list(map(attrgetter(".".join([*map(_attribute, parents), role])), parsed))

    def _read_one(self, inbound: Inbound, row: int, value: bytes | None) -> None:
        if value is None:
            inbound.null.append(row)
            return
        try:
            inbound.documents[row], fields = self._format.read(value)
        except Unreadable as refusal:
            inbound.unreadable[row] = refusal.with_traceback(None)
            return
        inbound.ids[row] = b"" if fields.id is None else msgspec.json.encode(fields.id)
        inbound.longest = max(inbound.longest, len(inbound.documents[row]))
        inbound.texts[row] = fields.text
        if inbound.senders is not None:
            inbound.senders[row] = fields.sender


class _Filler:
    """Stands in for a record that did not parse, whatever the path to its fields."""

    id, sender, text = _ABSENT, None, ""

    def __getattr__(self, _: str) -> "_Filler":
        return self


_FILLER = _Filler()


def _parse_each(decoder: msgspec.json.Decoder[Any], documents: list[bytes]) -> tuple[list[Any], list[int]]:
    parsed: list[Any] = []
    failed = []
    attempts = map(decoder.decode, documents)
    while len(parsed) < len(documents):
        try:
            parsed.extend(attempts)  # keeps what came before an error, and resumes after it
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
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


def _are_separate(paths: Paths) -> bool:
    """Whether no path leads to, or through, another's field; and none indexes a list."""
    ended = [path + "." for path in paths]
    overlap = sum(one.startswith(other) for one in ended for other in ended) > len(ended)
    return not overlap and all(step.replace("-", "_").isidentifier() for p in paths for step in p.split("."))


def _attribute(name: str) -> str:
    return "in_" + name.encode().hex()


def _shape(paths: dict[str, str]) -> type[msgspec.Struct]:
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
    fields += [(_attribute(name), _shape(inner), msgspec.field(name=name)) for name, inner in nested.items()]
    return msgspec.defstruct("Message", fields, kw_only=True, gc=False)
