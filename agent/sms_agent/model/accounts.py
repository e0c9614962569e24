"""What the rules file says of accounts, in columns, so that a batch costs the same however many it has."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np

from sms_agent.machine import Array
from sms_agent.model.policy import Account, Categories


class Accounts:
    """Each account with a section has a number. Number 0 stands for all the others, and for no account."""

    def __init__(self, sections: Mapping[str, Account], everyone: Categories) -> None:
        self.number_of: dict[object, int] = {name: number for number, name in enumerate(sections, 1)}
        accounts = [Account(), *sections.values()]
        self.suspended, self.shadow = np.array([(one.suspended, one.shadow) for one in accounts]).T
        self._thresholds = np.array(
            [(one.spam_threshold or 0, one.unsure_threshold or 0) for one in accounts]
        )
        self.have_thresholds = bool(self._thresholds.any())

        barred = [
            (everyone.block + one.categories.block, everyone.review + one.categories.review)
            for one in accounts
        ]
        self.categories = sorted({name for lists in barred for names in lists for name in names})
        # A last column for the categories that nobody names.
        self._barred = np.array(
            [[[n in names for n in (*self.categories, None)] for names in pair] for pair in barred]
        )

    def __len__(self) -> int:
        return len(self.number_of)

    def numbers(self, names: Sequence[object]) -> Array:
        return np.fromiter(map(self.number_of.get, names, repeat(0)), np.int64, len(names))

    def thresholds(self, numbers: Array, usual: Array) -> Array:
        """For each message, the probabilities from which it is blocked and unsure."""
        own = self._thresholds.take(numbers, axis=0)
        both = np.where(own > 0, own, usual)
        both[:, 1] = np.minimum(both[:, 0], both[:, 1])
        return both

    def barred(self, numbers: Array, categories: Sequence[str], codes: Array) -> tuple[Array, Array]:
        """Which messages have a category that is blocked, and which have one that is reviewed."""
        columns = np.array([self.categories.index(n) if n in self.categories else -1 for n in categories])[
            codes
        ]
        return self._barred[numbers, 0, columns], self._barred[numbers, 1, columns]
