"""Writes a command's messages to one topic, and says how many arrived."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sms_agent.cli.messages import Feed
from sms_agent.cli.output import Output, aligned, write_json_lines, write_lines
from sms_agent.files import FileError
from sms_agent.settings import Connection, Topics

if TYPE_CHECKING:
    from sms_agent.bus import Outgoing
    from sms_agent.files import Chunk


def publish(
    feed: Feed, connection: Connection, topics: Topics, topic: str, encode: Callable[[Chunk], Outgoing]
) -> int:
    """Return the number of records written, once the broker has them all."""
    from sms_agent.bus import BusError, connect, ensure_topics

    sent = 0
    with connect(connection) as client:
        feed.check()
        ensure_topics(client, topics, only=[topic])
        with client.writer() as writer:
            try:
                for chunk in feed:
                    writer.write(encode(chunk))
                    writer.flush()
                    sent += len(chunk.texts)
            except FileError as error:
                raise FileError(f"{error}\nOnly the first {sent:,} messages were sent.") from None
            except BusError as error:
                raise BusError(
                    f"{error}\nThe first {sent:,} messages were sent; a few more may have been."
                ) from None
    feed.report()
    return sent


def print_totals(totals: dict[str, str | int], printing: Output) -> None:
    if printing.is_table:
        values = [value if isinstance(value, str) else f"{value:,}" for value in totals.values()]
        write_lines(aligned([list(totals), values]))
    else:
        write_json_lines([totals])
