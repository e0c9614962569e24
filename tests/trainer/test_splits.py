import numpy as np
import pytest

from sms_trainer.errors import TrainerError
from sms_trainer.splits import folds, holdout

SPAM = np.arange(1000) >= 850
ALONE = np.arange(1000)
IN_FIVES = ALONE // 5


@pytest.mark.parametrize("groups", [ALONE, IN_FIVES])
def test_a_holdout_takes_its_share_of_each_class_and_splits_no_group(groups):
    [(train, test)] = holdout(SPAM, groups, 0.2, seed=0)
    assert (len(train), len(test), SPAM[test].sum()) == (800, 200, 30)
    assert not set(groups[train]) & set(groups[test])


def test_the_seed_alone_decides_the_split():
    first, again, other = (holdout(SPAM, ALONE, 0.2, seed)[0].test.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_folds_test_every_message_once():
    splits = folds(SPAM, IN_FIVES, 5, seed=0)
    assert sorted(np.concatenate([split.test for split in splits])) == ALONE.tolist()
    assert [SPAM[split.test].sum() for split in splits] == [30] * 5
    assert not any(set(IN_FIVES[train]) & set(IN_FIVES[test]) for train, test in splits)


def test_one_class_cannot_be_split():
    with pytest.raises(TrainerError, match="1,000 ham and 0 spam"):
        holdout(np.zeros(1000, bool), ALONE, 0.2, seed=0)
