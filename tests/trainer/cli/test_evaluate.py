import random
import string

import pytest

from sms_agent import SpamFilter
from tests.agent.behaviour.fleet import CHAT, SCAM
from tests.trainer.samples import sample_rows, write_export

ROWS = sample_rows()
MISLABELLED = [
    ("ham", "urgent winner claim your cash prize \x1b[2J"),
    ("spam", "sorry mum late home for dinner"),
]


@pytest.fixture
def evaluate(shell):
    def evaluate(rows, *options):
        return shell("sms-trainer", "evaluate", write_export("a.csv", rows), *options)

    return evaluate


def test_by_default_a_fifth_is_tested_beside_always_ham(evaluate):
    found = evaluate(ROWS, "--json").json
    assert found["confusion"] == {"ham_delivered": 60, "ham_blocked": 0, "spam_missed": 0, "spam_caught": 20}
    assert (found["accuracy"], found["always_ham"]["accuracy"]) == (1, 0.75)
    assert 0.8 < found["intervals"]["spam_caught"][0] < 1


@pytest.mark.parametrize("method", [["--folds", "4"], ["--model", "m"], ["--online", "--model", "m"]])
def test_mistakes_come_with_their_lines_and_explanations(shell, evaluate, method):
    shell("sms-trainer", "train", write_export("b.csv", sample_rows(seed=1)), "--out", "m")
    found = evaluate(ROWS + MISLABELLED, "--json", *method).json
    assert found["tested"] == 402
    assert [(m["line"], m["label"], m["text"]) for m in found["mistakes"]] == [
        (line, *row) for line, row in enumerate(MISLABELLED, 402)
    ]
    assert {"urgent", "winner", "claim", "cash", "prize"} & {
        p["text"] for p in found["mistakes"][0]["pieces"]
    }
    printed = evaluate(ROWS + MISLABELLED, *method).out
    assert "a.csv:402" in printed
    assert "\x1b" not in printed


def test_online_judges_each_message_before_it_learns_it(evaluate):
    confusion = evaluate(ROWS, "--online", "--json").json["confusion"]
    assert 10 <= confusion["spam_missed"] < 30


def test_online_learns_only_the_share_of_mistakes_that_is_reported(evaluate):
    runs = (
        evaluate(ROWS, "--online", "--model", "starter", "--reported", share, "--json").json
        for share in ("0", "1")
    )
    none, every = (run["confusion"] for run in runs)
    assert none["spam_missed"] > 2 * every["spam_missed"] > 0


def test_repeats_of_a_template_cannot_flatter_the_figures_by_default(evaluate):
    chance = random.Random(0)
    noise = [
        " ".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(8)) for _ in range(100)
    ]
    rows = [
        (("ham", "spam")[n % 2], f"{text} {code}")
        for n, text in enumerate(noise)
        for code in range(1000, 1008)
    ]
    options = "--json", "--spam-threshold", "0.5"
    assert evaluate(rows, *options).json["accuracy"] < 0.75
    assert "both sides" in evaluate(rows, *options, "--no-group-templates").json["method"]


def test_the_advised_threshold_does_what_was_promised(evaluate):
    rows = [
        *ROWS,
        ("spam", "恭喜您中奖了请点击链接领取"),
        *(("ham", text) for _, text in sample_rows(0, 12, seed=2)),
    ]
    options = "--folds", "3", "--json"
    for wanted in (0.01, 0.2):
        advice = evaluate(rows, *options, "--max-ham-blocked", wanted).json["threshold_advice"]
        found = evaluate(rows, *options, "--spam-threshold", advice["threshold"]).json
        assert found["ham_blocked"] == advice["ham_blocked"] <= wanted
        assert found["spam_caught"] == advice["spam_caught"]


def test_a_saved_model_can_be_tested_on_one_class(evaluate):
    result = evaluate(sample_rows(ham=0), "--model", "starter")
    assert "No ham was tested" in result.out
    assert "flatter" in result.out


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS[:1], [], "too few to split"),
        (ROWS, ["--online", "--folds", "3"], "no splitting option"),
        (ROWS, ["--reported", "0.2"], "needs --online"),
        (ROWS, ["--online", "--min-count", "5"], "no --min-count"),
        (ROWS, ["--model", "starter", "--no-pairs"], "--pairs cannot differ"),
        (ROWS, ["--model", "absent"], "absent"),
    ],
)
def test_what_cannot_be_measured_is_refused(evaluate, rows, options, cause):
    result = evaluate(rows, *options)
    assert result.status != 0
    assert cause in result.err


def test_two_models_are_compared_and_sliced_by_a_column(shell, tmp_path):
    SpamFilter.empty().save(tmp_path / "empty.model")
    rows = [f"ham,{CHAT[:14]},uk", f"spam,{SCAM},uk", f"spam,{SCAM},[/fr]"]
    (tmp_path / "a.csv").write_text("\n".join(["label,text,country", *rows]), encoding="utf-8")
    line = (
        "sms-trainer",
        "evaluate",
        tmp_path / "a.csv",
        "--candidate",
        tmp_path / "empty.model",
        "--by",
        "country",
    )
    found = shell(*line, "--model", "starter", "--json").json
    assert found["all"]["models"] == {
        "model": {"ham_blocked": 0, "spam_missed": 0, "only_its_mistakes": 0},
        "candidate": {"ham_blocked": 0, "spam_missed": 2, "only_its_mistakes": 2},
    }
    assert [(s["value"], s["ham"], s["spam"]) for s in found["slices"]] == [("uk", 1, 1), ("[/fr]", 0, 1)]
    assert "[/fr]" in shell(*line, "--model", "starter").out
    assert "need --model" in shell(*line).err
