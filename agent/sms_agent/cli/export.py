"""Write the live model to a file: the base model with every label, and the traffic.

Give it the agents' --model and --format. An agent that starts from the file counts no label twice.
"""

from dataclasses import dataclass
from pathlib import Path

from sms_agent.options import SettingsError, option
from sms_agent.settings import Connection, Layout, LocalState, Scoring, Topics


@dataclass(frozen=True, kw_only=True)
class Options:
    out: Path | None = option(None, "the model file to write (required)", "FILE")
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring
    state: LocalState


def run(options: Options) -> int:
    if options.out is None:
        raise SettingsError("say where to write the model, with --out FILE")

    from sms_agent.bus import connect
    from sms_agent.stream.snapshots import FILE_NAME, resume

    if (folder := options.state.state_dir) and not (folder / FILE_NAME).exists():
        raise SettingsError(f"--state-dir {folder} holds no {FILE_NAME}")
    base = options.scoring.load()
    with (
        connect(options.connection) as client,
        resume(client, options.topics, options.layout, base, options.state.state_dir) as follower,
    ):
        if follower.model is not base and not client.describe([options.topics.feedback]):
            print(f"{options.topics.feedback} is missing, so these are the snapshot's labels alone.")
        else:
            follower.catch_up()
    model = follower.model
    model.save(options.out, follower.notes())
    print(f"Wrote model {model.identity}, with {model.label_count:,} labels, to {options.out}")
    return 0
