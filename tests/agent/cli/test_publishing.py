import json
from pathlib import Path

import pytest

from sms_agent.files import byte_stream
from sms_agent.settings import Layout
from sms_agent.wire.formats import Format
from tests.agents import AgentProcess, decisions, read


def values(client, topic):
    return sorted(
        (json.loads(record.value) for record in read(client, topic)), key=lambda value: value["text"]
    )


def test_send_writes_arguments_and_files_keyed_by_sender(agent_command, client, topics):
    Path("a.csv").write_text("id,sender,text,label\n7,Bank,b code 1234,ham\n8,Shop,,spam\n")
    totals = agent_command("send", "a hello", "--input", "a.csv").json
    assert totals == {"topic": topics.inbound[0], "sent": 2, "skipped": 1}
    expected = [{"text": "a hello"}, {"id": "7", "sender": "Bank", "text": "b code 1234"}]
    assert values(client, topics.inbound[0]) == expected
    assert {record.key for record in read(client, topics.inbound[0])} == {None, b"Bank"}


def test_send_carries_the_account_and_the_recipient(agent_command, client, topics):
    Path("a.csv").write_text("to,account,text\n+15550100,acme,a\n+15550101,,b\n")
    assert agent_command("send", "--input", "a.csv", "--account", "other").json["sent"] == 2
    assert values(client, topics.inbound[0]) == [
        {"account": "acme", "recipient": "+15550100", "text": "a"},
        {"account": "other", "recipient": "+15550101", "text": "b"},
    ]


def test_standard_input_is_sent_even_beside_a_file_named_dash(agent_command, client, topics):
    Path("-").touch()
    assert agent_command("send", stdin="hello\n").json["sent"] == 1
    assert values(client, topics.inbound[0]) == [{"text": "hello"}]


def test_send_passes_json_lines_on_with_all_their_fields(agent_command, client, topics):
    messages = [{"id": 1, "text": "a", "route": {"smsc": 2}}, {"text": "b \ud83d"}]
    assert agent_command("send", stdin="\n".join(map(json.dumps, messages))).status == 0
    assert values(client, topics.inbound[0]) == messages


def test_send_remakes_a_json_line_that_the_agents_could_not_read(agent_command, client, topics):
    assert agent_command("send", stdin='{"text": "a", "n": 1}\n{"text": 482913}').status == 0
    assert values(client, topics.inbound[0]) == [{"text": "482913"}, {"text": "a", "n": 1}]


@pytest.mark.parametrize(
    "layout", [{"format": "twilio"}, {"text_field": "sms.body"}, {"format": "text", "encoding": "utf-16-be"}]
)
def test_send_writes_the_format_that_the_agents_read(agent_command, client, topics, layout):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in layout.items()]
    assert agent_command("send", *options, stdin='{"text": "café at 5"}').status == 0
    [record] = read(client, topics.inbound[0])
    assert Format(Layout(**layout)).read(record.value)[1].text == "café at 5"


def test_label_takes_one_label_for_all_or_one_from_each_row(agent_command, client, topics):
    assert agent_command("label", "SPAM", "a", "b").json["spam"] == 2
    assert agent_command("label", "ham", stdin="c, and more\n").json["ham"] == 1
    table = agent_command("label", "--output", "table", stdin="label,text\nforget,d\n1,e\n").out
    assert table.split()[-5:] == ["2", "0", "1", "1", "0"]
    assert [(value["text"][0], value["label"]) for value in values(client, topics.feedback)] == [
        *(("a", "spam"), ("b", "spam"), ("c", "ham"), ("d", "forget"), ("e", "spam"))
    ]


def test_a_bad_row_late_in_a_file_stops_it_before_anything_is_sent(
    agent_command, client, topics, monkeypatch
):
    monkeypatch.setattr(byte_stream, "HEAD_BYTES", 256)
    monkeypatch.setattr(byte_stream, "BLOCK_BYTES", 256)
    Path("a.csv").write_text("label,text\n" + "ham,hello there\n" * 100 + "maybe,hello\n")
    result = agent_command("label", "--input", "a.csv")
    assert result.status == 1
    assert "line 102" in result.err
    assert read(client, topics.feedback) == []


def test_a_text_in_place_of_the_label_is_explained(shell):
    result = shell("sms-agent", "label", "win a prize", "spam")
    assert result.status == 2
    assert "the label comes first" in result.err


def test_a_label_sent_by_hand_decides_a_message_sent_by_hand(agent_command, connection, client, topics):
    text = "The pottery class has a free place on Friday evening if you want it"
    assert agent_command("label", "spam", text).status == agent_command("send", text).status == 0
    with AgentProcess(connection, topics):
        [decision] = decisions(client, topics, 1).values()
    assert (decision["verdict"], decision["reason"]) == ("spam", "report")
