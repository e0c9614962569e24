"""Says in plain words what decided a message."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sms_agent.behaviour.explaining import explain
from sms_agent.bus import Client, Partition, TopicReader
from sms_agent.bus.reader import record_at
from sms_agent.model import Explanation, SpamFilter
from sms_agent.stream.history import Entry
from sms_agent.wire.decisions import Decision
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import decode_label, labels_in
from sms_agent.wire.parsing import Unreadable

_PIECES = 5


class Reasons(NamedTuple):
    pieces: list[str]  # the words and links that weighed most toward the verdict, if the model gave it
    label: Entry | None


def explained(model: SpamFilter, decision: Decision) -> Explanation:
    fields = decision.fields
    return explain(model, fields.text, fields.sender, fields.account)


def reasons_then(
    client: Client, topic: str, format: Format, base: SpamFilter, decided: Sequence[tuple[int, Decision]]
) -> Iterator[Reasons]:
    """For each decision and its time, by the labels that had been given by then: a later one explains nothing."""
    models = {time: base.copy() for time, _ in decided}
    with TopicReader(client, [topic]) as reader:
        for batch in reader.catch_up():
            labels = labels_in(batch, format)
            for time, model in models.items():
                model.apply([label for label in labels if label.timestamp <= time])
    for time, decision in decided:
        found = explained(models[time], decision)
        sign = 1 if decision.verdict == "spam" or decision.unsure else -1
        pieces = [piece.text for piece in found if piece.weight * sign > 0 and decision.reason == "model"]
        bore = decision.reason == "report" or "subscriber_report" in decision.signals
        yield Reasons(pieces[:_PIECES], label_behind(client, topic, format, found) if bore else None)


def label_behind(client: Client, topic: str, format: Format, found: Explanation) -> Entry | None:
    if found.label_place is None:
        return None
    number, offset = found.label_place
    partition = Partition(topic, number)
    if (
        partition not in client.describe([topic])[topic].partitions
    ):  # a model file may bring labels from elsewhere
        return None
    record = record_at(client, partition, offset)
    try:
        return record and Entry(record.timestamp, number, offset, decode_label(record.value or b"", format))
    except Unreadable:
        return None
