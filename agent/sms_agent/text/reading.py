"""Python's side of the kernel: hands it texts, and returns copies of what it found."""

import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from weakref import WeakValueDictionary

import msgspec
import numpy as np

from sms_agent.machine import Array, joined
from sms_agent.text.columns import HOST, TEXT, Reading, Token
from sms_agent.text.extraction import NOT_TEXT, extract
from sms_agent.text.features import FAMILIES
from sms_agent.text.knowledge import Knowledge
from sms_agent.text.linguistics import word_rewriter
from sms_agent.text.settings import MAX_TEXT_LENGTH, FeatureSettings, TextError
from sms_agent.text.workspace import new_workspace

_PACKED_AT_ONCE = 2048  # small enough to stay in the processor's cache
_ARRAY_HEADER = {0xDC: 3, 0xDD: 5}
_NO_TABLE, _NO_HOSTS = np.zeros(1, np.uint32), np.zeros(0, HOST)
_PADDING = bytes(16)


class _Bench:
    """A workspace, which one thread uses at a time. Readers with the same knowledge share it."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.workspace, self.lock = new_workspace(knowledge), threading.RLock()
        self._features = self.workspace["features"][0]
        # Rows are copied as plain bytes: NumPy would copy their columns one by one, which is far slower.
        self._texts, self._hosts = (
            memoryview(self.workspace[name][0].view("u1")) for name in ("texts", "hosts")
        )

    def copies(self, texts: int, features: int, hosts: int) -> tuple[Array, Array, Array]:
        return (
            np.frombuffer(bytearray(self._texts[: texts * TEXT.itemsize]), TEXT),
            self._features[:features].copy(),
            np.frombuffer(bytearray(self._hosts[: hosts * HOST.itemsize]), HOST) if hosts else _NO_HOSTS,
        )


_benches: WeakValueDictionary[Knowledge, _Bench] = WeakValueDictionary()


class Reader:
    """Reads texts as one model does."""

    def __init__(self, settings: FeatureSettings, knowledge: Knowledge) -> None:
        self.settings, self.knowledge = settings, knowledge
        self.rewrite = word_rewriter(settings)
        switches = {"pairs": settings.pairs, "numbers": settings.digits, "punctuation": settings.punctuation}
        self._dropped = sum((not switches.get(name, True)) << number for number, name in enumerate(FAMILIES))
        self._bench = _benches.get(knowledge) or _benches.setdefault(knowledge, _Bench(knowledge))

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.settings, self.knowledge)

    def read(self, texts: list[str], wanted: int = 0, by_slot: Array = _NO_TABLE) -> Iterator[Reading]:
        """Some hundreds of texts at a time. `wanted` joins the likes of `columns.WITH_KEYS`.

        If the caller will look the features up in a table, `by_slot`, its cells are fetched while reading goes on.
        """
        bench, slot_mask = self._bench, self.settings.slots - 1
        for done in range(0, len(texts), _PACKED_AT_ONCE):
            part = texts[done : done + _PACKED_AT_ONCE]
            stop = done + len(part)
            packed, at = _pack(list(map(self.as_read, part)) if self.rewrite else part)
            while done < stop:
                with bench.lock:
                    *counts, at = extract(
                        bench.workspace, packed, at, stop - done, slot_mask, self._dropped, wanted, by_slot
                    )
                    found = bench.copies(*counts)
                if at < 0:
                    raise _refusal(texts, done + counts[0], at)
                yield Reading(slice(done, done + counts[0]), *found)
                done += counts[0]

    def columns(self, texts: list[str], wanted: int = 0) -> Array:
        """A row of `columns.TEXT` for each text, without the features."""
        return joined([reading.texts for reading in self.read(texts, wanted)], TEXT)

    def as_read(self, text: str) -> str:
        """The text after stemming and the like, if the settings ask for any."""
        fits = isinstance(text, str) and len(text) <= MAX_TEXT_LENGTH
        return self.rewrite(text) if self.rewrite and fits else text

    def text_at(self, texts: list[str]) -> Callable[[int], str]:
        """For a caller that needs only a few of them as read."""
        return lambda row: self.as_read(texts[row])

    def tokens(self, text: str) -> list[Token]:
        """With their places in `as_read(text)`."""
        with self._bench.lock:
            next(self.read([text]))
            work = self._bench.workspace[0]
            count, normalised = work.token_count, work.text[: work.length].tobytes()
            bounds = places = np.column_stack([work.starts[:count], work.ends[:count]])
            if work.altered:
                encoded = np.frombuffer(self.as_read(text).encode("utf-8", "surrogatepass"), np.uint8)
                places = np.searchsorted(np.flatnonzero(encoded & 0xC0 != 0x80), work.origin[bounds])
            rows = zip(places.tolist(), bounds.tolist(), work.kinds[:count].tolist(), strict=True)
        return [
            Token(start, max(end, start + 1), kind, _as_text(normalised[low:high]))
            for (start, end), (low, high), kind in rows
        ]


def as_list(texts: Any, name: str = "texts") -> list[Any]:
    if type(texts) is list:
        return texts
    if isinstance(texts, str | bytes):
        raise TypeError(f"{name} must be a sequence of strings; put a single one in a list")
    return list(texts)


def whole_characters(text: str) -> str:
    """Replace each half of an emoji that was cut in two."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _as_text(normalised: bytes) -> str:
    return unicodedata.normalize("NFC", normalised.decode(errors="ignore")).lower()


_encoder = msgspec.msgpack.Encoder(
    enc_hook=lambda value: str.__str__(value) if isinstance(value, str) else None
)


def _pack(texts: Sequence[object]) -> tuple[Array, int]:
    """The texts as length-prefixed UTF-8, and where the first begins. MessagePack does that in one C call."""
    try:
        packed = _encoder.encode(texts)
    except UnicodeEncodeError:
        packed = _encoder.encode([whole_characters(t) if isinstance(t, str) else t for t in texts])
    return np.frombuffer(packed + _PADDING, np.uint8), _ARRAY_HEADER.get(packed[0], 1)


def _refusal(texts: list[str], index: int, cause: int) -> Exception:
    if cause == NOT_TEXT:
        return TypeError(f"text {index} is {type(texts[index]).__name__}, not str")
    return TextError(f"text {index} has {len(texts[index]):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
