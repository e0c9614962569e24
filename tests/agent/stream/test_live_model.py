"""The model file, the snapshot and the feedback topic, through restarts and mishaps."""

import contextlib
import dataclasses
import errno
import json
import os
import time
import zipfile
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewPartitions

from sms_agent import SpamFilter
from sms_agent.bus import ensure_topics, partitions_of
from sms_agent.bus.deadline import patiently
from sms_agent.metrics import Metrics
from sms_agent.model import Label
from sms_agent.settings import Layout, Scoring
from sms_agent.stream import follower as following
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.snapshots import FILE_NAME, Snapshots, StateError
from sms_agent.stream.survey import survey_hazards
from sms_agent.text import FeatureSettings
from tests.agents import write
from tests.waiting import wait_for

FIRST = "Our choir meets in the small hall on Thursday, bring the blue folder"
SECOND = "The allotment gate will be locked from dusk, so take your key along"


@pytest.fixture
def label(client, topics):
    return lambda *texts: write(client, topics.feedback, [{"text": t, "label": "spam"} for t in texts])


@pytest.fixture
def metrics():
    return Metrics()


@pytest.fixture
def start(client, topics, tmp_path, metrics):
    @contextlib.contextmanager
    def started(model=None):
        with (
            Snapshots(tmp_path / "state", 60, metrics) as snapshots,
            LiveModel(client, topics, Layout(), Scoring(model), snapshots, metrics) as live,
        ):
            live.follower.catch_up()
            yield live

    return started


def identity_with(*texts, base=None):
    model = base or SpamFilter.starter()
    for text in texts:
        model.learn(text, "spam")
    return model.identity


def run_until(live, identity):
    wait_for(lambda: live.learn(0.02) or live.tend() or live.follower.model.identity == identity)


def make_feedback_anew(admin, client, topics):
    admin.delete(topics.feedback)
    ensure_topics(client, topics)


def test_a_restart_reads_only_what_is_new_and_a_label_sent_100_times_counts_once(start, label, monkeypatch):
    once = SpamFilter.starter()
    once.learn(FIRST, "spam")
    label(*[FIRST] * 50)
    with start():
        pass
    label(*[FIRST] * 50)
    read, labels_in = [], following.labels_in
    monkeypatch.setattr(
        following, "labels_in", lambda batch, how: read.extend(batch) or labels_in(batch, how)
    )
    with start() as live:
        assert live.follower.model.identity == identity_with(FIRST)
        assert live.follower.model.messages == once.messages
    assert [record.offset for record in read] == list(range(50, 100))


def test_a_damaged_snapshot_is_rebuilt_and_a_half_written_one_is_removed(start, label, tmp_path, caplog):
    label(FIRST)
    with start():
        pass
    snapshot = tmp_path / "state" / FILE_NAME
    snapshot.write_bytes(snapshot.read_bytes()[:-100])
    unfinished = snapshot.with_name(f".{FILE_NAME}.0badf00d.partial")
    unfinished.touch()
    with start() as live:
        assert live.follower.model.identity == identity_with(FIRST)
    assert "snapshot is damaged" in caplog.text
    assert not unfinished.exists()


def test_a_snapshot_of_another_topic_is_not_used(start, label, admin, client, topics):
    label(FIRST)
    with start():
        pass
    make_feedback_anew(admin, client, topics)
    label(SECOND, SECOND)
    with start() as live:
        assert live.follower.model.identity == identity_with(SECOND)


def test_a_topic_that_is_made_anew_replaces_the_labels_of_a_running_agent(
    start, label, admin, client, topics
):
    label(FIRST)
    with start() as live:
        make_feedback_anew(admin, client, topics)
        label(SECOND, SECOND)
        if not client.describe([topics.feedback])[topics.feedback].id:
            live.follower.close()  # without topic ids, it is noticed only on connecting again
        run_until(live, identity_with(SECOND))


def test_labels_in_a_new_partition_are_found(start, admin, client, topics):
    with start() as live:
        admin.create_partitions([NewPartitions(topics.feedback, 2)])[topics.feedback].result()
        wait_for(lambda: len(client.describe([topics.feedback])[topics.feedback].partitions) == 2)
        labels = [{"text": text, "label": "spam"} for text in (FIRST, SECOND)]
        write(client, topics.feedback, labels, [b"a", b"d"])
        run_until(live, identity_with(FIRST, SECOND))
        assert list(live.follower.positions.values()) == [1, 1]


def test_expired_labels_that_are_in_no_snapshot_are_reported(start, label, admin, topics, metrics, caplog):
    label(FIRST, SECOND)
    admin.expire(topics.feedback, before=1)
    for _ in "first start", "restart":
        caplog.clear()
        with start():
            assert metrics.registry.get_sample_value("sms_feedback_expired_offsets") == 1
        assert f"1 offsets of {topics.feedback} expired" in caplog.text


def test_a_snapshot_keeps_expired_labels_even_for_another_base(start, label, admin, topics, tmp_path):
    label(FIRST)
    with start():
        pass
    admin.expire(topics.feedback, before=1)
    SpamFilter.empty().save(tmp_path / "model")
    with start(tmp_path / "model") as live:
        assert live.follower.model.identity == identity_with(FIRST, base=SpamFilter.empty())
        assert live.follower.expired == 0


def test_a_snapshot_with_the_only_copy_of_a_label_is_not_overwritten(start, label, admin, topics, tmp_path):
    label(FIRST)
    with start():
        pass
    admin.expire(topics.feedback, before=1)
    SpamFilter.empty(FeatureSettings(pairs=False)).save(tmp_path / "model")
    for _ in "first start", "restart":
        with start(tmp_path / "model") as live:
            assert live.follower.expired == 1
        (kept,) = (tmp_path / "state").glob("kept-*.model")
        assert SpamFilter.load(kept).identity == identity_with(FIRST)


def test_labels_that_came_with_a_model_file_leave_with_it(start, label, tmp_path):
    taught = SpamFilter.starter()
    taught.learn(SECOND, "spam")
    taught.save(tmp_path / "model")
    label(FIRST)
    with start(tmp_path / "model") as live:
        assert live.follower.model.identity == identity_with(FIRST, SECOND)
        SpamFilter.starter().save(tmp_path / "model")
        run_until(live, identity_with(FIRST))


@pytest.fixture
def old_snapshot(client, topics, tmp_path, label):
    """What release 0.1.0 wrote after FIRST and SECOND, on a base of its own. Only its topic is made this test's."""
    label(FIRST, SECOND)
    (tmp_path / "state").mkdir()
    place = {
        "topic": topics.feedback,
        "id": client.describe([topics.feedback])[topics.feedback].id,
        "landmark": [],
    }
    with (
        zipfile.ZipFile(Path(__file__).with_name("snapshot-0.1.0.model")) as frozen,
        zipfile.ZipFile(tmp_path / "state" / FILE_NAME, "w") as copy,
    ):
        header = json.loads(frozen.read("header.json"))
        header["notes"]["feedback"] |= place
        for name in frozen.namelist():
            copy.writestr(name, json.dumps(header) if name == "header.json" else frozen.read(name))


def test_an_old_snapshot_gives_way_to_a_topic_that_has_every_label(old_snapshot, start):
    with start() as live:
        assert live.follower.model.identity == identity_with(FIRST, SECOND)


@pytest.mark.parametrize("loss", ["expired", "compacted", "deleted"])
def test_an_old_snapshot_keeps_the_only_copy_of_a_label_under_a_new_starter(
    old_snapshot, loss, client, admin, topics, tmp_path
):
    if loss == "expired":
        admin.expire(topics.feedback, before=1)
    elif loss == "compacted":
        client.configure(topics.feedback, "cleanup.policy", "compact")
        wait_for(lambda: client.topic_config(topics.feedback)["cleanup.policy"] == "compact")
    else:
        admin.delete(topics.feedback)
    for _ in "first start", "restart":
        with (
            Snapshots(tmp_path / "state", 60, Metrics()) as snapshots,
            LiveModel(client, topics, Layout(), Scoring(), snapshots, Metrics()) as live,
        ):
            if loss != "deleted":
                live.follower.catch_up()
            model = live.follower.model
            assert model.base_identity == SpamFilter.starter().base_identity
            assert model.classify([FIRST, SECOND]).reason.tolist() == ["report", "report"]
            assert (model.label_count, live.follower.expired) == (2, 0)
            assert model.inherited_labels == {"expired": 1, "compacted": 0, "deleted": 2}[loss]


def test_a_label_that_only_an_old_snapshot_has_can_be_taken_back(old_snapshot, start, client, admin, topics):
    admin.expire(topics.feedback, before=2)
    write(client, topics.feedback, [{"text": FIRST, "label": "forget"}])
    with start() as live:
        assert [live.follower.model.label_of(text) for text in (FIRST, SECOND)] == [None, "spam"]


def test_a_new_topics_labels_replace_those_of_an_export(start, client, topics, tmp_path):
    exported = SpamFilter.starter()
    exported.apply([Label(FIRST, "spam", 2**41, 0, 5000)])
    exported.save(tmp_path / "model")
    write(client, topics.feedback, [{"text": FIRST, "label": "ham"}])
    with start(tmp_path / "model") as live:
        assert live.follower.model.label_of(FIRST) == "ham"


@pytest.mark.parametrize("partitions", [1, 2])
def test_no_producers_clock_outranks_a_later_label(partitions, bootstrap, client, topics):
    def send(text, label, partition, minutes_off):
        value, stamp = json.dumps({"text": text, "label": label}), time.time() + 60 * minutes_off
        with Producer({"bootstrap.servers": bootstrap}) as producer:
            producer.produce(topics.feedback, value, partition=partition, timestamp=int(1000 * stamp))
        time.sleep(0.005)  # labels stamped in one millisecond are ordered by partition

    topics = dataclasses.replace(topics, feedback_topic=f"{topics.topic_prefix}.existing")
    client.create(topics.feedback, partitions, {})
    patiently(lambda: client.end_offsets(partitions_of(client, [topics.feedback])))
    send(FIRST, "spam", 0, +30)  # before any agent has seen the topic
    ensure_topics(client, topics)
    wait_for(lambda: "labels_unordered" not in {hazard.kind for hazard in survey_hazards(client, topics)})
    send(FIRST, "ham", partitions - 1, 0)
    send(SECOND, "spam", partitions - 1, 0)
    send(SECOND, "ham", 0, -30)
    with LiveModel(client, topics, Layout(), Scoring(), None, Metrics()) as live:
        live.follower.catch_up()
        assert [live.follower.model.label_of(text) for text in (FIRST, SECOND)] == ["ham", "ham"]


def test_a_full_disk_costs_only_the_snapshot(start, label, metrics, monkeypatch, tmp_path):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with start() as live:
        label(FIRST)
        run_until(live, identity_with(FIRST))
    assert metrics.registry.get_sample_value("sms_snapshot_failures_total") >= 1
    assert not list((tmp_path / "state").glob("*snapshot*"))


def test_two_agents_cannot_share_a_folder(tmp_path, metrics):
    with Snapshots(tmp_path, 60, metrics), pytest.raises(StateError, match="another agent is using"):
        Snapshots(tmp_path, 60, metrics)
