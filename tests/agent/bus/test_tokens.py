"""OAUTHBEARER through a proxy that checks the token: from a local token server, and signed for MSK."""

import base64
import dataclasses
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from sms_agent.bus import BusError, Interrupted, connect
from sms_agent.bus.tokens import Token, Tokens
from sms_agent.options import SettingsError
from sms_agent.settings import Connection
from tests.agents import read
from tests.issuer import SECRET, Issuer
from tests.proxy import Proxy
from tests.waiting import wait_for


@pytest.fixture
def issuer():
    with Issuer(lifetime=3) as server:
        yield server


@pytest.fixture
def oauth(connection, issuer):
    login = {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "agent", "sasl_password": SECRET}
    login |= {"oauth_token_url": issuer.url, "oauth_scope": "kafka"}
    return dataclasses.replace(connection, security_protocol="SASL_PLAINTEXT", **login)


@pytest.fixture(autouse=True)
def _made_up_aws_credentials(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUPKEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    monkeypatch.delenv("AWS_PROFILE", raising=False)


def fields_of(message):
    return dict(field.split("=", 1) for field in message.split("\x01")[1:] if field)


def test_a_writer_logs_in_again_after_its_token_has_expired(oauth, issuer, client, topics):
    def admits(message):
        fields = fields_of(message)
        expiry = issuer.expiry[fields["auth"].removeprefix("Bearer ")]
        return fields["logicalCluster"] == "lkc-1" and time.time() < expiry

    with Proxy(oauth.bootstrap_servers, login=admits) as proxy:
        login = dataclasses.replace(
            oauth, bootstrap_servers=proxy.address, oauth_extension=("logicalCluster=lkc-1",)
        )
        with connect(login) as sender, sender.writer() as writer:
            writer.send(topics.feedback, b"before")
            writer.flush()
            last = max(issuer.expiry.values())
            wait_for(lambda: time.time() > last)
            proxy.cut()
            writer.send(topics.feedback, b"after")
            writer.flush()
    assert [record.value for record in read(client, topics.feedback)] == [b"before", b"after"]


def test_a_wrong_secret_and_a_refused_token_are_named(oauth):
    with pytest.raises(BusError, match=r"refused a token.*invalid_client") as refusal:
        connect(dataclasses.replace(oauth, sasl_password="hunter2"))
    assert "hunter2" not in str(refusal.value)
    with (
        Proxy(oauth.bootstrap_servers, login=lambda _: False) as proxy,
        pytest.raises(BusError, match=r"SASL authentication .* failed"),
    ):
        connect(dataclasses.replace(oauth, bootstrap_servers=proxy.address))


def test_msk_gets_a_signed_request_for_its_region(connection, topics):
    def admits(message):
        token = fields_of(message)["auth"].removeprefix("Bearer ")
        query = parse_qs(urlsplit(base64.urlsafe_b64decode(token + "==").decode()).query)
        key, _, region, *_ = query["X-Amz-Credential"][0].split("/")
        return (query["Action"], key, region) == (["kafka-cluster:Connect"], "MADEUPKEY", "eu-west-1")

    login = {
        "sasl_mechanism": "AWS_MSK_IAM",
        "aws_region": "eu-west-1",
        "security_protocol": "SASL_PLAINTEXT",
    }
    with (
        Proxy(connection.bootstrap_servers, login=admits) as proxy,
        connect(dataclasses.replace(connection, bootstrap_servers=proxy.address, **login)) as client,
    ):
        assert topics.ham in client.describe([topics.ham])


def test_a_token_outlasts_its_providers_outage_until_it_expires(monkeypatch):
    now, answers = [0], [Token("first", 100)]

    def fetch():
        if not answers:
            raise Interrupted("down")
        return answers.pop()

    monkeypatch.setattr("sms_agent.bus.tokens.time", type("Clock", (), {"time": lambda: now[0]}))
    tokens = Tokens(fetch, {})
    now[0] = 99
    assert tokens.current().value == "first"
    now[0] = 100
    with pytest.raises(Interrupted):
        tokens.current()
    answers.append(Token("second", 200))
    assert tokens.current().value == "second"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "--aws-region"),
        ({"sasl_mechanism": "OAUTHBEARER"}, "--oauth-token-url"),
        ({"sasl_mechanism": "OAUTHBEARER", "oauth_token_url": "https://id.example"}, "client id"),
        (
            {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "a", "oauth_token_url": "http://id.example"},
            "https",
        ),
        ({"oauth_extension": ("no value",)}, "NAME=VALUE"),
    ],
)
def test_half_a_login_is_refused(settings, complaint):
    with pytest.raises(SettingsError, match=complaint):
        Connection("", **settings)
