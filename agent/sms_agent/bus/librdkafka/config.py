"""librdkafka's properties for each role."""

from typing import Any

from sms_agent.bus.port import Membership, Writing
from sms_agent.bus.properties import Role, Security, passed_through
from sms_agent.settings import Connection

Config = dict[str, Any]

# It unpacks each broker's whole answer at once, and zstd can pack a flood of copies several thousand to one.
# A broker still sends a larger batch of records, alone.
_FETCH_BYTES = 16 << 10
# Its own log goes straight to standard error. Errors come through a callback instead.
_SILENT = {"log_level": 0, "log.queue": True}


class Configs:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        security = Security.of(connection)
        common = {
            "bootstrap.servers": connection.bootstrap_servers,
            "client.id": "sms-agent",
            "security.protocol": security.protocol,
            "ssl.ca.location": connection.ssl_ca_file,
            "ssl.certificate.location": connection.ssl_cert_file,
            "ssl.key.location": connection.ssl_key_file or connection.ssl_cert_file,
            "ssl.key.password": security.key_password,
            "sasl.mechanism": security.mechanism,
            "sasl.username": security.sasl_password and connection.sasl_username,
            "sasl.password": security.sasl_password,
            "allow.auto.create.topics": False,
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 1000,
            "retry.backoff.ms": 10,
        }
        self._common: Config = {name: str(value) for name, value in common.items() if value is not None}
        if tokens := security.tokens:
            self._common["oauth_cb"] = lambda _: (*tokens.current(), "sms-agent", tokens.extensions())

    def admin(self) -> Config:
        # It keeps asking a partition's old leader, whatever that answers, until its note of it expires.
        return self._for("admin", {"metadata.max.age.ms": 1000})

    def producer(self, writing: Writing) -> Config:
        config: Config = {
            "enable.idempotence": True,
            "linger.ms": 20,  # a flush or a commit does not wait for it
            "retry.backoff.ms": 1,  # it doubles; most retries only wait for the last transaction to close
            "partitioner": "murmur2_random",  # as Java and kafka-python place keys
            "message.max.bytes": writing.record_bytes,
            "message.timeout.ms": int(writing.timeout * 1000),
            "queue.buffering.max.kbytes": max(64 << 10, writing.record_bytes >> 9),
        }
        if writing.transactional_id:
            config["transactional.id"] = writing.transactional_id
            config["transaction.timeout.ms"] = int(writing.timeout * 1000)
        return self._for("producer", config)

    def reader(self, strict: bool) -> Config:
        # It demands a group's name, but never joins one when it is handed its partitions.
        return self._consumer(
            {"group.id": "sms-reader", "auto.offset.reset": "error" if strict else "earliest"}
        )

    def onlooker(self, group: str) -> Config:
        """Looks at a group's offsets without joining it, and without waiting for open transactions."""
        return self._consumer({"group.id": group, "isolation.level": "read_uncommitted"})

    def member(self, membership: Membership) -> Config:
        config: Config = {
            "group.id": membership.group,
            "client.id": membership.name,
            "auto.offset.reset": "error",
            "partition.assignment.strategy": "range",
            "session.timeout.ms": int(membership.delivery.session_timeout * 1000),
            "max.poll.interval.ms": int(membership.poll_interval * 1000),
            "heartbeat.interval.ms": 500,
            "retry.backoff.max.ms": 200,
            "topic.metadata.refresh.interval.ms": 30_000,
        }
        if membership.delivery.instance_id:
            config["group.instance.id"] = membership.delivery.instance_id
        return self._consumer(config)

    def _consumer(self, config: Config) -> Config:
        reading = {
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "group.protocol": "classic",  # the newer one refuses a client's own timeouts and assignor
            # These bound memory under a backlog.
            "queued.max.messages.kbytes": 16 << 10,
            "queued.min.messages": 25_000,
            "fetch.max.bytes": _FETCH_BYTES,
            "message.max.bytes": _FETCH_BYTES,  # no limit to a consumer, but it may not be the larger
            "fetch.queue.backoff.ms": 10,
            "fetch.wait.max.ms": 100,
        }
        return self._for("consumer", reading | config)

    def _for(self, role: Role, config: Config) -> Config:
        given = passed_through(self.connection, role)
        return self._common | ({} if "debug" in given else _SILENT) | config | given
