import time

from sms_agent.bus import TopicReader, connect, ensure_topics
from sms_agent.bus.embedded import EmbeddedBroker
from sms_agent.demo import relay
from sms_agent.settings import Connection, Topics
from tests.agents import write
from tests.waiting import wait_for


def test_a_reader_comes_back_through_the_relay_and_is_paced(monkeypatch):
    fetches, frames = [], relay._frames

    def noting(source, target):
        for frame in frames(source, target):
            if target.getpeername()[1] == broker.port and frame[4:6] == relay._FETCH:
                fetches.append(time.monotonic())
            yield frame

    monkeypatch.setattr(relay, "_frames", noting)
    topics = Topics()
    with (
        EmbeddedBroker() as broker,
        relay.relayed(broker.port) as address,
        connect(Connection(address)) as client,
    ):
        ensure_topics(client, topics, partitions=1)
        with TopicReader(client, [topics.ham]) as reader:
            wait_for(lambda: len(fetches) >= 6)
            write(client, topics.ham, [b"x"])
            assert wait_for(lambda: reader.poll(1, 0.1).values()) == [b"x"]
    assert fetches[5] - fetches[0] > 3 * relay.BETWEEN_FETCHES
