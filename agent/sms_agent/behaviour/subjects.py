"""What a batch can be counted by: a column of keys for each of account, sender, recipient, campaign and domain."""

import time
from collections.abc import Sequence
from functools import cached_property

import mmh3
import numpy as np

from sms_agent.engine import Messages
from sms_agent.machine import Array, entry
from sms_agent.model import senders
from sms_agent.text.hashing import chain, hash128, mix

_PADDING = bytes(16)


def key_of(name: str | bytes) -> int:
    """0 for an empty one."""
    return mmh3.hash64(name.encode(errors="replace") if isinstance(name, str) else name)[0]


def plain(parties: Sequence[str | None]) -> bytes:
    """Senders or recipients between zero bytes, however they are written: `+44 77`, `004477` and `4477` agree."""
    bare = senders.without_channels(senders.folded(parties))
    return senders.international(bare, None).translate(None, b"+")


def times_of(messages: Messages) -> Array:
    """In milliseconds. A record with no time, or one in the future, counts as of now."""
    now = round(time.time() * 1000)
    times = np.fromiter(messages.times or [now] * len(messages), np.int64, len(messages))
    return np.where(times < 0, now, np.minimum(times, now))


class Subjects:
    """`texts` has a row of `text.columns.TEXT` for each message. A key is 0 where a message has no such thing."""

    def __init__(self, messages: Messages, texts: Array) -> None:
        self._messages, self._texts = messages, texts
        self._keys: dict[str, Array] = {}

    @cached_property
    def times(self) -> Array:
        return times_of(self._messages)

    def combined(self, seed: int, parts: Sequence[str]) -> Array:
        """`parts` are as in a limit's `by`."""
        keys = np.full(len(self._messages), seed)
        for part in parts:
            if part not in self._keys:
                self._keys[part] = self._keys_of(part)
            _combine(keys, self._keys[part])
        return keys

    def _keys_of(self, part: str) -> Array:
        if part == "campaign":
            return self._texts["template"] ^ self._texts["contacts"]
        if part == "domain":
            return self._texts["domain"].copy()
        role, _, digits = part.partition(":")
        column = getattr(self._messages, f"{role}s") or [None] * len(self._messages)
        names = senders.joined(column).encode(errors="replace") if role == "account" else plain(column)
        keys = np.empty(len(column), np.int64)
        _hash_each(senders.as_array(names + _PADDING), int(digits or len(names)), keys)
        return keys


@entry
def _hash_each(names: Array, longest: int, keys: Array) -> None:
    """`key_of` the opening of each name."""
    start = end = 1
    for number in range(len(keys)):
        while names[end]:
            end += 1
        keys[number] = hash128(names, start, min(end, start + longest), 0)[0]
        start = end = end + 1


@entry
def _combine(keys: Array, more: Array) -> None:
    for number in range(len(keys)):
        keys[number] = mix(chain(keys[number], more[number])) if keys[number] and more[number] else 0
