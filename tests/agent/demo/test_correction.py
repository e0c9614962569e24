"""The demo must tell the truth whatever the starter model gets right."""

import io

import pytest
from rich.console import Console

from sms_agent.bus import TopicReader, connect
from sms_agent.demo import correction
from sms_agent.demo.correction import correct_a_mistake
from sms_agent.demo.display import show_correction
from sms_agent.demo.gateway import Gateway
from sms_agent.demo.messages import Template
from sms_agent.settings import Connection
from tests.agents import AgentProcess
from tests.brokers import fresh_topics


@pytest.fixture(scope="module")
def gateway(bootstrap):
    connection, topics = Connection(bootstrap), fresh_topics(bootstrap)
    with (
        AgentProcess(connection, topics),
        connect(connection) as client,
        client.writer() as writer,
        TopicReader(client, [topics.ham, topics.spam]) as reader,
    ):
        yield Gateway(writer, reader, topics, lambda: None)


@pytest.mark.parametrize(
    ("meant", "text", "label", "told"),
    [
        ("spam", "shall we have lunch at the canteen at {hour} today", "spam", "let it through"),
        (
            "ham",
            "WINNER! Claim your £{ref} cash prize now, call {phone} or see win-big.example",
            "ham",
            "blocked it",
        ),
        (
            "ham",
            "i will be home late so do not wait up for me {name}",
            "spam",
            "got every demo message right",
        ),
    ],
)
def test_it_reports_what_really_happened(gateway, meant, text, label, told, monkeypatch):
    monkeypatch.setattr(correction, "_PATIENCE", 60)
    done = correct_a_mistake(gateway, [Template(meant, 1, "sender", text)])
    assert done.before.verdict != done.after.verdict == label
    shown = io.StringIO()
    show_correction(Console(file=shown, width=200), done)
    assert told in shown.getvalue()
