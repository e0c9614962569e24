"""A verdict record, reduced to what the console shows."""

import hashlib
import json
from dataclasses import dataclass

from sms_agent.bus import Record
from sms_agent.wire.formats import Format, Unreadable, decode_json

_LONGEST_NAME = 200  # characters kept of an id, a sender or a reason


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    sender: str | None
    text: str
    verdict: str
    probability: float
    unsure: bool
    reason: str
    time: int  # in milliseconds
    partition: int
    offset: int
    fingerprint: str | None  # of a blocked message; the same for a verdict that was written twice


def parse_message(record: Record, format: Format) -> Message | None:
    """None if the record is not a verdict on a message of that format."""
    try:
        decision = decode_json(record.value or b"")
        verdict, probability = decision["verdict"], float(decision["spam_probability"])
        _, sender, text = format.fields(decision["message"])
        if verdict not in ("ham", "spam") or not 0 <= probability <= 1:
            return None
        return Message(
            id=str(decision["id"])[:_LONGEST_NAME],
            sender=sender and sender[:_LONGEST_NAME],
            text=text,
            verdict=verdict,
            probability=probability,
            unsure=bool(decision["unsure"]),
            reason=str(decision["reason"])[:_LONGEST_NAME],
            time=record.timestamp,
            partition=record.partition,
            offset=record.offset,
            fingerprint=_fingerprint(decision["id"], decision["message"]) if verdict == "spam" else None,
        )
    except (Unreadable, LookupError, TypeError, ValueError, OverflowError):
        return None


def _fingerprint(identity: object, message: object) -> str:
    return hashlib.blake2b(json.dumps([identity, message]).encode(), digest_size=16).hexdigest()
