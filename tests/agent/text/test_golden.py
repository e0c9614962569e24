"""Stored counts belong to the features that made them.

If this fails, the tokeniser now gives other features for the same tables. Undo that, or raise `features.VERSION`,
check that models of the earlier versions still read as they did, and add the new version's line here. The tables are
the frozen ones of format 1, so editing `text/data/` does not come into it.
"""

import hashlib
import json
from pathlib import Path

import pytest

from sms_agent.model import format_1
from sms_agent.text import FeatureSettings, features
from sms_agent.text.columns import WITH_KEYS
from sms_agent.text.knowledge import Knowledge
from sms_agent.text.reading import Reader
from tests.agent.text.texts import SAMPLES

GOLDEN = {1: "d7974ca4a9b7b2a6", 2: "404a45aed9571a65"}
FROZEN = json.loads((Path(__file__).parents[1] / "model/format-1/expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("version", range(1, features.VERSION + 1))
def test_features_and_keys_are_those_of_their_version(version):
    reader = Reader(FeatureSettings(), Knowledge(version, format_1._knowledge().tables))
    digest = hashlib.sha256()
    for reading in reader.read([*SAMPLES, *FROZEN["labels"], *FROZEN["blocked"]], WITH_KEYS):
        for text in reading.texts:
            hashes = sorted((reading.features[text.first : text.last] & 0xFFFFFFFF).tolist())
            keys = [
                text[name].tolist()
                for name in ("risk", "identity", "template", "contacts", "sketch", "bands")
            ]
            digest.update(repr((hashes, keys)).encode())
    assert digest.hexdigest()[:16] == GOLDEN[version]
