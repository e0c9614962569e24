"""`sms-agent demo`, as a user runs it."""

import contextlib
import os
import re
import signal
import subprocess
import sys

import pytest

from sms_agent.bus import connect, ensure_topics
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.demo.messages import TEMPLATES
from sms_agent.settings import Connection, Topics
from tests.agent.console.support import TOKEN, Web
from tests.agents import read
from tests.waiting import wait_for


@pytest.fixture
def demo(tmp_path):
    """Starts it in a process group of its own, and checks afterwards that no process or file is left."""
    started = []
    scratch = tmp_path / "tmp"
    scratch.mkdir()

    def start(*arguments, **variables):
        process = subprocess.Popen(
            [sys.executable, "-m", "sms_agent", "demo", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"TMPDIR": str(scratch), "COLUMNS": "200"} | variables,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    left = []
    for process in started:
        with contextlib.suppress(ProcessLookupError), process:
            os.killpg(process.pid, signal.SIGKILL)
            left.append(process.pid)
    assert not left
    assert not list(scratch.iterdir())


def finish(process, status=0):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


def read_until(process, pattern):
    return next(found for line in process.stdout if (found := re.search(pattern, line)))


def test_it_streams_corrects_a_real_mistake_and_ends(demo, tmp_path):
    output = finish(
        demo("--rate", 100_000, SMS_AGENT_STATE_DIR=str(tmp_path / "real"), SMS_AGENT_TOPIC_PREFIX="real")
    )
    assert "3,000 verdicts" in output
    correction = output.partition("3. Correcting")[2]
    (before, _, text), (after, reason, again), *_ = re.findall(
        r"(\w+) +[01]\.\d{3} +(\w+) +(.*\S)", correction
    )
    assert (text, reason) == (again, "report")
    assert (before == "spam") != (after == "spam")
    assert "A new wording" in output.partition("4. Catching")[2]
    assert not (tmp_path / "real").exists()


def test_it_streams_a_users_file_as_text(demo, tmp_path):
    path = tmp_path / "inbox.csv"
    path.write_text('sender;text\n1;"See you [bold]soon \x1b[2J"\n2;\n3;Lunch?\n')
    output = finish(demo("--input", path))
    assert "2 verdicts" in output
    assert r"[bold]soon \x1b[2J" in output
    assert "skipped 1" in output


def test_a_file_or_a_model_that_cannot_be_read_is_named(demo, tmp_path):
    assert "no such file" in finish(demo("--input", tmp_path / "none.csv"), 1)
    (tmp_path / "bad.model").write_text("not a model")
    assert "bad.model" in finish(demo("--model", tmp_path / "bad.model"), 1)


def test_it_stays_with_the_console_until_ctrl_c(demo):
    process = demo("--stay", "--rate", 2000, SMS_AGENT_TOKEN=TOKEN)
    with Web(read_until(process, r"console is at (\S+)")[1], TOKEN) as web:
        wait_for(lambda: web.status().get("ready") and web.call("live")["rows"])
        assert web.get("/api/status", headers={"Authorization": ""}).status_code == 401
    os.killpg(process.pid, signal.SIGINT)
    finish(process)


@pytest.mark.parametrize("step", ["1. Starting", "2. Streaming"])
def test_sigterm_leaves_nothing_behind(demo, step):
    process = demo("--rate", 10)
    read_until(process, step)
    process.terminate()
    finish(process, 130)


def test_it_can_send_its_traffic_to_another_broker_without_teaching_it(demo):
    with EmbeddedBroker() as broker, connect(Connection(broker.address)) as client:
        ensure_topics(client, Topics())
        assert "Sent 3,000" in finish(demo("--send-to", broker.address, "--rate", 100_000))
        assert [record.topic for record in read(client, *Topics().all)] == ["sms.inbound"] * 3000


def test_its_links_lead_nowhere():
    hosts = [host for template in TEMPLATES for host in re.findall(r"[\w-]+\.[a-z]{2,}", template.text)]
    assert hosts
    assert all(host.endswith(".example") for host in hosts)
