import getpass
from pathlib import Path

import pytest

from tests.agents import write


def test_labels_are_listed_with_their_authors_and_filtered(agent_command, client, topics):
    write(client, topics.feedback, [{"text": "an old one\x1b[2J", "label": "ham"}, b"not a label"])
    Path("export.csv").write_text("label,account,text\nspam,acme,Win a Prize\n")
    agent_command("label", "--input", "export.csv")
    agent_command("label", "--input", "export.csv", "--account-column", "account", "--by", "ann")
    agent_command("label", "spam", "a parcel", "--source", "subscriber")

    def listed(*filters):
        return [record["offset"] for record in agent_command("labels", "list", *filters).records]

    records = agent_command("labels", "list").records
    assert [(record["by"], record["source"], record["account"]) for record in records] == [
        (None, "staff", None),
        (getpass.getuser(), "staff", None),
        ("ann", "staff", "acme"),
        (None, "subscriber", None),
    ]
    assert listed("--by", "ann") == listed("--account", "acme") == [3]
    assert listed("--source", "subscriber") == listed("--since", records[-1]["time"]) == [4]
    assert listed("--text", "PRIZE", "--since", "1h") == [2, 3]
    assert listed("--until", "2020-01-01") == []
    assert "an old one\\x1b[2J" in agent_command("labels", "list", "--output", "table").out


def test_a_revert_is_written_once_and_is_on_record(agent_command):
    agent_command("label", "ham", "a", "--by", "ann")
    agent_command("label", "spam", "a", "b", "--by", "mal")
    planned = agent_command("labels", "revert", "--by", "mal", "--dry-run").records
    assert [(record["text"], record["was"], record["label"]) for record in planned] == [
        ("a", "spam", "ham"),
        ("b", "spam", "forget"),
    ]
    assert agent_command("labels", "revert", "--by", "mal").records == planned
    assert agent_command("labels", "revert", "--by", "mal").records == []
    written = agent_command("labels", "list").records[3:]
    assert [(record["label"], record["reverts"]) for record in written] == [("ham", "mal"), ("forget", "mal")]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["revert"], "--by NAME"),
        (["revert", "--by", "ann", "--account", "acme"], "no filter but --since"),
        (["list", "--since", "01/02/2026"], "such as 2026-03-01T14:30"),
        (["remove"], "labels list"),
    ],
)
def test_a_doubtful_request_is_refused(shell, arguments, advice):
    result = shell("sms-agent", "labels", *arguments)
    assert (result.status, advice in result.err) == (2, True)


def test_subscribers_block_together_and_a_revert_reaches_the_model(agent_command):
    text = "The pottery class has a free place on Friday evening if you want it"

    def verdict(*options):
        [record] = agent_command("classify", text, "--live", *options).records
        return record["verdict"], record["unsure"]

    for name in "ann", "ann", "bob":
        agent_command("label", "spam", text, "--source", "subscriber", "--by", name)
    assert (verdict(), verdict("--subscribers-to-block", 2)) == (("ham", True), ("spam", False))
    agent_command("labels", "revert", "--by", "ann")
    assert verdict("--subscribers-to-block", 2) == ("ham", True)
    agent_command("label", "spam", text, "--account", "acme")
    assert (verdict("--account", "acme")[0], verdict("--account", "other")[0]) == ("spam", "ham")
