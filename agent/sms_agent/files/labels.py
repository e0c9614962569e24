"""The many spellings of ham and spam."""

import unicodedata
from collections.abc import Sequence

from sms_agent.files.options import FileError, ReadOptions

WORDS = {
    **dict.fromkeys(("spam", "smishing", "smish", "phishing", "scam", "fraud", "junk"), "spam"),
    **dict.fromkeys(("ham", "normal", "legit", "legitimate", "benign", "notspam", "nonspam"), "ham"),
}
FLAGS = {
    **dict.fromkeys(("1", "true", "yes"), "spam"),
    **dict.fromkeys(("0", "false", "no"), "ham"),
}


def fold(cell: str) -> str:
    """A name or a label without its case, spacing or decoration: `Not_Spam.` is `notspam`, `1.0` is `1`."""
    plain = unicodedata.normalize("NFKC", cell).casefold().strip().removesuffix(".0").strip("\"'.:")
    return plain[:1] + "".join(letter for letter in plain[1:] if letter not in " _-")


class LabelReader:
    """Reads one file's labels. Each spelling is worked out once."""

    def __init__(self, options: ReadOptions, allow_forget: bool) -> None:
        spam, ham = set(map(fold, options.spam_labels)), set(map(fold, options.ham_labels))
        if both := spam & ham:
            raise FileError(f"{min(both)!r} is in both --spam-labels and --ham-labels")
        # Once the user numbers the classes, 1 no longer means spam by itself.
        flags = {flag: label for flag, label in FLAGS.items() if label == "ham" or not spam}
        self._words = WORDS | dict.fromkeys(spam, "spam") | dict.fromkeys(ham, "ham")
        if allow_forget:
            self._words["forget"] = "forget"
        self._known = flags | self._words
        self._may_infer_ham = bool(spam) and not ham
        self._seen: dict[str, str | None] = {}
        self.inferred_ham: str | None = None

    def meaning(self, cell: str) -> str | None:
        return self._known.get(fold(cell)) if len(cell) < 100 else None

    def is_word(self, cell: str) -> bool:
        """Whether the cell can only be a label, as `spam` can and `1` or `no` cannot."""
        return self.meaning(cell) is not None and fold(cell) in self._words

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> list[str | None]:
        """The label of each cell, or None for an empty one."""
        for cell in dict.fromkeys(cells):
            if cell not in self._seen:
                self._seen[cell] = self._work_out(cell, lines[cells.index(cell)]) if cell.strip() else None
        return list(map(self._seen.__getitem__, cells))

    def _work_out(self, cell: str, line: int) -> str:
        label = self.meaning(cell)
        if label == "ham" and self.inferred_ham is not None:
            raise _unknown(self.inferred_ham, f"line {line} has {cell!r} for ham, so this is an")
        if label is not None:
            return label
        # With the spam labels named, one other value can only be ham. A second might be a slip.
        if self._may_infer_ham and "ham" not in self._seen.values():
            self.inferred_ham = cell
        if self.inferred_ham is not None and fold(cell) == fold(self.inferred_ham):
            return "ham"
        raise _unknown(cell, f"line {line} has an")


def _unknown(cell: str, where: str) -> FileError:
    return FileError(
        f"{where} unknown label: {cell[:40]!r}. List all the values that mean spam with --spam-labels "
        "(as in --spam-labels 1,2) and any that mean ham with --ham-labels, "
        "or choose another column with --label-column"
    )
