"""A small made-up export, easy enough that a test can say which messages a model must get wrong."""

import csv
import random

CHAT = "mum dinner tonight sorry late home bus lunch tomorrow film tired miss lovely walk garden kettle"
PITCH = "winner prize claim cash urgent bonus jackpot voucher guaranteed award selected reward offer"
SHARED = "the you now for and today with your this"


def sample_rows(ham=300, spam=100, seed=0):
    chance = random.Random(seed)
    rows = [
        (label, " ".join(chance.sample(chance.sample(own.split(), 5) + chance.sample(SHARED.split(), 3), 8)))
        for label, own, count in (("ham", CHAT, ham), ("spam", PITCH, spam))
        for _ in range(count)
    ]
    chance.shuffle(rows)
    return rows


def write_export(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *rows])
    return path
