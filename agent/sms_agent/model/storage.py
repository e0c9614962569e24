"""The model file: a ZIP archive of a JSON header and little-endian integers. It holds no text and no code."""

import os
import secrets
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sms_agent.errors import SmsFilterError
from sms_agent.model.calibration import Calibration, Thresholds
from sms_agent.model.counts import new_counts, occupied
from sms_agent.model.state import State
from sms_agent.model.table import Table
from sms_agent.text import FeatureSettings

FORMAT_VERSION = 1
_COLUMNS = (
    7  # the step to the next occupied slot; then two counts each of the base, the labels and the reports
)
_ROWS_AT_ONCE = 1 << 16
_LONGEST_HEADER = 1 << 24
_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, EOFError, OSError, RuntimeError)


class ModelFileError(SmsFilterError, ValueError):
    """A model file cannot be read or written."""


class _Version(msgspec.Struct):
    format_version: int


class _Header(_Version):
    settings: FeatureSettings
    calibration: Calibration
    thresholds: Thresholds
    labels: int
    digest: int
    notes: dict[str, Any]


def save(path: Path, state: State, thresholds: Thresholds, notes: Mapping[str, Any]) -> None:
    """Write beside `path` and rename, so that a reader or a crash finds the old file or the new one, whole."""
    labels, digest = (int(state.numbers[name][0]) for name in ("labels", "digest"))
    header = _Header(
        FORMAT_VERSION, state.settings, state.calibration, thresholds, labels, digest, dict(notes)
    )
    slots = np.append(occupied(state.live), state.settings.slots)
    base = state.base[slots]
    columns = (np.diff(slots, prepend=0), *base.T, *(state.live[slots] - base).T, *state.reported[slots].T)
    partial = path.parent / f".{path.name}.{secrets.token_hex(4)}.partial"
    try:
        with partial.open("xb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
                _write(archive, "header.json", [msgspec.json.encode(header)])
                _write(archive, "counts", (column.astype("<i4").tobytes() for column in columns))
                archive.compression = zipfile.ZIP_STORED  # hashes do not compress
                for name, table in (("ledger", state.ledger), ("campaigns", state.campaigns)):
                    _write(archive, name, (part.astype("<i8").tobytes() for part in table.parts()))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise ModelFileError(f"cannot write the model file {path}: {error.strerror}") from error
    finally:
        if partial.exists():
            partial.unlink()


def _write(archive: zipfile.ZipFile, name: str, parts: Iterable[bytes]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        for part in parts:
            member.write(part)


def load(path: Path) -> tuple[State, Thresholds, dict[str, Any]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelFileError(f"cannot read the model file {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            described = archive.open("header.json").read(_LONGEST_HEADER)
            version = msgspec.json.decode(described, type=_Version).format_version
            if version > FORMAT_VERSION:
                raise ModelFileError(
                    f"the model file {path} has format version {version}, newer than the {FORMAT_VERSION} "
                    "that this release reads; upgrade sms-filter-agent"
                )
            header = msgspec.json.decode(described, type=_Header)
            return _read_state(archive, header), header.thresholds, header.notes
    except ModelFileError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(f"{path} is damaged, or is not a model file ({error})") from None


def notes_in(path: Path) -> dict[str, Any]:
    """The notes alone, without the cost of loading; none if the file is missing or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return msgspec.json.decode(archive.open("header.json").read(_LONGEST_HEADER), type=_Header).notes
    except _DAMAGE:
        return {}


def _read_state(archive: zipfile.ZipFile, header: _Header) -> State:
    longest = 4 * _COLUMNS * (header.settings.slots + 1)
    columns = np.frombuffer(archive.open("counts").read(longest + 1), "<i4").reshape(_COLUMNS, -1)
    slots, base, live = np.cumsum(columns[0]), columns[1:3].T, (columns[1:3] + columns[3:5]).T
    if slots[-1] != header.settings.slots or columns.min() < 0 or (live > live[-1]).any():
        raise ValueError("its counts are impossible")
    state = State(header.settings, header.calibration, _spread(header.settings, slots, base))
    state.live[slots] = live
    reported = columns[5:].any(axis=0)  # pages that are never written cost no memory
    state.reported[slots[reported]] = columns[5:, reported].T
    state.count_slots()
    state.numbers["labels"], state.numbers["digest"] = header.labels, header.digest
    _read_table(archive, "ledger", state.ledger)
    _read_table(archive, "campaigns", state.campaigns)
    return state


def _spread(
    settings: FeatureSettings, slots: NDArray[np.int64], rows: NDArray[np.int32]
) -> NDArray[np.int32]:
    counts = new_counts(settings.slots)
    counts[slots] = rows
    return counts


def _read_table(archive: zipfile.ZipFile, name: str, table: Table) -> None:
    info, width = archive.getinfo(name), table.rows.shape[1]
    if info.file_size > archive.start_dir:
        raise ValueError(f"its {name} is larger than the file")
    table.reserve(info.file_size // (8 * width))
    with archive.open(info) as member:
        while part := member.read(_ROWS_AT_ONCE * 8 * width):
            table.extend(np.frombuffer(part, "<i8").astype(np.int64).reshape(-1, width))
