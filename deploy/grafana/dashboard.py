"""The Grafana dashboard. `python -m deploy.grafana.dashboard` writes it to dashboards/sms-filter.json."""

from itertools import count
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, heatmap, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.common import BigValueTextMode

from deploy.grafana.panels import SOURCE, distribution, figure, graph, quantile, rate, series, share

OUTPUT = Path(__file__).with_name("dashboards") / "sms-filter.json"
Panels = list[stat.Panel | timeseries.Panel | heatmap.Panel]

VERDICTS = "sms_verdicts_total"
LABELS = "sms_labels_total"
FALSE_BLOCK = {"label": "ham", "said": "spam"}
MISS = {"label": "spam", "said": "ham"}
BLOCKED_SHARE = share(rate(VERDICTS, verdict="spam"), rate(VERDICTS))
# During a rebalance two agents may both report a partition.
LAG = f"max by (topic, partition) ({series('sms_consumer_lag')})"


def overview() -> Panels:
    def reported(labels: dict[str, str]) -> str:
        return f"round(sum(increase({series(LABELS, **labels)}[1h])))"

    return [
        figure(
            "Agents ready",
            "Agents that are in the group and have caught up with the labels.",
            "none",
            {"ready": f"sum({series('sms_ready')}) or vector(0)"},
            {None: "red", 1: "green"},
        ),
        figure("Throughput", "Verdicts committed a second.", "mps", {"verdicts": rate(VERDICTS)}),
        figure(
            "Waiting",
            "Inbound offsets without a committed verdict. It stays low while the agents keep up.",
            "short",
            {"lag": f"sum({LAG})"},
            {None: "green", 10_000: "orange", 100_000: "red"},
        ),
        figure(
            "Latency p99",
            "From a record's timestamp to its committed verdict.",
            "s",
            {"p99": quantile(0.99, "sms_latency_seconds")},
            {None: "green", 1: "orange", 10: "red"},
        ),
        figure("Blocked", "The share of verdicts that are spam.", "percentunit", {"blocked": BLOCKED_SHARE}),
        figure(
            "False blocks, 1 h",
            "Blocked texts that were labelled ham in the last hour. Only reported mistakes count.",
            "short",
            {"false blocks": reported(FALSE_BLOCK)},
            {None: "green", 1: "orange", 5: "red"},
        ),
        figure(
            "Labels waiting",
            "Feedback offsets that the slowest agent has yet to apply. 0 means that it is learning at once.",
            "short",
            {"lag": f"max({series('sms_feedback_lag')})"},
            {None: "green", 1: "orange", 1000: "red"},
        ),
        figure(
            "Models",
            "Different models among the agents. It is 1, except while labels arrive between two scrapes.",
            "none",
            {"models": f"count(count by (model) ({series('sms_model_info')}))"},
            {None: "green", 2: "orange"},
        ),
        figure(
            "Totals since the running agents started",
            "Exact counts, whatever the time range. An agent's share starts from zero when it restarts.",
            "locale",
            {
                "ham": f"sum({series(VERDICTS, verdict='ham')})",
                "spam": f"sum({series(VERDICTS, verdict='spam')})",
                "unsure": f"sum({series('sms_unsure_total')})",
                "dead letters": f"sum({series('sms_dead_letters_total')})",
                "labels": f"sum({series(LABELS)})",
                "false blocks": f"sum({series(LABELS, **FALSE_BLOCK)})",
                "misses": f"sum({series(LABELS, **MISS)})",
            },
            width=24,
        ),
    ]


def traffic() -> Panels:
    return [
        graph(
            "Verdicts",
            "Committed verdicts. Unsure messages are delivered, so they count as ham.",
            "mps",
            {verdict: rate(VERDICTS, verdict=verdict) for verdict in ("spam", "ham")},
            stacked=True,
        ),
        graph(
            "Lag by partition",
            "If one partition grows alone, look for a stuck agent or a busy key. If all grow, add agents.",
            "short",
            {"{{topic}} {{partition}}": LAG},
        ),
        graph(
            "Latency",
            "From a record's timestamp to its commit. It includes any error of the producer's clock.",
            "s",
            {f"p{percent}": quantile(percent / 100, "sms_latency_seconds") for percent in (50, 95, 99)},
        ),
        graph(
            "Verdicts by agent",
            "How evenly the partitions spread the work.",
            "mps",
            {"{{instance}}": rate(VERDICTS, "instance")},
            stacked=True,
        ),
        graph(
            "Verdicts by reason",
            "Whether the model, a report of that text or campaign, or a rule decided.",
            "mps",
            {"{{verdict}} by {{reason}}": rate(VERDICTS, "verdict, reason")},
        ),
        graph(
            "Verdicts by category",
            "What kinds of message pass and are blocked. Blocked codes and notices deserve a look.",
            "mps",
            {"{{category}} {{verdict}}": rate("sms_categories_total", "category, verdict")},
            stacked=True,
        ),
        graph(
            "Signals",
            "Verdicts that each guard bore on. One verdict can have several.",
            "mps",
            {"{{signal}}": rate("sms_signals_total", "signal")},
        ),
        graph(
            "Parts of long messages",
            "Parts judged with their whole message or with less, and those whose producer used a wrong key.",
            "mps",
            {"{{message}}": rate("sms_parts_total", "message"), "miskeyed": rate("sms_miskeyed_parts_total")},
        ),
        graph(
            "Dead letters",
            "Records that could not be read, by cause, and null records, which are skipped.",
            "mps",
            {"{{cause}}": rate("sms_dead_letters_total", "cause"), "null": rate("sms_skipped_records_total")},
        ),
    ]


def quality() -> Panels:
    return [
        graph(
            "Blocked and unsure",
            "Shares of all verdicts. A jump is a spam wave, or a bad model, rule or label.",
            "percentunit",
            {"blocked": BLOCKED_SHARE, "unsure": share(rate("sms_unsure_total"), rate(VERDICTS))},
        ),
        distribution(
            "Spam probability",
            "A model that knows its traffic puts nearly all of it at the top or the bottom.",
            "percentunit",
            "sms_spam_probability",
        ),
        graph(
            "Features never seen",
            "The share of features that the model has no count for. A lasting rise is drift: retrain.",
            "percentunit",
            {"unseen": share(rate("sms_unseen_features_total"), rate("sms_features_total"))},
        ),
        graph(
            "Reported mistakes",
            "False blocks are blocked texts labelled ham. Misses are delivered texts labelled spam.",
            "cpm",
            {"false blocks": f"60 * {rate(LABELS, **FALSE_BLOCK)}", "misses": f"60 * {rate(LABELS, **MISS)}"},
        ),
        graph(
            "Labels",
            "Labels from the feedback topic, each counted once however many agents apply it.",
            "cpm",
            {label: f"60 * {rate(LABELS, label=label)}" for label in ("ham", "spam", "forget")},
            stacked=True,
        ),
        graph(
            "Feedback lag",
            "Feedback offsets that each agent has yet to apply.",
            "short",
            {"{{instance}}": series("sms_feedback_lag")},
        ),
        graph(
            "Traffic known",
            "Recent messages that each agent counts as usual here. The lines lie together while they share it.",
            "short",
            {"{{instance}}": series("sms_traffic_messages")},
        ),
        graph(
            "Traffic slots",
            "Feature slots with a count of traffic. It levels off, since old traffic ages out.",
            "short",
            {"{{instance}}": series("sms_traffic_slots")},
        ),
        graph(
            "Traffic shared",
            "Summaries written to the traffic topic. Under load they are of a sample.",
            "Bps",
            {"written": rate("sms_traffic_written_bytes_total")},
        ),
        figure(
            "Agents by model",
            "How many agents hold each model. An identity covers the base file and the labels in force.",
            "none",
            {"{{model}} on {{base}}": f"count by (model, base) ({series('sms_model_info')})"},
            width=9,
        ).text_mode(BigValueTextMode.VALUE_AND_NAME),
        figure(
            "Untrained agents",
            "Agents whose model knows too little to block anything.",
            "none",
            {"untrained": f"sum(1 - {series('sms_model_trained')})"},
            {None: "green", 1: "red"},
            width=5,
        ),
        figure(
            "Labels held",
            "Labels in force in the model.",
            "locale",
            {"labels": f"max({series('sms_model_labels')})"},
            width=5,
        ),
        figure(
            "Slots in use",
            "The share of feature slots with a count. Collisions grow with it: train with more hash bits.",
            "percentunit",
            {"in use": f"max({series('sms_model_slots_in_use')} / {series('sms_model_slots')})"},
            {None: "green", 0.5: "orange", 0.8: "red"},
            width=5,
        ),
    ]


def health() -> Panels:
    return [
        graph(
            "Time by stage",
            "Seconds that the agents spend in each stage, a second.",
            "s",
            {"{{stage}}": rate("sms_stage_duration_seconds_sum", "stage")},
            stacked=True,
        ),
        graph(
            "Batch size",
            "Mean records in a batch. Batches grow with the load.",
            "short",
            {"mean": share(rate("sms_batch_size_sum"), rate("sms_batch_size_count"))},
        ),
        graph(
            "Commits and aborts",
            "An aborted batch is read again. Aborts outside a rebalance point to the broker or the network.",
            "ops",
            {"commits": rate("sms_commits_total"), "aborts": rate("sms_aborts_total")},
        ),
        graph(
            "CPU",
            "Each agent's CPU time, where 100% is one core.",
            "percentunit",
            {"{{instance}}": rate("process_cpu_seconds_total", "instance")},
        ),
        graph(
            "Memory",
            "Resident memory. It grows with labels, not with the backlog.",
            "bytes",
            {"{{instance}}": series("process_resident_memory_bytes")},
        ),
        graph(
            "Snapshot age",
            "Time since each agent's last snapshot. It grows while nothing arrives, which is harmless.",
            "s",
            {"{{instance}}": f"time() - ({series('sms_last_snapshot_timestamp_seconds')} > 0)"},
        ),
        figure(
            "Snapshot duration",
            "How long the slowest agent took to write its last snapshot.",
            "s",
            {"slowest": f"max({series('sms_last_snapshot_duration_seconds')})"},
            width=6,
        ),
        figure(
            "Faults",
            "Failed snapshots and refused model or rules files in the last hour, offsets lost to retention, "
            "and hazards in the cluster, which `sms-agent status` names.",
            "short",
            {
                "failed snapshots": f"round(sum(increase({series('sms_snapshot_failures_total')}[1h])))",
                "refused files": f"round(sum(increase({series('sms_reloads_total', result='refused')}[1h])))",
                "expired labels": f"max({series('sms_feedback_expired_offsets')})",
                "expired inbound": f"sum({series('sms_inbound_expired_offsets_total')})",
                "hazards": f"count(max by (kind, topic) ({series('sms_hazard')})) or vector(0)",
            },
            {None: "green", 1: "red"},
            width=18,
        ),
    ]


def abuse() -> Panels:
    verdicts, compared = rate("sms_verdicts_total"), "sms_candidate_verdicts_total"
    return [
        graph(
            "Incidents",
            "Open incidents, and those that began in the last hour. The alerts topic has the evidence.",
            "short",
            {
                "open": f"max({series('sms_open_incidents')})",
                "{{kind}}": f"round(sum by (kind) (increase({series('sms_incidents_total')}[1h])))",
            },
        ),
        graph(
            "Would block",
            "The share of messages that shadow mode let through, and the share that limits did block.",
            "percentunit",
            {
                "shadow mode": share(rate("sms_signals_total", signal="would_block"), verdicts),
                "limits": share(rate("sms_verdicts_total", verdict="spam", reason="limit"), verdicts),
            },
        ),
        graph(
            "Candidate model",
            "Sampled texts a second on which --candidate disagrees with the running model.",
            "short",
            {
                "only it blocks": rate(compared, running="ham", candidate="spam"),
                "only it delivers": rate(compared, running="spam", candidate="ham"),
            },
        ),
    ]


def _variable(name: str, selector: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.title())
        .datasource(SOURCE)
        .query(f"label_values({selector}, {name})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def render() -> str:
    instance = _variable("instance", 'sms_ready{job="$job"}').multi(True).include_all(True).all_value(".*")
    board = (
        dashboard.Dashboard("SMS filter")
        .uid("sms-filter")
        .description("Is the filter keeping up, is it right, and is it learning?")
        .tags(["sms", "kafka"])
        .time("now-30m", "now")
        .refresh("10s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(_variable("job", "sms_ready"))
        .with_variable(instance.current(models.VariableOption(text="All", value="$__all")))
    )
    rows = {
        "Overview": overview,
        "Traffic": traffic,
        "Quality and learning": quality,
        "Abuse and rollout": abuse,
        "Health": health,
    }
    ids = count(1)
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels():
            board.with_panel(panel.id(next(ids)))
    return JSONEncoder(sort_keys=True, indent=2).encode(board.build()) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(render())
