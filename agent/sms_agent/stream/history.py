"""The labels as they were given, and what it takes to undo one author's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sms_agent.bus import Client, TopicReader
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import Feedback, Revert, decode_label
from sms_agent.wire.parsing import Unreadable


class Entry(NamedTuple):
    time: int  # in milliseconds
    partition: int
    offset: int
    said: Feedback
    stamped_by_broker: bool = False


class Change(NamedTuple):
    was: Feedback
    becomes: Feedback


def entries(client: Client, topic: str, format: Format) -> Iterator[list[Entry]]:
    """Every readable label, a batch at a time, in each partition's order."""
    with TopicReader(client, [topic]) as reader:
        for batch in reader.catch_up():
            found = []
            columns = batch.timestamps(), batch.partitions(), batch.offsets(), batch.values()
            for time, partition, offset, value, by_broker in zip(
                *columns, batch.stamped_by_broker(), strict=True
            ):
                try:
                    found.append(
                        Entry(time, partition, offset, decode_label(value or b"", format), by_broker)
                    )
                except Unreadable:
                    continue
            yield found


def undoing(revert: Revert, read: Callable[[], Iterable[Entry]]) -> list[Change]:
    """The labels to write. It reads twice, so as to keep only the history of the texts that the author touched."""
    touched = set()
    earlier: dict[Revert, dict[int, Entry]] = defaultdict(dict)  # each one's last record, by partition
    for entry in read():
        if entry.said.reverts:
            earlier[entry.said.reverts][entry.partition] = entry
        elif _takes_back(revert, entry):
            touched.add(_subject(entry.said))
    histories: dict[object, list[Entry]] = defaultdict(list)
    for entry in read():
        if (subject := _subject(entry.said)) in touched:
            histories[subject].append(entry)

    def stands(entry: Entry) -> bool:
        """Neither a revert's own record nor a label that this revert, or one since the label, takes back."""
        since = (past for past, records in earlier.items() if _precedes(entry, records))
        return not (entry.said.reverts or any(_takes_back(one, entry) for one in (revert, *since)))

    changes = []
    for history in histories.values():
        last = _in_force(history)
        kept = list(filter(stands, history))
        label = _in_force(kept).said.label if kept else "forget"
        if label != last.said.label or not (last.said.reverts or stands(last)):
            # A subscriber's label can be replaced only in their own name.
            by = last.said.by if last.said.source == "subscriber" else revert.asked_by
            changes.append(Change(last.said, last.said._replace(label=label, by=by, reverts=revert)))
    return changes


def _subject(said: Feedback) -> object:
    """What a label replaces: staff share one label for a text and an account, and each subscriber has their own."""
    return said.text.strip(), said.account, said.source, said.by if said.source == "subscriber" else None


def _takes_back(revert: Revert, entry: Entry) -> bool:
    return entry.said.by == revert.by and entry.time >= revert.since


def _precedes(entry: Entry, records: dict[int, Entry]) -> bool:
    if beside := records.get(entry.partition):
        return entry.offset < beside.offset
    return entry.time < max(record.time for record in records.values())


def _in_force(history: list[Entry]) -> Entry:
    """As the model has it: the last of each partition, and of those the latest, by a broker's clock if any."""
    return max(
        {entry.partition: entry for entry in history}.values(),
        key=lambda entry: (entry.stamped_by_broker, *entry[:3]),
    )
