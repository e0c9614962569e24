import os
from pathlib import Path

import pytest

from sms_agent import SpamFilter
from sms_agent.text import FeatureSettings
from sms_trainer import train
from tests.trainer.samples import sample_rows, write_export

ROWS = sample_rows()


def test_the_command_makes_the_librarys_model_from_files_and_standard_input(shell):
    write_export("a.csv", ROWS[:200])
    piped = "".join(f"{label}\t{text}\n" for label, text in ROWS[200:])
    assert shell("sms-trainer", "train", "a.csv", "-", "--out", "m", stdin=piped).status == 0
    labels, texts = zip(*ROWS, strict=True)
    assert SpamFilter.load("m").identity == train(texts, labels).identity


@pytest.mark.parametrize("command", [["train", "--out", "m"], ["evaluate"]])
def test_it_says_what_it_read(shell, command):
    hams = [row for row in ROWS if row[0] == "ham"]
    write_export("a.csv", [*ROWS, hams[0], ("spam", hams[1][1]), ("ham", "")])
    read = shell("sms-trainer", *command, "a.csv", "--json").json["read"]
    assert (read["ham"], read["spam"], read["repeats"], read["conflicts"]) == (301, 101, 2, 1)
    assert "skipped 1 (no text): line 404" in shell("sms-trainer", *command, "a.csv").out


def test_options_are_stored_in_the_model_and_applied_by_the_agent(shell):
    options = "--stem english --no-pairs --no-digits --no-punctuation --hash-bits 16 --spam-threshold 0.8"
    shell("sms-trainer", "train", write_export("a.csv", ROWS), "--out", "m", *options.split())
    model = SpamFilter.load("m")
    assert model.settings == FeatureSettings(16, pairs=False, digits=False, punctuation=False, stem="english")
    assert model.thresholds.spam == 0.8
    texts = "claim prize voucher", "claims prizes vouchers"
    stems, inflected = shell("sms-agent", "classify", "--model", "m", *texts).records
    assert stems["verdict"] == inflected["verdict"] == "spam"


def test_a_base_is_added_to_and_fixes_the_text_options(shell):
    command = "sms-trainer", "train", write_export("a.csv", ROWS), "--out", "m", "--base", "starter"
    ham, spam = SpamFilter.starter().messages
    model = shell(*command, "--json").json["model"]
    assert (model["ham"], model["spam"]) == (ham + 300, spam + 100)
    assert "--hash-bits cannot differ" in shell(*command, "--hash-bits", "12").err


def test_a_model_of_one_class_is_said_to_block_nothing(shell):
    result = shell("sms-trainer", "train", write_export("a.csv", sample_rows(spam=0)), "--out", "m")
    assert "will block nothing" in result.err


def test_a_bad_file_leaves_the_old_model(shell):
    Path("m").write_text("old")
    result = shell("sms-trainer", "train", write_export("a.csv", [*ROWS, ("maybe", "hi")]), "--out", "m")
    assert (result.status, Path("m").read_text()) == (1, "old")
    assert "--spam-labels" in result.err


@pytest.mark.parametrize(
    ("out", "cause"), [("a.csv", "would overwrite"), ("absent/m", "not a folder"), (".", "is a folder")]
)
def test_a_bad_place_for_the_model_is_refused_first(shell, out, cause):
    size = os.path.getsize(write_export("a.csv", ROWS))
    assert cause in shell("sms-trainer", "train", "a.csv", "--out", out).err
    assert os.path.getsize("a.csv") == size


def test_a_category_column_gives_verdicts_their_category(shell):
    lines = [f"{label},{'family' if label == 'ham' else 'Lottery'},{text}" for label, text in ROWS]
    Path("a.csv").write_text("\n".join(["label,kind,text", *lines]))
    assert shell("sms-trainer", "train", "a.csv", "--category-column", "kind", "--out", "m").status == 0
    verdicts = SpamFilter.load("m").classify(["mum dinner tonight", "claim your cash prize"])
    assert verdicts.category.tolist() == ["family", "lottery"]
