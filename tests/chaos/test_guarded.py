"""An agent that logs in to Apache Kafka with short-lived tokens, and has only the ACLs that it must."""

import time

import pytest
from confluent_kafka.admin import AclBinding

from sms_agent.bus import connect
from sms_agent.bus.topics import ensure_traffic
from sms_agent.settings import Connection
from tests.agents import AgentProcess, decisions, read, write
from tests.brokers import CLIENTS, fresh_topics
from tests.cluster import KafkaCluster
from tests.issuer import SECRET, Issuer
from tests.waiting import wait_for


@pytest.fixture(scope="module")
def cluster(kafka_home):
    with KafkaCluster(kafka_home, brokers=1, guarded=True) as running:
        yield running


def grant(cluster, operation, kind, *names):
    pattern = "PREFIXED" if kind == "TRANSACTIONAL_ID" else "LITERAL"
    grants = [AclBinding(kind, name, pattern, "User:agent", "*", operation, "ALLOW") for name in names]
    for future in cluster.admin.create_acls(grants).values():
        future.result()


@pytest.mark.parametrize("on_traffic", [None, "READ", "WRITE"])
@pytest.mark.parametrize("name", CLIENTS)
def test_it_runs_on_its_own_traffic_until_it_may_share(cluster, name, on_traffic):
    topics = fresh_topics(cluster.address)
    grant(cluster, "READ", "TOPIC", *topics.inbound, topics.feedback)
    grant(cluster, "WRITE", "TOPIC", *topics.outputs)
    grant(cluster, "READ", "GROUP", topics.group_id)
    grant(cluster, "WRITE", "TRANSACTIONAL_ID", f"{topics.group_id}-")
    with Issuer(lifetime=10) as issuer, connect(Connection(cluster.address)) as client:
        if on_traffic:
            ensure_traffic(client, topics.traffic)
            grant(cluster, on_traffic, "TOPIC", topics.traffic)
        login = [
            "--security-protocol",
            "SASL_PLAINTEXT",
            "--sasl-mechanism",
            "OAUTHBEARER",
            "--sasl-username",
            "agent",
        ]
        login += ["--oauth-token-url", issuer.url, "--oauth-scope", "kafka"]
        connection = Connection(cluster.login_address, client=name)
        with AgentProcess(connection, topics, *login, env={"SMS_AGENT_SASL_PASSWORD": SECRET}) as agent:
            write(
                client,
                topics.inbound[0],
                [{"id": 1, "text": "The choir meets in the small hall on Thursday"}],
            )
            wait_for(lambda: agent.traffic[0] == 1)
            wait_for(
                lambda: {kind for kind, _ in agent.hazards} == {"traffic_not_shared", "labels_unchecked"}
            )

            ensure_traffic(client, topics.traffic)
            grant(cluster, "READ", "TOPIC", topics.traffic)
            grant(cluster, "WRITE", "TOPIC", topics.traffic)
            wait_for(lambda: {kind for kind, _ in agent.hazards} == {"labels_unchecked"}, 90)
            read(client, topics.traffic, count=1)
            wait_for(lambda: time.time() > min(issuer.expiry.values()) + issuer.lifetime)
            write(client, topics.inbound[0], [{"id": 2, "text": "See you at six"}])
            assert sorted(decisions(client, topics, 2)) == [1, 2]
            assert not any(secret in agent.log for secret in (SECRET, *issuer.expiry))
