"""What a batch can be counted by: a column of keys for each of account, sender, recipient, campaign and domain."""

import time
from collections.abc import Sequence
from functools import cache, cached_property
from operator import itemgetter

import mmh3
import numpy as np

from sms_agent.engine import Messages
from sms_agent.machine import Array
from sms_agent.model import senders
from sms_agent.model.block_lists import among
from sms_agent.text import new_reader
from sms_agent.text.columns import HOST, TEXT, WITH_HOSTS, WITH_KEYS
from sms_agent.text.hashing import LOW32
from sms_agent.text.knowledge import SUFFIX


def key_of(name: str) -> int:
    return mmh3.hash64(name.encode(errors="replace"))[0]


def plain(parties: Sequence[str | None]) -> list[bytes]:
    """Senders or recipients, however the gateway writes them: `+44 77`, `004477` and `4477` agree."""
    bare = senders.without_channels(senders.folded(parties))
    return senders.international(bare, None).replace(b"\0+", b"\0").split(b"\0")[1:-1]


class Subjects:
    """A key is 0 where a message has no such thing. Every agent gets the same keys, whatever its model."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages

    @cached_property
    def times(self) -> Array:
        """In milliseconds. A record with no time, or one in the future, counts as of now."""
        now = round(time.time() * 1000)
        times = np.array(self._messages.times or [now] * len(self._messages), np.int64)
        return np.where(times < 0, now, np.minimum(times, now))

    @property
    def texts(self) -> Array:
        """Of `text.columns.TEXT`."""
        return self._read[0]

    @property
    def domains(self) -> Array:
        """Of `text.columns.HOST`: the registered domain of each text's first link."""
        return self._read[1]

    def keys(self, part: str) -> Array:
        """`part` is as in a limit's `by`."""
        if part == "campaign":
            return np.asarray(self.texts["template"] ^ self.texts["contacts"])
        if part == "domain":
            return np.asarray(self.domains["key"])
        role, _, digits = part.partition(":")
        column = getattr(self._messages, f"{role}s") or [None] * len(self._messages)
        if role == "account":
            known = {name: key_of(name) if name else 0 for name in set(column)}
            return np.fromiter(map(known.__getitem__, column), np.int64, len(column))
        names = map(itemgetter(slice(int(digits))), plain(column)) if digits else plain(column)
        return np.fromiter(map(itemgetter(0), map(mmh3.hash64, names)), np.int64, len(column))  # b"" gives 0

    @cached_property
    def _read(self) -> tuple[Array, Array]:
        texts, domains = np.zeros(len(self._messages), TEXT), np.zeros(len(self._messages), HOST)
        for reading in new_reader().read(self._messages.texts, WITH_KEYS | WITH_HOSTS):
            texts[reading.rows] = reading.texts
            if len(hosts := reading.hosts):
                hosts = hosts[hosts["is_whole"] | ~among(_public_suffixes(), hosts["key"] & LOW32)]
                rows, shortest = np.unique(hosts["text"], return_index=True)
                domains[reading.rows.start + rows] = hosts[shortest]
        return texts, domains


@cache
def _public_suffixes() -> Array:
    """The hashes of `uk`, `co.uk` and their like, in order."""
    table = new_reader().knowledge.tables["domains"]
    return np.sort(table[table & SUFFIX != 0] >> 16)
