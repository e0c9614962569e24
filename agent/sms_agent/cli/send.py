"""Write messages to the inbound topic, in the format that the agents read. A message's sender is its key."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sms_agent.cli.messages import Messages
from sms_agent.cli.output import Output
from sms_agent.cli.publishing import print_totals, publish
from sms_agent.files import FileError
from sms_agent.settings import Connection, Layout, Topics

if TYPE_CHECKING:
    from sms_agent.files import Chunk
    from sms_agent.wire.formats import Format


@dataclass(frozen=True, kw_only=True)
class Options:
    messages: Messages
    connection: Connection
    topics: Topics
    layout: Layout
    printing: Output


def run(options: Options) -> int:
    from sms_agent.bus import Outgoing
    from sms_agent.wire.formats import Format

    feed, format, topic = options.messages.open(), Format(options.layout), options.topics.inbound[0]
    reading = options.messages.reading
    remade = bool(
        options.messages.sender or reading.text_column or reading.sender_column or reading.id_column
    )

    def encode(chunk: "Chunk") -> Outgoing:
        keys = [sender.encode(errors="replace") or None for sender in chunk.senders or ()] or None
        if options.layout.format == "text":
            return Outgoing(topic, _as_text(chunk, options.layout.encoding), keys)
        values = _as_json(chunk, format)
        if chunk.records and not remade:
            pairs = zip(chunk.records, values, strict=True)
            values = [record.encode() if _is_readable(record, format) else made for record, made in pairs]
        return Outgoing(topic, values, keys)

    sent = publish(feed, options.connection, options.topics, topic, encode)
    print_totals({"topic": topic, "sent": sent, "skipped": feed.skipped}, options.printing)
    return 0


def _is_readable(record: str, format: "Format") -> bool:
    """Such records go as they are, with all their fields."""
    from sms_agent.wire.formats import Unreadable

    try:
        format.read(record.encode())
    except Unreadable:
        return False
    return True


def _as_text(chunk: "Chunk", encoding: str) -> list[bytes]:
    try:
        return [text.encode(encoding) for text in chunk.texts]
    except UnicodeEncodeError as error:
        line = chunk.lines[chunk.texts.index(error.object)]
        raise FileError(f"{chunk.file}: line {line} cannot be written in --encoding {encoding}") from None


def _as_json(chunk: "Chunk", format: "Format") -> list[bytes]:
    import msgspec

    messages: list[dict[str, Any]] = [{} for _ in chunk.texts]
    for path, column in zip(format.paths[0], (chunk.ids, chunk.senders, chunk.texts), strict=True):
        *parents, name = path.split(".")
        for message, value in zip(messages, column or (), strict=False):
            if value or column is chunk.texts:
                for parent in parents:
                    message = message.setdefault(parent, {})
                message[name] = value
    try:
        return list(map(msgspec.json.Encoder().encode, messages))
    except UnicodeEncodeError:  # half an emoji can only be written as an escape
        return [json.dumps(message).encode() for message in messages]
