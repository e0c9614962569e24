"""Gives librdkafka's failures the port's types."""

import contextlib
import logging
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException

from sms_agent.bus import refusals
from sms_agent.bus.port import BusError, Interrupted
from sms_agent.bus.properties import connection_failure
from sms_agent.settings import Connection

log = logging.getLogger(__name__)


def failure(error: KafkaError, doing: str) -> BusError:
    code = error.code()
    if code == KafkaError._INVALID_ARG:
        return BusError(f"librdkafka refuses a setting or a --client-property: {error.str()}")
    if code == KafkaError._UNSUPPORTED_FEATURE:
        code = refusals.UNSUPPORTED
    elif code == KafkaError._FATAL and "group.instance.id" in error.str():
        code = KafkaError.FENCED_INSTANCE_ID
    return refusals.failure(code, doing, error.str())


@contextlib.contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise failure(error.args[0], doing) from None
    except SystemError as error:
        # What a fenced producer raises when it has a delivery callback.
        if not isinstance(error.__cause__, KafkaException):
            raise
        raise failure(error.__cause__.args[0], doing) from None
    except TimeoutError:
        raise Interrupted(f"Kafka did not answer while {doing}") from None


class Complaints:
    """An error callback. librdkafka retries a wrong password for ever, and reports it nowhere else."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.latest = connection_failure(connection, "")

    def __call__(self, error: KafkaError) -> None:
        log.debug("librdkafka: %s", error.str())
        if error.code() != KafkaError._ALL_BROKERS_DOWN and isinstance(self.latest, Interrupted):
            self.latest = connection_failure(self._connection, error.str())

    def raise_if_lasting(self) -> None:
        if not isinstance(self.latest, Interrupted):
            raise self.latest
