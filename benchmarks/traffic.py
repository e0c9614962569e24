"""Load for the speed benchmarks: real messages, varied so that no two are the same."""

import random
import re

from benchmarks.corpora import joined, load

_SOURCES = {
    "english": ("exais", "smishx", "smishtank-2022"),
    "chinese": ("chinese",),
    "thai": ("thai",),
    "turkish": ("turkish",),
    "emoji": ("nus-chat",),
}
KINDS = tuple(_SOURCES)
_EMOJI = [chr(point) for point in (*range(0x1F600, 0x1F640), *range(0x1F380, 0x1F394))]


def labelled_traffic(count, seed=0, kind="english"):
    """Each message gets new digits in place of its own, and a serial number."""
    corpus = joined(map(load, _SOURCES[kind]))
    chance = random.Random(seed)
    parts = [re.split(r"(?<=\d\d)(\d{1,4})", text) for text in corpus.texts]
    picks = chance.choices(range(len(parts)), k=count)
    texts = []
    for serial, pick in enumerate(picks):
        pieces = parts[pick].copy()
        pieces[1::2] = [str(chance.randrange(10_000, 20_000))[-len(digits) :] for digits in pieces[1::2]]
        text = "".join(pieces)
        if kind == "emoji":
            text = " ".join(word + chance.choice(_EMOJI) * (chance.random() < 0.4) for word in text.split())
        texts.append(f"{text} {serial}")
    return texts, corpus.spam[picks].tolist()


def traffic(kind, count, seed=0):
    return labelled_traffic(count, seed, kind)[0]
