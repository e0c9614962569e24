"""The `sms-trainer` program. Its commands are written, and take their settings, as `sms-agent`'s do."""

from collections.abc import Sequence

from sms_agent import cli
from sms_agent.cli.messages import tune_for_batches
from sms_agent.cli.output import escape_what_cannot_be_shown

COMMANDS = {
    "train": "make a model from labelled messages",
    "evaluate": "measure a model, explain its mistakes and find a threshold",
    "compare": "set the model beside the usual ones, and try each text option",
    "report": "write one HTML page about the messages and the model",
}
TRAINER = cli.Program(
    "sms-trainer", "Trains and measures models for the SMS spam filter.", COMMANDS, __name__
)


def main(argv: Sequence[str] | None = None) -> int:
    escape_what_cannot_be_shown()
    tune_for_batches()
    return cli.main(argv, TRAINER)
