"""The report's charts, as SVG that takes its colours from the page."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

from sms_trainer.corpus import Flags
from sms_trainer.evaluation import Choice
from sms_trainer.report.curves import Band, Lesson

# Stand-ins, each replaced by a CSS variable, so that one drawing serves the light and the dark page.
HAM, SPAM, ACCENT, MUTED, LINE = "#000001", "#000002", "#000003", "#000004", "#000005"
_VARIABLES = {HAM: "ham", SPAM: "spam", ACCENT: "accent", MUTED: "muted", LINE: "line"}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": LINE,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), MUTED),
}
styled = matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]


def _percent(share: float, _: object) -> str:
    return f"{share * 100:g}%"


def _axes(x_title: str, y_title: str, x_percent: bool = True, width: float = 4) -> Axes:
    axes = Figure(figsize=(width, 3.2), layout="constrained").subplots()
    axes.set(xlabel=x_title, ylabel=y_title)
    axes.yaxis.set_major_formatter(FuncFormatter(_percent))
    if x_percent:
        axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    return axes


def _svg(axes: Axes) -> str:
    out = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(out, format="svg", transparent=True, metadata=nothing)
    svg = out.getvalue()
    svg = re.sub(r' id="\w+_\d+"|<style.*?</style>', "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r"#00000[1-5]\b", lambda colour: f"var(--{_VARIABLES[colour[0]]})", svg)


@styled
def histogram(values: NDArray[np.float64], spam: Flags, title: str, is_share: bool) -> str:
    axes = _axes(title, "share of the class", is_share, width=6.2)
    step = max(np.quantile(values, 0.99) / 32, 0.005)
    edges = np.arange(33) * (step if is_share else np.ceil(step))
    for name, colour, rows in (("ham", HAM, ~spam), ("spam", SPAM, spam)):
        if rows.any():
            shares = np.histogram(np.minimum(values[rows], edges[-1]), edges)[0] / rows.sum()
            axes.stairs(shares, edges, color=colour, fill=True, alpha=0.25)
            axes.stairs(shares, edges, color=colour, linewidth=1.6, label=name)
    axes.legend()
    return _svg(axes)


@styled
def precision_recall(
    spam: Flags, probability: NDArray[np.float64], choices: Sequence[Choice], in_use: float
) -> str:
    axes = _axes("recall: spam caught", "precision")
    precision, recall, _ = precision_recall_curve(spam, probability)
    axes.plot(recall, precision, color=ACCENT, linewidth=2, drawstyle="steps-post")
    marked: dict[tuple[float, float], list[float]] = defaultdict(list)  # thresholds often share a point
    for threshold, confusion in choices:
        values = confusion.measures()
        if values["recall"] is not None and values["precision"] is not None:
            marked[values["recall"], values["precision"]].append(threshold)
    # Named in the margin, since the points crowd together.
    for row, (point, thresholds) in enumerate(reversed(marked.items())):
        colour = SPAM if in_use in thresholds else MUTED
        name = " to ".join(map(str, sorted({thresholds[0], thresholds[-1]})))
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5)}
        place = 1.06, 0.95 - 0.095 * row
        axes.annotate(
            name, point, place, textcoords="axes fraction", va="center", color=colour, arrowprops=line
        )
        axes.plot(*point, "o", color=colour, markersize=5)
    left, bottom = (min(side) for side in zip((0.9, 0.95), *marked, strict=True))
    axes.set(xlim=(max(0, 2 * left - 1), 1.01), ylim=(max(0, 2 * bottom - 1), 1.005))
    return _svg(axes)


@styled
def calibration(bands: Sequence[Band]) -> str:
    axes = _axes("predicted probability of spam", "share that was spam")
    axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=1)
    for predicted, observed, messages in bands:
        low, high = binomtest(round(observed * messages), messages).proportion_ci(method="wilson")
        axes.plot([predicted] * 2, [low, high], color=ACCENT, alpha=0.35, linewidth=3)
        axes.plot(predicted, observed, "o", color=ACCENT)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return _svg(axes)


@styled
def learning(lessons: Sequence[Lesson]) -> str:
    axes = _axes("messages learned", "share of the class", x_percent=False)
    sizes = [lesson.learned for lesson in lessons]
    for name, colour in (("spam_caught", SPAM), ("ham_blocked", HAM)):
        shares = [lesson.confusion.measures()[name] or 0 for lesson in lessons]
        axes.plot(sizes, shares, "o-", color=colour, label=name.replace("_", " "))
    axes.set(xscale="log", ylim=(-0.03, 1.03))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=8)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="center right")
    return _svg(axes)
