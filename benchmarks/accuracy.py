"""Accuracy on real inboxes, beside the peers: `python -m benchmarks.accuracy`."""

import argparse
import random
import re
from functools import cache

import numpy as np
from rich.console import Console
from rich.table import Table
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold

from benchmarks import feedback, peers
from benchmarks.corpora import load, share, texts_of
from benchmarks.disguises import DISGUISES
from benchmarks.feedback import SMISHING, totals
from sms_agent import SpamFilter
from sms_trainer import train

ENGLISH = ("smishx", "filipino", "exais")
FOREIGN = ("chinese", "turkish", "indonesian", "thai")
MARKETING_IS_SPAM = ("chinese", "turkish", "indonesian", "exais")

# Only the Thai corpus says which messages are codes. In the others these patterns pick them out, and bank alerts.
_CODE = re.compile(
    r"(?is)(?=.*(\d{4}|<code>|<otp>))(?=.*(\botp\b|one.time|(verification|security) code|验证码))"
)
_BANK_ALERT = re.compile(
    r"(?is)(?=.*\b(acct?|a/c|account)\b)(?=.*\b(debit|credit|dr|cr)(ed)?\b)(?=.*\bbal(ance)?\b)"
)


@cache
def svm():
    return peers.character_svm(peers.starter_data())


def starter(half):
    model = SpamFilter.starter()
    for what, names, spam, column in (
        ("English business ham blocked", ENGLISH, False, "spam"),
        ("English business ham sent to review", ENGLISH, False, "unsure"),
        ("chat blocked", ("nus-chat",), False, "spam"),
        ("English smishing blocked", SMISHING, True, "spam"),
        ("Filipino spam blocked", ("filipino",), True, "spam"),
        ("other languages: ham blocked", FOREIGN, False, "spam"),
        ("other languages: ham sent to review", FOREIGN, False, "unsure"),
        ("other languages: scams blocked", ("indonesian:fraud", "thai"), True, "spam"),
    ):
        for label, some in [(what, names)] + [(f"  {name}", [name]) for name in names if len(names) > 1]:
            texts = texts_of(some, half, spam)
            peer = share(svm().predict(texts)) if column == "spam" and peers.WANTED else ""
            yield label, share(getattr(model.classify(texts), column)), peer
    for name in MARKETING_IS_SPAM:
        verdicts = model.classify(texts_of([name], half, True))
        caught = verdicts.spam | (verdicts.category == "promotion")
        yield f"{name} spam blocked; or named promotion", f"{np.mean(verdicts.spam):.0%}; {share(caught)}", ""


def categories(half):
    model, ham = SpamFilter.starter(), texts_of((*ENGLISH, "chinese"), half, False)
    for what, category, texts in (
        ("Thai codes", "code", texts_of(["thai:code"], half, False)),
        ("English and Chinese codes", "code", list(filter(_CODE.match, ham))),
        ("bank alerts", "notice", list(filter(_BANK_ALERT.match, ham))),
        ("chat", "personal", texts_of(["nus-chat"], half, False)),
        ("Turkish chat", "personal", texts_of(["turkish"], half, False)),
        ("Thai marketing", "promotion", texts_of(["thai:marketing"], half, False)),
    ):
        verdicts = model.classify(texts)
        yield f"{what} named {category}", share(verdicts.category == category), ""
        if category in ("code", "notice"):
            yield f"{what} blocked", share(verdicts.spam), ""


def disguised(half):
    model, spam = SpamFilter.starter(), texts_of((*SMISHING, "filipino"), half, True)
    judges = [lambda texts: model.classify(texts).spam, *([svm().predict] if peers.WANTED else [])]
    for name, disguise in DISGUISES.items():
        chance = random.Random(0)
        changed = [disguise(text, chance) for text in spam]
        yield f"still caught with {name}", *(share(judge(changed)[judge(spam)]) for judge in judges)


def five_fold_errors(corpus):
    errors = np.zeros(2, int)
    for seen, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(*corpus):
        training, test = corpus.where(seen), corpus.where(unseen)
        errors[0] += ((train(*training).classify(test.texts).probability >= 0.5) != test.spam).sum()
        errors[1] += (
            (peers.character_svm(training).predict(test.texts) != test.spam).sum() if peers.WANTED else 0
        )
    return errors


def training(half):
    uci = load("uci")
    first, rest = uci.where(slice(1674)), uci.where(slice(1674, None))
    guesses = (
        train(*first).classify(rest.texts).probability >= 0.5,
        peers.character_svm(first).predict(rest.texts),
    )
    scores = (f"{matthews_corrcoef(rest.spam, guess):.3f}" for guess in guesses)
    yield "MCC on UCI, trained on its first 1,674 lines", *scores
    distinct = uci.where(sorted({text: index for index, text in enumerate(uci.texts)}.values()))
    yield from totals("five-fold errors on UCI without repeats", {"uci": five_fold_errors(distinct)})
    for part in dict.fromkeys((half, "all" if half == "held-out" else half)):
        errors = {name: five_fold_errors(load(name).half(part)) for name in FOREIGN[:3]}
        yield from totals(f"five-fold errors in other languages, {part} messages", errors)


PARTS = {part.__name__: part for part in (starter, categories, disguised, *feedback.PARTS, training)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("held-out", "tuning", "all"), default="held-out")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    options = parser.parse_args()
    peers.WANTED = not options.no_peers
    table = Table(f"{options.half} messages", "ours", "peer: character SVM, unless named", box=None)
    for name in options.only:
        for row in PARTS[name](options.half):
            table.add_row(*row)
    Console(width=150).print(table)


if __name__ == "__main__":
    main()
