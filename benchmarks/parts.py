"""How many parts of real long messages get their whole text's verdict, when they are shuffled on the topic."""

import json
import random

from benchmarks.corpora import joined, load
from benchmarks.rig import Rig, parser
from sms_agent import SpamFilter
from tests.agents import AgentProcess, decisions

CORPORA = ("exais", "smishx", "smishtank-2022", "filipino", "indonesian")
PART_LENGTH = 153


def main():
    texts = sorted({text for text in joined(map(load, CORPORA)).texts if len(text) > 160})
    model, parts, expected = SpamFilter.starter(), [], {}
    for ref, (text, spam) in enumerate(zip(texts, model.classify(texts).spam.tolist(), strict=True)):
        pieces = [text[at : at + PART_LENGTH] for at in range(0, len(text), PART_LENGTH)]
        for number, piece in enumerate(pieces, 1):
            part = {"ref": ref % 256, "number": number, "of": len(pieces)}
            parts.append(
                {"id": f"{ref}.{number}", "recipient": f"+1555{ref:07}", "part": part, "text": piece}
            )
            expected[parts[-1]["id"]] = spam
    random.Random(0).shuffle(parts)
    alone = model.classify([part["text"] for part in parts]).spam.tolist()

    with Rig(parser(__doc__).parse_args().bootstrap_servers) as rig:
        topics = rig.topics()
        with AgentProcess(rig.connection("auto"), topics):
            keys = [part["recipient"].encode() for part in parts]
            rig.write(topics.inbound[0], [json.dumps(part).encode() for part in parts], keys)
            decided = decisions(rig.client, topics, len(parts))
    print(f"{len(parts):,} parts of {len(texts):,} messages; those with the whole text's verdict:")
    streamed = [decided[part["id"]]["verdict"] == "spam" for part in parts]
    for name, verdicts in ("each judged alone", alone), ("through an agent", streamed):
        agree = sum(expected[part["id"]] == spam for part, spam in zip(parts, verdicts, strict=True))
        print(f"  {name:20} {agree / len(parts):7.1%}")


if __name__ == "__main__":
    main()
