"""kafka-python's properties for each role."""

import json
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.cluster import ClusterMetadata
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaConnectionError
from kafka.net.sasl.oauth import AbstractTokenProvider

from sms_agent.bus.port import BusError, Membership, Writing
from sms_agent.bus.properties import Role, Security, passed_through
from sms_agent.bus.tokens import Tokens
from sms_agent.options import SettingsError
from sms_agent.settings import Connection

Config = dict[str, Any]

# Its clients take this setting but do not pass it on, and so would quietly remake a deleted topic.
ClusterMetadata.DEFAULT_CONFIG["allow_auto_create_topics"] = False

_ACCEPTED: dict[Role, Config] = {
    "admin": KafkaAdminClient.DEFAULT_CONFIG,
    "consumer": KafkaConsumer.DEFAULT_CONFIG,
    "producer": KafkaProducer.DEFAULT_CONFIG,
}


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def token(self) -> str:
        try:
            return self._tokens.current().value
        except BusError as error:  # as a failure to connect, which it tries again
            raise KafkaConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions()


class Configs:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        security = Security.of(connection)
        self._common = {
            "bootstrap_servers": [server.strip() for server in connection.bootstrap_servers.split(",")],
            "bootstrap_timeout_ms": int(connection.connect_timeout * 1000),
            "client_id": "sms-agent",
            "security_protocol": security.protocol,
            "ssl_cafile": connection.ssl_ca_file,
            "ssl_certfile": connection.ssl_cert_file,
            "ssl_keyfile": connection.ssl_key_file,
            "ssl_password": security.key_password,
            "sasl_mechanism": security.mechanism,
            "sasl_plain_username": connection.sasl_username,
            "sasl_plain_password": security.sasl_password,
            "sasl_oauth_token_provider": security.tokens and _TokenProvider(security.tokens),
            "reconnect_backoff_max_ms": 1000,
        }

    def admin(self) -> Config:
        return self._for("admin", {"request_timeout_ms": int(self.connection.connect_timeout * 1000)})

    def producer(self, writing: Writing) -> Config:
        timeout = int(writing.timeout * 1000)
        config = {
            "transactional_id": writing.transactional_id,
            "transaction_timeout_ms": timeout,
            "max_block_ms": max(timeout, int(self.connection.connect_timeout * 1000)),
            "max_request_size": writing.record_bytes,
            "batch_size": min(256 << 10, writing.record_bytes),
            "linger_ms": 20,  # a flush does not wait for it
            "retry_backoff_ms": 5,  # most retries only wait for the last transaction to close
            "metrics_enabled": False,
        }
        return self._for("producer", config)

    def reader(self, strict: bool) -> Config:
        return self._consumer({"auto_offset_reset": "none" if strict else "earliest"})

    def member(self, membership: Membership) -> Config:
        config = {
            "group_id": membership.group,
            "group_instance_id": membership.delivery.instance_id,
            "client_id": membership.name,
            "auto_offset_reset": "none",
            "partition_assignment_strategy": (RangePartitionAssignor,),
            "session_timeout_ms": int(membership.delivery.session_timeout * 1000),
            "max_poll_interval_ms": int(membership.poll_interval * 1000),
            "heartbeat_interval_ms": min(1000, int(membership.delivery.session_timeout * 300)),
            "metadata_max_age_ms": 30_000,
        }
        return self._consumer(config)

    def _consumer(self, config: Config) -> Config:
        reading = {
            "isolation_level": "read_committed",
            "enable_auto_commit": False,
            "fetch_max_bytes": 2 << 20,  # bounds memory under a backlog
            "fetch_max_wait_ms": 1000,
            "metrics_enabled": False,
        }
        return self._for("consumer", reading | config)

    def _for(self, role: Role, config: Config) -> Config:
        config = self._common | config
        for dotted, value in passed_through(self.connection, role).items():
            name = dotted.replace(".", "_")
            if name in _ACCEPTED[role]:
                config[name] = value if "password" in name else _typed(value)
            elif not any(name in accepted for accepted in _ACCEPTED.values()):
                raise SettingsError(f"--client-property: kafka-python has no property {name}")
        return config


def _typed(value: str) -> object:
    try:
        return json.loads(value)
    except ValueError:
        return value
