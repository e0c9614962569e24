import sys

from sms_agent.text import linguistics
from tests.trainer.samples import sample_rows, write_export


def test_every_row_is_measured_on_the_split_that_evaluate_uses(shell):
    noisy = sample_rows() + [("ham", text) for _, text in sample_rows(0, 25, seed=3)]
    options = write_export("a.csv", noisy), "--json", "--seed", "5", "--hash-bits", "16"
    found = shell("sms-trainer", "compare", *options).json
    rows = {row["name"]: row for name in ("models", "options", "hash_bits") for row in found[name]}
    assert len(found["models"]) == 7
    assert {sum(row["confusion"].values()) for row in rows.values() if "confusion" in row} == {
        found["tested"]
    }
    assert rows["always ham"]["spam_caught"] == 0 < rows["character SVM"]["spam_caught"]
    assert rows["--hash-bits 12"]["collisions"] > rows["--hash-bits 22"]["collisions"]
    for name in ("as it is", "--stem english", "--min-count 5", "--no-pairs"):
        alone = shell("sms-trainer", "evaluate", *options, *name.removeprefix("as it is").split()).json
        assert rows[name]["confusion"] == alone["confusion"]


def test_missing_nltk_data_costs_one_row_and_gives_the_command(shell, monkeypatch):
    def missing(language):
        raise linguistics._missing_data("stopwords")

    monkeypatch.setattr(linguistics, "_stop_words", missing)
    linguistics._rewriter.cache_clear()
    result = shell("sms-trainer", "compare", write_export("a.csv", sample_rows()), "--markdown")
    assert "| --stem english | 100.00% |" in result.out
    assert "python -m nltk.downloader stopwords" in result.out


def test_missing_scikit_learn_gives_the_command(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.dummy", None)
    for name in ("baselines", "comparison"):
        monkeypatch.delitem(sys.modules, f"sms_trainer.{name}", raising=False)
    assert 'pip install ".[report]"' in shell("sms-trainer", "compare", "a.csv").err


def test_on_uci_it_beats_the_tutorials_and_every_baseline(shell, corpora):
    path = corpora / "train/SMSSpamCollection"
    ours, _, *baselines = shell("sms-trainer", "compare", path, "--json", "--no-text-options").json["models"]
    assert ours["accuracy"] > 0.9874
    assert ours["f1"] > 0.926
    assert ours["mcc"] >= max(baseline["mcc"] for baseline in baselines)
