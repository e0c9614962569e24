"""Tell every running agent that messages are ham or spam, or to forget their labels. Without a LABEL, each row
of the files must have its own."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sms_agent.cli.messages import MessageOptions
from sms_agent.cli.output import Output
from sms_agent.cli.publishing import print_totals, publish
from sms_agent.files import STANDARD_INPUT
from sms_agent.options import SettingsError, argument
from sms_agent.settings import Connection, Topics

if TYPE_CHECKING:
    from sms_agent.files import Chunk

LABELS = ("ham", "spam", "forget")


@dataclass(frozen=True, kw_only=True)
class Options:
    label: str | None = argument("ham, spam or forget, for all the messages", "[LABEL]", default=None)
    messages: MessageOptions
    connection: Connection
    topics: Topics
    printing: Output


def run(options: Options) -> int:
    import mmh3

    from sms_agent.bus import Outgoing
    from sms_agent.wire.labels import encode_label

    label = None if options.label in (None, STANDARD_INPUT) else str(options.label).lower()
    if label not in LABELS and (label is not None or options.messages.texts):
        raise SettingsError(
            'the label comes first, and is ham, spam or forget: sms-agent label spam "TEXT". '
            "For a file with a label in each row: sms-agent label --input FILE"
        )
    feed, topic = options.messages.open(labelled=label is None), options.topics.feedback
    counts = Counter(dict.fromkeys(LABELS, 0))

    def encode(chunk: "Chunk") -> Outgoing:
        labels = chunk.labels or [str(label)] * len(chunk.texts)
        counts.update(labels)
        # Two labels of one text can share a millisecond; the key keeps them in one partition, in order.
        keys = [mmh3.hash_bytes(text.encode(errors="replace")).hex().encode() for text in chunk.texts]
        return Outgoing(topic, list(map(encode_label, chunk.texts, labels)), keys)

    sent = publish(feed, options.connection, options.topics, topic, encode)
    print_totals({"topic": topic, "sent": sent, **counts, "skipped": feed.skipped}, options.printing)
    return 0
