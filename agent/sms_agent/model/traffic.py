"""What passes through this site: for each slot, how many recent wordings had a feature there.

Traffic arrives as summaries, which hold hashes and counts only. The newest ones are in force, so any order and
repetition of summaries give the same counts, and old traffic ages out.
"""

import heapq
import time
import zlib
from collections import Counter
from collections.abc import Iterator

import msgspec
import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.machine import Array
from sms_agent.text import features
from sms_agent.text.columns import Reading

TRAFFIC_WINDOW, TRAFFIC_DAYS = 20_000, 30  # counted texts, and how long they count
SLOTS = 1 << 22
_MOST_COUNTS = 3  # of one wording, so that a flood weighs no more than any regular notice
_MOST_FEATURES = 300  # of one text
_MOST_BYTES = 1 << 24


class TrafficError(SmsFilterError, ValueError):
    """Some bytes are not a summary of traffic."""


class _Summary(msgspec.Struct, array_like=True):
    version: int
    reader: str  # names the settings that made the hashes
    at: float
    texts: int
    slots: bytes  # see `_packed`
    wordings: bytes


class Traffic:
    def __init__(self, reader: str) -> None:
        self.counts: Array = np.zeros(SLOTS, np.uint16)
        self.texts = 0
        self._reader = reader
        self._wordings: Counter[int] = Counter()
        self._held: set[bytes] = set()
        self._by_age: list[tuple[float, bytes]] = []
        self._newest = 0.0
        self._last_aged = (-1.0, b"")  # nothing older may take its place, even if it would fit

    def summaries(self) -> list[bytes]:
        return [summary for _, summary in sorted(self._by_age)]

    def summarise(self, chosen: Iterator[tuple[Reading, Array]], most: int, at: float) -> bytes:
        """Of up to `most` texts, from readings and a mask of the rows that may be counted."""
        slots, wordings, texts = [], Counter[int](), 0
        for reading, mask in chosen:
            rows = reading.texts[mask]
            columns = (
                (rows["bands"][:, :3] & 0xFFFFFF).tolist(),
                rows["first"].tolist(),
                rows["last"].tolist(),
            )
            for bands, first, last, luck in zip(*columns, rows["identity"][:, 0].tolist(), strict=True):
                counted = max(self._wordings[band] + wordings[band] for band in bands)
                # Each further count is four times less likely, so it takes a wording that really recurs.
                if (
                    texts < most
                    and counted < _MOST_COUNTS
                    and hash((luck, at, len(wordings))) % 4**counted == 0
                ):
                    wordings.update(bands)
                    slots.append(
                        _shareable_slots(reading.features[first : min(last, first + _MOST_FEATURES)])
                    )
                    texts += 1
        if not texts:
            return b""
        packed = _packed(np.concatenate(slots)), _packed(np.array(list(wordings.elements())))
        return msgspec.msgpack.encode(_Summary(1, self._reader, at, texts, *packed))

    def absorb(self, summary: bytes) -> None:
        if not summary or summary in self._held:
            return
        try:
            opened = msgspec.msgpack.decode(summary, type=_Summary)
            if opened.version != 1 or opened.reader != self._reader:
                return
            if opened.at >= 0 and (opened.at, summary) <= self._last_aged:
                return
            self._count(opened, 1)
        except (ValueError, zlib.error) as error:
            raise TrafficError(f"this is not a summary of traffic ({error})") from None
        self._held.add(summary)
        heapq.heappush(self._by_age, (opened.at, summary))
        self._newest = max(self._newest, opened.at)
        oldest = min(self._newest, time.time()) - TRAFFIC_DAYS * 86_400  # a clock far ahead wipes nothing
        while self._by_age and (self.texts > TRAFFIC_WINDOW or self._by_age[0][0] < oldest):
            _, aged = self._last_aged = heapq.heappop(self._by_age)
            self._held.remove(aged)
            self._count(msgspec.msgpack.decode(aged, type=_Summary), -1)

    def _count(self, summary: _Summary, step: int) -> None:
        (slots, counts), wordings = (
            np.unique(_unpacked(summary.slots), return_counts=True),
            _unpacked(summary.wordings),
        )
        sound = 0 < summary.texts <= TRAFFIC_WINDOW and len(wordings) == 3 * summary.texts and summary.at >= 0
        if not sound or (len(slots) and (slots[-1] >= SLOTS or counts.max() > summary.texts)):
            raise ValueError("its counts are impossible")
        self.counts[slots] += (step * counts).astype(np.uint16)
        self.texts += step * summary.texts
        for wording in wordings.tolist():
            self._wordings[wording] += step
            if not self._wordings[wording]:
                del self._wordings[wording]


def _shareable_slots(found: Array) -> Array:
    """A short number's own digits could be guessed from their slot, and it may be a one-time code."""
    return np.unique(found[found >> 32 & 255 != features.NUMBER_TEXT] & SLOTS - 1)


def _packed(values: Array) -> bytes:
    """The steps between the sorted values, byte plane by byte plane. Nothing is left of which text had which."""
    steps = np.diff(np.sort(values), prepend=0).astype("<u4")
    return zlib.compress(steps.view(np.uint8).reshape(-1, 4).T[:3].tobytes())


def _unpacked(packed: bytes) -> Array:
    planes = np.frombuffer(zlib.decompressobj().decompress(packed, _MOST_BYTES), np.uint8).reshape(3, -1)
    return np.cumsum(np.array([1, 1 << 8, 1 << 16]) @ planes)
