"""Find what became of a message, and say what decided it. Give it the agents' --model, --rules and --format."""

import heapq
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sms_agent.cli.judging import with_feedback
from sms_agent.cli.output import Output, outcome, write_json_lines, write_lines
from sms_agent.cli.periods import Period, shown
from sms_agent.engine import meaning
from sms_agent.errors import SmsFilterError
from sms_agent.logs import printable
from sms_agent.options import argument, option
from sms_agent.settings import Connection, Layout, Scoring, Topics

if TYPE_CHECKING:
    from sms_agent.bus import Client, Record
    from sms_agent.model import Explanation
    from sms_agent.stream.finding import Found
    from sms_agent.stream.history import Entry
    from sms_agent.stream.reasons import Reasons
    from sms_agent.wire.decisions import Decision

MOST_SHOWN = 5
_DONE = {"spam": "blocked", "unsure": "delivered and copied to review", "ham": "delivered"}
_BY = {
    "model": "by the model",
    "report": "by a label",
    "rule": "by a rule",
    "released": "by a reviewer's release",
}


@dataclass(frozen=True, kw_only=True)
class Options:
    id: str = argument("the message's id, or topic:partition:offset for one that had none", "ID")
    sender: str | None = option(None, "only a message from this sender", "SENDER")
    period: Period
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring
    printing: Output


def run(options: Options) -> int:
    from sms_agent.bus import connect
    from sms_agent.stream.finding import Search
    from sms_agent.wire.formats import Format

    search = Search(
        options.id, options.sender, options.period.milliseconds, options.topics, Format(options.layout)
    )
    with connect(options.connection) as client:
        found = heapq.nlargest(MOST_SHOWN + 1, search.run(client), key=lambda one: one.record.timestamp)
        if not found:
            raise SmsFilterError(
                f"no decision or dead letter has the id {options.id}. It may be waiting, have expired, "
                "or be in another --format or --topic-prefix"
            )
        if len(found) > MOST_SHOWN:
            print(
                f"These are the newest {MOST_SHOWN}; narrow it with --sender, --since or --until.",
                file=sys.stderr,
            )
        accounts = _accounts(client, options, found[:MOST_SHOWN][::-1])
    if options.printing.is_table:
        write_lines([printable(line) for account in accounts for line in _lines(account)])
    else:
        write_json_lines(accounts)
    return 0


def _accounts(client: Client, options: Options, found: list[Found]) -> list[dict[str, Any]]:
    from sms_agent.stream.reasons import explained, label_behind, reasons_then
    from sms_agent.wire.formats import Format

    base, labels = options.scoring.load(), (client, options.topics.feedback, Format(options.layout))
    then = reasons_then(
        *labels, base, [(record.timestamp, decision) for record, decision in found if decision]
    )
    live = with_feedback(base.copy(), client, options.topics, options.layout)
    accounts = []
    for record, decision in found:
        place = {
            "id": options.id,
            "time": shown(record.timestamp),
            **dict(zip(record._fields[:3], record, strict=False)),
        }
        if decision is None:
            accounts.append(place | _dead_letter(record))
        else:
            today = explained(live, decision)
            accounts.append(
                place
                | _decision(decision, next(then))
                | _today(decision, today, label_behind(*labels, today))
            )
    return accounts


def _dead_letter(record: Record) -> dict[str, Any]:
    from sms_agent.stream.dead_letters import CAUSE, DETAIL

    cause, detail = (
        (dict(record.headers).get(name) or b"").decode(errors="replace") for name in (CAUSE, DETAIL)
    )
    advice = "Once the cause is fixed, 'sms-agent replay' sends it through again."
    return {
        "verdict": "dead letter",
        "cause": cause,
        "because": [f"It could not be read ({cause}): {detail}.", advice],
    }


def _decision(decision: Decision, reasons: Reasons) -> dict[str, Any]:
    name = outcome(decision.verdict == "spam", decision.unsure)
    because = [f"It was {_DONE[name]} {_BY.get(decision.reason, f'by a {decision.reason}')}."]
    if reasons.pieces:
        weighed = ", ".join(f'"{piece}"' for piece in reasons.pieces)
        because.append(
            f"Its chance of being spam was {decision.probability:.3f}. What weighed most: {weighed}."
        )
    because += [f"{meaning(signal)} [{signal}]" for signal in decision.signals]
    if reasons.label:
        because.append(_told(reasons.label))
    elif decision.reason == "report":
        because.append(
            "That label is not in the feedback topic as of then: it has expired, or is in the model file."
        )
    fields = decision.fields
    return {
        **{
            name: getattr(decision, name)
            for name in ("verdict", "unsure", "reason", "category", "signals", "model")
        },
        "spam_probability": decision.probability,
        **{name: getattr(fields, name) for name in ("sender", "account", "text")},
        "label": reasons.label and _label(reasons.label),
        "because": because,
    }


def _today(decision: Decision, today: Explanation, label: Entry | None) -> dict[str, Any]:
    name = outcome(today.spam, today.unsure)
    differs = name != outcome(decision.verdict == "spam", decision.unsure)
    said = (
        f"Today it would be {_DONE[name]} {_BY[today.reason]}."
        if differs
        else "Today's verdict would be the same."
    )
    return {
        "today": {
            "differs": differs,
            "verdict": "spam" if today.spam else "ham",
            "unsure": today.unsure,
            "reason": today.reason,
            "because": [said, _told(label)] if differs and label else [said],
        }
    }


def _label(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry.said, name) for name in ("label", "by", "source", "account", "text")} | {
        "time": shown(entry.time)
    }


def _told(entry: Entry) -> str:
    said = entry.said
    scope = f" for the account {said.account}" if said.account else ""
    undoing = f", reverting {said.reverts.by}" if said.reverts else ""
    author = f"{said.by or 'Someone unnamed'} ({said.source})"
    return f'{author} labelled "{said.text}" {said.label}{scope} at {shown(entry.time)}{undoing}.'


def _lines(account: dict[str, Any]) -> list[str]:
    heading = "{id} at {time}, in {topic}:{partition}:{offset}".format_map(account)
    facts = [
        f"{name}: {account[name]}" for name in ("sender", "account", "category", "text") if account.get(name)
    ]
    told = [*facts, *account["because"], *account.get("today", {}).get("because", ())]
    return [heading, *(f"  {line}" for line in told), ""]
