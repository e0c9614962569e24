"""What the demo shows on the terminal."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from sms_agent.demo.correction import Correction
from sms_agent.demo.gateway import Answer
from sms_agent.logs import printable

_COLOURS = {"ham": "green", "spam": "red", "unsure": "yellow", "unreadable": "magenta"}
_SAMPLES = {"ham": 4, "spam": 3, "unsure": 2}


def heading(terminal: Console, text: str) -> None:
    terminal.print(Text(f"\n{text}", "bold"))


def watch(terminal: Console, stream: Iterable[Sequence[Answer]]) -> None:
    """Counts and sample verdicts, redrawn as answers come."""
    counts: Counter[str] = Counter()
    samples: dict[str, dict[str, Answer]] = {kind: {} for kind in _SAMPLES}
    start = time.monotonic()
    with Live(console=terminal, auto_refresh=False) as live:
        drawn = 0.0
        for answers in stream:
            counts.update(map(_kind, answers))
            for answer in answers[-200:]:
                if (kept := samples.get(kind := _kind(answer))) is not None:
                    kept[_outline(answer.text)] = answer
                    if len(kept) > _SAMPLES[kind]:
                        del kept[next(iter(kept))]
            if time.monotonic() > drawn + 0.25:
                drawn = time.monotonic()
                live.update(_progress(counts, samples, drawn - start), refresh=True)
        live.update(_progress(counts, samples, time.monotonic() - start))
    if not terminal.is_terminal:
        terminal.line()


def show_correction(terminal: Console, done: Correction) -> None:
    if not done.was_mistake:
        what = "The agent got every demo message right, so a label will overrule a right verdict instead:"
    elif done.label == "spam":
        what = "This was written as spam, and the agent let it through:"
    else:
        what = "This was written as a real message, and the agent blocked it:"
    if done.after.verdict == done.label:
        outcome = f"{done.seconds * 1000:.0f} ms after one {done.label} label, with no restart or retraining:"
    else:
        outcome = f"A {done.label} label did not change the verdict within {done.seconds:.0f} s:"
    terminal.print(what, _table([done.before], whole=True), outcome, _table([done.after], whole=True))
    if done.variant.text != done.after.text:
        terminal.print("And a variant that nobody labelled:", _table([done.variant], whole=True))


def _kind(answer: Answer) -> str:
    return "unsure" if answer.unsure else answer.verdict


def _outline(text: str) -> str:
    """The same for near copies, which would make dull samples."""
    return " ".join([word for word in text.split() if word.isalpha() and word.islower()][:4]) or text


def _progress(counts: Counter[str], samples: dict[str, dict[str, Answer]], seconds: float) -> Group:
    line = Text.assemble(
        (f"{counts.total():,} verdicts", "bold"),
        f" in {seconds:.1f} s: ",
        (f"{counts['ham'] + counts['unsure']:,} delivered", _COLOURS["ham"]),
        (f" ({counts['unsure']:,} of them unsure)", _COLOURS["unsure"]),
        ", ",
        (f"{counts['spam']:,} blocked", _COLOURS["spam"]),
        (f", {counts['unreadable']:,} unreadable" if counts["unreadable"] else "", _COLOURS["unreadable"]),
    )
    return Group(line, _table([answer for kept in samples.values() for answer in kept.values()]))


def _table(answers: Sequence[Answer], whole: bool = False) -> Table:
    table = Table(box=None, expand=True, show_header=not whole, header_style="dim", padding=(0, 0, 0, 2))
    table.add_column("verdict", width=7)
    table.add_column("p(spam)", width=7, justify="right")
    table.add_column("by", width=6)
    table.add_column("message", ratio=1, no_wrap=not whole)
    for answer in answers:
        verdict = Text(_kind(answer), f"bold {_COLOURS[_kind(answer)]}")
        table.add_row(verdict, f"{answer.probability:.3f}", answer.reason, Text(printable(answer.text[:500])))
    return table
