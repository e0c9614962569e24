"""The library's speed beside other classifiers: `python -m benchmarks.scoring`."""

import argparse
import random
import string
import time
from functools import partial

from rich.console import Console
from rich.table import Table
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks import peers
from benchmarks.corpora import public_training_data
from benchmarks.traffic import KINDS, traffic
from sms_agent.model import Label, Rules, SpamFilter

COUNT, ROUNDS = 50_000, 7
LABELS, RULES = 1_000_000, 100_000


def microseconds(jobs, rounds=ROUNDS):
    """CPU time a message: the best of some rounds in which the jobs take turns. A job is (function, texts)."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, (function, texts) in jobs.items():
            fresh = [text.encode().decode() for text in texts]  # a used string remembers its UTF-8
            started = time.process_time()
            function(fresh)
            best[name] = min(best[name], (time.process_time() - started) / len(texts) * 1e6)
    return best


def one_by_one(function):
    return lambda texts: [function(text) for text in texts]


def fasttext_job(texts):
    """Its C++ batch call, on lines prepared beforehand: the Python wrapper's checks are not counted against it."""
    predict = peers.fasttext_model().f.multilinePredict
    return lambda lines: predict(lines, 1, 0.0, "strict"), [text.replace("\n", " ") + "\n" for text in texts]


def against_peers(model):
    texts = traffic("english", COUNT)
    hashing = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, n_features=2**21)
    scikit = make_pipeline(hashing, MultinomialNB()).fit(*public_training_data())
    rabbit = peers.VowpalWabbit()
    for text, spam in zip(*public_training_data(), strict=True):
        rabbit.learn(text, spam)
    jobs = {
        "ours": (model.classify, texts),
        "fastText": fasttext_job(texts),
        "scikit-learn": (scikit.predict_proba, texts[:20_000]),
        "Vowpal Wabbit": (one_by_one(rabbit.probability), texts[:5000]),
        "River": (one_by_one(peers.river_model().predict_proba_one), texts[:500]),
    }
    times = microseconds(jobs)
    for name in list(jobs)[1:]:
        yield f"English business traffic, against {name}", times["ours"], times[name]
    for kind in KINDS[1:]:
        texts = traffic(kind, COUNT)
        times = microseconds({"ours": (model.classify, texts), "peer": fasttext_job(texts)})
        yield f"{kind} text, against fastText", times["ours"], times["peer"]
    texts = traffic("english", 10 * COUNT, seed=1)
    times = microseconds({"ours": (model.classify, texts), "peer": fasttext_job(texts)}, rounds=2)
    yield "ten times the batch, against fastText", times["ours"], times["peer"]


def single_calls(model):
    texts = traffic("english", 5000, seed=2)
    yield (
        "classify one message",
        microseconds({0: (one_by_one(lambda text: model.classify([text])), texts)})[0],
        None,
    )
    yield "explain one message", microseconds({0: (one_by_one(model.explain), texts[:500])})[0], None
    learners = [partial(model.copy().learn, label="spam") for _ in range(3)]
    yield (
        "learn one message",
        min(microseconds({0: (one_by_one(learn), texts)}, 1)[0] for learn in learners),
        None,
    )


def burdened(model):
    """The labels are other campaigns: real texts, each with a made-up word."""
    chance = random.Random(0)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=8))

    loaded = model.copy()
    for seed in range(LABELS // COUNT):
        texts = traffic("english", COUNT, seed=100 + seed)
        kinds = ["spam" if spam else "ham" for spam in model.classify(texts).probability >= 0.5]
        loaded.apply(
            [Label(f"{word()} {text}", kind, 0, 0, 0) for text, kind in zip(texts, kinds, strict=True)]
        )
    lists = {
        "senders": [f"+44{7_000_000_000 + 7919 * number}" for number in range(RULES * 6 // 10)],
        "sender_prefixes": [f"+1{chance.randrange(10**3, 10**7)}" for _ in range(RULES // 10)],
        "domains": [f"{word()}.com" for _ in range(RULES * 3 // 10)],
    }
    loaded.rules = Rules({"block": lists})
    texts = traffic("english", COUNT, seed=3)
    senders = [f"+44{chance.randrange(7 * 10**9, 8 * 10**9)}" for _ in texts]
    times = microseconds(
        {"loaded": (partial(loaded.classify, senders=senders), texts), "bare": (model.classify, texts)}
    )
    yield f"with {loaded.label_count:,} labels and {len(loaded.rules):,} rules, against none", *times.values()


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    model = SpamFilter.starter()
    model.copy().learn("compile first", "ham")
    table = Table("what", "ours, µs", "other, µs", "ratio of rates", box=None)
    for part in (against_peers, single_calls, burdened):
        for what, ours, other in part(model):
            table.add_row(what, f"{ours:.2f}", *((f"{other:.2f}", f"{other / ours:.2f}x") if other else ()))
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
