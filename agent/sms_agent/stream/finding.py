"""Looks through the output topics for what became of one message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, repeat
from typing import NamedTuple

from sms_agent.bus import Batch, Client, Offsets, Record, TopicReader, partitions_of
from sms_agent.settings import Topics
from sms_agent.stream import dead_letters
from sms_agent.wire.decisions import Decision, decode_decision, openings
from sms_agent.wire.formats import Format, as_name
from sms_agent.wire.parsing import Stalled, Unreadable, at, decode_json


class Found(NamedTuple):
    record: Record
    decision: Decision | None  # None for a dead letter


@dataclass(frozen=True)
class Search:
    id: str
    sender: str | None
    period: range  # in milliseconds
    topics: Topics
    format: Format

    def run(self, client: Client) -> Iterator[Found]:
        names = [self.topics.ham, self.topics.spam, self.topics.dead_letter]
        names += client.describe([self.topics.checked])
        with TopicReader(client, names, start=self._start(client, names)) as reader:
            for batch in reader.catch_up():
                yield from self._decisions(batch)
                yield from self._dead_letters(batch)

    def _start(self, client: Client, names: list[str]) -> Offsets | None:
        if self.period.start <= 0:
            return None
        ends = client.end_offsets(partitions_of(client, names))
        return ends | {p: at for p, at in client.offsets_at(list(ends), self.period.start).items() if at >= 0}

    def _decisions(self, batch: Batch) -> Iterator[Found]:
        """A decision starts with its id, so nearly all are passed over unparsed."""
        values = [value or b"" for value in batch.values()]
        for row in compress(range(len(values)), map(bytes.startswith, values, repeat(openings(self.id)))):
            record, decision = batch[row], decode_decision(values[row], self.format)
            is_decision = decision and record.topic != self.topics.dead_letter
            if decision and is_decision and self._fits(record, decision.id, decision.fields.sender):
                yield Found(record, decision)

    def _dead_letters(self, batch: Batch) -> Iterator[Found]:
        for row in compress(range(len(batch)), map(self.topics.dead_letter.__eq__, batch.topics())):
            record = batch[row]
            if record.timestamp in self.period and any(
                self._fits(record, *names) for names in self._names(record)
            ):
                yield Found(record, None)

    def _names(self, letter: Record) -> Iterator[tuple[object, str | None]]:
        """Each id that a dead letter may go by, with its sender. Of one that does not parse, any word may be it."""
        value, place = (
            letter.value or b"",
            (dict(letter.headers).get(dead_letters.SOURCE) or b"").decode(errors="replace"),
        )
        try:
            message = decode_json(self.format.codec.document(value, letter.headers))
        except Unreadable, Stalled:
            sender = (
                self.sender
                if self.sender and (_has_word(value, self.sender) or letter.key == self.sender.encode())
                else None
            )
            yield from ((identity, sender) for identity in (place, _has_word(value, self.id) and self.id))
        else:
            for paths in self.format.paths:
                sender = as_name(at(message, paths.sender))
                yield from ((identity, sender) for identity in (place, at(message, paths.id)))

    def _fits(self, record: Record, identity: object, sender: str | None) -> bool:
        return (
            as_name(identity) == self.id and self.sender in (None, sender) and record.timestamp in self.period
        )


def _has_word(value: bytes, word: str) -> bool:
    return re.search(rb"(?<![\w-])%b(?![\w-])" % re.escape(word.encode(errors="replace")), value) is not None
