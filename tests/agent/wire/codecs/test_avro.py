import json
from datetime import UTC, datetime

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference

from sms_agent import SpamFilter
from sms_agent.settings import Layout, SchemaRegistry
from sms_agent.wire.formats import Format
from sms_agent.wire.parsing import Stalled, Unreadable
from tests.agent.stream.records import TOPICS, decide
from tests.agent.wire import registries
from tests.agent.wire.registries import PASSWORD, USER, schema

FIRST = schema(("id", "long"), ("text", "string"))


@pytest.fixture
def registry():
    with registries.registry() as running:
        yield running


def layout(registry, password=PASSWORD, token=None):
    return Layout("avro", registry=SchemaRegistry(registry.url, USER, password, schema_registry_token=token))


@pytest.mark.parametrize("in_header", [False, True])
def test_each_record_is_read_with_its_own_version_of_the_schema(registry, in_header):
    at = {"type": "long", "logicalType": "timestamp-millis"}
    second = schema(("sender", ["null", "string"]), ("text", "string"), ("at", at), ("udh", "bytes"))
    later = {"sender": "Bank", "text": "é", "at": datetime(2026, 1, 2, tzinfo=UTC), "udh": b"\x05"}
    records = [
        registry.serialised(*case, in_header) for case in ((FIRST, {"id": 7, "text": "hi"}), (second, later))
    ]
    format, before = Format(layout(registry)), registry.requests
    old, new, *_ = [format.read(*record) for record in records * 3]
    assert (old[1][:3], new[1][:3]) == ((7, None, "hi"), (None, "Bank", "é"))
    assert json.loads(new[0]) == later | {"at": "2026-01-02T00:00:00Z", "udh": "05"}
    assert registry.requests - before == 2


def test_a_schema_may_refer_to_another(registry):
    registry.client.register_schema("route", Schema(schema(("smsc", "int"), name="Route"), "AVRO"))
    outer = Schema(
        schema(("text", "string"), ("route", "Route")), "AVRO", [SchemaReference("Route", "route", 1)]
    )
    message = {"text": "hi", "route": {"smsc": 2}}
    assert (
        json.loads(Format(layout(registry, token="token")).read(*registry.serialised(outer, message))[0])
        == message
    )


def test_a_decision_does_not_name_its_records_schema(registry):
    value, headers = registry.serialised(FIRST, {"id": 7, "text": "See you at six"}, in_header=True)
    _, written = decide(SpamFilter.starter(), [value], layout(registry), headers=[*headers, ("trace", b"1")])
    [(_, decision, kept)] = written[TOPICS.ham]
    assert (json.loads(decision)["id"], kept) == (7, [("trace", b"1")])


def test_only_a_fault_of_the_record_makes_a_dead_letter(registry):
    value, _ = registry.serialised(FIRST, {"id": 7, "text": "hi"})
    format = Format(layout(registry))
    for registry.failure in 500, 403, 404, 429:
        with pytest.raises(Stalled, match=f"HTTP {registry.failure}"):
            format.read(value)
    registry.failure = None
    with pytest.raises(Stalled, match="password"):
        Format(layout(registry, "wrong")).read(value)
    assert format.read(value)[1].text == "hi"
    for bad, cause in (
        (value[:-1], "not_avro"),
        (value + b"x", "not_avro"),
        (b"{}", "not_avro"),
        (b"\0abcde", "no_schema"),
    ):
        with pytest.raises(Unreadable) as refusal:
            format.read(bad)
        assert refusal.value.cause == cause
