"""The answer to each view of the page, as plain data."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from operator import attrgetter

import msgspec

from sms_agent.bus import connect
from sms_agent.console import queries, recent
from sms_agent.console.alerts import Alert
from sms_agent.console.claims import Claims
from sms_agent.console.explaining import Json, explanation, marks
from sms_agent.console.feeds import Feeds
from sms_agent.console.ledger import Change, Reported
from sms_agent.console.messages import Message, parse_dead_letter, parse_message
from sms_agent.console.review import Waiting
from sms_agent.console.searching import Wanted, searchable
from sms_agent.engine import meaning
from sms_agent.stream.finding import Search

_MOST_CHARACTERS = 200_000  # in one answer's rows
_GROUPS_SHOWN, _TEXTS_SHOWN = 8, 5
_SAMPLE_NOTICE = 30  # seconds after records were last passed over
_PLACE = attrgetter("time", "partition", "offset")
_ALL_TIME = range(-1, 2**63)
_DECIDED_BY_STAFF = {"staff_label", "staff_campaign", "account_label"}


def status(feeds: Feeds, reviewer: str) -> Json:
    model = feeds.model
    return {
        "reviewer": reviewer,
        "ready": feeds.ready,
        "problem": feeds.problem,
        "agents": feeds.agents,
        "waiting": len(feeds.waiting()),
        "alerts": len(feeds.alerts.current()),
        "categories": model.base.category_names,
        "threshold": model.thresholds.spam,
        "model": {"identity": model.identity, "labels": model.label_count, "trained": model.trained},
    }


def review_page(feeds: Feeds, claims: Claims, query: queries.Review) -> Json:
    ready = feeds.ready
    waiting = [
        Waiting(group.key, group.copies, fitting)
        for group in feeds.waiting()
        if (fitting := [message for message in group.messages if _fits(message, query)])
    ]
    first = int(query.first, 16) if query.first else None
    skipped = {int(key, 16) for key in query.skipped}
    shown, taken = claims.deal(query.tab, waiting, _GROUPS_SHOWN, first, skipped)
    groups: list[Json] = [
        {"key": f"{group.key:x}", "copies": group.copies, "message": _row(feeds, group.messages[0])}
        for group in shown
    ]
    if shown:
        message, *others = shown[0].messages[:_TEXTS_SHOWN]
        groups[0]["now"] = explanation(feeds, queries.Subject(message.text, message.sender, message.account))
        groups[0]["variants"] = [other.text for other in others]
    return {
        "ready": ready,
        "groups": groups,
        "reading": explanation(feeds, query.reading) if ready and query.reading else None,
        "waiting": len(waiting),
        "taken": taken,
        "messages": sum(group.copies for group in waiting),
        "partial": feeds.queue.overflowed or not feeds.tails["review"].whole,
    }


def live_page(feeds: Feeds, query: queries.Live) -> Json:
    now, shadowed = time.time(), query.verdict == "would_block"
    names = ["ham" if shadowed else query.verdict] if query.verdict else list(feeds.recent)
    windows = {name: feeds.recent[name] for name in names}
    found = [
        message
        for window in windows.values()
        for message in reversed(window.search(query.search))  # the newest are near the end
        if _fits(message, query) and (message.would_block or not shadowed)
    ]
    return _paged(feeds, found, query, _PLACE, _row) | {
        "windows": [
            {"verdict": name, "kept": len(window), "since": since}
            for name, window in windows.items()
            if (since := window.oldest_time())
        ],
        "sampled": any(
            now - feeds.tails[name].skipped_at < _SAMPLE_NOTICE for name in feeds.tails.keys() & names
        ),
        "rates": {"step": recent.STEP} | {name: feeds.recent[name].rates(now) for name in ("ham", "spam")},
    }


def older_page(feeds: Feeds, query: queries.Older) -> Json:
    search = Search(query.id.strip(), None, _ALL_TIME, feeds.topics, feeds.format)
    with connect(feeds.connection) as client:
        newest = heapq.nlargest(queries.MOST_ROWS, search.run(client), key=lambda one: one.record.timestamp)
    found = [
        parse_message(record, feeds.format, record.topic == feeds.topics.spam)
        if decided
        else parse_dead_letter(record)
        for record, decided in newest
    ]
    return _paged(feeds, list(filter(None, found)), queries.Listing(), _PLACE, _row)


def history_page(feeds: Feeds, query: queries.Listing) -> Json:
    wanted = Wanted(query.search)
    found = [
        change
        for change in feeds.ledger.changes()
        if query.account in ("", change.said.account)
        and (not query.search or wanted.is_in(searchable(f"{change.said.text}\n{change.said.by or ''}")))
    ]
    return _paged(feeds, found, query, lambda change: (change.stamp.time,), _change_row)


def reports_page(feeds: Feeds, query: queries.Listing) -> Json:
    wanted = Wanted(query.search)
    found = [
        one
        for one in feeds.ledger.reported()
        if (not query.account or any(account == query.account for _, account in one.labels))
        and (not query.search or wanted.is_in(searchable(one.said.text)))
    ]
    verdicts = feeds.model.classify(
        [one.said.text for one in found], None, [one.said.account for one in found]
    )
    waiting = [
        one
        for one, reason, signals in zip(found, verdicts.reason.tolist(), verdicts.signals, strict=True)
        if reason != "rule" and _DECIDED_BY_STAFF.isdisjoint(signals) and not _has_label(feeds, one.said.text)
    ]
    return _paged(feeds, waiting, query, lambda one: (one.time,), _report_row)


def alerts_page(feeds: Feeds, query: queries.Listing) -> Json:
    return _paged(feeds, feeds.alerts.current(), query, lambda alert: (alert.started,), _alert_row)


def _has_label(feeds: Feeds, text: str) -> bool:
    stamp = feeds.ledger.stamp(text)
    return stamp is not None and stamp.label != "forget"


def _fits(message: Message, query: queries.Review | queries.Live) -> bool:
    return query.account in ("", message.account) and query.category in ("", message.category)


def _paged[T](
    feeds: Feeds,
    found: Sequence[T],
    query: queries.Listing,
    when: Callable[[T], tuple[int, ...]],
    row: Callable[[Feeds, T], Json],
) -> Json:
    """Newest first. `when` gives a time, and whatever else keeps the order the same from page to page."""
    if query.until is not None:
        found = [one for one in found if when(one)[0] <= query.until]
    rows, characters = [], 0
    for one in heapq.nlargest(query.skip + queries.MOST_ROWS, found, when)[query.skip :]:
        rows.append(row(feeds, one))
        if (characters := characters + len(rows[-1]["text"])) > _MOST_CHARACTERS:
            break
    return {"ready": feeds.ready, "rows": rows, "found": len(found)}


def _row(feeds: Feeds, message: Message) -> Json:
    meanings = {"meanings": list(map(meaning, message.signals))}
    return asdict(message) | meanings | marks(feeds, message.text, message.fingerprint)


def _change_row(feeds: Feeds, change: Change) -> Json:
    said, stamp, before, _ = change
    return {
        **{name: getattr(said, name) for name in ("text", "label", "by", "account")},
        "time": stamp.time,
        "version": stamp.version,
        "before": before.label if before else "forget",
        "in_force": feeds.ledger.stamp(said.text, said.account) == stamp,
    }


def _alert_row(feeds: Feeds, alert: Alert) -> Json:
    text = alert.sample.text if alert.sample else ""
    return {**msgspec.to_builtins(alert), **marks(feeds, text), "text": text, "time": alert.started}


def _report_row(feeds: Feeds, reported: Reported) -> Json:
    text, account = reported.said.text, reported.said.account
    return marks(feeds, text) | {
        "text": text,
        "account": account,
        "time": reported.time,
        "reports": Counter(reported.labels.values()),
        "blocked": bool(feeds.model.classify([text], None, [account]).spam[0]),
    }
