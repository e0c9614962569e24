"""Accuracy on real inboxes, beside the peers: `python -m benchmarks.accuracy`."""

import argparse
import random
from functools import cache

import numpy as np
from rich.console import Console
from rich.table import Table
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold

from benchmarks import peers
from benchmarks.corpora import Corpus, joined, load, public_training_data
from benchmarks.disguises import DISGUISES, variant
from sms_agent import SpamFilter
from sms_trainer import train
from sms_trainer.starter.generator import generate

INBOXES = ("smishx", "filipino", "exais")
SMISHING = ("smishtank-2022", "smishx")
FOREIGN = ("chinese", "turkish", "indonesian")
BLOCKED_HAM_COST = 9


def share(flags):
    return f"{100 * np.mean(flags):.2f}% ({np.sum(flags)}/{len(flags)})"


def texts_of(names, half, spam):
    corpus = joined(load(name).half(half) for name in names)
    return corpus.where(corpus.spam == spam).texts


@cache
def starter_data():
    """What the starter learned from, so that a peer starts with the same knowledge."""
    written = list(generate(seed=1, copies=1))
    return joined(
        [public_training_data(), Corpus([e.text for e in written], np.array([e.spam for e in written]))]
    )


@cache
def svm():
    return peers.character_svm(starter_data())


def starter(half):
    model = SpamFilter.starter()
    for what, names, spam, target in (
        ("business ham blocked", INBOXES, False, "at most 3%"),
        ("chat blocked", ("nus-chat",), False, "at most 0.1%"),
        ("ham blocked in an unlearned language", FOREIGN, False, "at most 1%"),
        ("current smishing blocked", SMISHING, True, "at least 75%"),
        ("other spam blocked", ("filipino", "exais"), True, ""),
    ):
        for label, some in [(what, names)] + [(f"  {name}", [name]) for name in names if len(names) > 1]:
            texts = texts_of(some, half, spam)
            yield (
                label,
                share(model.classify(texts).spam),
                share(svm().predict(texts)),
                target * (label == what),
            )
    ham = texts_of(INBOXES, half, False)
    yield "business ham copied to review", share(model.classify(ham).unsure), "", ""


def disguised(half):
    model, spam = SpamFilter.starter(), texts_of((*SMISHING, "filipino"), half, True)
    judges = (lambda texts: model.classify(texts).spam, svm().predict)
    for name, disguise in DISGUISES.items():
        chance = random.Random(0)
        changed = [disguise(text, chance) for text in spam]
        yield (
            f"still caught with {name}",
            *(share(judge(changed)[judge(spam)]) for judge in judges),
            "at least 90%",
        )


def reports(half):
    model, chance = SpamFilter.starter(), random.Random(0)
    spam = texts_of((*SMISHING, "filipino", "exais"), half, True)
    blocked = []
    for text in np.array(spam, object)[~model.classify(spam).spam]:
        reported = variant(text, chance)
        model.learn(reported, "spam")
        blocked += model.classify([variant(text, chance) for _ in range(3)]).spam.tolist()
        model.forget(reported)
    yield "variants of a missed spam blocked after one report", share(blocked), "", "at least 90%"

    for text in chance.sample(texts_of((*SMISHING, "filipino", "exais"), "all", True), 1500):
        model.learn(text, "spam")
    chat = texts_of(["nus-chat"], half, False)
    yield "chat blocked after 1,500 spam-only reports", share(model.classify(chat).spam), "", "at most 0.3%"


def cost_of_learning(inbox, blocks, learn):
    """Each message is decided, and learned only if that was a mistake."""
    cost = 0
    for index in np.random.default_rng(0).permutation(len(inbox.texts)):
        text, spam = inbox.texts[index], inbox.spam[index]
        if blocks(text) != spam:
            cost += 1 if spam else BLOCKED_HAM_COST
            learn(text, spam)
    return cost


def our_cost(inbox):
    model = SpamFilter.starter()
    return cost_of_learning(
        inbox,
        lambda text: model.classify([text]).spam[0],
        lambda text, spam: model.learn(text, ("ham", "spam")[int(spam)]),
    )


def rabbit_cost(inbox):
    rabbit, known = peers.VowpalWabbit(), starter_data()
    for index in np.random.default_rng(0).permutation(len(known.texts)):
        rabbit.learn(known.texts[index], known.spam[index])
    return cost_of_learning(inbox, lambda text: rabbit.probability(text) >= 0.9, rabbit.learn)


def totals(what, pairs, target):
    ours, theirs = np.sum(list(pairs.values()), axis=0)
    yield what, f"{ours} ({ours / theirs:.2f}x)", str(theirs), target
    if len(pairs) > 1:
        yield from ((f"  {name}", *map(str, pair), "") for name, pair in pairs.items())


def new_inboxes(half):
    for kind, names in (("inboxes", INBOXES), ("languages", FOREIGN)):
        costs = {name: [cost(load(name).half(half)) for cost in (our_cost, rabbit_cost)] for name in names}
        yield from totals(
            f"cost in new {kind}, mistakes relabelled (peer: Vowpal Wabbit)", costs, "at most 0.7x"
        )


def five_fold_errors(corpus):
    errors = np.zeros(2, int)
    for seen, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(*corpus):
        training, test = corpus.where(seen), corpus.where(unseen)
        ours = train(*training).classify(test.texts).probability >= 0.5
        errors += [
            (guess != test.spam).sum() for guess in (ours, peers.character_svm(training).predict(test.texts))
        ]
    return errors


def training(half):
    uci = load("uci")
    first, rest = uci.where(slice(1674)), uci.where(slice(1674, None))
    guesses = (
        train(*first).classify(rest.texts).probability >= 0.5,
        peers.character_svm(first).predict(rest.texts),
    )
    scores = (f"{matthews_corrcoef(rest.spam, guess):.3f}" for guess in guesses)
    yield "MCC on UCI, trained on its first 1,674 lines", *scores, "at least 0.955"
    distinct = uci.where(sorted({text: index for index, text in enumerate(uci.texts)}.values()))
    yield from totals(
        "five-fold errors on UCI without repeats", {"uci": five_fold_errors(distinct)}, "at most 0.7x"
    )
    errors = {name: five_fold_errors(load(name).half(half)) for name in FOREIGN}
    yield from totals("five-fold errors in other languages", errors, "at most 1x")


PARTS = {part.__name__: part for part in (starter, disguised, reports, new_inboxes, training)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("held-out", "tuning", "all"), default="held-out")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    table = Table(f"{options.half} messages", "ours", "peer: character SVM", "target", box=None)
    for name in options.only:
        for row in PARTS[name](options.half):
            table.add_row(*row)
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
