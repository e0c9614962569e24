"""Turns the bodies of requests into answers, several requests at a time."""

import secrets
import time
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import msgspec

from sms_agent.engine import COLUMNS, Decisions, Engine
from sms_agent.model import Verdicts
from sms_agent.parts import Joiner
from sms_agent.web.access import Refusal
from sms_agent.wire.decisions import encode_decisions
from sms_agent.wire.decoding import BatchDecoder, Inbound
from sms_agent.wire.formats import Format
from sms_agent.wire.parsing import Unreadable

MOST_MESSAGES = 1000  # in one request

_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


class Request(NamedTuple):
    values: Sequence[bytes]
    is_array: bool


class Answer(NamedTuple):
    status: int
    body: bytes


class Checked(NamedTuple):
    decisions: Decisions  # a long message has one
    verdicts: Verdicts  # and each of its parts has one
    values: list[bytes]


def parse_request(body: bytes) -> Request | Refusal:
    if not body.lstrip().startswith(b"["):
        return Request([body], False)
    try:
        items = _ITEMS.decode(body)
    except (msgspec.DecodeError, RecursionError) as error:
        return Refusal(400, f"The array is not valid JSON: {error}")
    if len(items) > MOST_MESSAGES:
        return Refusal(413, f"An array may have {MOST_MESSAGES:,} messages at most.")
    return Request(list(map(bytes, items)), True)


class Checker:
    def __init__(self, engine: Engine, format: Format) -> None:
        self._engine, self._decoder, self._joiner = engine, BatchDecoder(format), Joiner()
        self._ids = map((b'"check-%b-%%d"' % secrets.token_hex(5).encode()).__mod__, count(1))

    def check(self, requests: Sequence[Request]) -> tuple[list[Answer], Checked | None]:
        inbound = self._decoder.read(
            [value for request in requests for value in request.values], None, COLUMNS
        )
        if inbound.pieces:
            self._join(inbound)
        refusals, rows = inbound.unreadable, range(len(inbound.texts))
        if refusals:
            inbound = inbound.only([row for row in rows if row not in refusals])
        checked = self._decide(inbound) if inbound.texts else None
        values = checked.values if checked else []
        if refusals:
            decided = iter(values)
            values = [_error(refusals[row]) if row in refusals else next(decided) for row in rows]

        answers, row = [], 0
        for request in requests:
            if request.is_array:
                answers.append(Answer(200, b"[%b]" % b",".join(values[row : row + len(request.values)])))
            else:
                answers.append(Answer(_status(refusals[row]) if row in refusals else 200, values[row]))
            row += len(request.values)
        return answers, checked

    def _join(self, inbound: Inbound) -> None:
        """No part waits: a gateway may not send the next until this one is answered."""
        now = time.monotonic()
        gatherings = {row: self._joiner.add(piece, now) for row, piece in inbound.pieces.items()}
        self._joiner.close_older(now, now)
        inbound.join({row: gatherings[row].whole_of(piece) for row, piece in inbound.pieces.items()})

    def _decide(self, inbound: Inbound) -> Checked:
        ids = [identity or next(self._ids) for identity in inbound.ids]
        messages, of_row = inbound.messages([round(time.time() * 1000)] * len(ids))
        decided = self._engine.decide(messages)
        verdicts = decided.verdicts if of_row is None else decided.verdicts.take(of_row)
        return Checked(
            decided, verdicts, encode_decisions(ids, inbound.documents, verdicts, decided.model.identity)
        )


def _error(refusal: Unreadable) -> bytes:
    return msgspec.json.encode({"error": f"The message cannot be read: {refusal}.", "cause": refusal.cause})


def _status(refusal: Unreadable) -> int:
    return 400 if refusal.cause == "not_json" else 422
