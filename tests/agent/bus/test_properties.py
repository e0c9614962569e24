"""TLS and SASL for real, through a terminating proxy; and properties that pass through."""

import dataclasses
import ssl
import time

import pytest
import trustme

from sms_agent.bus import BusError, Interrupted, connect
from sms_agent.errors import SmsFilterError
from sms_agent.options import SettingsError
from sms_agent.settings import Connection
from tests.agents import AgentProcess, decisions, read, write
from tests.proxy import Proxy

PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("certificates"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca")
    for name, hosts in {"server": ("127.0.0.1", "localhost"), "client": ("c",), "impostor": ("i",)}.items():
        authority.issue_cert(*hosts).private_key_and_cert_chain_pem.write_to_path(folder / name)
    (folder / "password").write_text(PASSWORD + "\r\n")
    return folder


def server(files, certificate="server", mutual=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=files / "ca")
    context.load_cert_chain(files / certificate)
    context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
    return context


def through(proxy, connection, **security):
    return dataclasses.replace(connection, bootstrap_servers=proxy.address, **security)


def assert_refused_promptly(connection, cause):
    started = time.monotonic()
    with pytest.raises(BusError, match=cause) as refusal:
        connect(dataclasses.replace(connection, connect_timeout=20))
    assert not isinstance(refusal.value, Interrupted)
    assert time.monotonic() - started < 20
    return str(refusal.value)


def test_an_agent_runs_over_mutual_tls_and_sasl_and_logs_no_secret(connection, client, topics, files):
    security = [
        "--ssl-ca-file",
        files / "ca",
        "--ssl-cert-file",
        files / "client",
        "--sasl-username",
        "agent",
    ]
    write(client, topics.inbound[0], [{"id": 1, "text": "See you at six"}])
    with Proxy(connection.bootstrap_servers, server(files, mutual=True), ("agent", PASSWORD)) as proxy:
        env = {"SMS_AGENT_SASL_PASSWORD": PASSWORD, "SMS_AGENT_LOG_LEVEL": "debug"}
        with AgentProcess(through(proxy, connection), topics, *security, env=env) as agent:
            assert decisions(client, topics, 1)[1]["verdict"] == "ham"
    assert PASSWORD not in agent.log
    assert "six" not in agent.log


def test_a_password_can_come_from_a_file(connection, topics, files):
    login = {"security_protocol": "SASL_PLAINTEXT", "sasl_username": "agent"}
    with (
        Proxy(connection.bootstrap_servers, login=("agent", PASSWORD)) as proxy,
        connect(through(proxy, connection, **login, sasl_password_file=files / "password")) as client,
    ):
        write(client, topics.ham, [b"hi"])
        assert [record.value for record in read(client, topics.ham)] == [b"hi"]


def test_a_wrong_password_is_named(connection, files):
    with Proxy(connection.bootstrap_servers, server(files), ("agent", PASSWORD)) as proxy:
        wrong = through(
            proxy, connection, ssl_ca_file=files / "ca", sasl_username="agent", sasl_password="hunter2"
        )
        assert "hunter2" not in assert_refused_promptly(wrong, "SASL authentication .* failed")


@pytest.mark.parametrize(
    ("certificate", "authority", "mutual", "cause"),
    [
        ("server", "other-ca", False, "not trusted; check --ssl-ca-file"),
        ("impostor", "ca", False, "not trusted"),
        ("server", "ca", True, "refused this client's TLS certificate"),
    ],
)
def test_a_wrong_certificate_is_named(connection, files, certificate, authority, mutual, cause):
    with Proxy(connection.bootstrap_servers, server(files, certificate, mutual)) as proxy:
        assert_refused_promptly(through(proxy, connection, ssl_ca_file=files / authority), cause)


@pytest.mark.parametrize(
    ("security", "complaint"),
    [
        ({"sasl_username": "agent"}, "needs SMS_AGENT_SASL_PASSWORD"),
        ({"ssl_ca_file": "absent.pem"}, "cannot use --ssl-ca-file"),
        ({"ssl_ca_file": "ca.pem", "security_protocol": "PLAINTEXT"}, "no use"),
        ({"client_property": ("consumer.isolation.level=read_uncommitted",)}, "guarantee"),
        ({"client_property": ("topic.auto.offset.reset=latest",)}, "guarantee"),
        ({"client_property": ("producer.topic.acks=0",)}, "guarantee"),
    ],
)
def test_settings_that_would_mislead_are_refused(connection, security, complaint):
    with pytest.raises(SettingsError, match=complaint):
        connect(dataclasses.replace(connection, **security))


def test_other_properties_reach_the_client_and_unknown_ones_are_named(connection, topics):
    name = {"librdkafka": "message.max.bytes", "kafka-python": "max.request.size"}[connection.client]
    with connect(dataclasses.replace(connection, client_property=(f"producer.{name}=2000",))) as client:
        write(client, topics.ham, [b"x" * 100])
        with pytest.raises(BusError, match="larger than its topic allows"):
            write(client, topics.ham, [b"x" * 3000])
    with pytest.raises(SmsFilterError, match=r"no.such"):
        connect(dataclasses.replace(connection, client_property=("no.such=1",)))


def test_librdkafka_logs_only_when_asked_to_debug(bootstrap, capfd):
    for properties in (), ("debug=broker",):
        connect(Connection(bootstrap, "librdkafka", client_property=properties)).close()
        assert ("CONNECT" in capfd.readouterr().err) == bool(properties)
