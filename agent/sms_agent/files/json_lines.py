"""The columns of JSON Lines, or of one array of objects. A nested field is named by its dotted path."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec

from sms_agent.files.byte_stream import Block
from sms_agent.files.columns import ColumnFinder
from sms_agent.files.options import FileError
from sms_agent.files.summary import FileSummary
from sms_agent.files.tables import EMPTY, Columns

SAMPLE_OBJECTS = 200  # whose values are judged; the names of fields are taken from the whole first block
ITEMS_AT_ONCE = 2000
_CONTROL = re.compile(r"[\x00-\x1f]")
Path = tuple[str, ...]


def looks_like_json(lines: list[str]) -> bool:
    top = [line.strip() for line in lines[:20] if line.strip()]
    if top and (top[0] in ("[", "{") or top[0].replace(" ", "").startswith('[{"')):
        return True
    return 2 * sum(line.replace(" ", "").startswith('{"') for line in top) >= max(len(top), 1)


def array_items(document: str) -> Iterator[Block]:
    """Each item's JSON, as if it were a line."""
    try:
        items = json.loads(document, strict=False)
    except (ValueError, RecursionError) as error:
        raise FileError(f"this starts as a JSON array but is not one: {error}") from None
    for first in range(0, len(items), ITEMS_AT_ONCE):
        yield Block(first + 1, list(map(json.dumps, items[first : first + ITEMS_AT_ONCE])))


def json_columns(
    sample: Block, blocks: Iterable[Block], finder: ColumnFinder, summary: FileSummary
) -> Iterator[Columns]:
    paths = _find_paths(sample, finder, summary)
    keys = {role: path[0] for role, path in paths.items()}
    attributes = {key: f"field{index}" for index, key in enumerate(dict.fromkeys(keys.values()))}
    record = msgspec.defstruct(
        "Fields",
        [(attribute, Any, None) for attribute in attributes.values()],
        rename={attribute: key for key, attribute in attributes.items()},
        gc=False,
    )
    decode = msgspec.json.Decoder(record).decode
    for first, lines in blocks:
        try:
            records = list(map(decode, lines))
        except msgspec.DecodeError, RecursionError:
            numbers, objects, lines = _parse_each(Block(first, lines), summary)
            values = {role: [item.get(key) for item in objects] for role, key in keys.items()}
        else:
            numbers = list(range(first, first + len(lines)))
            values = {role: list(map(attrgetter(attributes[key]), records)) for role, key in keys.items()}
        cells = {role: _cells(values[role], path[1:]) for role, path in paths.items()}
        yield Columns(numbers, cells | {"record": lines})


def _find_paths(sample: Block, finder: ColumnFinder, summary: FileSummary) -> dict[str, Path]:
    _, objects, _ = _parse_each(sample, FileSummary(""))
    if not objects:
        raise FileError(
            "this is neither JSON Lines, with one whole object on each line, nor an array of objects"
        )
    flat = [dict(_flatten(item, ())) for item in objects]
    paths = list(dict.fromkeys(path for item in flat for path in item))
    rows = [[as_cell(item.get(path)) for path in paths] for item in flat[:SAMPLE_OBJECTS]]
    table = finder.find(rows, header=[".".join(path) for path in paths])
    summary.columns = table.describe()
    return {role: paths[column] for role, column in table.columns.items()}


def _flatten(item: dict[str, Any], above: Path) -> Iterator[tuple[Path, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and len(above) < 5:
            yield from _flatten(value, (*above, key))
        else:
            yield (*above, key), value


def _parse_each(block: Block, summary: FileSummary) -> tuple[list[int], list[dict[str, Any]], list[str]]:
    """The slow way, which accounts for each bad line and accepts half of an emoji.

    Gives each object's line number, its value and its JSON, which is rewritten only to escape control characters.
    """
    numbers, objects, records = [], [], []
    for number, line in enumerate(block.lines, block.first_line):
        item, record = None, line.strip("\ufeff \t\r,")
        with suppress(ValueError, RecursionError):
            item = json.loads(record, strict=False)
        if isinstance(item, dict):
            numbers.append(number)
            objects.append(item)
            records.append(json.dumps(item) if _CONTROL.search(record) else record)
        else:
            summary.skip("not a JSON object" if line.strip() else EMPTY, number)
    return numbers, objects, records


def _cells(values: list[Any], path: Path) -> list[str]:
    for key in path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values if set(map(type, values)) == {str} else list(map(as_cell, values))


def as_cell(value: object) -> str:
    """A typed value as a CSV would hold it."""
    if value is None or isinstance(value, dict | list):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
