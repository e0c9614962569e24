"""What is written for a record that cannot be read, and how to get the record back."""

from collections.abc import Sequence
from typing import NamedTuple

from sms_agent.bus import Headers, Outgoing, Partition, Record
from sms_agent.wire.parsing import Unreadable

CAUSE = "sms-cause"
DETAIL = "sms-detail"
SOURCE = "sms-source"  # topic:partition:offset
TRUNCATED = "sms-truncated"  # the value's whole length, on a letter that could not hold all of its record

RECORD_OVERHEAD = 200  # more than Kafka's framing of a batch of one record
HEADER_OVERHEAD = 10
_LONGEST_DETAIL = 300


class Letter(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers


class Origin(NamedTuple):
    partition: Partition
    offset: int
    cause: str
    whole: bool


def record_size(key: bytes | None, value: bytes | None, headers: Headers | None) -> int:
    in_headers = sum(
        len(name.encode()) + len(content or b"") + HEADER_OVERHEAD for name, content in headers or ()
    )
    return RECORD_OVERHEAD + len(key or b"") + len(value or b"") + in_headers


def dead_letter(record: Record, refusal: Unreadable, limit: int) -> Letter:
    """The record with its cause and position. If that is over `limit` bytes, as much of it as fits."""
    added = [
        (CAUSE, refusal.cause.encode()),
        (DETAIL, str(refusal)[:_LONGEST_DETAIL].encode()),
        (SOURCE, f"{record.topic}:{record.partition}:{record.offset}".encode()),
    ]
    letter = Letter(record.key, record.value, [*record.headers, *added])
    if record_size(*letter) <= limit:
        return letter
    value = record.value or b""
    added.append((TRUNCATED, b"%d" % len(value)))
    for key, headers in (record.key, [*record.headers, *added]), (record.key, added), (None, added):
        if (room := limit - record_size(key, None, headers)) >= 0:
            break
    return Letter(key, value[: max(room, 0)], headers)


def origin(letter: Record) -> Origin | None:
    """Where a dead letter came from; None for a record that no agent wrote."""
    added = dict(letter.headers[_first_added(letter.headers) :])
    try:
        topic, number, offset = (added[SOURCE] or b"").decode().split(":")
        cause = (added[CAUSE] or b"").decode()
        return Origin(Partition(topic, int(number)), int(offset), cause, TRUNCATED not in added)
    except KeyError, ValueError:
        return None


def opened(letter: Record) -> Letter:
    """The record as it was before it became a dead letter."""
    return Letter(letter.key, letter.value, letter.headers[: _first_added(letter.headers)])


def addressed(topic: str, letters: Sequence[Letter]) -> Outgoing:
    keys, values, headers = zip(*letters, strict=True)
    return Outgoing(topic, values, keys, headers)


def _first_added(headers: Headers) -> int:
    return max((place for place, (name, _) in enumerate(headers) if name == CAUSE), default=len(headers))
