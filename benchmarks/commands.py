"""Times the commands as users call them: whole processes, start-up included, with a warm kernel cache."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.traffic import labelled_traffic

MILLION = 1_000_000
USUAL = 5_000  # messages in an operator's export
BATCH = 10_000

# A child inherits its parent's peak memory, so a small process stands between this one and the command.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s CPU {self.megabytes:6.0f} MB"


def cost(module, *arguments, repeats=1):
    """The quickest of some runs."""
    costs = []
    for _ in range(repeats):
        command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, cpu_seconds, peak = map(float, done.stdout.split())
        costs.append(Cost(seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)))
    return min(costs)


def show(name, found, remark=""):
    print(f"  {name:42}{found}  {remark}".rstrip(), flush=True)


def rows(count):
    """Labels and one-line texts, no two alike."""
    for part, start in enumerate(range(0, count, MILLION)):
        texts, spam = labelled_traffic(min(MILLION, count - start), part)
        mark = f"{part}" if count > MILLION else ""
        for text, is_spam in zip(texts, spam, strict=True):
            yield "spam" if is_spam else "ham", " ".join(text.split()) + mark


def write(path, labelled):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("label", "text"), *labelled])
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps({"label": label, "text": text}) + "\n" for label, text in labelled)
        elif path.suffix == ".tsv":
            file.writelines(f"{label}\t{text}\n" for label, text in labelled)
        else:
            file.writelines(text + "\n" for _, text in labelled)
    return path


def library_seconds(texts):
    from sms_agent import SpamFilter

    model = SpamFilter.starter()
    model.classify(texts[:BATCH])
    passes = []
    for _ in range(3):
        start = time.process_time()
        for first in range(0, len(texts), BATCH):
            model.classify(texts[first : first + BATCH])
        passes.append(time.process_time() - start)
    return min(passes)


def fit_scikit_learn(path):
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    vectorizer = HashingVectorizer(n_features=1 << 21, ngram_range=(1, 2), alternate_sign=False, norm=None)
    model = MultinomialNB()
    with open(path, encoding="utf-8") as file:
        while batch := [line.split("\t", 1) for line in islice(file, 10 * BATCH)]:
            labels, texts = zip(*batch, strict=True)
            model.partial_fit(vectorizer.transform(texts), labels, classes=["ham", "spam"])


def time_start_up():
    print("Start-up")
    show("sms-agent --help", cost("sms_agent", "--help", repeats=5))
    show("sms-agent classify --help", cost("sms_agent", "classify", "--help", repeats=5))
    show("sms-trainer evaluate --help", cost("sms_trainer", "evaluate", "--help", repeats=5))
    for command in ("classify", "explain"):
        show(f"sms-agent {command} TEXT", cost("sms_agent", command, "See you at six", repeats=5))


def time_classify(folder, million):
    library = library_seconds([text for _, text in million])
    print(f"classify, a million messages to JSON Lines (the library alone: {library:.2f} s CPU)")
    for suffix in ("txt", "tsv", "csv", "jsonl"):
        found = cost(
            "sms_agent", "classify", "--input", write(folder / f"million.{suffix}", million), repeats=3
        )
        show(suffix, found, f"{library / found.seconds:.2f}x the library's rate")
    tenth = write(folder / "tenth.txt", million[: MILLION // 10])
    show("txt, a tenth as many", cost("sms_agent", "classify", "--input", tenth))


def time_train(folder, million, ten_million):
    print("train")
    model, path = folder / "model", write(folder / "million.tsv", million)
    cost("sms_trainer", "train", write(folder / "warm.tsv", million[:USUAL]), "--out", model)
    peer = cost("benchmarks.commands", "--fit-scikit-learn", path)
    show("scikit-learn, a million messages", peer)
    ours = cost("sms_trainer", "train", path, "--out", model, repeats=2)
    show("a million messages", ours, f"{peer.cpu_seconds / ours.cpu_seconds:.1f}x scikit-learn's rate")
    if ten_million:
        path = write(folder / "ten-million.tsv", rows(10 * MILLION))
        show("ten million messages", cost("sms_trainer", "train", path, "--out", model))


def time_the_rest(folder, million):
    from sms_agent.bus.embedded import EmbeddedBroker

    for count in (USUAL, 10 * USUAL):
        print(f"{count:,} messages")
        path = write(folder / "export.csv", million[:count])
        show("explain", cost("sms_agent", "explain", "--input", path))
        with EmbeddedBroker() as broker:
            for command in ("send", "label"):
                show(
                    command,
                    cost("sms_agent", command, "--input", path, "--bootstrap-servers", broker.address),
                )
        show("train", cost("sms_trainer", "train", path, "--out", folder / "model"))
        for options in ([], ["--folds", "5"], ["--online"]):
            show(" ".join(["evaluate", *options]), cost("sms_trainer", "evaluate", path, *options))
        show("report", cost("sms_trainer", "report", path, "--out", folder / "report.html"))
        show("compare", cost("sms_trainer", "compare", path))


def main(argv=()):
    parts = ("start-up", "classify", "train", "rest")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run this part alone; can be repeated")
    parser.add_argument("--ten-million", action="store_true", help="also train on ten million (2 GB of disk)")
    parser.add_argument("--fit-scikit-learn", help=argparse.SUPPRESS)
    arguments = parser.parse_args(argv)
    if arguments.fit_scikit_learn:
        fit_scikit_learn(arguments.fit_scikit_learn)
        return
    chosen = set(arguments.only or parts)
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    million = list(rows(MILLION)) if chosen != {"start-up"} else []
    with tempfile.TemporaryDirectory() as name:
        if "start-up" in chosen:
            time_start_up()
        if "classify" in chosen:
            time_classify(Path(name), million)
        if "train" in chosen:
            time_train(Path(name), million, arguments.ten_million)
        if "rest" in chosen:
            time_the_rest(Path(name), million)


if __name__ == "__main__":
    main(sys.argv[1:])
