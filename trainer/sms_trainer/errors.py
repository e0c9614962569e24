"""What the trainer raises when the data or the request will not do."""

from collections.abc import Iterator
from contextlib import contextmanager

from sms_agent.errors import SmsFilterError


class TrainerError(SmsFilterError):
    """The messages cannot be had, or are not enough for what was asked."""


@contextmanager
def needing_report_extra(command: str) -> Iterator[None]:
    """Turn the failed import of an optional package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrainerError(
            f"{command} needs the 'report' extra ({error.name} is missing). "
            'In a clone of the project, install it with: python -m pip install ".[report]"'
        ) from None
