"""What the stream's benchmarks can send, each with the options that an agent needs for it."""

import io
import json
import random
import string
from collections.abc import Callable
from typing import NamedTuple

import fastavro

from benchmarks.rig import encoded, messages, records
from benchmarks.traffic import labelled_traffic
from sms_agent.wire.labels import encode_label
from tests.agent.wire import registries

ACCOUNTS, LABELS, DOMAINS = 1000, 1_000_000, 1_000_000
LIMITS = (  # by, per, and a maximum that few of these messages reach
    (["account"], "1m", 1_000_000),
    (["account"], "1d", 100_000_000),
    (["sender"], "1m", 200),
    (["sender"], "1h", 2000),
    (["recipient"], "10m", 100),
    (["account", "recipient:7"], "5m", 200),
    (["account", "sender"], "1h", 1000),
    (["campaign"], "1m", 100_000),
    (["account", "campaign"], "10m", 10_000),
    (["domain"], "1h", 1_000_000),
)
_SCHEMA = registries.schema(("id", "string"), ("sender", "string"), ("text", "string"))


class Load(NamedTuple):
    records: Callable = records  # given a count and a seed, their values and keys
    prepare: Callable = lambda rig, topics: []  # returns the agent's options


def labels(count):
    texts, spam = labelled_traffic(count, seed=100)
    # Letters, since texts that differ only in digits might share one label.
    tags = (str(number).translate(str.maketrans("0123456789", "bcdfghjklm")) for number in range(count))
    return [
        encode_label(f"{t} {tag}", ("ham", "spam")[s]) for t, s, tag in zip(texts, spam, tags, strict=True)
    ]


def write_rules(folder):
    """Every tenth account has a threshold and a list of its own."""
    chance = random.Random(0)
    domains = ("".join(chance.choices(string.ascii_lowercase, k=10)) + ".com\n" for _ in range(DOMAINS))
    (folder / "domains.txt").write_text("".join(domains))
    lines = ['block_lists = ["domains.txt"]']
    for number, (by, per, most) in enumerate(LIMITS):
        lines += ["[[limit]]", f'name = "limit{number}"', f"by = {json.dumps(by)}", f'per = "{per}"']
        lines += [f"max = {most}", 'action = "review"']
    for number in range(0, ACCOUNTS, 10):
        lines += [f"[account.customer{number}]", "spam_threshold = 0.8", 'block.domains = ["bit.ly"]']
    (folder / "rules.toml").write_text("\n".join(lines))
    return folder / "rules.toml"


def _with_accounts(count, seed=0):
    chance, sent = random.Random(seed), messages(count, seed)
    for message in sent:
        message["account"] = f"customer{chance.randrange(ACCOUNTS)}"
        message["recipient"] = f"+1202{chance.randrange(10**6):07}"
    return encoded(sent)


def _with_rules_and_labels(rig, topics):
    rig.write(topics.feedback, labels(LABELS if rig.is_kafka else LABELS // 50))
    return ["--rules", write_rules(rig.folder())]


def _in_parts(count, seed=0):
    """A fifth of the records are halves of a message. Other messages come between the two."""
    sent = messages(count, seed)
    for at in range(0, count - 3, 10):
        first, second, text = sent[at], sent[at + 3], sent[at]["text"]
        first |= {"text": text[: len(text) // 2], "part": {"ref": at // 10 % 256, "number": 1, "of": 2}}
        second |= {"sender": first["sender"], "text": text[len(text) // 2 :]}
        second["part"] = first["part"] | {"number": 2}
    return encoded(sent)


def _as_avro(count, seed=0):
    schema = fastavro.parse_schema(json.loads(_SCHEMA))

    def framed(message):
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, message)
        return b"\0\0\0\0\1" + body.getvalue()

    return encoded(messages(count, seed), framed)


def _with_registry(rig, topics):
    registry = rig.enter_context(registries.registry())
    registry.serialised(_SCHEMA, messages(1)[0])  # so it becomes schema 1
    (token := rig.folder() / "token").write_text("token")
    return ["--format", "avro", "--schema-registry-url", registry.url, "--schema-registry-token-file", token]


PLAIN = Load()
EVERYTHING = Load(_with_accounts, _with_rules_and_labels)
PARTS = Load(_in_parts)
AVRO = Load(_as_avro, _with_registry)
