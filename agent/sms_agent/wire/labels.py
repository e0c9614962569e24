"""The records of the feedback topic."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import msgspec

from sms_agent.bus import Batch
from sms_agent.wire.formats import Format, checked_length
from sms_agent.wire.parsing import Unreadable, decode_json, unframed

if TYPE_CHECKING:
    from sms_agent.model import Label

Kind = Literal["ham", "spam", "forget"]

_LABELS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}


class Feedback(NamedTuple):
    text: str
    label: Kind
    verdict: str | None  # what the agent had decided, if the record is a decision with a label added


def encode_label(text: str, label: str) -> bytes:
    """Half an emoji becomes U+FFFD, as it does when an inbound message is read."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return msgspec.json.encode({"text": whole, "label": label})


def decode_label(value: bytes, format: Format) -> Feedback:
    """Raises `Unreadable`. `format` finds the text in a decision's message."""
    try:
        record = decode_json(unframed(value))
        label = _LABELS.get(str(record.get("label")).lower()) if isinstance(record, dict) else None
        if label is None:
            raise Unreadable("bad_label", 'label must be "ham", "spam" or "forget"')
        text = record.get("text")
        if not isinstance(text, str):
            text = format.fields(record.get("message")).text
        verdict = record.get("verdict")
        return Feedback(checked_length(text), label, verdict if verdict in ("ham", "spam") else None)
    except Unreadable as refusal:
        raise Unreadable("bad_label", str(refusal)) from None


def labels_in(batch: Batch, format: Format) -> "list[Label]":
    """The readable labels, each stamped with its place in the topic."""
    from sms_agent.model import Label  # `sms-agent label` uses this module and needs no model

    labels = []
    columns = batch.values(), batch.timestamps(), batch.partitions(), batch.offsets()
    for value, timestamp, partition, offset in zip(*columns, strict=True):
        try:
            text, label, _ = decode_label(value or b"", format)
        except Unreadable:
            continue
        labels.append(Label(text, label, timestamp, partition, offset))
    return labels
