"""What the live model makes of one text, in words for a reviewer."""

from typing import Any

from sms_agent.behaviour.explaining import explain
from sms_agent.console.feeds import Feeds
from sms_agent.console.ledger import Stamp
from sms_agent.console.queries import Subject
from sms_agent.engine import WOULD_BLOCK, meaning
from sms_agent.model import Explanation

Json = dict[str, Any]

_PIECES_MARKED, _PIECES_LISTED = 9, 6


def marks(feeds: Feeds, text: str, fingerprint: str | None = None) -> Json:
    """A label and its version come from one record, so that nobody replaces a label that they were not shown."""
    stamp = feeds.ledger.stamp(text)
    label = stamp.label if stamp else feeds.model.label_of(text)
    return {
        "label": None if label == "forget" else label,
        "by": stamp and stamp.by,
        "version": stamp.version if stamp else "",
        "released": fingerprint in feeds.ledger.releases,
    }


def explanation(feeds: Feeds, subject: Subject) -> Json:
    found = explain(feeds.caught_up_model(), subject.text, subject.sender, subject.account)
    behind = found.label_place and feeds.ledger.change_at(*found.label_place)
    return {
        **_evidence(subject.text, found),
        **marks(feeds, subject.text, subject.fingerprint),
        "verdict": "spam" if found.spam else "ham",
        "unsure": found.unsure,
        "probability": found.probability,
        "reason": found.reason,
        "category": found.category,
        "meanings": list(map(meaning, found.signals)),
        "behind": behind and {"text": behind.said.text, "label": behind.stamp.label, "by": behind.stamp.by},
    }


def told(stamp: Stamp) -> str:
    done = "took back the label of this text" if stamp.label == "forget" else f"labelled this {stamp.label}"
    return f"{stamp.by or 'someone'} {done}"


def caveat(feeds: Feeds, subject: Subject, label: str) -> str | None:
    """Why a label that was stored will not decide the next copy, and what would."""
    found = explain(feeds.model, subject.text, subject.sender, subject.account)
    if label == "forget" or found.spam == (label == "spam"):
        return None
    if WOULD_BLOCK in found.signals:
        remedy = "To block it, take its account out of shadow mode in the rules file."
    elif found.reason == "rule":
        remedy = "Rules come before labels, so change that entry in the rules file."
    elif "account_label" in found.signals:
        remedy = "Revert that account's own label in History."
    elif label == "spam":
        sender = subject.sender or "its sender"
        remedy = f"To stop it, add {sender} to senders under [block] in the rules file."
    else:
        remedy = "To deliver it, add its sender to senders under [allow] in the rules file."
    fate = f"The next copy will still be {'blocked' if found.spam else 'delivered'}."
    return " ".join([fate, *map(meaning, found.signals), remedy])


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
