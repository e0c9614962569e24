"""Traffic: what is sampled, how agents share it, and what they do when they cannot."""

import json
import random

import pytest

from sms_agent import SpamFilter
from sms_agent.bus import BusError, Interrupted
from sms_agent.bus.topics import ensure_traffic
from sms_agent.cli import main
from sms_agent.engine import Decisions, Messages
from sms_agent.metrics import Metrics
from sms_agent.settings import Layout, Scoring
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.observing import Observer, Sharing
from sms_agent.stream.snapshots import Snapshots
from sms_agent.stream.traffic import COUNTS
from tests.agents import AgentProcess, command_line, decisions, read, write
from tests.waiting import wait_for

WORDS = """mum dad lunch dinner garden kitchen sorry tired sleep train bus walk dog cat film music school teacher
rain cold warm coffee tea milk bread cake football tennis beach park river uncle sister brother cousin friend
late early tonight morning evening maybe think forgot bring leave stay come went eating reading watching waiting
funny lovely boring hungry busy upstairs outside shoes coat bag book chair window shower laundry homework""".split()  # noqa: SIM905


def chat(count, seed=0):
    """No two have the same wording, so that each is worth counting."""
    draw = random.Random(seed)
    return [" ".join(draw.sample(WORDS, 9)) for _ in range(count)]


def observed(observer, texts):
    observer.update(Decisions(Messages(texts), None, None, None, None))
    return observer


def send(client, topics, texts, first=0):
    messages = [{"id": number, "text": text} for number, text in enumerate(texts, first)]
    write(client, topics.inbound[0], messages, [b"%d" % message["id"] for message in messages])


def test_a_burst_after_a_quiet_spell_is_counted_whole():
    model, whole, texts = SpamFilter.starter(), SpamFilter.starter(), chat(3000)
    whole.observe(texts)
    observer = observed(Observer(), texts)
    assert observer.summary(model, wait=3600) == b""
    model.absorb(observer.summary(model, wait=0))
    assert model.traffic_messages == pytest.approx(whole.traffic_messages, rel=0.1)
    assert model.traffic_messages > 500
    assert observer.summary(model, wait=0) == b""


def test_a_summary_fits_the_smallest_record():
    assert 0 < len(observed(Observer(4096), chat(1000)).summary(SpamFilter.starter(), wait=0)) < 4096


def test_under_load_summaries_are_under_a_hundredth_of_the_texts():
    model, observer, texts, shared = SpamFilter.starter(), Observer(), chat(20_000), 0
    for _ in range(3):
        for start in range(0, len(texts), 700):
            observed(observer, texts[start : start + 700])
        shared += len(observer.summary(model, wait=0))
    assert 0 < shared < 0.01 * 3 * sum(map(len, texts))


def test_agents_converge_a_new_one_starts_warm_and_the_commands_carry_it(
    connection, client, topics, tmp_path, capsys
):
    texts = chat(200)
    with AgentProcess(connection, topics) as first:
        with AgentProcess(connection, topics) as second:
            wait_for(lambda: sorted(len(a.samples("sms_consumer_lag")) for a in (first, second)) == [1, 2])
            send(client, topics, texts)
            wait_for(lambda: all(a.metric("sms_traffic_written_bytes_total") for a in (first, second)))
            wait_for(lambda: first.traffic == second.traffic and first.traffic[0] > 150)
            assert first.model == SpamFilter.starter().identity
            assert second.stop() == 0
        assert first.stop() == 0
    shared = SpamFilter.starter()
    for record in read(client, topics.traffic):
        if record.key != COUNTS:
            shared.absorb(record.value)
        assert not any(
            word.encode() in record.value for text in texts for word in text.split() if len(word) > 5
        )
    expected = shared.traffic_messages, shared.traffic_slots
    with AgentProcess(connection, topics) as third:
        assert third.traffic == expected
    assert main(command_line("export", connection, topics, "--out", tmp_path / "out")) == 0
    assert SpamFilter.load(tmp_path / "out").traffic_messages == expected[0]
    capsys.readouterr()
    assert main(command_line("status", connection, topics, "--json")) == 0
    assert json.loads(capsys.readouterr().out)["model"]["traffic_messages"] == expected[0]
    assert client.topic_config(topics.traffic)["retention.bytes"] == str(32 << 20)


@pytest.mark.parametrize("connection", ["librdkafka"], indirect=True)
def test_a_topic_that_refuses_summaries_stops_no_verdict(
    needs_apache_kafka, connection, client, topics, capsys
):
    client.create(topics.traffic, 1, {"max.message.bytes": "100"})
    with AgentProcess(connection, topics) as agent:
        send(client, topics, chat(50))
        wait_for(lambda: ("traffic_not_shared", topics.traffic) in agent.hazards and agent.traffic[0])
        send(client, topics, chat(50, seed=1), first=50)
        assert len(decisions(client, topics, 100)) == 100
        assert "runs on the traffic that it has seen itself" in agent.log
        assert main(command_line("status", connection, topics)) == 0
        assert "Hazard traffic_not_shared" in capsys.readouterr().out
        assert agent.metric("sms_aborts_total") == 1


@pytest.mark.parametrize("connection", ["librdkafka"], indirect=True)
def test_an_agent_can_be_told_not_to_observe(connection, client, topics):
    with AgentProcess(connection, topics, "--no-observe") as agent:
        send(client, topics, chat(50))
        decisions(client, topics, 50)
        assert agent.stop() == 0  # which would write any last summary
    assert read(client, topics.traffic) == []


def test_without_access_to_the_topic_it_counts_its_own_and_a_snapshot_keeps_that(
    client, topics, tmp_path, monkeypatch
):
    def describe(names, allowed=client.describe):
        if topics.traffic in names:
            raise BusError("the ACLs do not let this user use a topic")
        return allowed(names)

    monkeypatch.setattr(client, "describe", describe)
    for texts in chat(50), []:
        with (
            Snapshots(tmp_path, 60, Metrics()) as snapshots,
            LiveModel(client, topics, Layout(), Scoring(), snapshots, Metrics()) as live,
        ):
            live.follower.catch_up()
            sharing = Sharing(client, observed(Observer(), texts), live, Metrics())
            sharing.tend(wait=0)
            assert (sharing.waiting, live.unshared_because) == (
                False,
                "the ACLs do not let this user use a topic",
            )
            assert live.follower.model.traffic_messages > 40


def test_a_failed_commit_keeps_its_summaries_and_foreign_records_are_passed_over(client, topics, caplog):
    ensure_traffic(client, topics.traffic)
    write(client, topics.traffic, [b"no summary", None], [b"a", b"b"])
    with LiveModel(client, topics, Layout(), Scoring(), None, Metrics()) as live:
        live.follower.catch_up()
        assert "foreign records" in caplog.text
        sharing = Sharing(client, observed(Observer(), chat(50)), live, Metrics())
        sharing.tend(wait=0)
        with pytest.raises(Interrupted), sharing.outputs() as (failed,):
            raise BusError("refused")
        assert (sharing.waiting, live.follower.model.traffic_messages) == (False, 0)
        wait_for(lambda: sharing.tend() or live.follower.model.traffic_messages > 40)
    assert [record.value for record in read(client, topics.traffic, count=3)][2:] == failed.values
