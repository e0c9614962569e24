"""Opens model files and snapshots of format 1, and keeps their labels in force.

Such a file names no tables, so those of its release are kept in `format-1.npz`. Its labels are stored under keys
that depend on them. So while any is left, each text is read a second time, with those tables, to find its key. A
label whose text is labelled again, as when an agent reads its topic, becomes an ordinary one.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import msgspec
import numpy as np

from sms_agent.machine import Array, entry, records
from sms_agent.model.base import Base
from sms_agent.model.calibration import Calibration
from sms_agent.model.evidence import EVERYONE, HAM, NO_LABEL, SPAM
from sms_agent.model.labels import STAMP, UNSTAMPED, Labels, count_features
from sms_agent.text import FeatureSettings
from sms_agent.text.columns import AS_FORMAT_1, WITH_KEYS
from sms_agent.text.hashing import LOW32, chain, mix
from sms_agent.text.knowledge import Knowledge
from sms_agent.text.reading import Reader

LEDGER = records([(name, "<i8") for name in ("key", "check", "timestamp", "partition_and_label", "offset")])
CAMPAIGN = records([("key", "<i8"), ("labels", "<i8")])  # spam << 32 | ham
_LABELS = np.array([HAM, SPAM, NO_LABEL, NO_LABEL], np.uint8)
_TAKEN = 3  # in place of a label: it has become an ordinary one


@cache
def _knowledge() -> Knowledge:
    with np.load(Path(__file__).with_name("format-1.npz")) as tables:
        return Knowledge(1, dict(tables))


@dataclass
class Inherited:
    """The two tables as format 1 had them, each in the order of its keys."""

    settings: FeatureSettings
    ledger: Array
    campaigns: Array

    def __post_init__(self) -> None:
        self._reader = Reader(self.settings, _knowledge())
        self._keys, self._campaign_keys = self.ledger["key"].copy(), self.campaigns["key"].copy()
        labels = _LABELS[self.ledger["partition_and_label"] & 3]
        self.in_force = int(np.count_nonzero(labels))
        self.digest = int(np.bitwise_xor.reduce(self.ledger["check"] * labels))

    def recall(self, texts: list[str], evidence: Array) -> None:
        columns = self._reader.columns(texts, WITH_KEYS | AS_FORMAT_1)
        rows, campaigns = self._find(columns)
        own = _LABELS[self.ledger["partition_and_label"][rows] & 3] * (rows >= 0)
        alike = self.campaigns["labels"][campaigns] * (campaigns >= 0) * (columns["words"] >= 4)
        evidence["own_label"][:, EVERYONE] |= own
        for label, counted in (HAM, alike & LOW32), (SPAM, alike >> 32):
            evidence["campaign_label"][counted > 0, EVERYONE] |= label

    def take(self, texts: list[str], counts: Array) -> tuple[list[str], Array]:
        """Give up the labels of these texts, with their counts. Returns the texts that had one, and its stamp."""
        taken, stamps = [], []
        for reading in self._reader.read(texts, WITH_KEYS | AS_FORMAT_1):
            rows, campaigns = self._find(reading.texts)
            for number in np.flatnonzero(rows >= 0).tolist():
                _, check, timestamp, packed, offset = self.ledger[rows[number]].item()
                if packed & 3 == _TAKEN:
                    continue
                self.ledger["partition_and_label"][rows[number]] |= _TAKEN
                label, text = int(_LABELS[packed & 3]), reading.texts[number]
                taken.append(texts[reading.rows.start + number])
                stamps.append((timestamp, offset, 0, 0, packed >> 2, label))
                if label:
                    _uncount(counts, reading.features[text.first : text.last], label)
                    self.campaigns["labels"][campaigns[number]] -= (campaigns[number] >= 0) << 32 * (
                        label - HAM
                    )
                    self.in_force, self.digest = (
                        self.in_force - 1,
                        self.digest ^ int(np.multiply(check, label)),
                    )
        return taken, np.array(stamps, STAMP)

    def unstamp(self) -> None:
        self.ledger["timestamp"] = -1
        self.ledger["partition_and_label"] = UNSTAMPED << 2 | self.ledger["partition_and_label"] & 3

    def _find(self, texts: Array) -> tuple[Array, Array]:
        """Each text's row in the ledger, and its campaign's; -1 if it has none."""
        rows = _row_of(self._keys, texts["identity"][:, 0])
        rows[self.ledger["check"][rows] != texts["identity"][:, 1]] = -1
        keys = np.empty(len(texts), np.int64)
        _fill_campaign_keys(texts, keys)
        return rows, _row_of(self._campaign_keys, keys)


def _row_of(keys: Array, wanted: Array) -> Array:
    rows = np.minimum(np.searchsorted(keys, wanted | 1), len(keys) - 1)
    return np.where(keys[rows] == wanted | 1, rows, -1)


@entry
def _fill_campaign_keys(texts: Array, keys: Array) -> None:
    for number in range(len(texts)):
        keys[number] = mix(chain(texts[number].template, texts[number].contacts))


@entry
def _uncount(counts: Array, features: Array, label: int) -> None:
    count_features(counts, features, label, -1)


def read_model(archive: ZipFile, header: dict[str, Any]) -> tuple[Base, Labels, Inherited | None]:
    """`counts` has seven columns: the step to the next slot; the base; the labels, weighted; and two not needed now."""
    settings = msgspec.convert(header["settings"], FeatureSettings)
    weights = np.array(header["calibration"]["label_weights"])
    columns = np.frombuffer(archive.open("counts").read(28 * settings.slots + 29), "<i4").reshape(7, -1)
    slots = np.cumsum(columns[0])
    if slots[-1] != settings.slots or columns[:3].min() < 0 or weights.min() < 1:
        raise ValueError("its counts are impossible")
    counts = np.zeros((settings.slots + 1, 2), np.int32)
    counts[slots] = columns[1:3].T
    base = Base.of(
        Reader(settings, _knowledge()), msgspec.convert(header["calibration"], Calibration), counts
    )

    labels, labelled = Labels(settings.slots), np.maximum(columns[3:5].T // weights, 0).astype(np.int32)
    used = np.flatnonzero(labelled[:-1].any(axis=1))
    np.add.at(labels.counts, slots[used] % (len(labels.counts) - 1), labelled[used])
    labels.counts[-1] = labelled[-1]
    return base, labels, read_inherited(archive, settings)


def read_inherited(archive: ZipFile, settings: FeatureSettings) -> Inherited | None:
    tables = [
        np.frombuffer(archive.read(name), kind)
        for name, kind in (("ledger", LEDGER), ("campaigns", CAMPAIGN))
    ]
    ledger, campaigns = (table[np.argsort(table["key"])] for table in tables)
    return Inherited(settings, ledger, campaigns) if len(ledger) and len(campaigns) else None
