"""Finding the header and the columns of a table: by their usual names, or else by their contents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sms_agent.files.labels import LabelReader, fold
from sms_agent.files.options import FileError, ReadOptions

HEADER_WITHIN = 30
NAMES = {
    "text": {
        *("text", "message", "sms", "body", "content", "msg", "v2", "texts", "messages", "smstext"),
        *("smsbody", "messagetext", "messagebody", "textmessage", "message.text", "data.body"),
        *("teks", "pesan", "mesaj", "texte", "texto", "testo", "mensaje", "mensagem", "nachricht"),
    },
    "label": {"label", "labels", "class", "category", "target", "spam", "isspam", "v1", "y"},
    "sender": {"sender", "from", "senderid", "originator", "message.sender", "data.from"},
    "id": {"id", "messageid", "messagesid", "sid", "smsid", "data.messagesid"},
    "account": {"account", "accountid", "accountsid", "message.account", "data.accountsid"},
    "recipient": {"recipient", "to", "destination", "message.recipient", "data.to"},
    "category": set(),  # only when asked for, since a column of that name often holds the labels
}
Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    start: int  # the first row of data
    header: Row | None
    columns: dict[str, int]  # by role: text, and perhaps the others of NAMES
    width: int
    after_text: int  # columns to the right of the text; cells between these and the text are its spill

    @property
    def has_doubtful_header(self) -> bool:
        """A header of unknown names could be a short message with a slip in its label."""
        return self.header is not None and not any(_named(role, self.header, set()) for role in NAMES)

    def describe(self) -> dict[str, str]:
        return {role: _title(self.header, column) for role, column in self.columns.items()}


def _title(header: Row | None, column: int) -> str:
    name = header[column].strip() if header and column < len(header) else ""
    return repr(name[:40]) if name else f"column {column + 1}"


def _cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def filled_width(row: Row) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _width_without_spill(row: Row) -> int:
    """A last cell that starts with a space is the rest of a sentence."""
    width = filled_width(row)
    while width > 2 and row[width - 1].startswith(" "):
        width -= 1
    return width


def _share(values: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(1 for value in values if test(value)) / max(len(values), 1)


def _is_prose(cell: str) -> bool:
    letters = sum(map(str.isalpha, cell))
    return letters > 3 and (" " in cell or not cell.isascii())


class ColumnFinder:
    def __init__(self, options: ReadOptions, labels: LabelReader, labelled: bool) -> None:
        self._labels = labels
        self._labelled = labelled
        self._chosen = {role: name for role in NAMES if (name := getattr(options, f"{role}_column"))}
        self._names = set().union(*NAMES.values())
        self._names |= {fold(name) for name in self._chosen.values() if not name.isdecimal()}

    def evidence(self, rows: Sequence[Row], strict: bool = False) -> float:
        """How much rows look like a table of messages; 0 for not at all.

        With `strict`, what a comma in an ordinary sentence could produce does not count.
        """
        rows = [row for row in rows[:200] if filled_width(row)]
        wide = [row for row in rows if len(row) > 1]
        named = max(map(self._count_names, wide[:HEADER_WITHIN]), default=0)
        is_label = self._labels.is_word if strict else self._labels.meaning
        labelled = sum(any(map(is_label, row)) for row in wide) / max(len(rows), 1)
        if not strict:
            return named + labelled
        if named:
            at = next(index for index, row in enumerate(rows) if row[1:] and self._count_names(row) == named)
            fits = [len(row) >= filled_width(rows[at]) for row in rows[at + 1 :]]
            regular = fits and len(set(map(len, rows))) == 1 and not any(map(_is_prose, rows[0]))
            if (regular or named > 1) and sum(fits) >= 0.8 * len(fits) and (fits or not at):
                return named + labelled
        return labelled if labelled > 0.5 and wide[1:] else 0

    def find(self, rows: Sequence[Row], header: Row | None = None) -> Table:
        """Lay out a table from its first rows. A given `header` is not among them."""
        start = 0
        if header is None:
            header, start = self._find_header(rows)
        data = [row for row in rows[start : start + 1000] if filled_width(row)]
        width = self._width(header, data)
        values = [[cell for row in data if (cell := _cell(row, column))] for column in range(width)]
        columns = {role: self._look_up(role, header, data) for role in self._chosen}
        width = max(width, 1 + max(columns.values(), default=0))
        if "label" not in columns and self._labelled:
            columns["label"] = self._find_label(header, values, data, set(_exclusive(columns)))
        if "text" not in columns:
            columns["text"] = self._find_text(header, values, set(columns.values()))
        for role in ("sender", "id", "account", "recipient"):
            if role not in columns and (named := _named(role, header, set(columns.values()))):
                columns[role] = named[0]
        if len(set(_exclusive(columns))) < len(_exclusive(columns)):
            raise FileError("one column is named for two purposes: check the --...-column options")
        wanted = [role for role in NAMES if role in columns and (role != "label" or self._labelled)]
        after_text = width - columns["text"] - 1
        return Table(start, header, {role: columns[role] for role in wanted}, width, after_text)

    def _count_names(self, row: Row) -> int:
        return len({fold(cell) for cell in row if len(cell) < 100} & self._names)

    def _is_data(self, row: Row) -> bool:
        if filled_width(row) < 2 or not any(map(self._labels.is_word, row)):
            return False
        return self._count_names(row) < 2

    def _find_header(self, rows: Sequence[Row]) -> tuple[Row | None, int]:
        top = rows[:HEADER_WITHIN]
        first_data = next((index for index, row in enumerate(top) if self._is_data(row)), None)
        counts = [self._count_names(row) for row in top[:first_data]]
        if any(counts):
            index = counts.index(max(counts))
            # A message that reads "text" is no header, and a title has fewer cells than the table.
            follows_data = any(len(row) == len(top[index]) and _is_prose(row[0]) for row in top[:index])
            is_title = filled_width(top[index]) == 1 and first_data is not None
            if max(counts) > 1 or not (follows_data or is_title):
                return top[index], index + 1
        if first_data is None:
            flagged = (i for i, row in enumerate(top) if row[1:] and any(map(self._labels.meaning, row)))
            first_data = next(flagged, 0)
        above = [index for index in range(first_data) if filled_width(top[index]) > 1]
        if above and all(len(cell.split()) <= 3 for cell in top[above[-1]]):
            return top[above[-1]], above[-1] + 1
        return None, above[0] if above else first_data

    def _width(self, header: Row | None, data: Sequence[Row]) -> int:
        """The columns that are named, or that nearly every row fills. Cells beyond them are spill."""
        data = list(filter(self._is_data, data)) or data
        widths = sorted(map(filled_width if header else _width_without_spill, data))
        usual = widths[len(widths) // 10] if widths else 1
        if header is None:
            # A few rows may lack their text, but many one-cell rows make a list of messages.
            several = [width for width in widths if width > 1]
            return several[len(several) // 10] if len(several) > 0.8 * len(widths) else usual
        named = filled_width(["" if cell.startswith("Unnamed: ") else cell for cell in header])
        return max(named, min(usual, len(header)))

    def _look_up(self, role: str, header: Row | None, data: Sequence[Row]) -> int:
        name = self._chosen[role]
        titles = [fold(cell) for cell in header or ()]
        if fold(name) in titles:
            return titles.index(fold(name))
        width = max(map(len, [titles, *data]))
        if name.isdecimal() and 1 <= int(name) <= width:
            return int(name) - 1
        there = ", ".join(_title(header, column) for column in range(min(width, 20)))
        raise FileError(f"--{role}-column {name} matches no column. There are: {there}")

    def _find_label(
        self, header: Row | None, values: list[list[str]], data: Sequence[Row], taken: set[int]
    ) -> int:
        free = [column for column in range(len(values)) if column not in taken]
        known = [column for column in free if _share(values[column], self._labels.meaning) > 0.5]
        named = _named("label", header, taken)
        found = (
            [column for column in named if column in known or fold(_cell(header or (), column)) == "label"]
            or [column for column in free if _share(values[column], self._labels.is_word) > 0.5]
            or named
            # A column of 0 and 1 under some other name may well mean something else.
            or [column for column in known if header is None and not _is_index(values[column])]
            or [column for column in free if any(map(self._labels.is_word, values[column]))]
        )
        readings = {
            column: tuple(self._labels.meaning(_cell(row, column)) for row in data) for column in found
        }
        # A finer grouping beside the label, such as ads, otp and spam, is no rival to it.
        found = [column for column in found if all(map(self._labels.meaning, values[column]))] or found
        if len({readings[column] for column in found}) == 1:
            return found[0]
        raise _undecided("label", header, found, len(values))

    def _find_text(self, header: Row | None, values: list[list[str]], taken: set[int]) -> int:
        found = _named("text", header, taken)
        if not found:
            found = [column for column, cells in enumerate(values) if column not in taken and cells]
            if header is not None:
                others = {column for role in NAMES for column in _named(role, header, taken)}
                found = [column for column in found if column not in others]
            found = [column for column in found if _share(values[column], self._labels.is_word) <= 0.5]
            if header is not None:
                found = [column for column in found if any(map(_is_prose, values[column]))]
        if len(found) > 1:
            found = [column for column in found if _share(values[column], _is_prose) > 0.3] or found
        if len(found) == 1:
            return found[0]
        raise _undecided("text", header, found, len(values))


def _exclusive(columns: dict[str, int]) -> list[int]:
    """Labels such as phishing and normal can be the categories too."""
    return [column for role, column in columns.items() if role != "category"]


def _named(role: str, header: Row | None, taken: set[int]) -> list[int]:
    return [i for i, cell in enumerate(header or ()) if i not in taken and fold(cell) in NAMES[role]]


def _is_index(values: list[str]) -> bool:
    return len(values) > 2 and len(set(values)) == len(values)


def _undecided(role: str, header: Row | None, found: list[int], width: int) -> FileError:
    listed = ", ".join(_title(header, column) for column in (found or range(width))[:20])
    cause = f"the {role} could be any of {listed}" if found else f"found no {role} column among {listed}"
    advice = f"Choose it with --{role}-column NAME or NUMBER"
    if role == "label" and not found:
        advice += ", and name unusual labels with --spam-labels"
    return FileError(f"{cause}. {advice}")
