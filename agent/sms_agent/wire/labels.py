"""The records of the feedback topic."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import mmh3
import msgspec

from sms_agent.bus import Batch
from sms_agent.wire.formats import Format, as_name, checked_length
from sms_agent.wire.parsing import Unreadable, decode_json, unframed

if TYPE_CHECKING:
    from sms_agent.model import Label

Kind = Literal["ham", "spam", "forget"]
Source = Literal["staff", "subscriber"]

LONGEST_NAME = 256
_LABELS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_SOURCES: dict[str, Source] = {source: source for source in get_args(Source)}


class Revert(msgspec.Struct, frozen=True):
    """On a label that `labels revert` wrote: whose labels it took back, from when, and who asked."""

    by: str
    since: int = 0  # in milliseconds
    asked_by: str | None = None


class Feedback(NamedTuple):
    text: str
    label: Kind
    by: str | None = None
    source: Source = "staff"
    account: str | None = None
    reverts: Revert | None = None
    verdict: str | None = None  # what the agent had decided, if the record is a decision with a label added

    def placed(self, timestamp: int, partition: int, offset: int) -> Label:
        from sms_agent.model import Label  # `sms-agent label` uses this module and needs no model

        return Label(self.text, self.label, timestamp, partition, offset, self.by, self.source, self.account)


def encode_label(
    text: str,
    label: str,
    by: str | None = None,
    source: str = "staff",
    account: str | None = None,
    reverts: Revert | None = None,
) -> bytes:
    """Half an emoji becomes U+FFFD, as it does when an inbound message is read."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    more = {"by": by, "source": source != "staff" and source, "account": account, "reverts": reverts}
    return msgspec.json.encode({"text": whole, "label": label} | {name: v for name, v in more.items() if v})


def label_key(text: str) -> bytes:
    """Keeps the labels of one text in one partition, and so in order."""
    return mmh3.hash_bytes(text.strip().encode(errors="replace")).hex().encode()


def decode_label(value: bytes, format: Format) -> Feedback:
    """Raises `Unreadable`. `format` finds the text in a decision's message."""
    try:
        record = decode_json(unframed(value))
        label = _LABELS.get(str(record.get("label")).lower()) if isinstance(record, dict) else None
        if label is None:
            raise Unreadable("bad_label", 'label must be "ham", "spam" or "forget"')
        # A slip must not give a subscriber the weight of staff.
        source = _SOURCES.get(str(record.get("source") or "staff").lower())
        if source is None:
            raise Unreadable("bad_label", 'source must be "staff" or "subscriber"')
        text = record.get("text")
        if not isinstance(text, str):
            text = format.fields(record.get("message")).text
        verdict = record.get("verdict")
        return Feedback(
            checked_length(text),
            label,
            _name("by", record.get("by")),
            source,
            _name("account", record.get("account")),
            _revert(record["reverts"]) if "reverts" in record else None,
            verdict if verdict in ("ham", "spam") else None,
        )
    except Unreadable as refusal:
        raise Unreadable("bad_label", str(refusal)) from None


def _name(field: str, given: object) -> str | None:
    if given is None:
        return None
    if (name := as_name(given)) is None or len(name) > LONGEST_NAME:
        raise Unreadable("bad_label", f"{field} must be a string of up to {LONGEST_NAME} characters")
    return name or None


def _revert(given: object) -> Revert | None:
    try:
        return msgspec.convert(given, Revert)
    except msgspec.ValidationError:
        return None


def labels_in(batch: Batch, format: Format) -> list[Label]:
    """The readable labels, each stamped with its place in the topic."""
    labels = []
    columns = batch.values(), batch.timestamps(), batch.partitions(), batch.offsets()
    for value, timestamp, partition, offset in zip(*columns, strict=True):
        try:
            labels.append(decode_label(value or b"", format).placed(timestamp, partition, offset))
        except Unreadable:
            continue
    return labels
