"""The library's front door."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import Any, Literal

import mmh3
import msgspec
import numpy as np
from numpy.typing import NDArray

from sms_agent.errors import SmsFilterError
from sms_agent.model import bayes, storage
from sms_agent.model.calibration import Calibration, Thresholds
from sms_agent.model.deciding import FEWEST_MESSAGES, MODEL, REASONS, decide
from sms_agent.model.evidence import gather_evidence
from sms_agent.model.explaining import Explanation, pieces, scaled_shares
from sms_agent.model.ledger import CAMPAIGN_KEYS, FORGET, LABELS, UNSTAMPED, Label, apply_labels, first_label
from sms_agent.model.rules import Rules
from sms_agent.model.scoring import SCRATCH
from sms_agent.model.state import State
from sms_agent.text.extraction import WANT_HOSTS, WANT_KEYS
from sms_agent.text.reading import Reader, as_list, batch, pack
from sms_agent.text.settings import DEFAULT_SETTINGS, FeatureSettings

STARTER = Path(__file__).with_name("starter.model")


class LabelError(SmsFilterError, ValueError):
    """A label is not one that the filter knows."""


@dataclass(frozen=True, slots=True)
class Verdicts:
    """An element for each text. An unsure text is never spam."""

    probability: NDArray[np.float64]
    spam: NDArray[np.bool_]
    unsure: NDArray[np.bool_]
    reason_code: NDArray[np.uint8]  # indexes REASONS
    features: int  # in all the texts
    unseen: int  # of those, the ones that the model has no count for

    @property
    def reason(self) -> NDArray[np.str_]:
        return np.array(REASONS)[self.reason_code]

    def __len__(self) -> int:
        return len(self.probability)


class SpamFilter:
    """Scores texts and learns from labels. Any number of threads may use one at once.

    >>> f = SpamFilter.starter()
    >>> text = "Your pottery class has a free place on Friday, see claypots.example.com"
    >>> f.learn(text, "spam")
    >>> f.classify([text, "See you at six"]).spam.tolist()
    [True, False]
    """

    def __init__(self, state: State, thresholds: Thresholds | None = None) -> None:
        self.state = state
        self.thresholds = thresholds or Thresholds()
        self.rules = Rules()
        self.notes: dict[str, Any] = {}
        self._reader = Reader(state.settings)
        self._changing = threading.Lock()

    @classmethod
    def starter(cls) -> "SpamFilter":
        """The model that ships with the package."""
        return cls.load(STARTER)

    @classmethod
    def empty(cls, settings: FeatureSettings = DEFAULT_SETTINGS) -> "SpamFilter":
        return cls(State(settings, Calibration()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SpamFilter":
        state, thresholds, notes = storage.load(Path(path))
        loaded = cls(state, thresholds)
        loaded.notes = notes
        return loaded

    def save(self, path: str | os.PathLike[str], notes: Mapping[str, Any] | None = None) -> None:
        """Write the counts, labels and thresholds atomically. `notes` is any JSON that should come back."""
        with self._changing:
            storage.save(Path(path), self.state, self.thresholds, notes or {})

    def classify(self, texts: Iterable[str], senders: Iterable[str | None] | None = None) -> Verdicts:
        return self._decide(as_list(texts), senders, SCRATCH)[0]

    def _decide(
        self, texts: list[str], senders: Iterable[str | None] | None, scratch: NDArray[np.void]
    ) -> tuple[Verdicts, int, int]:
        state, rules = self.state, self.rules
        if not isinstance(rules, Rules):
            raise TypeError(f"rules must be a Rules, such as Rules() for none, not {type(rules).__name__}")
        packed_senders, sender_at = b"", 0
        if senders is not None and rules.needs_senders:
            packed_senders, sender_at = _pack_senders(as_list(senders, "senders"), len(texts))
        probabilities, flags = np.empty(len(texts)), np.empty((3, len(texts)), np.uint8)
        features = unseen = start = end = 0
        wanted = WANT_KEYS * (state.ledger.used > 0) | WANT_HOSTS * rules.needs_hosts
        for first, count in self._reader.read(texts, wanted):
            seen, new, sender_at, start, end = decide(
                state.numbers,
                state.base,
                state.live,
                state.reported,
                state.ledger.rows,
                state.campaigns.rows,
                rules.table.rows,
                rules.sieve,
                rules.prefix_lengths,
                packed_senders,
                sender_at,
                batch.messages,
                count,
                batch.features,
                batch.hosts,
                scratch,
                first,
                probabilities,
                flags,
            )
            features, unseen = features + seen, unseen + new
        marks = flags.view(np.bool_)
        return Verdicts(probabilities, marks[0], marks[1], flags[2], features, unseen), start, end

    def explain(self, text: str, sender: str | None = None) -> Explanation:
        """The pieces of the text that weighed, and the verdict."""
        with _explaining:
            verdicts, start, end = self._decide([text], [sender], _EXPLAIN_SCRATCH)
            features = batch.features[: verdicts.features]
            shares = scaled_shares(features, _EXPLAIN_SCRATCH["shares"][0, : len(features)], start, end)
        read_as = self._reader.rewrite(text) if self._reader.rewrite else text
        found = Explanation(pieces(text, read_as, features, shares))
        found.probability, found.reason = float(verdicts.probability[0]), REASONS[verdicts.reason_code[0]]
        found.spam, found.unsure = bool(verdicts.spam[0]), bool(verdicts.unsure[0])
        found.bias = self.state.calibration.intercepts[batch.messages["standing"][0]]
        if verdicts.reason_code[0] == MODEL and 1e-9 < found.probability < 1 - 1e-9:
            found.bias = log(found.probability / (1 - found.probability)) - float(shares.sum())
        return found

    def log_odds(self, texts: Iterable[str], alpha: float | None = None) -> NDArray[np.float64]:
        """Raw naive Bayes log-odds of spam, uncalibrated. `alpha` gives both classes that additive smoothing."""
        if not all(self.messages):
            return np.zeros(len(as_list(texts)))
        a = (float(alpha),) * 2 if alpha else bayes.smoothing(self.state.calibration.alpha, *self.messages)
        sums = gather_evidence(self._reader, as_list(texts), self.state.live, a).sums
        return np.asarray(bayes.baseline(self.state.live, a) + sums.sum(axis=1))

    def learn(self, text: str, label: Literal["ham", "spam"]) -> None:
        """A repeat changes nothing, and the opposite label replaces it."""
        self._apply([text], _UNSTAMPED[_code(label, LABELS[:FORGET])])

    def forget(self, text: str) -> None:
        """Take back a text's label, as if it had never been learned."""
        self._apply([text], _UNSTAMPED[FORGET])

    def apply(self, labels: Sequence[Label]) -> None:
        """Learn stamped labels. The newest of each text wins, whatever the order of calls."""
        stamps = np.array([(_code(label[1], LABELS), *label[2:]) for label in labels], np.int64)
        self._apply([label.text for label in labels], stamps)

    def _apply(self, texts: list[str], stamps: NDArray[np.int64]) -> None:
        state = self.state
        with self._changing:
            for first, count in self._reader.read(texts, WANT_KEYS):
                state.ledger.reserve(count)
                state.campaigns.reserve(CAMPAIGN_KEYS * count)
                new_texts, new_keys = apply_labels(
                    state.numbers,
                    state.live,
                    state.reported,
                    state.ledger.rows,
                    state.campaigns.rows,
                    batch.messages,
                    batch.features,
                    stamps[first : first + count],
                )
                state.ledger.used += new_texts
                state.campaigns.used += new_keys

    def label_of(self, text: str) -> str | None:
        self._reader.read_one(text, WANT_KEYS)
        label = first_label(self.state.ledger.rows, batch.messages)
        return None if label == FORGET else LABELS[label]

    def adopt_labels(self, other: "SpamFilter") -> bool:
        """Take over another filter's labels. Impossible, and False, if this one has any or reads texts otherwise."""
        if self.state.ledger.used or self.settings != other.settings:
            return False
        with other._changing:
            self.state.take_labels(other.state)
        return True

    def copy(self) -> "SpamFilter":
        twin = SpamFilter(State(self.settings, self.state.calibration, self.state.base), self.thresholds)
        twin.rules, twin.notes = self.rules, dict(self.notes)
        twin.adopt_labels(self)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        """For `copy.deepcopy` and for handing a filter to another process; the lock and the reader stay behind."""
        return SpamFilter, (self.state, self.thresholds), {"rules": self.rules, "notes": self.notes}

    @property
    def thresholds(self) -> Thresholds:
        return self._thresholds

    @thresholds.setter
    def thresholds(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self.state.numbers["block_from"] = thresholds.spam
        self.state.numbers["unsure_from"] = thresholds.unsure

    @property
    def settings(self) -> FeatureSettings:
        return self.state.settings

    @property
    def base_identity(self) -> str:
        """Names the trained counts, settings and calibration."""
        return self.state.base_identity

    @property
    def identity(self) -> str:
        """Names the base and the labels in force. Filters that agree on both have the same one."""
        digest = int(self.state.numbers["digest"][0])
        return mmh3.hash_bytes(f"{self.base_identity}{digest}").hex()[:12] if digest else self.base_identity

    @property
    def label_count(self) -> int:
        return int(self.state.numbers["labels"][0])

    @property
    def messages(self) -> tuple[int, int]:
        """The ham and the spam that have been counted."""
        ham, spam = self.state.live[-1].tolist()
        return ham, spam

    @property
    def trained(self) -> bool:
        """Whether the model knows enough of each class for its own opinion to block anything."""
        return min(self.messages) >= FEWEST_MESSAGES

    @property
    def slots(self) -> int:
        return self.settings.slots

    @property
    def slots_in_use(self) -> int:
        return int(self.state.numbers["slots_in_use"][0])


_UNSTAMPED = [np.array([[code, -1, UNSTAMPED, 0]], np.int64) for code in range(len(LABELS))]
_SENDERS = list[str | None]
_EXPLAIN_SCRATCH, _explaining = np.zeros(1, SCRATCH.dtype), threading.Lock()


def _code(label: str, known: tuple[str, ...]) -> int:
    if label not in known:
        raise LabelError(f"a label is {' or '.join(map(repr, known))}, not {label!r:.20}")
    return known.index(label)


def _pack_senders(senders: list[str | None], count: int) -> tuple[bytes, int]:
    if len(senders) != count:
        raise ValueError(f"got {len(senders)} senders for {count} texts")
    try:
        msgspec.convert(senders, _SENDERS)
    except msgspec.ValidationError:  # numbers, mostly
        senders = [None if sender is None else str(sender) for sender in senders]
    return pack(senders)
