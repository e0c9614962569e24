"""Judge messages with a model file or the starter; only --live needs Kafka. An unsure message is delivered, so in
JSON its verdict is ham."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from sms_agent.cli.judging import ModelOptions, Scores, judged
from sms_agent.cli.messages import ARGUMENTS, MessageOptions
from sms_agent.cli.output import Output, coloured, outcome, write_json_lines, write_lines
from sms_agent.logs import printable

if TYPE_CHECKING:
    from sms_agent.files import Chunk

HEADER = "verdict  p(spam)  reason  category    message"


@dataclass(frozen=True, kw_only=True)
class Options:
    messages: MessageOptions
    judging: ModelOptions
    printing: Output


def run(options: Options) -> int:
    feed = options.messages.open()
    is_table, several_files = options.printing.is_table, len(options.messages.input) > 1
    for number, (chunk, scores) in enumerate(judged(feed, options.judging)):
        if is_table:
            write_lines([HEADER] * (number == 0) + _rows(chunk, scores))
        else:
            write_json_lines(_records(chunk, scores, several_files))
    feed.report()
    return 0


def _rows(chunk: Chunk, scores: Scores) -> list[str]:
    cells = {name: coloured(f"{name:7}", name) for name in ("ham", "unsure", "spam")}
    outcomes = map(outcome, scores.spam.tolist(), scores.unsure.tolist(), strict=True)
    reasons, categories = scores.reason.column(), map(printable, scores.category.column())
    rows = zip(outcomes, scores.probability.tolist(), reasons, categories, chunk.texts, strict=True)
    return [
        f"{cells[name]}  {probability:7.3f}  {reason:6}  {category:10}  "
        + (text if text.isprintable() else printable(text))
        for name, probability, reason, category, text in rows
    ]


def _records(chunk: Chunk, scores: Scores, with_file: bool) -> list[Any]:
    import numpy as np

    columns = {
        "file": [chunk.file] * len(chunk.texts) if with_file else None,
        "line": None if chunk.file == ARGUMENTS else chunk.lines,
        "id": chunk.ids,
        "verdict": np.array(["ham", "spam"], object)[scores.spam.view(np.uint8)].tolist(),
        "spam_probability": scores.probability.tolist(),
        "unsure": scores.unsure.tolist(),
        "reason": scores.reason.column(),
        "category": scores.category.column(),
        "signals": scores.signals.column(),
        "sender": chunk.senders,
        "account": chunk.accounts,
        "text": chunk.texts,
    }
    present = {name: column for name, column in columns.items() if column is not None}
    return list(map(_record_type(tuple(present)), *present.values(), strict=True))


@cache
def _record_type(names: tuple[str, ...]) -> type:
    import msgspec

    return msgspec.defstruct("Line", names, gc=False)
