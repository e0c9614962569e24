"""Chooses the partitions of many records at once. Left to kafka-python, that is a fifth of its work."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence

from kafka.partitioner import murmur2

_MANY = 32  # keys of one length, from which arrays are quicker


def partitions_for(keys: Sequence[bytes | None], every: Collection[int], led: Collection[int]) -> list[int]:
    """As Java places a key. Records without one share a partition, since each in a transaction costs a marker."""
    ordered, by_length = sorted(every), defaultdict(list)
    for key in set(keys):
        if key is not None:
            by_length[len(key)].append(key)
    place: dict[bytes | None, int] = {None: random.choice(list(led or every))}
    for alike in by_length.values():
        places = (ordered[(hashed & 0x7FFFFFFF) % len(ordered)] for hashed in _hashes(alike))
        place.update(zip(alike, places, strict=True))
    return list(map(place.__getitem__, keys))


def _hashes(keys: list[bytes]) -> list[int]:
    """The keys are equally long. The hash is plain arithmetic, so it can be given a column for each byte."""
    if len(keys) < _MANY:
        return list(map(murmur2, keys))
    import numpy as np  # only now, so that a command which sends one record does not wait for it

    hashes: list[int] = murmur2(
        np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1).T.astype(np.int64)
    ).tolist()
    return hashes
