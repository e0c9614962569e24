"""Judge messages with a model file or the starter, with no Kafka. An unsure message is delivered, so in JSON
its verdict is ham."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from sms_agent.cli.messages import ARGUMENTS, Messages
from sms_agent.cli.output import Output, coloured, outcome, write_json_lines, write_lines
from sms_agent.logs import printable
from sms_agent.settings import Scoring

if TYPE_CHECKING:
    from sms_agent.files import Chunk
    from sms_agent.model import Verdicts

HEADER = "verdict  p(spam)  reason  message"


@dataclass(frozen=True, kw_only=True)
class Options:
    messages: Messages
    scoring: Scoring
    printing: Output


def run(options: Options) -> int:
    feed = options.messages.open()
    model = options.scoring.load()
    warn_if_untrained(model.trained)
    is_table, several_files = options.printing.is_table, len(options.messages.input) > 1
    for number, chunk in enumerate(feed):
        verdicts = model.classify(chunk.texts, chunk.senders)
        if is_table:
            write_lines([HEADER] * (number == 0) + _rows(chunk, verdicts))
        else:
            write_json_lines(_records(chunk, verdicts, several_files))
    feed.report()
    return 0


def warn_if_untrained(trained: bool) -> None:
    if not trained:
        logging.getLogger(__name__).warning("This model knows too little to block anything by itself")


def _rows(chunk: "Chunk", verdicts: "Verdicts") -> list[str]:
    cells = {name: coloured(f"{name:7}", name) for name in ("ham", "unsure", "spam")}
    outcomes = map(outcome, verdicts.spam.tolist(), verdicts.unsure.tolist())
    rows = zip(outcomes, verdicts.probability.tolist(), verdicts.reason.tolist(), chunk.texts, strict=True)
    return [
        f"{cells[name]}  {probability:7.3f}  {reason:6}  {text if text.isprintable() else printable(text)}"
        for name, probability, reason, text in rows
    ]


def _records(chunk: "Chunk", verdicts: "Verdicts", with_file: bool) -> list[Any]:
    import numpy as np

    from sms_agent.model import REASONS

    columns = {
        "file": [chunk.file] * len(chunk.texts) if with_file else None,
        "line": None if chunk.file == ARGUMENTS else chunk.lines,
        "id": chunk.ids,
        "verdict": np.array(["ham", "spam"], object)[verdicts.spam.view(np.uint8)].tolist(),
        "spam_probability": verdicts.probability.tolist(),
        "unsure": verdicts.unsure.tolist(),
        "reason": np.array(REASONS, object)[verdicts.reason_code].tolist(),
        "sender": chunk.senders,
        "text": chunk.texts,
    }
    present = {name: column for name, column in columns.items() if column is not None}
    return list(map(_record_type(tuple(present)), *present.values()))


@cache
def _record_type(names: tuple[str, ...]) -> type:
    import msgspec

    return msgspec.defstruct("Record", names, gc=False)
