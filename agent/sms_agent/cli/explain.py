"""Show the pieces of a message that decided its verdict. A weight is in log-odds, and positive for spam."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sms_agent.cli.judging import ModelOptions
from sms_agent.cli.messages import MessageOptions
from sms_agent.cli.output import Output, coloured, outcome, write_json_lines, write_lines
from sms_agent.engine import meaning
from sms_agent.logs import printable
from sms_agent.options import option

if TYPE_CHECKING:
    from sms_agent.model import Explanation

BAR = 16
DECIDERS = {
    "model": "by the model",
    "report": "by a report of this text or its campaign, whatever the weights",
    "rule": "by a rule, whatever the weights",
}


@dataclass(frozen=True, kw_only=True)
class Options:
    top: int = option(10, "how many pieces to show", "N", within=(0, 100_000))
    messages: MessageOptions
    judging: ModelOptions
    printing: Output


def run(options: Options) -> int:
    feed = options.messages.open()

    from sms_agent.behaviour.explaining import explain

    model = options.judging.load()
    for chunk in feed:
        nobody = [""] * len(chunk.texts)
        for text, sender, account in zip(
            chunk.texts, chunk.senders or nobody, chunk.accounts or nobody, strict=True
        ):
            explanation = explain(model, text, sender or None, account or None)
            if options.printing.is_table:
                write_lines(_table(text, explanation, options.top))
            else:
                write_json_lines([_record(text, explanation, options.top)])
    feed.report()
    return 0


def _record(text: str, explanation: Explanation, top: int) -> dict[str, Any]:
    return {
        "verdict": "spam" if explanation.spam else "ham",
        "spam_probability": explanation.probability,
        "unsure": explanation.unsure,
        "reason": explanation.reason,
        "category": explanation.category,
        "signals": explanation.signals,
        "text": text,
        "pieces": [piece._asdict() for piece in explanation[:top]],
        "rest": sum(piece.weight for piece in explanation[top:]),
        "bias": float(explanation.bias),
    }


def _table(text: str, explanation: Explanation, top: int) -> list[str]:
    name = outcome(explanation.spam, explanation.unsure)
    rows = [(piece.weight, printable(piece.text)) for piece in explanation[:top]]
    if rest := explanation[top:]:
        rows.append((sum(piece.weight for piece in rest), f"({len(rest)} lighter pieces)"))
    rows.append((explanation.bias, "(where any such message starts)"))
    heaviest = max(abs(weight) for weight, _ in rows) or 1
    lines = [
        printable(text),
        f"{coloured(name, name)}, p(spam) {explanation.probability:.3f}, {DECIDERS[explanation.reason]}",
        printable(f"category: {explanation.category}"),
        *(printable(f"{signal}: {meaning(signal)}") for signal in explanation.signals),
        f"  weight  {'':{BAR}}  piece",
    ]
    for weight, piece in rows:
        sign, side = ("+", "spam") if weight > 0 else ("-", "ham")
        bar = sign * round(BAR * abs(weight) / heaviest)
        lines.append(f"  {weight:+6.2f}  {coloured(f'{bar:{BAR}}', side)}  {piece}")
    return [*lines, ""]
