"""List the labels in the feedback topic, or revert one author's: each text gets back the label that it had before."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal

from sms_agent.cli.label import user_name
from sms_agent.cli.output import Output, write_json_lines, write_lines
from sms_agent.cli.periods import Period, shown
from sms_agent.logs import printable
from sms_agent.options import SettingsError, argument, option
from sms_agent.settings import Connection, Layout, Topics

if TYPE_CHECKING:
    from sms_agent.bus import Client
    from sms_agent.stream.history import Change, Entry

_COLUMNS = "{:24}  {:6}  {:16}  {:10}  {:12}  {}"


@dataclass(frozen=True, kw_only=True)
class Options:
    action: str = argument("list, or revert --by NAME", "list|revert")
    by: str | None = option(None, "only this author's", "NAME")
    source: Literal["staff", "subscriber"] | None = option(None, "only those from this source")
    account: str | None = option(None, "only those for this account", "ACCOUNT")
    text: str | None = option(None, "only texts that hold this, in any case", "WORDS")
    dry_run: bool = option(False, "only show what revert would do")
    period: Period
    connection: Connection
    topics: Topics
    layout: Layout
    printing: Output

    def __post_init__(self) -> None:
        if self.action not in ("list", "revert"):
            raise SettingsError("say what to do: sms-agent labels list, or sms-agent labels revert --by NAME")
        others = self.source or self.account or self.text or self.period.until
        if self.action == "revert" and (not self.by or others):
            raise SettingsError("revert takes --by NAME, and no filter but --since")


def run(options: Options) -> int:
    from sms_agent.bus import connect

    with connect(options.connection) as client:
        if options.action == "list":
            _list(client, options)
        else:
            _revert(client, options)
    return 0


def _entries(client: Client, options: Options) -> Iterator[list[Entry]]:
    from sms_agent.stream.history import entries
    from sms_agent.wire.formats import Format

    return entries(client, options.topics.feedback, Format(options.layout))


def _list(client: Client, options: Options) -> None:
    period, words = options.period.milliseconds, (options.text or "").casefold()

    def is_wanted(entry: Entry) -> bool:
        said = entry.said
        return (
            entry.time in period
            and options.by in (None, said.by)
            and options.source in (None, said.source)
            and options.account in (None, said.account)
            and (not words or words in said.text.casefold())
        )

    if options.printing.is_table:
        write_lines([_COLUMNS.format("time", "label", "by", "source", "account", "text")])
    for batch in _entries(client, options):
        wanted = list(filter(is_wanted, batch))
        if not options.printing.is_table:
            write_json_lines(list(map(_record, wanted)))
        elif wanted:
            write_lines(list(map(_row, wanted)))


def _record(entry: Entry) -> dict[str, object]:
    time, partition, offset, said, _ = entry
    return {
        "time": shown(time),
        "label": said.label,
        "by": said.by,
        "source": said.source,
        "account": said.account,
        "text": said.text,
        "reverts": said.reverts and said.reverts.by,
        "partition": partition,
        "offset": offset,
    }


def _row(entry: Entry) -> str:
    said = entry.said
    text = f"(reverts {said.reverts.by}) {said.text}" if said.reverts else said.text
    row = _COLUMNS.format(
        shown(entry.time), said.label, said.by or "-", said.source, said.account or "-", text
    )
    return row if row.isprintable() else printable(row)


def _revert(client: Client, options: Options) -> None:
    from sms_agent.bus import Outgoing
    from sms_agent.stream.history import undoing
    from sms_agent.wire.labels import Revert, encode_label, label_key

    revert = Revert(str(options.by), options.period.milliseconds.start, user_name())
    changes = undoing(revert, lambda: chain.from_iterable(_entries(client, options)))
    if changes and not options.dry_run:
        values = [encode_label(*change.becomes[:-1]) for change in changes]
        with client.writer() as writer:
            writer.write(Outgoing(options.topics.feedback, values, [label_key(c.was.text) for c in changes]))
            writer.flush()
    _show(changes, options)


def _show(changes: list[Change], options: Options) -> None:
    if options.printing.is_table:
        rows = [printable(f"{was.label:6} -> {becomes.label:6}  {was.text}") for was, becomes in changes]
        verb = "Would revert" if options.dry_run else "Reverted"
        write_lines([*rows, printable(f"{verb} {len(changes):,} of {options.by}'s labels")])
    else:
        write_json_lines(
            [
                {
                    "was": was.label,
                    "label": becomes.label,
                    "source": was.source,
                    "account": was.account,
                    "text": was.text,
                }
                for was, becomes in changes
            ]
        )
