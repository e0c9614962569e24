from functools import partial

from sms_agent.behaviour.watch import Watch
from sms_agent.bus import connect
from sms_agent.metrics import Metrics
from sms_agent.serve import following
from sms_agent.settings import Connection, Layout, Scoring
from sms_agent.stream.background import Background
from sms_agent.wire.labels import encode_label
from tests.agents import write
from tests.waiting import wait_for


def test_a_transaction_left_open_on_feedback_does_not_keep_it_from_starting(bootstrap, topics, monkeypatch):
    monkeypatch.setattr(following, "_LONGEST_WAIT_FOR_LABELS", 0.1)
    served = following.ServedModel(topics, Layout(), Scoring(), Watch(), Metrics())
    with connect(Connection(bootstrap)) as client, client.writer(f"{topics.group_id}-stuck") as stuck:
        write(client, topics.feedback, [encode_label("before", "ham")])
        stuck.send(topics.feedback, encode_label("in doubt", "ham"))
        wait_for(
            lambda: (
                max(
                    client.end_offsets(
                        client.describe([topics.feedback])[topics.feedback].partitions
                    ).values()
                )
                > 1
            )
        )
        with Background() as background:
            background.start("model", partial(served.follow, background=background), Connection(bootstrap))
            wait_for(lambda: served.started.is_set() and served.model.label_count == 1)
            assert not served.live.is_set()
            stuck.flush()
            wait_for(lambda: served.live.is_set() and served.model.label_count == 2)
