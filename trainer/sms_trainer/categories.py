"""Counts features by category, and weighs each category against the rest of its class.

A category's weight for a feature is the log of its count over the count that it would have if it were like its
class. That is worked out within each language, or a category that one language has much of would claim all its words.
"""

from collections.abc import Sequence

import numpy as np

from sms_agent.machine import ROW_WIDTH, Array
from sms_agent.model import LabelError
from sms_agent.model.base import FIRST_CATEGORY, MOST_CATEGORIES, Categories, CategoryWeights, in_steps
from sms_agent.text.reading import Reader

_SHRINKAGE, _SMOOTHING = 0.03, 0.1  # a share of the feature's count, and a number of messages
_LONGEST_NAME = 40


def category_name(given: object) -> str:
    """Names become labels of metrics, so they are kept plain."""
    name = "_".join(str(given).lower().split())
    if len(name) > _LONGEST_NAME or not name.replace("/", "").replace("_", "").replace("-", "").isalnum():
        raise LabelError(f"a category is up to {_LONGEST_NAME} letters, digits and spaces, not {given!r:.50}")
    return name


def check_count(count: int) -> None:
    if count > MOST_CATEGORIES:
        raise LabelError(
            f"a model can have {MOST_CATEGORIES} categories of ham and spam together; merge some"
        )


def weigh_categories(
    reader: Reader, texts: list[str], spam: Array, names: Sequence[str], weights: Array, languages: Array
) -> CategoryWeights:
    """`weights` says how many messages each text counts as, and `languages` numbers their languages from 0."""
    columns = sorted(set(zip(spam.tolist(), names, strict=True)))
    check_count(len(columns))
    column_of = np.array([columns.index(pair) for pair in zip(spam.tolist(), names, strict=True)])
    readings = list(reader.read(texts))
    text_of = np.concatenate([reading.text_of_each_feature() + reading.rows.start for reading in readings])
    slots, slot_of = np.unique(
        np.concatenate([reading.features & reader.settings.slots - 1 for reading in readings]),
        return_inverse=True,
    )

    def by_slot(groups: Array, count: int) -> Array:
        cells = np.bincount(slot_of * count + groups[text_of], weights[text_of], len(slots) * count)
        return cells.reshape(-1, count).astype(np.float32)

    strata, stratum_count = 2 * languages + spam, 2 * (languages.max() + 1)  # a language's ham, and its spam
    sizes = np.zeros((stratum_count, len(columns)))
    np.add.at(sizes, (strata, column_of), weights)
    shares = (sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32)
    counted = by_slot(strata, stratum_count)
    in_class = np.column_stack([counted[:, int(is_spam) :: 2].sum(axis=1) for is_spam in (False, True)])
    pull = _SHRINKAGE * in_class[:, [int(is_spam) for is_spam, _ in columns]] + _SMOOTHING

    table = np.zeros((len(slots) + 1, ROW_WIDTH), np.int8)
    ratios = (by_slot(column_of, len(columns)) + pull) / (counted @ shares + pull)
    table[1:, FIRST_CATEGORY : FIRST_CATEGORY + len(columns)] = in_steps(np.log(ratios))
    distinct, rows = np.unique(table.view(f"V{ROW_WIDTH}").ravel(), return_inverse=True)
    row_of_slot = np.full(reader.settings.slots, rows[0])
    row_of_slot[slots] = rows[1:]
    categories = Categories(
        *(tuple(name for is_spam, name in columns if is_spam == side) for side in (False, True))
    )
    return CategoryWeights(categories, row_of_slot, distinct.view(np.int8).reshape(-1, ROW_WIDTH))
