"""The library's front door. `_judge` is the whole path of a batch: reading, then evidence, then policy."""

import copy
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import mmh3
import numpy as np
from numpy.typing import NDArray

from sms_agent.machine import Array, joined
from sms_agent.model import site, storage
from sms_agent.model.base import Base
from sms_agent.model.calibration import Calibration, Thresholds
from sms_agent.model.evidence import EVIDENCE, FEWEST_MESSAGES
from sms_agent.model.explaining import Explanation, explanation
from sms_agent.model.format_1 import Inherited
from sms_agent.model.labels import (
    LABELS,
    MOST_SUBSCRIBERS,
    UNSTAMPED,
    Label,
    LabelError,
    Labels,
    name_keys,
    stamps_of,
)
from sms_agent.model.recalling import recall
from sms_agent.model.rules import Rules
from sms_agent.model.scoring import score
from sms_agent.model.traffic import TRAFFIC_WINDOW, Traffic
from sms_agent.model.verdicts import Tally, Verdicts
from sms_agent.text import new_reader
from sms_agent.text.columns import HOST, RISKS, TEXT, WITH_HOSTS, WITH_KEYS, WITH_TEMPLATE, Facts, Reading
from sms_agent.text.reading import as_list
from sms_agent.text.settings import DEFAULT_SETTINGS, FeatureSettings

STARTER = Path(__file__).with_name("starter.model")
_KNOWING_NOTHING = Calibration(intercepts=(-4.0,) * RISKS)
_OBSERVED_AT_ONCE = 1000

Source = Literal["staff", "subscriber"]


class _Judged(NamedTuple):
    reading: Reading
    evidence: Array
    site_shares: Array | None


class SpamFilter:
    """Scores texts, and learns from labels and traffic. Any number of threads may use one at once.

    >>> f = SpamFilter.starter()
    >>> text = "Your pottery class has a free place on Friday, see claypots.example.com"
    >>> f.learn(text, "spam")
    >>> f.classify([text, "See you at six"]).spam.tolist()
    [True, False]
    """

    def __init__(self, base: Base, thresholds: Thresholds | None = None) -> None:
        self.base, self.thresholds, self.rules = base, thresholds or Thresholds(), Rules()
        self.subscribers_to_block = 3
        self.notes: dict[str, Any] = {}
        self._labels = Labels(base.reader.settings.slots)
        self._inherited: Inherited | None = None
        self._traffic = Traffic(self._hashing)
        self._changing = threading.Lock()

    # Getting and keeping one

    @classmethod
    def starter(cls) -> SpamFilter:
        """The model that ships with the package."""
        return cls.load(STARTER)

    @classmethod
    def empty(cls, settings: FeatureSettings = DEFAULT_SETTINGS) -> SpamFilter:
        return cls(Base.of(new_reader(settings), _KNOWING_NOTHING, np.zeros((1, 2))))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> SpamFilter:
        stored = storage.load(Path(path))
        loaded = cls(stored.base, stored.thresholds)
        loaded._labels, loaded._inherited, loaded.notes = stored.labels, stored.inherited, stored.notes
        for summary in stored.traffic:
            loaded.absorb(summary)
        return loaded

    def save(self, path: str | os.PathLike[str], notes: Mapping[str, Any] | None = None) -> None:
        """Write all but the rules, atomically. `notes` is any JSON that should come back."""
        with self._changing:
            learned = self._labels, self._inherited, self._traffic.summaries()
            storage.save(Path(path), storage.Stored(self.base, *learned, self.thresholds, dict(notes or {})))

    def copy(self) -> SpamFilter:
        twin = SpamFilter(self.base, self.thresholds)
        twin.rules, twin.notes, twin.subscribers_to_block = (
            self.rules,
            dict(self.notes),
            self.subscribers_to_block,
        )
        twin.adopt_labels(self)
        return twin

    def warm_up(self) -> None:
        """Load or compile all the machine code now, so that no message or label has to wait for it."""
        model, text = SpamFilter(self.base), "to compile with example.com"
        model.rules = Rules({"block": {"senders": ["0"], "domains": ["example.com"]}})
        model.apply([Label(f"{text} {number}", "ham", 0, 0, 0) for number in range(20)])
        model.classify([text], ["sender"])
        model.label_of(text)
        if self._inherited:
            self.copy().forget(text)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_changing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _changing=threading.Lock())

    # Deciding

    def classify(
        self,
        texts: Iterable[str],
        senders: Iterable[str | None] | None = None,
        accounts: Iterable[str | None] | None = None,
    ) -> Verdicts:
        """Senders matter to rules, and accounts to the rules and labels that name one."""
        texts, rules = as_list(texts), self.rules
        tally = Tally(len(texts))
        for _ in self._judge(texts, rules, senders, accounts, tally):
            pass
        return tally.verdicts(self.base, rules.name)

    def examine(self, texts: list[str], rules: Rules, senders: Any, accounts: Any) -> tuple[Verdicts, Facts]:
        """`classify`, and what it read in the texts, for the engine's stages."""
        tally, rows, hosts = Tally(len(texts)), [], []
        wanted = WITH_TEMPLATE | WITH_HOSTS * bool(rules.lists.files)
        for reading, _, _ in self._judge(texts, rules, senders, accounts, tally, wanted):
            if len(reading.hosts):
                hosts.append(moved := reading.hosts.view("u1").copy().view(HOST))
                moved["text"] += reading.rows.start
            rows.append(reading.texts)
        return tally.verdicts(self.base, rules.name), Facts(joined(rows, TEXT), joined(hosts, HOST))

    def _judge(
        self, texts: list[str], rules: Rules, senders: Any, accounts: Any, tally: Tally, wanted: int = 0
    ) -> Iterator[_Judged]:
        if not isinstance(rules, Rules):
            raise TypeError(f"rules must be a Rules, such as Rules() for none, not {type(rules).__name__}")
        base, labels, inherited, traffic = self.base, self._labels, self._inherited, self._traffic
        labelled = labels.table.row_count > 0 or inherited is not None
        senders = _column(senders, "senders", len(texts)) if rules.needs_senders else None
        accounts = _column(accounts, "accounts", len(texts))
        numbers = rules.accounts.numbers(accounts) if accounts and rules.accounts else None
        keys = name_keys(accounts) if accounts and labels.totals["of_accounts"][0] else None
        thresholds = self.thresholds.as_row()
        if numbers is not None and rules.accounts.have_thresholds:
            thresholds = rules.accounts.thresholds(numbers, thresholds)
        policy = thresholds, min(self.messages), self.subscribers_to_block

        wanted |= WITH_KEYS * labelled | WITH_HOSTS * rules.needs_hosts
        for reading in base.reader.read(texts, wanted, base.row_of_slot):
            rows, evidence, shares = reading.rows, np.zeros(len(reading.texts), EVIDENCE), None
            if senders:
                rules.check_senders(senders[rows], _some(numbers, rows), evidence)
            if len(reading.hosts) and rules.needs_hosts:
                rules.check_links(reading, base.reader.text_at(texts[rows]), _some(numbers, rows), evidence)
            tally.unseen += score(base, reading, evidence)
            if labelled:
                recall(labels, reading, _some(keys, rows), evidence)
            if inherited:
                inherited.recall(texts[rows], evidence)
            if labelled or traffic.texts:
                shares, learned = site.weigh(base, labels, traffic, reading, evidence)
                tally.unseen -= learned
            tally.features += len(reading.features)
            tally.decide(reading.texts, evidence, rows.start, policy)
            yield _Judged(reading, evidence, shares)

    def explain(self, text: str, sender: str | None = None, account: str | None = None) -> Explanation:
        """The pieces of the text that weighed, and the verdict."""
        tally, rules = Tally(1), self.rules
        [(reading, [found], site_shares)] = self._judge([text], rules, [sender], [account], tally)
        verdicts = tally.verdicts(self.base, rules.name)
        result = explanation(self.base, text, reading, found, site_shares, verdicts)
        result.label_place = self._labels.place_behind(found, result.signals)
        return result

    def log_odds(self, texts: Iterable[str], alpha: float | None = None) -> NDArray[np.float64]:
        """Raw naive Bayes log-odds of spam, with each label as one message. `alpha` is both classes' smoothing."""
        return np.asarray(self.base.raw_log_odds(as_list(texts), self._labels.counts, alpha))

    # Labels

    def learn(
        self,
        text: str,
        label: Literal["ham", "spam"],
        by: str | None = None,
        source: Source = "staff",
        account: str | None = None,
    ) -> None:
        """A repeat changes nothing, and the opposite label replaces it."""
        if label not in ("ham", "spam"):
            raise LabelError(f"a label is 'ham' or 'spam', not {label!r:.20}")
        self.apply([Label(text, label, -1, UNSTAMPED, 0, by, source, account)])

    def forget(
        self, text: str, by: str | None = None, source: Source = "staff", account: str | None = None
    ) -> None:
        """Take back a text's label and its counts."""
        self.apply([Label(text, "forget", -1, UNSTAMPED, 0, by, source, account)])

    def apply(self, labels: Sequence[Label]) -> None:
        """Learn stamped labels. The last of each text wins, whatever the order of calls."""
        texts, stamps = [label.text for label in labels], stamps_of(labels)
        with self._changing:
            if self._inherited:
                for_everyone = [
                    label.text for label in labels if label.source == "staff" and not label.account
                ]
                self._apply(*self._inherited.take(for_everyone, self._labels.counts))
                self._inherited = self._inherited if self._inherited.in_force else None
            self._apply(texts, stamps)

    def _apply(self, texts: list[str], stamps: Array) -> None:
        for reading in self.base.reader.read(texts, WITH_KEYS):
            self._labels.apply(reading, stamps[reading.rows])

    def label_of(
        self, text: str, by: str | None = None, source: Source = "staff", account: str | None = None
    ) -> str | None:
        stamps = stamps_of([Label(text, "forget", -1, UNSTAMPED, 0, by, source, account)])
        label = self._labels.label_of(next(self.base.reader.read([text], WITH_KEYS)), stamps)
        if self._inherited and source == "staff" and not account:
            evidence = np.zeros(1, EVIDENCE)
            self._inherited.recall([text], evidence)
            label = label or evidence[0].own_label[0]
        return list(LABELS)[label] if label else None

    def unstamp_labels(self) -> None:
        """Keep the labels but not their places, so that those of another topic can replace them."""
        with self._changing:
            self._labels.unstamp()
            if self._inherited:
                self._inherited.unstamp()

    def reads_like(self, other: SpamFilter) -> bool:
        """Whether adopting the other's labels gives exactly what applying them again would."""
        return (self.settings, self.base.reader.knowledge) == (other.settings, other.base.reader.knowledge)

    def adopt_labels(self, other: SpamFilter) -> bool:
        """Take over another filter's labels and traffic. False if this one has labels, or hashes otherwise."""
        if self._labels.table.row_count or self._inherited or self._hashing != other._hashing:
            return False
        with other._changing:
            self._labels, self._inherited = other._labels.copy(), copy.deepcopy(other._inherited)
            summaries = other._traffic.summaries()
        for summary in summaries:
            self.absorb(summary)
        return True

    # Traffic

    def observe(self, texts: Iterable[str], at: float | None = None) -> None:
        """Count texts as this site's usual traffic. `at` is their time, in seconds since 1970."""
        texts = as_list(texts)
        for start in range(0, len(texts), _OBSERVED_AT_ONCE):
            self.absorb(self.summarise(texts[start : start + _OBSERVED_AT_ONCE], at=at))

    def summarise(self, texts: Iterable[str], most: int | None = None, at: float | None = None) -> bytes:
        """Hashes and counts of up to `most` of the texts, for any filter to `absorb`. Blocked ones are left out."""
        texts = as_list(texts)
        tally = Tally(len(texts))
        judged = self._judge(texts, self.rules, None, None, tally, WITH_KEYS)
        delivered = ((reading, tally.flags[0, reading.rows] == 0) for reading, _, _ in judged)
        most = TRAFFIC_WINDOW if most is None else min(most, TRAFFIC_WINDOW)
        return self._traffic.summarise(delivered, most, time.time() if at is None else float(at))

    def absorb(self, summary: bytes) -> None:
        with self._changing:
            self._traffic.absorb(summary)

    # What it holds

    @property
    def subscribers_to_block(self) -> int:
        return self._subscribers_to_block

    @subscribers_to_block.setter
    def subscribers_to_block(self, count: int) -> None:
        if not 1 <= count <= MOST_SUBSCRIBERS:
            raise LabelError(f"it takes from 1 to {MOST_SUBSCRIBERS} subscribers to block, not {count}")
        self._subscribers_to_block = int(count)

    @property
    def settings(self) -> FeatureSettings:
        return self.base.reader.settings

    @property
    def base_identity(self) -> str:
        """Names the trained counts, the settings, the tables and the calibration."""
        return self.base.identity

    @property
    def identity(self) -> str:
        """Names the base and the labels in force. Filters that agree on both have the same one."""
        digest = int(self._labels.totals["digest"][0]) ^ (self._inherited.digest if self._inherited else 0)
        return mmh3.hash_bytes(f"{self.base_identity}{digest}").hex()[:12] if digest else self.base_identity

    @property
    def label_count(self) -> int:
        return int(self._labels.totals["in_force"][0]) + self.inherited_labels

    @property
    def inherited_labels(self) -> int:
        return self._inherited.in_force if self._inherited else 0

    @property
    def needs_accounts(self) -> bool:
        return bool(self.rules.accounts or self._labels.totals["of_accounts"][0])

    @property
    def messages(self) -> tuple[int, int]:
        """The ham and the spam that have been counted, in training and as labels."""
        (ham, spam), (ham_labels, spam_labels) = self.base.messages.tolist(), self._labels.counts[-1].tolist()
        return round(ham) + ham_labels, round(spam) + spam_labels

    @property
    def trained(self) -> bool:
        """Whether the model knows enough of each class for its own opinion to block anything."""
        return min(self.messages) >= FEWEST_MESSAGES

    @property
    def slots(self) -> int:
        return self.settings.slots

    @property
    def slots_in_use(self) -> int:
        """By the base or by labels."""
        labelled = np.flatnonzero(self._labels.counts[:-1].view(np.int64))
        in_base = self.base.row_of_slot.reshape(-1, len(self._labels.counts) - 1)[:, labelled].any(axis=0)
        return len(self.base.slots) + int(np.count_nonzero(~in_base))

    @property
    def traffic_messages(self) -> int:
        return self._traffic.texts

    @property
    def traffic_slots(self) -> int:
        return int(np.count_nonzero(self._traffic.counts))

    @property
    def _hashing(self) -> str:
        """Filters that agree on this can share counts of labels and of traffic."""
        settings = replace(self.settings, hash_bits=min(self.settings.hash_bits, Labels.MOST_BITS))
        return f"{mmh3.hash(repr(astuple(settings)), signed=False):08x}"


def _some(column: Array | None, rows: slice) -> Array | None:
    return None if column is None else column[rows]


def _column(values: Iterable[Any] | None, name: str, count: int) -> list[Any] | None:
    column = None if values is None else as_list(values, name)
    if column is not None and len(column) != count:
        raise ValueError(f"got {len(column)} {name} for {count} texts")
    return column
