"""Real agents, with records as gateways write them."""

import json

from sms_agent.bus import connect, lag, partitions_of
from sms_agent.settings import Connection
from tests.agent.serve.support import CHAT, SCAM
from tests.agent.wire import registries
from tests.agents import AgentProcess, decisions, read, write
from tests.waiting import wait_for


def part(number):
    text = SCAM[31 * (number - 1) : 31 * number]
    return {
        "id": f"p{number}",
        "sender": "Shop",
        "text": text,
        "part": {"ref": 42, "number": number, "of": 3},
    }


def test_parts_wait_through_a_restart_and_each_gets_the_wholes_verdict(connection, client, topics):
    arguments = "--part-timeout", 60, "--instance-id", "one"
    others = [{"id": f"m{n}", "text": CHAT} for n in range(30)]
    write(
        client, topics.inbound[0], [part(3), part(1), *others], [b"Shop"] * 3 + [b"%d" % n for n in range(29)]
    )
    with AgentProcess(connection, topics, *arguments) as agent:
        assert set(decisions(client, topics, 29)) == {f"m{n}" for n in range(1, 30)}
        assert agent.stop() == 0
    write(client, topics.inbound[0], [part(2)], [b"Shop"])
    with AgentProcess(connection, topics, *arguments) as agent:
        wait_for(
            lambda: not any(lag(client, topics.group_id, partitions_of(client, topics.inbound)).values())
        )
        decided = decisions(client, topics, 33)
        assert [(decided[f"p{n}"]["verdict"], decided[f"p{n}"]["text"]) for n in (1, 2, 3)] == [
            ("spam", SCAM)
        ] * 3
        assert decided["p2"]["message"] == part(2)
        wait_for(lambda: agent.metric("sms_parts_total", message="whole") == 3)

        write(client, topics.feedback, [decided["p1"] | {"label": "ham"}])
        wait_for(lambda: agent.metric("sms_model_labels"))
        write(client, topics.inbound[0], [{"id": "whole", "text": SCAM}])
        assert decisions(client, topics, 34)["whole"]["verdict"] == "ham"


def test_a_part_whose_others_never_come_is_judged_alone(bootstrap, topics):
    connection = Connection(bootstrap)
    with connect(connection) as client, AgentProcess(connection, topics, "--part-timeout", 0.2) as agent:
        write(client, topics.inbound[0], [part(1)])
        assert decisions(client, topics, 1)["p1"]["text"] == SCAM[:31]
        wait_for(lambda: agent.metric("sms_parts_total", message="partial") == 1)
        wait_for(lambda: agent.metric("sms_miskeyed_parts_total") and "as the key" in agent.log)


def test_a_registry_that_is_down_stalls_the_agent_and_makes_no_dead_letter(bootstrap, topics):
    connection = Connection(bootstrap)
    with registries.registry() as registry, connect(connection) as client:
        value, _ = registry.serialised(registries.schema(("text", "string")), {"text": CHAT})
        registry.failure = 503
        arguments = "--format", "avro", "--schema-registry-url", registry.url
        with AgentProcess(
            connection, topics, *arguments, env={"SMS_AGENT_SCHEMA_REGISTRY_TOKEN": "token"}
        ) as agent:
            write(client, topics.inbound[0], [value])
            wait_for(lambda: agent.metric("sms_stalled"))
            assert "schema registry" in agent.get("/readyz")[1]
            assert "schema registry" in agent.log
            registry.failure = None
            [record] = read(client, topics.ham, topics.dead_letter, count=1)
            assert json.loads(record.value)["message"] == {"text": CHAT}
            agent.wait_until_ready()
            assert not agent.metric("sms_stalled")
