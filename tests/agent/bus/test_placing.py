import random

from kafka.partitioner import murmur2

from sms_agent.bus.kafka_python.placing import partitions_for


def test_many_keys_go_where_each_alone_would():
    chance = random.Random(0)
    keys = [chance.randbytes(chance.randrange(20)) for _ in range(3000)] + [b"k" * 500]
    assert partitions_for(keys, {2, 0, 1}, {1}) == [(murmur2(key) & 0x7FFFFFFF) % 3 for key in keys]


def test_records_without_a_key_share_a_partition_that_has_a_leader():
    assert partitions_for([None] * 50, range(6), [4]) == [4] * 50
    assert len(set(partitions_for([None] * 50, range(6), []))) == 1
