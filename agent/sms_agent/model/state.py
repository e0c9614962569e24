"""Everything that a model is, as arrays that compiled code can read."""

from dataclasses import astuple
from functools import cached_property

import mmh3
import numpy as np
from numpy.typing import NDArray

from sms_agent.model.calibration import SUMS, Calibration
from sms_agent.model.counts import new_counts, occupied
from sms_agent.model.ledger import CAMPAIGN_WIDTH, LEDGER_WIDTH
from sms_agent.model.table import Table
from sms_agent.text import FeatureSettings
from sms_agent.text.workspace import STANDINGS

NUMBERS = np.dtype(
    [
        ("slopes", "f4", SUMS),
        ("intercepts", "f8", STANDINGS),
        ("alpha", "f8"),
        ("familiar", "f8"),
        ("passage_penalty", "f8"),
        ("label_weights", "i8", 2),
        ("block_from", "f8"),
        ("unsure_from", "f8"),
        ("labels", "i8"),
        ("digest", "i8"),  # of the labels in force, whatever their order
        ("slots_in_use", "i8"),
    ]
)


class State:
    """`base` holds the trained counts and never changes; `live` is `base` plus the labels in force.

    `reported` counts some spam labels a second time: those with a code, a phone number or a link to a named
    sender, and those with a stranger's link.
    """

    def __init__(
        self, settings: FeatureSettings, calibration: Calibration, base: NDArray[np.int32] | None = None
    ) -> None:
        self.settings, self.calibration = settings, calibration
        self.base = new_counts(settings.slots) if base is None else base
        self.live, self.reported = self.base.copy(), new_counts(settings.slots)
        self.ledger, self.campaigns = Table(LEDGER_WIDTH), Table(CAMPAIGN_WIDTH)
        self.numbers = np.zeros(1, NUMBERS)
        for name, value in vars(calibration).items():
            self.numbers[name] = value
        self.count_slots()

    def count_slots(self) -> None:
        self.numbers["slots_in_use"] = np.count_nonzero(self.live[:-1].view(np.int64))

    @cached_property
    def base_identity(self) -> str:
        slots = np.append(occupied(self.base), self.settings.slots)
        described = repr((astuple(self.settings), astuple(self.calibration))).encode()
        counted = slots.astype("<i4").tobytes() + self.base[slots].astype("<i4").tobytes()
        return mmh3.hash_bytes(described + counted).hex()[:12]

    def take_labels(self, other: "State") -> None:
        """Put in force the labels of a model with the same settings. This one must have none."""
        counted = (other.live - other.base) // np.array(other.calibration.label_weights, np.int32)
        self.live = self.base + counted * np.array(self.calibration.label_weights, np.int32)
        self.reported, self.ledger, self.campaigns = (
            other.reported.copy(),
            other.ledger.copy(),
            other.campaigns.copy(),
        )
        for name in ("labels", "digest"):
            self.numbers[name] = other.numbers[name]
        self.count_slots()
