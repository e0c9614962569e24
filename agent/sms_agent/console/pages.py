"""What each view of the page asks for, and the answer as plain data."""

import heapq
import time
from dataclasses import asdict
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from sms_agent.console import recent, review
from sms_agent.console.feeds import Feeds
from sms_agent.console.messages import Message
from sms_agent.engine import meaning
from sms_agent.model import Explanation
from sms_agent.text import MAX_TEXT_LENGTH

Json = dict[str, Any]
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Short = Annotated[str, Meta(max_length=200)]
Key = Annotated[str, Meta(pattern="^[0-9a-f]{1,32}$")]

MOST_ROWS = 100
_MOST_CHARACTERS = 200_000  # in one answer's rows
_GROUPS_SHOWN, _TEXTS_SHOWN = 8, 5
_PIECES_MARKED, _PIECES_LISTED = 9, 6
_SAMPLE_NOTICE = 30  # seconds after records were last passed over


class ReviewQuery(Struct):
    first: Key | None = None
    skipped: Annotated[list[Key], Meta(max_length=review.MOST_GROUPS)] = []


class LiveQuery(Struct):
    search: Short = ""
    verdict: Literal["ham", "spam"] | None = None


class Marked(Struct):
    text: Text
    fingerprint: Key | None = None


class MarksQuery(Struct):
    messages: Annotated[list[Marked], Meta(max_length=MOST_ROWS)]


class ExplainQuery(Struct):
    text: Text
    sender: Short | None = None
    account: Short | None = None


def status(feeds: Feeds) -> Json:
    model = feeds.model
    return {
        "ready": feeds.ready,
        "problem": feeds.problem,
        "waiting": len(feeds.waiting()),
        "model": {"identity": model.identity, "labels": model.label_count, "trained": model.trained},
    }


def review_page(feeds: Feeds, query: ReviewQuery) -> Json:
    ready, waiting = feeds.ready, feeds.waiting()
    first = int(query.first, 16) if query.first else None
    shown = review.next_up(waiting, _GROUPS_SHOWN, first, {int(key, 16) for key in query.skipped})
    groups: list[Json] = [
        {"key": f"{group.key:x}", "copies": group.copies, "message": asdict(group.messages[0])}
        for group in shown
    ]
    if shown:
        message, *others = shown[0].messages[:_TEXTS_SHOWN]
        groups[0]["explanation"] = _evidence(
            message.text, feeds.model.explain(message.text, message.sender, message.account)
        )
        groups[0]["variants"] = [other.text for other in others]
    return {
        "ready": ready,
        "groups": groups,
        "waiting": len(waiting),
        "messages": sum(group.copies for group in waiting),
        "partial": feeds.queue.overflowed or not feeds.tails["review"].whole,
    }


def live_page(feeds: Feeds, query: LiveQuery) -> Json:
    now = time.time()
    verdicts = [query.verdict] if query.verdict else list(feeds.recent)
    windows = [feeds.recent[verdict] for verdict in verdicts]
    # Backwards, since the newest are near the end and the rest are then turned away at a glance.
    found = (message for window in windows for message in reversed(window.search(query.search)))
    rows, characters = [], 0
    for message in heapq.nlargest(MOST_ROWS, found, key=lambda message: message.time):
        if (characters := characters + len(message.text)) > _MOST_CHARACTERS:
            break
        rows.append(asdict(message) | _marks(feeds, message))
    return {
        "ready": feeds.ready,
        "rows": rows,
        "windows": [
            {"verdict": verdict, "kept": len(window), "since": since}
            for verdict, window in zip(verdicts, windows, strict=True)
            if (since := window.oldest_time())
        ],
        "sampled": any(now - feeds.tails[verdict].skipped_at < _SAMPLE_NOTICE for verdict in verdicts),
        "rates": {"step": recent.STEP} | {name: window.rates(now) for name, window in feeds.recent.items()},
    }


def marks(feeds: Feeds, query: MarksQuery) -> list[Json]:
    return [_marks(feeds, message) for message in query.messages]


def explanation(feeds: Feeds, query: ExplainQuery) -> Json:
    model = feeds.caught_up_model()
    found = model.explain(query.text, query.sender, query.account)
    return _evidence(query.text, found) | {
        "verdict": "spam" if found.spam else "ham",
        "unsure": found.unsure,
        "probability": found.probability,
        "reason": found.reason,
        "category": found.category,
        "signals": list(map(meaning, found.signals)),
        "label": model.label_of(query.text),
    }


def _marks(feeds: Feeds, message: Message | Marked) -> Json:
    return {"label": feeds.model.label_of(message.text), "released": message.fingerprint in feeds.releases}


def _evidence(text: str, found: Explanation) -> Json:
    """The text cut into weighted segments, so that the page need not count characters as Python does."""
    least = max(0.05, abs(found[0].weight) / 6) if found else 0
    weighty = [piece for piece in found[:_PIECES_MARKED] if abs(piece.weight) >= least]
    segments, at = [], 0
    for piece in sorted(weighty, key=lambda piece: piece.start):
        if at <= piece.start < piece.end:
            segments += [(text[at : piece.start], 0.0), (text[piece.start : piece.end], piece.weight)]
            at = piece.end
    listed = [(piece.text, piece.weight) for piece in weighty[:_PIECES_LISTED]]
    return {"segments": [*segments, (text[at:], 0.0)], "pieces": listed}
