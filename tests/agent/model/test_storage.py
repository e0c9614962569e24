import json
import os
import shutil
import zipfile
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from sms_agent.model import ModelFileError, SpamFilter, Thresholds
from sms_agent.text import FeatureSettings, sources
from sms_agent.text.reading import Reader
from tests.agent.model.messages import CHAT, SCAM, missed


@pytest.fixture
def saved(tmp_path):
    model = SpamFilter.empty(FeatureSettings(hash_bits=12))
    model.learn(f"{SCAM} or call 08005550199", "spam")
    model.save(tmp_path / "small.model")
    return tmp_path / "small.model"


def test_a_model_comes_back_whole(starter, tmp_path):
    starter.learn(missed(), "spam")
    starter.thresholds = Thresholds(0.95, 0.4)
    starter.save(tmp_path / "model", notes={"offsets": [1, 2]})
    loaded = SpamFilter.load(tmp_path / "model")
    texts = [*CHAT, SCAM, missed("Brian")]
    assert np.array_equal(loaded.classify(texts).probability, starter.classify(texts).probability)
    assert (loaded.identity, loaded.thresholds) == (starter.identity, starter.thresholds)
    assert loaded.notes == {"offsets": [1, 2]}
    loaded.forget(missed())
    assert (loaded.identity, loaded.slots_in_use) == (
        starter.base_identity,
        SpamFilter.starter().slots_in_use,
    )


def test_editing_the_tables_harms_no_saved_model(tmp_path, monkeypatch):
    model, text = SpamFilter.empty(), "Your table is booked for tonight, see meadowlane.com/Xy7"
    model.learn(text, "spam")
    model.save(tmp_path / "model")
    shutil.copytree(sources.DATA, tmp_path / "data")
    (tmp_path / "data/languages/new.toml").write_text('shorteners = "meadowlane.com"')
    monkeypatch.setattr(sources, "DATA", tmp_path / "data")
    edited = SpamFilter(
        replace(model.base, reader=Reader(model.settings, sources.current_knowledge.__wrapped__()))
    )
    assert not edited.reads_like(model)

    assert edited.adopt_labels(SpamFilter.load(tmp_path / "model"))
    for loaded, exact in (SpamFilter.load(tmp_path / "model"), True), (edited, False):
        assert loaded.label_of(text) == "spam"
        loaded.forget(text)
        loaded.save(tmp_path / "again")
        again = SpamFilter.load(tmp_path / "again")
        assert (again.label_count, again.messages, again.reads_like(model)) == (0, (0, 0), exact)
        assert again.classify([text]).probability == SpamFilter(again.base).classify([text]).probability
        assert again.slots_in_use == 0 or not exact


def test_the_file_holds_no_text(saved):
    with zipfile.ZipFile(saved) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert not any(piece in content for piece in (b"parcel", b"usps", b"5550199"))


def test_damage_anywhere_is_refused_or_harmless(saved):
    whole, sound = saved.read_bytes(), SpamFilter.load(saved)
    places = [*range(0, 900, 9), *range(900, len(whole), 30_011), *range(len(whole) - 2500, len(whole), 23)]
    flipped = (whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in places)
    refused = 0
    for content in chain(flipped, [b"", whole[:-30], b"label,text\n"]):
        saved.write_bytes(content)
        try:
            loaded = SpamFilter.load(saved)
        except ModelFileError as error:
            refused += "small.model is damaged, or is not a model file" in str(error)
        else:
            assert (loaded.identity, loaded.slots_in_use) == (sound.identity, sound.slots_in_use)
    assert refused > len(places) / 2


def test_a_newer_format_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "future.model", "w") as archive:
        archive.writestr("header.json", json.dumps({"format_version": 3, "settings": "unheard of"}))
    with pytest.raises(ModelFileError, match=r"future.model has format version 3.*upgrade"):
        SpamFilter.load(tmp_path / "future.model")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFileError, match=r"absent.model: No such file"):
        SpamFilter.load(tmp_path / "absent.model")


def test_a_failed_write_leaves_the_old_file(saved, starter, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ModelFileError, match="No space left"):
        starter.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
