"""Tell every running agent that messages are ham or spam, or to forget their labels. Without a LABEL, each row
of the files must have its own."""

import getpass
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sms_agent.cli.messages import MessageOptions
from sms_agent.cli.output import Output
from sms_agent.cli.publishing import print_totals, publish
from sms_agent.files import STANDARD_INPUT
from sms_agent.options import SettingsError, argument, option
from sms_agent.settings import Connection, Topics

if TYPE_CHECKING:
    from sms_agent.files import Chunk

LABELS = ("ham", "spam", "forget")


@dataclass(frozen=True, kw_only=True)
class Options:
    label: str | None = argument("ham, spam or forget, for all the messages", "[LABEL]", default=None)
    by: str | None = option(None, "who says so (default: your user name; a subscriber has none)", "NAME")
    source: Literal["staff", "subscriber"] = option("staff", "a subscriber's word weighs less")
    messages: MessageOptions
    connection: Connection
    topics: Topics
    printing: Output


def user_name() -> str | None:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have none
        return None


def run(options: Options) -> int:
    from sms_agent.bus import Outgoing
    from sms_agent.wire.labels import LONGEST_NAME, encode_label, label_key

    label = None if options.label in (None, STANDARD_INPUT) else str(options.label).lower()
    if label not in LABELS and (label is not None or options.messages.texts):
        raise SettingsError(
            'the label comes first, and is ham, spam or forget: sms-agent label spam "TEXT". '
            "For a file with a label in each row: sms-agent label --input FILE"
        )
    feed, topic = options.messages.open(labelled=label is None), options.topics.feedback
    counts = Counter(dict.fromkeys(LABELS, 0))
    by = options.by or (user_name() if options.source == "staff" else None)
    if max(len(by or ""), len(options.messages.account or "")) > LONGEST_NAME:
        raise SettingsError(f"--by and --account take up to {LONGEST_NAME} characters")

    def encode(chunk: Chunk) -> Outgoing:
        labels = chunk.labels or [str(label)] * len(chunk.texts)
        counts.update(labels)
        # An export names each message's account; that alone must not narrow the labels.
        is_scoped = options.messages.reading.account_column and chunk.accounts
        accounts = is_scoped or [options.messages.account or ""] * len(chunk.texts)
        rows = zip(chunk.texts, labels, accounts, strict=True)
        values = [encode_label(text, given, by, options.source, account) for text, given, account in rows]
        return Outgoing(topic, values, list(map(label_key, chunk.texts)))

    sent = publish(feed, options.connection, options.topics, topic, encode)
    print_totals({"topic": topic, "sent": sent, **counts, "skipped": feed.skipped}, options.printing)
    return 0
