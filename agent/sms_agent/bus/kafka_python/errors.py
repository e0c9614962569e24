"""Gives kafka-python's failures the port's types."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

from kafka import errors

from sms_agent.bus import refusals
from sms_agent.bus.deadline import within
from sms_agent.bus.port import BusError

log = logging.getLogger(__name__)

T = TypeVar("T")


def failure(error: BaseException, doing: str) -> BusError:
    if isinstance(error, errors.KafkaConfigurationError):
        return BusError(f"kafka-python refuses a setting or a --client-property: {error}")
    if isinstance(error, errors.IncompatibleBrokerVersion):
        return refusals.failure(refusals.UNSUPPORTED, doing, str(error))
    # A failed transaction wraps the broker's error in one of its own.
    wrapped = [error, error.__cause__, *error.args]
    code = next((e.errno for e in wrapped if isinstance(e, errors.BrokerResponseError)), None)
    return refusals.failure(code, doing, str(error)[:300])


@contextlib.contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        raise failure(error, doing) from None


def bounded(seconds: float, doing: str, call: Callable[[], T]) -> T:
    """For the calls that kafka-python lets wait for ever."""
    with translated(doing):
        return within(seconds, doing, call)


class _Complaints(logging.Handler):
    """kafka-python reports why it cannot connect only to its log, and there at every attempt."""

    latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        log.debug("kafka-python: %s", message)
        if message.startswith(("Connection failed", "Bootstrap connection")):
            self.latest = message.partition("failed: ")[2]


complaints = _Complaints(logging.WARNING)
logging.getLogger("kafka").addHandler(complaints)
logging.getLogger("kafka").propagate = False
