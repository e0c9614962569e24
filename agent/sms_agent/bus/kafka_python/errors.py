"""Gives kafka-python's failures the port's types."""

import contextlib
import logging
import re
import struct
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from kafka import errors

from sms_agent.bus import refusals
from sms_agent.bus.deadline import close_quietly, within
from sms_agent.bus.port import BusError

log = logging.getLogger(__name__)


def failure(error: BaseException, doing: str) -> BusError:
    if isinstance(error, errors.KafkaConfigurationError):
        return BusError(f"kafka-python refuses a setting or a --client-property: {error}")
    if isinstance(error, errors.IncompatibleBrokerVersion):
        return refusals.failure(refusals.UNSUPPORTED, doing, str(error))
    # From the text, since a failed transaction keeps nothing else of the broker's error.
    code = re.search(r"\[Error (\d+)\]", str(error))
    return refusals.failure(int(code[1]) if code else None, doing, str(error)[:300])


@contextlib.contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, struct.error) as error:  # the latter: an answer that it cannot parse
        raise failure(error, doing) from None


def bounded[T](seconds: float, doing: str, call: Callable[[], T]) -> T:
    """For the calls that kafka-python lets wait for ever."""
    with translated(doing):
        return within(seconds, doing, call)


def opened(kind: Any, config: dict[str, Any]) -> Any:
    """An admin client or a consumer. If it cannot connect, its constructor leaves a thread running."""
    client = kind.__new__(kind)
    try:
        client.__init__(**config)
    except BaseException:
        if hasattr(client, "_client"):
            close_quietly(client._client.close)
        raise
    return client


class _Complaints(logging.Handler):
    """kafka-python reports why it cannot connect only to its log, and there at every attempt."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.recent: deque[str] = deque(maxlen=50)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        log.debug("kafka-python: %s", message)
        if message.startswith(("Connection failed", "Bootstrap connection")):
            self.recent.append(message.partition("failed: ")[2])


complaints = _Complaints()
logging.getLogger("kafka").addHandler(complaints)
logging.getLogger("kafka").propagate = False
