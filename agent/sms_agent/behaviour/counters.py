"""Counts by key in a table of fixed size. When it is full it forgets small counts; it never counts too many."""

import numpy as np

from sms_agent.machine import Array

COUNT = np.dtype([("key", "<i8"), ("count", "<u4"), ("expires", "<u4")])  # in seconds since the epoch

_WAYS = 4


def mixed(keys: Array, more: Array | int) -> Array:
    """A hash of both, with SplitMix64's constants."""
    bits = (keys * 0x2545F4914F6CDD1D + more).view(np.uint64)
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return np.asarray(bits ^ bits >> 31).view(np.int64)


class Counters:
    """The default has room for two million counts in 32 MB, of which only the pages in use take memory."""

    def __init__(self, sets: int = 1 << 19) -> None:
        self._keys = np.zeros((sets, _WAYS), np.int64)
        self._counts, self._expires = (np.zeros((sets, _WAYS), np.uint32) for _ in range(2))

    def get(self, keys: Array) -> Array:
        sets = keys % len(self._keys)
        return np.asarray((self._counts[sets] * (self._keys[sets] == keys[..., None])).sum(-1, np.int64))

    def add(self, counts: Array, now: int) -> None:
        """`counts` is of COUNT. A new key takes the place of one that has expired, or else of the smallest."""
        while len(counts):
            sets, first = np.unique(counts["key"] % len(self._keys), return_index=True)
            turn, counts = counts[first], np.delete(counts, first)
            same = self._keys[sets] == turn["key"][:, None]
            held = self._counts[sets].astype(np.int64)
            worth = np.where(self._expires[sets] < now, held > 0, held + 1)
            ways = np.where(same, -1, worth).argmin(axis=1)
            self._counts[sets, ways] = (held * same).sum(axis=1) + turn["count"]
            self._keys[sets, ways], self._expires[sets, ways] = turn["key"], turn["expires"]
