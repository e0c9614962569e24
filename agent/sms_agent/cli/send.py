"""Write messages to the inbound topic, in the format that the agents read. A message's sender is its key."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sms_agent.cli.messages import MessageOptions
from sms_agent.cli.output import Output
from sms_agent.cli.publishing import print_totals, publish
from sms_agent.files import FileError
from sms_agent.settings import Connection, Layout, Topics

if TYPE_CHECKING:
    from sms_agent.files import Chunk
    from sms_agent.wire.formats import Format

_ROLES = ("id", "sender", "account", "recipient", "text")


@dataclass(frozen=True, kw_only=True)
class Options:
    messages: MessageOptions
    connection: Connection
    topics: Topics
    layout: Layout
    printing: Output


def run(options: Options) -> int:
    from sms_agent.bus import Outgoing
    from sms_agent.wire.formats import Format

    feed, format, topic = options.messages.open(), Format(options.layout), options.topics.inbound[0]
    reading = options.messages.reading
    chosen = (getattr(reading, f"{role}_column") for role in _ROLES)
    remade = bool(options.messages.sender or options.messages.account or any(chosen))
    format.write({"text": ""})  # refuses a format that cannot be written, before anything is read

    def encode(chunk: Chunk) -> Outgoing:
        keys = [sender.encode(errors="replace") or None for sender in chunk.senders or ()] or None
        values = _made(chunk, format)
        if chunk.records and not remade and options.layout.format != "text":
            pairs = zip(chunk.records, values, strict=True)
            values = [record.encode() if _is_readable(record, format) else made for record, made in pairs]
        return Outgoing(topic, values, keys)

    sent = publish(feed, options.connection, options.topics, topic, encode)
    print_totals({"topic": topic, "sent": sent, "skipped": feed.skipped}, options.printing)
    return 0


def _is_readable(record: str, format: Format) -> bool:
    """Such records go as they are, with all their fields."""
    from sms_agent.wire.parsing import Unreadable

    try:
        format.read(record.encode())
    except Unreadable:
        return False
    return True


def _made(chunk: Chunk, format: Format) -> list[bytes]:
    columns = {role: column for role in _ROLES if (column := getattr(chunk, f"{role}s"))}
    values = []
    for line, cells in zip(chunk.lines, zip(*columns.values(), strict=True), strict=True):
        fields = {role: cell for role, cell in zip(columns, cells, strict=True) if cell or role == "text"}
        try:
            values.append(format.write(fields))
        except UnicodeEncodeError as error:
            raise FileError(
                f"{chunk.file}: line {line} cannot be written in --encoding {error.encoding}"
            ) from None
    return values
