"""The parts of `benchmarks.accuracy` that measure learning: from reports, from traffic and from subscribers."""

import random

import numpy as np

from benchmarks import peers
from benchmarks.corpora import load, share, texts_of
from benchmarks.disguises import rotated, tagged, variant
from sms_agent import SpamFilter

SMISHING = ("smishtank-2022", "smishx")
TUNED_ON = ("filipino", "exais", "turkish", "chinese")
NOT_TUNED_ON = ("smishx", "indonesian", "thai")
BLOCKED_HAM_COST = 9


def totals(what, pairs):
    ours, theirs = np.sum(list(pairs.values()), axis=0)
    yield what, f"{ours} ({ours / theirs:.2f}x)" if theirs else str(ours), str(theirs)
    if len(pairs) > 1:
        yield from ((f"  {name}", *map(str, pair)) for name, pair in pairs.items())


def in_random_order(inbox):
    order = np.random.default_rng(0).permutation(len(inbox.texts))
    return [(inbox.texts[index], bool(inbox.spam[index])) for index in order]


def replay(messages, blocks, report, reported=1.0):
    """Each message is decided, and that share of the mistakes is reported. Returns the cost."""
    cost, chance = 0, random.Random(0)
    for text, spam in messages:
        if blocks(text) != spam:
            cost += 1 if spam else BLOCKED_HAM_COST
            if chance.random() < reported:
                report(text, spam)
    return cost


def deciding_and_observing(model):
    def blocks(text):
        blocked = model.classify([text]).spam[0]
        model.observe([text], at=0)
        return blocked

    return blocks


def our_replay(inbox, reported):
    model = SpamFilter.starter()
    blocks = deciding_and_observing(model)
    return model, replay(
        in_random_order(inbox), blocks, lambda text, spam: model.learn(text, ("ham", "spam")[spam]), reported
    )


def rabbit_cost(inbox):
    rabbit = peers.VowpalWabbit()
    for text, spam in in_random_order(peers.starter_data()):
        rabbit.learn(text, spam)
    return replay(in_random_order(inbox), lambda text: rabbit.probability(text) >= 0.9, rabbit.learn)


def replays(half):
    smishing, chat = texts_of(SMISHING, half, True), texts_of(["nus-chat"], half, False)
    caught, kept, chat_blocked = SpamFilter.starter().classify(smishing).spam.sum(), [], []
    for reported, what, peer in (
        (
            1,
            "every mistake reported (peer: Vowpal Wabbit)",
            lambda inbox: rabbit_cost(inbox) if peers.WANTED else 0,
        ),
        (0.2, "one in five reported (peer: blocking nothing)", lambda inbox: inbox.spam.sum()),
    ):
        for kind, names in ("tuned on", TUNED_ON), ("not tuned on", NOT_TUNED_ON):
            costs = {}
            for name in names:
                model, cost = our_replay(load(name).half(half), reported)
                costs[name] = cost, peer(load(name).half(half))
                kept.append(model.classify(smishing).spam.sum() / caught)
                chat_blocked.append(model.classify(chat).spam)
            yield from totals(f"cost in inboxes {kind}, {what}", costs)
    yield "English smishing blocked after the worst replay, against before", f"{min(kept):.0%}", ""
    yield "English chat blocked after the worst replay", share(max(chat_blocked, key=sum)), ""


def reports(half):
    model, spam = SpamFilter.starter(), texts_of((*SMISHING, "filipino", "exais"), half, True)
    missed = np.array(spam, object)[~model.classify(spam).spam]
    for what, change in (
        ("a name and numbers", variant),
        ("a name, numbers and a tag", tagged),
        ("the domain", rotated),
    ):
        chance, blocked = random.Random(0), []
        for text in missed:
            reported, *others = (change(text, chance) for _ in range(4))
            if reported is not None:
                model.learn(reported, "spam")
                blocked += model.classify(others).spam.tolist()
                model.forget(reported)
        yield f"variants of a missed spam blocked after one report: {what} changed", share(blocked), ""

    for text in random.Random(0).sample(texts_of((*SMISHING, "filipino", "exais"), "all", True), 1500):
        model.learn(text, "spam")
    chat = texts_of(["nus-chat"], half, False)
    yield "chat blocked after 1,500 spam-only reports", share(model.classify(chat).spam), ""

    for name in "exais", "chinese", "thai":
        model, ham = SpamFilter.starter(), texts_of([name], half, False)
        random.Random(0).shuffle(ham)
        before = model.classify(ham[200:]).spam.mean()
        model.observe(ham[: 2 * len(ham) // 3], at=0)
        for text in ham[:200]:
            model.learn(text, "spam")
        after = model.classify(ham[200:])
        more = np.mean(after.spam & (after.reason == "model")) - before
        yield (
            f"other {name} ham that the model blocks after 200 wrong reports",
            f"{100 * more:+.1f} points",
            "",
        )


def traffic(half):
    model, chance = SpamFilter.starter(), random.Random(0)
    spam = texts_of((*SMISHING, "filipino", "thai"), half, True)
    for text in spam[::20]:
        model.learn(f"{text} {chance.choice(spam)}", "spam")  # so that the site's counts are in play
    model.observe(texts_of(["exais"], half, False), at=0)
    caught = np.array(spam, object)[model.classify(spam).spam]
    model.observe((tagged(text, chance) for text in caught for _ in range(100)), at=0)
    yield (
        "caught spam still blocked after 100 variants of each are observed",
        share(model.classify(caught).spam),
        "",
    )

    for name in ("exais", "chinese", "turkish", "thai"):
        model, messages = SpamFilter.starter(), in_random_order(load(name).half(half))
        seen = min(2000, len(messages) * 3 // 4)
        model.observe((text for text, _ in messages[:seen]), at=0)
        later = [text for text, spam in messages[seen:] if not spam]
        yield (
            f"{name} ham sent to review after {seen:,} messages, with no labels",
            share(model.classify(later).unsure),
            "",
        )


def subscribers_cost(inbox, dirty):
    """A simulation: each message is sent five times, to 500 subscribers who report half of the spam that they get."""
    model, chance = SpamFilter.starter(), random.Random(0)
    blocks, ham = deciding_and_observing(model), inbox.where(~inbox.spam).texts
    messages = [(variant(text, chance), spam) for text, spam in in_random_order(inbox) * 5]
    chance.shuffle(messages)

    def report(text, spam):
        if not spam:
            model.learn(text, "ham")  # staff, after a complaint
            return
        wrong = dirty and chance.random() < 0.1
        model.learn(chance.choice(ham) if wrong else text, "spam", str(chance.randrange(500)), "subscriber")
        for _ in range(3 * dirty):
            model.learn(variant(chance.choice(ham), chance), "spam", "hostile", "subscriber")

    return replay(messages, blocks, report, 0.5)


def subscribers(half):
    inboxes = {name: load(name).half(half) for name in ("filipino", "exais", "indonesian", "thai")}
    costs = {
        name: [subscribers_cost(inbox, dirty) for dirty in (True, False)] for name, inbox in inboxes.items()
    }
    yield from totals(
        "cost with a tenth of reports wrong and one reporter hostile (peer: clean reports)", costs
    )


PARTS = replays, reports, traffic, subscribers
