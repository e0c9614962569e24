from sms_agent import SpamFilter
from sms_agent.cli import main
from tests.agents import command_line, write
from tests.brokers import fresh_topics

NOTICE = "Our choir meets in the small hall on Thursday, bring the blue folder"


def test_starting_from_an_export_counts_no_label_twice(connection, client, topics, tmp_path):
    expected = SpamFilter.starter()
    expected.learn(NOTICE, "spam")
    base = []
    # The last is another cluster's topic, which holds the same label again.
    for number, source in enumerate([topics, topics, fresh_topics(connection.bootstrap_servers)]):
        write(client, source.feedback, [{"text": NOTICE, "label": "spam"}])
        out = tmp_path / f"{number}.model"
        assert main(command_line("export", connection, source, "--out", out, *base)) == 0
        exported = SpamFilter.load(out)
        assert (exported.identity, exported.messages) == (expected.identity, expected.messages)
        base = ["--model", out]
