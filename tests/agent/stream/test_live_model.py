"""The model file, the snapshot and the feedback topic, through restarts and mishaps."""

import contextlib
import errno
import os

import pytest
from confluent_kafka.admin import NewPartitions

from sms_agent import SpamFilter
from sms_agent.bus import ensure_topics
from sms_agent.metrics import Metrics
from sms_agent.settings import Layout, Scoring
from sms_agent.stream import follower as following
from sms_agent.stream.live_model import LiveModel
from sms_agent.stream.snapshots import FILE_NAME, Snapshots, StateError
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
        live.follower.close()  # as when it loses its place, or the monitor reports another id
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
