import json
from pathlib import Path

from sms_agent.bus import connect
from sms_agent.settings import Connection
from tests.agent.serve.support import CHAT, SCAM
from tests.agents import AgentProcess, command_line, read, write
from tests.waiting import wait_for

POTTERY = "The pottery class has a free place on Friday evening if you want it"


def test_why_names_the_words_the_rule_or_the_label_and_what_has_changed_since(shell, bootstrap, topics):
    connection = Connection(bootstrap)
    Path("rules.toml").write_text('[block]\ndomains = ["bad.example"]\n')

    def command(name, *arguments):
        return shell("sms-agent", *command_line(name, connection, topics, *arguments))

    def why(*arguments):
        return command("why", "--rules", "rules.toml", *arguments).records

    command("label", "spam", POTTERY, "--by", "ann", "--account", "acme")
    messages = [
        {"id": "words", "text": SCAM + "\x1b[2J"},
        {"id": 7, "text": "see www.bad.example"},
        {"id": "é/1", "text": POTTERY, "account": "acme"},
        {"id": "twice", "text": CHAT, "sender": "Ann"},
        {"id": "twice", "text": CHAT, "sender": "Bob"},
        {"id": "no-text"},
        b'{"id": "cut", "te',
    ]
    with connect(connection) as client, AgentProcess(connection, topics, "--rules", "rules.toml"):
        write(client, topics.inbound[0], messages)
        wait_for(lambda: len(read(client, topics.ham, topics.spam, topics.dead_letter)) == len(messages))
    command("label", "ham", POTTERY, "--by", "bob")

    [words], [rule], [label] = why("words"), why(7), why("é/1")
    assert "win-prizes.example.top/c" in json.dumps(words["because"])
    assert not words["today"]["differs"]
    assert "bad.example under block.domains" in json.dumps(rule["because"])
    assert (label["verdict"], label["label"]["by"], label["label"]["account"]) == ("spam", "ann", "acme")
    assert (label["today"]["differs"], label["today"]["verdict"]) == (True, "ham")
    assert "bob (staff) labelled" in label["today"]["because"][1]

    assert len(why("twice")) == len(why("twice", "--since", "1h")) == 2
    assert [found["sender"] for found in why("twice", "--sender", "Bob")] == ["Bob"]
    assert [why(identity)[0]["cause"] for identity in ("no-text", "cut")] == ["no_text", "not_json"]
    assert command("why", "twice", "--until", "2020-01-01").status == command("why", "twi").status == 1
    assert "\x1b" not in command("why", "words", "--output", "table").out

    for name in "classify", "explain":
        assert command(name, POTTERY).records[0]["reason"] == "model"
        assert command(name, POTTERY, "--live").records[0]["reason"] == "report"
