"""The model file: a ZIP archive of a JSON header and little-endian arrays. It holds no text and no code."""

import os
import secrets
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sms_agent.errors import SmsFilterError
from sms_agent.machine import ROW_WIDTH, Array
from sms_agent.model import format_1
from sms_agent.model.base import Base, Categories
from sms_agent.model.calibration import Calibration, Thresholds
from sms_agent.model.labels import ROW, Labels
from sms_agent.text import FeatureSettings, features
from sms_agent.text.knowledge import TABLES, Knowledge
from sms_agent.text.reading import Reader

FORMAT_VERSION = 2
_LONGEST_HEADER, _LONGEST_ARRAY = 1 << 24, 1 << 29
_ROWS_AT_ONCE = 1 << 16
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
)


class ModelFileError(SmsFilterError, ValueError):
    """A model file cannot be read or written."""


class Stored(NamedTuple):
    base: Base
    labels: Labels
    inherited: format_1.Inherited | None
    traffic: list[bytes]  # summaries
    thresholds: Thresholds
    notes: dict[str, Any]


class _Header(msgspec.Struct):
    format_version: int
    features_version: int
    settings: FeatureSettings
    calibration: Calibration
    categories: Categories
    messages: tuple[float, float]
    thresholds: Thresholds
    label_totals: tuple[int, int, int]
    inherited: FeatureSettings | None  # how the labels of format 1 were read, if there are any
    notes: dict[str, Any]


def save(path: Path, model: Stored) -> None:
    """Write beside `path` and rename, so that a reader or a crash finds the old file or the new one, whole."""
    partial = path.parent / f".{path.name}.{secrets.token_hex(4)}.partial"
    try:
        with partial.open("xb") as file:
            with zipfile.ZipFile(file, "w", compresslevel=2) as archive:
                for name, compresses, parts in _members(model):
                    archive.compression = zipfile.ZIP_DEFLATED if compresses else zipfile.ZIP_STORED
                    with archive.open(name, "w", force_zip64=True) as member:
                        for part in parts:
                            member.write(part)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise ModelFileError(f"cannot write the model file {path}: {error.strerror}") from error
    finally:
        if partial.exists():
            partial.unlink()


def _members(model: Stored) -> Iterator[tuple[str, bool, Iterable[Any]]]:
    """Each member's name, whether it is worth compressing, and its bytes."""
    base, labels, inherited, reader = model.base, model.labels, model.inherited, model.base.reader
    header = _Header(
        FORMAT_VERSION,
        reader.knowledge.version,
        reader.settings,
        base.calibration,
        base.categories,
        tuple(base.messages.tolist()),
        model.thresholds,
        labels.totals[0].item(),
        inherited.settings if inherited else None,
        model.notes,
    )
    labelled = np.flatnonzero(labels.counts.view(np.int64)).astype(np.uint32)
    arrays = {f"tables/{name}": table for name, table in reader.knowledge.tables.items()} | {
        "base/slots": np.diff(base.slots, prepend=np.uint32(0)),
        "base/counts": base.counts,
        "base/rows": base.rows,
        "base/weights": base.weights,
        "labels/slots": np.diff(labelled, prepend=np.uint32(0)),
        "labels/counts": labels.counts[labelled],
    }
    yield "header.json", True, [msgspec.json.encode(header)]
    yield from ((name, name != "tables/visited", [array.tobytes()]) for name, array in sorted(arrays.items()))
    yield "labels/rows", False, [labels.table.row_bytes()]
    yield "labels/entries", False, (part.tobytes() for part in labels.table.entries_in_use())
    yield "traffic", False, [msgspec.msgpack.encode(model.traffic)]
    if inherited:
        yield "ledger", False, [inherited.ledger.tobytes()]
        yield "campaigns", False, [inherited.campaigns.tobytes()]


def load(path: Path) -> Stored:
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelFileError(f"cannot read the model file {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            header = _header_in(archive)
            for name, newest in ("format", FORMAT_VERSION), ("features", features.VERSION):
                if (version := header.get(f"{name}_version", 1)) > newest:
                    raise ModelFileError(
                        f"the model file {path} has {name} version {version}, newer than the {newest} "
                        "that this release reads; upgrade sms-filter-agent"
                    )
            if any(
                member.file_size > max(_LONGEST_ARRAY, archive.start_dir) for member in archive.infolist()
            ):
                raise ValueError("a part of it is larger than any model's")
            if header["format_version"] == 1:
                thresholds = msgspec.convert(header["thresholds"], Thresholds)
                return Stored(*format_1.read_model(archive, header), [], thresholds, header["notes"])
            return _read(archive, msgspec.convert(header, _Header))
    except ModelFileError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(f"{path} is damaged, or is not a model file ({error})") from None


def notes_in(path: Path) -> dict[str, Any]:
    """The notes alone, without the cost of loading; none if the file is missing or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return dict(_header_in(archive)["notes"])
    except _DAMAGE:
        return {}


def _header_in(archive: zipfile.ZipFile) -> dict[str, Any]:
    return msgspec.json.decode(archive.open("header.json").read(_LONGEST_HEADER), type=dict[str, Any])


def _read(archive: zipfile.ZipFile, header: _Header) -> Stored:
    def array(name: str, kind: str, *shape: int) -> Array:
        return np.frombuffer(bytearray(archive.read(name)), kind).reshape(-1, *shape)

    tables = {name: array(f"tables/{name}", kind) for name, (kind, _) in TABLES.items()}
    base = Base(
        Reader(header.settings, Knowledge(header.features_version, tables)),
        header.calibration,
        header.categories,
        np.array(header.messages),
        array("base/slots", "<u4").cumsum(dtype=np.uint32),
        array("base/counts", "<f4", 2),
        array("base/rows", "<u4"),
        array("base/weights", "i1", ROW_WIDTH),
    )
    labels = Labels(header.settings.slots)
    labels.counts[array("labels/slots", "<u4").cumsum()] = array("labels/counts", "<i4", 2)
    labels.totals[0] = header.label_totals
    table = labels.table
    table.reserve(
        archive.getinfo("labels/rows").file_size // ROW.itemsize,
        archive.getinfo("labels/entries").file_size // 8,
    )
    for part in _parts(archive, "labels/rows", ROW.itemsize):
        table.add_rows(part)
    for part in _parts(archive, "labels/entries", 8):
        table.add_entries(np.frombuffer(bytearray(part), "<i8"))
    inherited = format_1.read_inherited(archive, header.inherited) if header.inherited else None
    traffic = msgspec.msgpack.decode(archive.read("traffic"), type=list[bytes])
    return Stored(base, labels, inherited, traffic, header.thresholds, header.notes)


def _parts(archive: zipfile.ZipFile, name: str, row_bytes: int) -> Iterator[bytes]:
    with archive.open(name) as member:
        while part := member.read(_ROWS_AT_ONCE * row_bytes):
            yield part
