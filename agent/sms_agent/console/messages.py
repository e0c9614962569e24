"""A verdict record, reduced to what the console shows."""

from dataclasses import dataclass

from sms_agent.bus import Record
from sms_agent.stream.dead_letters import CAUSE, DETAIL, SOURCE
from sms_agent.wire.decisions import decode_decision
from sms_agent.wire.formats import Format

_LONGEST_NAME = 200  # characters kept of an id, a sender or a reason
_MOST_SIGNALS = 10
_LONGEST_LETTER = 4_000  # bytes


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
    account: str | None = None
    category: str | None = None
    signals: tuple[str, ...] = ()
    recipient: str | None = None
    would_block: bool = False  # delivered only because the agent runs in shadow


def parse_message(record: Record, format: Format, releasable: bool = True) -> Message | None:
    """None if the record is not a verdict on a message of that format."""
    decision = decode_decision(record.value or b"", format)
    if decision is None:
        return None
    fields = decision.fields
    return Message(
        id=str(decision.id)[:_LONGEST_NAME],
        sender=fields.sender and fields.sender[:_LONGEST_NAME],
        text=fields.text,
        verdict=decision.verdict,
        probability=decision.probability,
        unsure=decision.unsure,
        reason=decision.reason[:_LONGEST_NAME],
        time=record.timestamp,
        partition=record.partition,
        offset=record.offset,
        fingerprint=decision.fingerprint if releasable and decision.verdict == "spam" else None,
        account=fields.account and fields.account[:_LONGEST_NAME],
        category=decision.category and decision.category[:_LONGEST_NAME],
        signals=tuple(signal[:_LONGEST_NAME] for signal in decision.signals[:_MOST_SIGNALS]),
        recipient=fields.recipient and fields.recipient[:_LONGEST_NAME],
        would_block="would_block" in decision.signals,
    )


def parse_dead_letter(record: Record) -> Message:
    """Its text is the start of the record as it came, and its id the place where that was."""
    headers = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
    return Message(
        id=headers.get(SOURCE, "")[:_LONGEST_NAME],
        sender=None,
        text=(record.value or b"")[:_LONGEST_LETTER].decode(errors="replace"),
        verdict="dead",
        probability=0,
        unsure=False,
        reason=f"{headers.get(CAUSE, 'unknown')}: {headers.get(DETAIL, '')}"[: 2 * _LONGEST_NAME],
        time=record.timestamp,
        partition=record.partition,
        offset=record.offset,
        fingerprint=None,
    )
