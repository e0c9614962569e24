"""Writes, reads and releases a decision. Its message is spliced in as it came, and never written again."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import msgspec
import numpy as np

from sms_agent.engine import SHADOW, WOULD_BLOCK
from sms_agent.model import REASONS, Verdicts
from sms_agent.wire.formats import Fields, Format
from sms_agent.wire.parsing import Unreadable, decode_json

ENVELOPE_BYTES = 1000  # more than a decision adds to its id and its message

# A probability has six decimals. Looking up two groups of three is quicker than formatting a float.
_UP_TO_THOUSANDTHS = np.array(
    [
        [b',"verdict":"%b","spam_probability":%.3f' % (verdict, n / 1000) for n in range(1001)]
        for verdict in (b"ham", b"spam")
    ],
    object,
)
_MILLIONTHS = np.array([b"%03d" % n for n in range(1000)], object)
_LONGEST_SIGNAL = 300  # bytes; a rule's may be of any length
_PLAIN_ID = re.compile(r"[A-Za-z0-9_.:-]*")  # which no writer of JSON escapes
_BLOCKED = re.compile(rb',"verdict":"spam",("spam_probability":[^,]+),"unsure":false,"reason":"\w+",')
_RELEASED = rb',"verdict":"ham",\1,"unsure":false,"reason":"released",'


@dataclass(frozen=True, slots=True)
class Decision:
    id: object
    verdict: str
    probability: float
    unsure: bool
    reason: str
    category: str | None
    signals: tuple[str, ...]
    model: str
    message: object
    fields: Fields  # of the message; but a part's text is the whole that was judged
    would_block: bool = False

    @property
    def fingerprint(self) -> str:
        """The same for a decision that was written twice."""
        return hashlib.blake2b(json.dumps([self.id, self.message]).encode(), digest_size=16).hexdigest()


def encode_decisions(
    ids: Sequence[bytes], documents: Sequence[bytes], verdicts: Verdicts, model: str
) -> list[bytes]:
    # All that follows the probability is written once for each combination that the batch has.
    kinds = (
        verdicts.signal_code << 8 | verdicts.category_code
    ) << 8 | verdicts.reason_code * 2 + verdicts.unsure
    each = kinds.tolist()
    closings = {
        kind: _closing(
            bool(kind & 1),
            REASONS[kind >> 1 & 0x7F],
            verdicts.categories[kind >> 8 & 0xFF],
            verdicts.signal_sets[kind >> 16],
            model,
        )
        for kind in set(each)
    }
    # Rounded down, so that a message which passed never shows the threshold that blocks.
    thousandths, millionths = np.divmod((verdicts.probability * 1e6).astype(np.int32), 1000)
    pieces = zip(
        repeat(b'{"id":'),
        ids,
        _UP_TO_THOUSANDTHS[verdicts.spam.view(np.uint8), thousandths].tolist(),
        _MILLIONTHS[millionths].tolist(),
        map(closings.__getitem__, each),
        documents,
        repeat(b"}"),
        strict=False,
    )
    return list(map(b"".join, pieces))


@lru_cache(4096)
def _closing(unsure: bool, reason: str, category: str, signals: tuple[str, ...], model: str) -> bytes:
    names = [signal.encode()[:_LONGEST_SIGNAL].decode(errors="ignore") for signal in signals]
    fields = {"unsure": unsure, "reason": reason, "category": category, "signals": names}
    fields |= ({"would_block": WOULD_BLOCK in signals} if SHADOW in signals else {}) | {"model": model}
    return b',%b,"message":' % msgspec.json.encode(fields)[1:-1]


def openings(identity: str) -> tuple[bytes, ...]:
    """Every decision with this id, as a string or as a number, starts with one of these."""
    plain = _PLAIN_ID.match(identity)[0]  # type: ignore[index]
    if plain != identity:
        return (b'{"id":"%b' % plain.encode(),)
    return b'{"id":"%b",' % plain.encode(), b'{"id":%b,' % plain.encode()


def with_whole_text(document: bytes, text: str) -> bytes:
    """What stands for a part's document. With `text` in it, a decision with a label added labels the whole."""
    return b'%b,"text":%b' % (document, msgspec.json.encode(text))


def decode_decision(value: bytes, format: Format) -> Decision | None:
    """None if it is not a decision on a message of that format."""
    try:
        found = decode_json(value)
        verdict, probability = found["verdict"], float(found["spam_probability"])
        fields = format.fields(found["message"])
        if verdict not in ("ham", "spam") or not 0 <= probability <= 1:
            return None
        return Decision(
            found["id"],
            verdict,
            probability,
            bool(found["unsure"]),
            str(found["reason"]),
            str(found["category"]) if "category" in found else None,
            tuple(map(str, found.get("signals", ()))),
            str(found.get("model", "")),
            found["message"],
            fields._replace(text=found["text"]) if isinstance(found.get("text"), str) else fields,
            found.get("would_block") is True,
        )
    except Unreadable, LookupError, TypeError, ValueError, OverflowError:
        return None


def released(value: bytes) -> bytes | None:
    """A blocked message's decision, edited in place to deliver it; None for anything else."""
    edited, count = _BLOCKED.subn(_RELEASED, value, 1)
    return edited if count else None
