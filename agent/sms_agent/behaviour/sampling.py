"""Turns a sample of one process's messages into sightings: hashes and counts that are worth sharing."""

import heapq
import random
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import repeat
from typing import NamedTuple

import msgspec
import numpy as np

from sms_agent.behaviour.ruling import has_signal
from sms_agent.behaviour.subjects import key_of, plain, times_of
from sms_agent.engine import WOULD_BLOCK, Decisions, Messages
from sms_agent.text.columns import WITH_KEYS
from sms_agent.text.reading import Reader, whole_characters

_SAMPLE = 1000  # messages, between two summaries
_WORTH_SHARING = 3  # of one key, so that one-off texts and senders cost nothing
_MOST_WAITING, _MOST_RIPE, _MOST_EXAMPLES = 20_000, 1_000, 5_000
_LONGEST_READ, _LONGEST_TEXT, _LONGEST_NAME = (
    1600,
    480,
    64,
)  # characters: ten parts are read, and three are kept
_PREFIX_DIGITS, _ORDINARY_DIGITS = 7, 8


class Kind(IntEnum):
    """What is counted. Where several stand out at once, the earliest names the incident."""

    WORDING, DOMAIN, PREFIX, ACCOUNT, SENDER, LIMIT = range(6)


class Sighting(msgspec.Struct, array_like=True, gc=False):
    kind: Kind
    key: int
    time: int  # of the newest, in milliseconds
    account: int  # the newest one's key
    sampled: int = 0
    messages: int = 0  # that those stand for
    blocked: int = 0
    senders: int = 0  # one of 63 bits for each


@dataclass(slots=True)
class Example:
    """A message behind a key. It stays in this process, unless it becomes an alert's sample."""

    text: str
    account: str | None
    sender: str | None
    wording: int = 0
    domain: int = 0
    name: str = ""  # of a domain, a prefix or a limit


class _Row(NamedTuple):
    text: str
    account: str | None
    sender: str | None
    recipient: str | None
    time: int
    blocked: bool
    is_code: bool
    wording: int  # of the whole text


class Sampler:
    _reader: Reader  # the model's, so that a sighting has the keys that a batch's facts have

    def __init__(self, seed: int | None = None) -> None:
        self.examples: OrderedDict[int, Example] = OrderedDict()
        self._rows: list[_Row] = []
        self._stride, self._skip = 1, 0
        self._chance = random.Random(seed)
        self._waiting: OrderedDict[int, Sighting] = OrderedDict()  # too small to share
        self._ripe: dict[tuple[int, int], Sighting] = {}  # by key and minute

    def add(self, decisions: Decisions) -> None:
        """Keeps an even sample, of a size that no load changes."""
        messages, verdicts, self._reader = decisions.messages, decisions.verdicts, decisions.model.base.reader
        while len(self._rows) + len(messages) // self._stride > _SAMPLE:
            self._rows, self._stride = self._rows[self._chance.randrange(3) :: 3], 3 * self._stride
        chosen = slice(self._skip, None, self._stride)
        self._skip = (self._skip - len(messages)) % self._stride
        if not (rows := range(len(messages))[chosen]):
            return
        sample = messages.sample(rows)
        texts = (text[:_LONGEST_READ] for text in sample.texts)
        names = (
            map(_shortened, column or repeat(None))
            for column in (sample.accounts, sample.senders, sample.recipients)
        )
        times = sample.times or repeat(-1)
        blocked = (verdicts.spam | has_signal(verdicts, WOULD_BLOCK))[chosen].tolist()
        code = verdicts.categories.index("code") if "code" in verdicts.categories else -1
        codes = map(code.__eq__, verdicts.category_code[chosen].tolist())
        wordings = decisions.facts.texts["template"][chosen].tolist()
        self._rows += map(_Row._make, zip(texts, *names, times, blocked, codes, wordings, strict=False))

    def add_excess(self, decisions: Decisions, limit: str, over: np.ndarray) -> None:
        """These rows were over a limit."""
        messages = decisions.messages.sample([int(over[-1])])
        account, sender = (
            _shortened(column[0]) if column else None for column in (messages.accounts, messages.senders)
        )
        key, time = key_of(f"limit {limit}"), int(times_of(messages)[0])
        sighting = self._ripe.get((key, time // 60_000)) or Sighting(Kind.LIMIT, key, time, 0)
        sighting.sampled, sighting.messages = sighting.sampled + len(over), sighting.messages + len(over)
        self._ripen(sighting, Example(messages.texts[0], account, sender, name=limit))

    def sightings(self, most: int) -> list[Sighting]:
        """The largest of those that have become worth sharing. The others go on growing."""
        rows, weight = self._rows, self._stride
        self._rows, self._stride, self._skip = [], 1, 0
        for row, time, account, sender, keys in _keyed(rows, self._reader) if rows else ():
            for kind, key, example in keys:
                ripe = self._ripe.get((key, time // 60_000))
                sighting = ripe or self._waiting.pop(key, None) or Sighting(kind, key, time, account)
                sighting.time, sighting.account = time, account
                sighting.sampled += 1
                sighting.messages += weight
                sighting.blocked += weight * row.blocked
                sighting.senders |= 1 << sender % 63 if kind <= Kind.DOMAIN else 0
                if sighting.sampled < _WORTH_SHARING:
                    self._waiting[key] = sighting
                elif not ripe or sighting.sampled.bit_count() == 1:  # now and then, a newer example
                    self._ripen(sighting, example)
        largest = heapq.nlargest(_MOST_RIPE, self._ripe.items(), lambda item: item[1].sampled)
        self._ripe = dict(largest[most:])
        while len(self._waiting) > _MOST_WAITING:
            self._waiting.popitem(last=False)
        return [sighting for _, sighting in largest[:most]]

    def _ripen(self, sighting: Sighting, example: Example) -> None:
        self._ripe[sighting.key, sighting.time // 60_000] = sighting
        example.text = example.text[:_LONGEST_TEXT]
        self.examples[sighting.key] = example
        self.examples.move_to_end(sighting.key)
        if len(self.examples) > _MOST_EXAMPLES:
            self.examples.popitem(last=False)


def _shortened(name: str | None) -> str | None:
    return name and name[:_LONGEST_NAME]


def _keyed(
    rows: list[_Row], reader: Reader
) -> Iterator[tuple[_Row, int, int, int, list[tuple[Kind, int, Example]]]]:
    """Each row with its time, its account's and sender's keys, and all that it counts toward."""
    texts, accounts, senders, recipients, times, *_ = map(list, zip(*rows, strict=True))
    read = reader.columns(texts, WITH_KEYS)
    columns = (
        times_of(Messages(texts, times=times)).tolist(),
        (key_of(account or "") for account in accounts),
        plain(senders).split(b"\0")[1:-1],
        plain(recipients).split(b"\0")[1:-1],
        read[["everyday", "carries_code", "shared_domain", "domain"]].tolist(),
        read["domain_place"].tolist(),
    )
    for row, time, account, number, recipient, found, (start, end) in zip(rows, *columns, strict=True):
        (everyday, carries_code, shared, domain), wording, sender = found, row.wording, key_of(number)
        domain, is_code = 0 if shared else domain, row.is_code or carries_code
        facts = row.text, row.account, row.sender, wording, domain
        example = Example(*facts)
        keys = [(Kind.ACCOUNT, account, example)]  # 0 stands for all that have no account
        if sender:
            keys.append((Kind.SENDER, sender ^ 1, example))  # a sender may have an account's name
        if number.isdigit() and len(number) >= _ORDINARY_DIGITS and not (everyday or row.is_code):
            keys.append((Kind.WORDING, wording, example))
            if domain:
                name = whole_characters(reader.as_read(row.text)).encode()[start:end].decode(errors="ignore")
                keys.append((Kind.DOMAIN, domain, Example(*facts, name)))
        if is_code and recipient.isdigit() and len(recipient) > _PREFIX_DIGITS:
            prefix = recipient[:_PREFIX_DIGITS].decode()
            keys.append((Kind.PREFIX, account ^ key_of(prefix), Example(*facts, prefix)))
        yield row, time, account, sender, keys
