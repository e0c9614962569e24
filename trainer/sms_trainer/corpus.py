"""Labelled messages held in memory, for the commands that need to go over them more than once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sms_agent.files import Chunk
from sms_agent.text import new_reader, template_keys
from sms_agent.text.columns import WITH_KEYS

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    spam: Flags
    files: list[str]
    lines: list[int]

    @classmethod
    def of(cls, chunks: Iterable[Chunk]) -> Corpus:
        texts: list[str] = []
        spam: list[bool] = []
        files: list[str] = []
        lines: list[int] = []
        for chunk in chunks:
            texts += chunk.texts
            spam += chunk.spam
            files += [chunk.file] * len(chunk.texts)
            lines += chunk.lines
        return cls(texts, np.array(spam, np.bool_), files, lines)

    def __len__(self) -> int:
        return len(self.texts)

    def texts_at(self, rows: Rows) -> list[str]:
        return list(map(self.texts.__getitem__, rows.tolist()))

    @cached_property
    def templates(self) -> Rows:
        """Each message's template, numbered by first appearance so that splits do not hang on a hash."""
        _, first, template = np.unique(template_keys(self.texts), return_index=True, return_inverse=True)
        numbers: Rows = np.argsort(np.argsort(first))[template]
        return numbers

    def repeats_and_conflicts(self) -> tuple[int, int]:
        """How many rows repeat an earlier text, and how many of those change its label."""
        # The same identity as training goes by, so that every command gives the same account.
        identities = np.concatenate(
            [r.texts["identity"][:, 0].copy() for r in new_reader().read(self.texts, WITH_KEYS)]
        )
        order = np.argsort(identities, kind="stable")
        repeated = np.diff(identities[order]) == 0
        return int(repeated.sum()), int((repeated & np.diff(self.spam[order])).sum())
