"""The steps that `evaluate` and `report` share: read the messages, choose the method, run the trial."""

from dataclasses import dataclass

import numpy as np

from sms_agent.options import SettingsError
from sms_trainer.cli.settings import STARTER, Data, Splitting, Testing, Training, load_model
from sms_trainer.cli.terminal import Account, chunks_of, tracked
from sms_trainer.corpus import Corpus
from sms_trainer.evaluation import Evaluation
from sms_trainer.recipe import Recipe
from sms_trainer.trials import Trial, try_model, try_online, try_splits


@dataclass(frozen=True)
class Examination:
    corpus: Corpus
    account: Account
    recipe: Recipe
    trial: Trial
    evaluation: Evaluation


def read_corpus(data: Data) -> tuple[Corpus, Account]:
    reader = data.reader()
    corpus = Corpus.of(chunks_of(reader, "Reading"))
    return corpus, Account(reader.summaries, *corpus.repeats_and_conflicts())


def examine(data: Data, training: Training, splitting: Splitting, testing: Testing) -> Examination:
    if (testing.model or testing.online) and splitting != Splitting():
        raise SettingsError("--model and --online test on every message, so they take no splitting option")
    if testing.model and (training.base or training.min_count > 1):
        raise SettingsError("--model tests a model as it is. To train on top of it, use --base instead")
    if testing.online and training.min_count > 1:
        raise SettingsError("--online learns every feature of each message, so it takes no --min-count")
    if testing.reported is not None and not testing.online:
        raise SettingsError(
            "--reported is the share of mistakes that --online learns from, so it needs --online"
        )
    saved = load_model(testing.model) if testing.model else None
    recipe = training.recipe(like=saved)
    corpus, account = read_corpus(data)
    start = testing.model or training.base

    if testing.online:
        model = recipe.with_threshold(saved) if saved else recipe.untrained()
        trial = try_online(
            model,
            corpus,
            testing.mistakes,
            testing.reported,
            lambda rows: tracked(rows, "Judging and learning"),
        )
        method = f"predict-then-learn in file order, starting from {start or 'nothing'}"
        method += "" if testing.reported is None else f", with {testing.reported:.0%} of mistakes reported"
    elif saved:
        trial = try_model(recipe.with_threshold(saved), corpus, np.arange(len(corpus)), testing.mistakes)
        method = f"the model {start} on every message"
    else:
        trial = try_splits(recipe, corpus, tracked(splitting.splits(corpus), "Training"), testing.mistakes)
        method = splitting.describe() + (f", on top of {start}" if start else "")

    evaluation = Evaluation.of(trial, corpus, method, testing.max_ham_blocked)
    if start:
        evaluation.cautions.append(
            f"If {start} learned from these messages, the figures flatter it."
            + " It did learn from UCI's." * (start == STARTER)
        )
    return Examination(corpus, account, recipe, trial, evaluation)
