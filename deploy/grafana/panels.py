"""The dashboard's kinds of panel, and the PromQL that its queries share."""

from collections.abc import Mapping

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_COLOURS = {
    "ham": "green",
    "spam": "red",
    "blocked": "red",
    "unsure": "yellow",
    "false blocks": "red",
    "misses": "orange",
}

Queries = Mapping[str, str]  # by legend


def series(metric: str, **labels: str) -> str:
    matchers = "".join(f', {name}="{value}"' for name, value in labels.items())
    return f'{metric}{{job="$job", instance=~"$instance"{matchers}}}'


def rate(metric: str, by: str = "", **labels: str) -> str:
    return f"sum{by and f' by ({by}) '}(rate({series(metric, **labels)}[$__rate_interval]))"


def share(part: str, whole: str) -> str:
    """Absent, rather than not a number, while the whole is zero."""
    return f"{part} / ({whole} > 0)"


def quantile(fraction: float, histogram: str) -> str:
    return f"histogram_quantile({fraction}, {rate(f'{histogram}_bucket', 'le')}) >= 0"


def figure(
    title: str,
    description: str,
    unit: str,
    queries: Queries,
    colours: Mapping[float | None, str] | None = None,
    width: int = 3,
) -> stat.Panel:
    """Current values. `colours` maps the value at which a colour starts to it; None starts the first."""
    steps = [models.Threshold(value=at, color=colour) for at, colour in (colours or {None: "text"}).items()]
    return (
        _described(stat.Panel(), title, description, unit)
        .span(width)
        .height(4)
        .targets([query.instant() for query in _targets(queries)])
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .no_value("–")
    )


def graph(
    title: str, description: str, unit: str, queries: Queries, stacked: bool = False
) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    stacking = styles.StackingMode.NORMAL if stacked else styles.StackingMode.NONE
    panel = (
        _described(timeseries.Panel(), title, description, unit)
        .targets([query.range() for query in _targets(queries)])
        .min(0)
        .fill_opacity(35 if stacked else 8)
        .stacking(common.StackingConfig().mode(stacking))
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(
            common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING)
        )
    )
    for name in queries:
        if name in _COLOURS:
            colour = {"mode": "fixed", "fixedColor": _COLOURS[name]}
            matcher = models.MatcherConfig(id_val="byNames", options={"mode": "include", "names": [name]})
            panel.with_override(matcher, [models.DynamicConfigValue(id_val="color", value=colour)])
    return panel


def distribution(title: str, description: str, unit: str, histogram: str) -> heatmap.Panel:
    (query,) = _targets({"{{le}}": rate(f"{histogram}_bucket", "le")})
    return (
        _described(heatmap.Panel(), title, description, unit)
        .with_target(query.range().format(PromQueryFormat.HEATMAP))
        .calculate(False)
        .color(heatmap.HeatmapColorOptions().scheme("Blues").steps(64).exponent(0.5).fill("blue"))
        .y_axis(heatmap.YAxisConfig().unit(unit))
        .cell_values(heatmap.CellValues().unit("mps"))
    )


def _described[Panel: (stat.Panel, timeseries.Panel, heatmap.Panel)](
    panel: Panel, title: str, description: str, unit: str
) -> Panel:
    return panel.title(title).description(description).unit(unit).datasource(SOURCE).span(8).height(8)


def _targets(queries: Queries) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery()
        .ref_id(chr(ord("A") + index))
        .datasource(SOURCE)
        .expr(query)
        .legend_format(legend)
        for index, (legend, query) in enumerate(queries.items())
    ]
