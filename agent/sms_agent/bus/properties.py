"""Turns the connection settings into what both clients need: security, and properties passed through."""

import ssl
from dataclasses import dataclass, field
from typing import Literal

from sms_agent.bus.port import BusError, Interrupted
from sms_agent.bus.tokens import Tokens, tokens_for
from sms_agent.options import SettingsError, secret
from sms_agent.settings import Connection

Role = Literal["admin", "consumer", "producer"]

# The delivery guarantee rests on these.
_RESERVED = {
    "acks",
    "auto.commit.enable",
    "auto.offset.reset",
    "default.topic.config",
    "enable.auto.commit",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "group.instance.id",
    "group.protocol",
    "isolation.level",
    "partition.assignment.strategy",
    "request.required.acks",
    "transactional.id",
}
_LOGIN_REFUSED = (
    "authentication failed",
    "authentication error",
    "saslauthenticationfailed",
    "unsupported sasl mechanism",
    "unsupportedsaslmechanism",
)


@dataclass(frozen=True)
class Security:
    protocol: str
    mechanism: str | None  # as the protocol names it
    sasl_password: str | None = field(repr=False)
    key_password: str | None = field(repr=False)
    tokens: Tokens | None = field(repr=False)

    @classmethod
    def of(cls, connection: Connection) -> Security:
        certificates = connection.ssl_ca_file or connection.ssl_cert_file
        logs_in = connection.sasl_username or connection.sasl_mechanism == "AWS_MSK_IAM"
        # Credentials travel without TLS only when that is asked for by name.
        protocol = connection.security_protocol or (
            "SASL_SSL" if logs_in else "SSL" if certificates else "PLAINTEXT"
        )
        password = secret(connection.sasl_password, connection.sasl_password_file)
        key_password = secret(connection.ssl_key_password, connection.ssl_key_password_file)
        if connection.sasl_username and not password:
            raise SettingsError("--sasl-username needs SMS_AGENT_SASL_PASSWORD or --sasl-password-file")
        if logs_in and not protocol.startswith("SASL"):
            raise SettingsError(f"a SASL login has no use with --security-protocol {protocol}")
        if certificates and not protocol.endswith("SSL"):
            raise SettingsError(f"certificates have no use with --security-protocol {protocol}")
        if certificates:
            _check_certificates(connection, key_password)
        if tokens := tokens_for(connection, password):
            return cls(protocol, "OAUTHBEARER", None, key_password, tokens)
        return cls(protocol, connection.sasl_mechanism if logs_in else None, password, key_password, None)


def passed_through(connection: Connection, role: Role) -> dict[str, str]:
    """The user's properties for one role, by their dotted names."""
    properties = {}
    for entry in connection.client_property:
        name, equals, value = entry.partition("=")
        if not equals:
            raise SettingsError("--client-property takes NAME=VALUE")
        name = name.strip().replace("_", ".")
        scope, _, rest = name.partition(".")
        if scope not in ("admin", "consumer", "producer"):
            scope, rest = role, name
        # librdkafka also takes the properties of topics under this prefix.
        if rest.removeprefix("topic.") in _RESERVED:
            raise SettingsError(f"--client-property cannot set {rest}: the delivery guarantee rests on it")
        if scope == role:
            properties[rest] = value.strip()
    return properties


def connection_failure(connection: Connection, complaint: str) -> BusError:
    """The error for a cluster that could not be reached, given the last thing that its client said."""
    where, said = connection.bootstrap_servers, complaint.lower()
    if "certificate verify failed" in said:
        return BusError(f"the TLS certificate of {where} is not trusted; check --ssl-ca-file ({complaint})")
    if "alert" in said and ("certificate" in said or "unknown ca" in said):
        return BusError(f"{where} refused this client's TLS certificate; check --ssl-cert-file ({complaint})")
    if any(sign in said for sign in _LOGIN_REFUSED):
        return BusError(
            f"SASL authentication with {where} failed; "
            f"check the credentials and --sasl-mechanism ({complaint})"
        )
    return Interrupted(
        f"cannot reach Kafka at {where}; check the address, --security-protocol and any certificates "
        f"({complaint or 'no answer'})"
    )


def _check_certificates(connection: Connection, key_password: str | None) -> None:
    """Both clients report an unreadable file obscurely, so try the files first."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if connection.ssl_ca_file:
            context.load_verify_locations(connection.ssl_ca_file)
    except OSError as error:
        raise SettingsError(f"cannot use --ssl-ca-file {connection.ssl_ca_file}: {error}") from None
    try:
        if connection.ssl_cert_file:
            context.load_cert_chain(connection.ssl_cert_file, connection.ssl_key_file, key_password or "")
    except OSError as error:
        raise SettingsError(
            f"cannot use --ssl-cert-file {connection.ssl_cert_file}; check it, its key "
            f"and the key's password: {error}"
        ) from None
