import math
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from sms_agent import SpamFilter
from sms_agent.cli.judging import LARGE_BYTES

CHAT = "See you at six, I'll bring the bread"
SCAM = "URGENT! You have WON a £900 prize. Claim now at win-prizes.example.top/c or call 09061700000"


def test_arguments_get_the_librarys_verdicts(shell):
    records = shell("sms-agent", "classify", CHAT, SCAM).records
    assert [(record["text"], record["verdict"]) for record in records] == [(CHAT, "ham"), (SCAM, "spam")]
    expected = SpamFilter.starter().classify([CHAT, SCAM]).probability.tolist()
    assert [record["spam_probability"] for record in records] == expected


def test_standard_input_is_read_and_what_was_skipped_is_said(shell):
    result = shell("sms-agent", "classify", stdin=f"{CHAT}\n\n{SCAM}\n")
    assert [(record["line"], record["verdict"]) for record in result.records] == [(1, "ham"), (3, "spam")]
    assert "skipped 1 (empty): line 2" in result.err


def test_rules_see_the_senders_of_a_file_and_of_the_option(shell):
    Path("rules.toml").write_text('[block]\nsenders = ["Pest"]\n[allow]\nsenders = ["Friend"]\n')
    Path("a.csv").write_text(f"id,from,body\nm1,Pest,{CHAT[:7]}\nm2,,{SCAM}\n", encoding="utf-8")
    result = shell("sms-agent", "classify", "--input", "a.csv", "--rules", "rules.toml", "--sender", "Friend")
    found = [(record["id"], record["verdict"], record["reason"]) for record in result.records]
    assert found == [("m1", "spam", "rule"), ("m2", "ham", "rule")]


def test_several_files_are_told_apart(shell):
    Path("a").write_text(CHAT)
    Path("b").write_text(CHAT)
    records = shell("sms-agent", "classify", "--input", "a", "--input", "b").records
    assert [record["file"] for record in records] == ["a", "b"]


def test_the_model_and_the_thresholds_can_be_chosen(shell, caplog):
    [strict] = shell("sms-agent", "classify", SCAM, "--spam-threshold", "1").records
    assert (strict["verdict"], strict["unsure"]) == ("ham", True)
    SpamFilter.empty().save("empty.model")
    assert shell("sms-agent", "classify", SCAM, "--model", "empty.model").records[0]["verdict"] == "ham"
    assert "knows too little" in caplog.text


@pytest.fixture
def large_file(tmp_path):
    path = tmp_path / "large.csv"
    rows = (f"{n % 9},{SCAM if n % 3 else CHAT[:14]} {n} {'so ' * 99}\n" for n in range(LARGE_BYTES // 300))
    path.write_text("sender,text\n" + "".join(rows), encoding="utf-8")
    return path


def classify_in_a_process(*arguments):
    command = [sys.executable, "-m", "sms_agent", "classify", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def test_a_large_file_gets_the_same_verdicts_from_the_second_process(shell, large_file):
    Path("rules.toml").write_text('[allow]\nsenders = ["4"]\n')
    piped = shell("sms-agent", "classify", "--rules", "rules.toml", stdin=large_file.read_text("utf-8")).out
    out, _ = classify_in_a_process("--rules", "rules.toml", "--input", large_file).communicate(timeout=180)
    assert out.split("\n") == piped.split("\n")
    assert '"reason":"rule"' in out


def test_a_bad_model_is_named_by_the_second_process_too(large_file):
    process = classify_in_a_process("--model", "absent.model", "--input", large_file)
    out, err = process.communicate(timeout=180)
    assert (process.returncode, out, err.count("\n")) == (1, "", 1)
    assert "absent.model" in err


def test_the_second_process_does_not_outlive_a_killed_command(large_file):
    process = classify_in_a_process("--input", large_file)
    assert "verdict" in process.stdout.readline()
    process.kill()
    assert process.communicate(timeout=30)[1] == ""  # returns once nothing holds the pipes


def test_half_an_emoji_comes_back_as_it_went_in(shell):
    assert shell("sms-agent", "classify", stdin='{"text": "hi \\ud83d"}').records[0]["text"] == "hi \ud83d"


@pytest.mark.parametrize("argument", ["notes", "absent.csv"])
def test_an_argument_that_names_a_file_is_neither_opened_nor_judged(shell, argument):
    Path("notes").write_text("private")
    result = shell("sms-agent", "classify", argument)
    assert (result.status, result.out) == (2, "")
    assert "--input" in result.err


def test_a_message_after_two_dashes_is_never_an_option(shell):
    texts = ["--model=other", "-x", "--"]
    assert [record["text"] for record in shell("sms-agent", "classify", "--", *texts).records] == texts


def test_a_text_over_the_limit_is_refused(shell):
    result = shell("sms-agent", "classify", "ok", "x" * 40_001)
    assert (result.status, result.out) == (1, "")
    assert "message 2 has 40,001 characters" in result.err


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("arguments", "sign"),
    [
        (["classify"], "verdict  p(spam)"),
        (["explain"], "weight"),
        (["classify", "--output", "json"], '"verdict"'),
    ],
)
def test_a_message_cannot_steer_the_terminal(arguments, sign):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "sms_agent", *arguments, "hi \x1b[2J\x9b2J\u202e\x07 there"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": "1"}, check=True, timeout=180)
    os.close(theirs)
    written = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # how Linux ends a closed terminal
        while part := terminal.read(4096):
            written += part
    shown = written.decode()
    assert sign in shown
    assert all(line.isprintable() for line in shown.split("\r\n"))


def test_an_explanation_adds_up_to_the_score_and_points_into_the_text(shell):
    [record] = shell("sms-agent", "explain", "--top", "3", SCAM).records
    log_odds = record["bias"] + record["rest"] + sum(piece["weight"] for piece in record["pieces"])
    assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(record["spam_probability"])
    assert len(record["pieces"]) == 3
    assert all(SCAM[p["start"] : p["end"]] == p["text"] for p in record["pieces"] if p["end"])


@pytest.mark.parametrize(
    "command",
    [
        *(f"sms_agent {name}" for name in ("classify", "explain", "send", "label")),
        *(f"sms_trainer {name}" for name in ("train", "evaluate", "compare", "report")),
    ],
)
def test_help_loads_nothing_slow(command):
    line = [sys.executable, "-X", "importtime", "-m", *command.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "--text-column" in done.stdout
    assert not imported & {"numpy", "numba", "rich", "kafka", "msgspec", "chardet"}
