import json

from sms_agent import SpamFilter
from sms_agent.bus import Membership
from sms_agent.cli import main
from tests.agents import command_line, write
from tests.brokers import fresh_topics
from tests.waiting import wait_for


def test_it_shows_lag_members_and_the_model(connection, client, topics, tmp_path, capsys):
    SpamFilter.empty().save(tmp_path / "model")
    write(client, topics.inbound[0], [{"text": "hi"}] * 5, [b"one partition"] * 5)
    write(client, topics.feedback, [{"text": "Choir practice has moved to the hall", "label": "ham"}])
    note = json.dumps({"model": "abc", "labels": 1, "trained": False, "at": 1})
    line = command_line("status", connection, topics, "--model", tmp_path / "model")
    with client.join(Membership(topics.group_id, f"{topics.group_id}-a", topics.inbound)) as member:
        member.commit([], wait_for(lambda: member.poll(2, 0.1)).positions, note)
        wait_for(lambda: client.committed(topics.group_id, sorted(member.assignment)))
        assert main([*line, "--json"]) == 0
        status = json.loads(capsys.readouterr().out)
        assert main(line) == 0
    assert status["topics"][0]["offsets"] == 5
    assert status["topics"][0]["lag"] in (3, 4)
    ((agent,), model) = status["agents"], status["model"]
    assert (len(agent["partitions"]), agent["model"], agent["trained"]) == (3, "abc", False)
    assert (model["labels"], model["trained"]) == (1, False)
    assert "It is untrained" in capsys.readouterr().out


def test_it_says_what_is_missing_and_creates_nothing(connection, client, capsys):
    topics = fresh_topics()
    assert main(command_line("status", connection, topics)) == 0
    shown = capsys.readouterr().out
    assert (shown.count("missing"), shown.count("No agent is running")) == (7, 1)
    assert client.describe(topics.all) == {}
