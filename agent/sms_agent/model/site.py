"""What this site has added to the base: a second naive Bayes, of its spam reports against its usual messages.

    weight = log(P(feature | reported) / P(feature | usual)), each shrunk toward the two together
    shift  = trust * (slope * sum of weights / sqrt(features) + intercept)

The usual messages are the delivered traffic, less what was then reported, plus the ham labels. Without the traffic,
reports alone would make the site's everyday words look like spam. Apart from that, a ham label takes back some of
what the base holds against its features, but not for a text with a link or number that no ham label has had.
"""

from math import sqrt

import numpy as np
from numpy import float32

from sms_agent.machine import Array, Record, at_index, entry, inlined, kernel, log32, prefetch, records
from sms_agent.model.base import FOR_SPAM, STEP, Base
from sms_agent.model.calibration import length_scale
from sms_agent.model.evidence import ACCOUNT, CONVINCING, EVERYONE
from sms_agent.model.labels import Labels
from sms_agent.model.scoring import is_unfamiliar
from sms_agent.model.traffic import SLOTS, Traffic
from sms_agent.text.columns import KNOWN_LINK, MOST_FEATURES, Reading
from sms_agent.text.features import DOMAIN, LINKS, PAIR, PHONE, WORD, family_of, kind_of

# Chosen by replaying four inboxes; `docs/model-card.md` names them.
_FOR_SPAM, _FOR_HAM, _INTERCEPT, _TAKEN_BACK = float32(2.3), float32(3.0), 0.2, 1.5
_SHRINKAGE, _SMOOTHING, _HAM_LABEL = float32(6), float32(1.2), float32(3.5)  # in messages
_HALF_TRUSTED_REPORTS, _HALF_TRUSTED_USUAL = 2, 50
_MOST_REPORTED = 0.7  # of the traffic: reports may be older than it, or come from elsewhere

_PLAINLY_HAM = -1.0  # log-odds
_OFTEN = 2  # counts
_LOOK_AHEAD = 64  # features

# Each feature's counts, side by side, so that the compiler can weigh many at once. Shared like that of `scoring.py`.
_GATHERED = np.zeros(
    1, records([(name, "i4", MOST_FEATURES + 48) for name in ("ham", "spam", "passed", "row")])
)


def weigh(
    base: Base, labels: Labels, traffic: Traffic, reading: Reading, evidence: Array
) -> tuple[Array, int]:
    """Returns each feature's share of its text's shift, and how many features only the labels have a count for."""
    shares = np.zeros(len(reading.features), float32)
    counts = base.numbers, base.row_of_slot, base.weights, labels.counts, traffic.counts, traffic.texts
    return shares, _weigh(*counts, reading.texts, reading.features, _GATHERED, shares, evidence)


@entry
def _weigh(
    numbers: Array,
    row_of_slot: Array,
    weights: Array,
    labels: Array,
    traffic: Array,
    passed: int,
    texts: Array,
    features: Array,
    gathered: Array,
    shares: Array,
    evidence: Array,
) -> int:
    hams, reports, counts, learned, trust = labels[-1, 0], labels[-1, 1], gathered[0], 0, 0.0
    if hams or reports:
        learned = _gather(labels, traffic, row_of_slot, features, 0, len(features), counts)
    if reports:
        overlap = min(
            1.0, _MOST_REPORTED * passed / reports
        )  # of a report, that was counted as traffic first
        usual = passed - overlap * reports + _HAM_LABEL * hams + 1
        trust = reports / (reports + _HALF_TRUSTED_REPORTS) * usual / (usual + _HALF_TRUSTED_USUAL)
        _fill_weights(counts, float32(reports), float32(usual), float32(overlap), shares)
    for number in range(len(texts)):
        text, found = texts[number], evidence[number]
        own = slice(text.first, text.last)
        if reports:
            found.site_shift = _shift(
                features[own], shares[own], trust, text.shared_domain or found.shared_host
            )
        if not _needs_closer_look(found, hams):
            continue
        if not (hams or reports):  # with no labels, one row of zeros can answer for every slot
            _gather(labels[:2], traffic, row_of_slot, features, text.first, text.last, counts)
        _note_familiarity(counts, features, text, found)
        found.unfamiliar = is_unfamiliar(numbers[0], text, found)
        if hams and (found.labelled_contacts or text.risk <= KNOWN_LINK):
            found.label_shift = _take_back(counts, weights, text, shares)
            found.site_shift += found.label_shift
    return learned


@inlined
def _needs_closer_look(found: Record, hams: int) -> bool:
    """Most texts are plainly ham, or plainly spam with no ham label that could free them."""
    log_odds = max(found.log_odds, found.passage_log_odds or found.log_odds)
    lowest, highest = log_odds + min(found.site_shift, 0), log_odds + max(found.site_shift, 0)
    in_doubt = highest > _PLAINLY_HAM and (lowest < CONVINCING or hams > 0 or found.words_log_odds != 0)
    return bool(in_doubt or found.unfamiliar or found.imitated[EVERYONE] or found.imitated[ACCOUNT])


@kernel
def _gather(
    labels: Array, traffic: Array, row_of_slot: Array, features: Array, first: int, last: int, counts: Record
) -> int:
    learned = 0
    for number in range(first, last):
        at, upcoming = at_index(number), features[at_index(min(number + _LOOK_AHEAD, last - 1))]
        prefetch(labels, upcoming & len(labels) - 2)
        prefetch(traffic, upcoming & SLOTS - 1)
        slot = at_index(features[at] & len(labels) - 2)
        ham, spam = labels[slot, 0], labels[slot, 1]
        row = row_of_slot[at_index(features[at] & len(row_of_slot) - 1)]
        counts.ham[at], counts.spam[at], counts.row[at] = ham, spam, row
        counts.passed[at] = traffic[at_index(features[at] & SLOTS - 1)]
        learned += (ham | spam != 0) & (row == 0)
    return learned


@kernel
def _fill_weights(counts: Record, reports: float32, usual: float32, overlap: float32, weights: Array) -> None:
    pool, sizes = float32(1) / (reports + usual), (usual + _SHRINKAGE) / (reports + _SHRINKAGE)
    for number in range(len(weights)):
        spam = float32(counts.spam[number])
        here = max(float32(counts.passed[number]) - overlap * spam, float32(0)) + _HAM_LABEL * float32(
            counts.ham[number]
        )
        for_spam = spam + (_SHRINKAGE * (spam + here) + _SMOOTHING * reports) * pool
        for_ham = here + (_SHRINKAGE * (spam + here) + _SMOOTHING * usual) * pool
        weight = log32(sizes * for_spam / for_ham)
        weight *= _FOR_SPAM if weight > 0 else _FOR_HAM
        weights[number] = weight if spam + here > 0 else float32(0)


@inlined
def _shift(features: Array, weights: Array, trust: float, shared_domain: bool) -> float:
    """Turns the weights into shares of the result."""
    if shared_domain:  # labels on a host that many senders share say nothing about it
        for number in range(len(features)):
            weights[number] *= family_of(features[number]) != LINKS
    seen, total = 0, float32(0)
    for number in range(len(weights)):
        seen, total = seen + (weights[number] != 0), total + weights[number]
    trust *= sqrt(seen / max(len(weights), 1))
    scale = float32(trust * length_scale(len(weights)))
    for number in range(len(weights)):
        weights[number] *= scale
    return float(scale * total + trust * _INTERCEPT)


@inlined
def _take_back(counts: Record, weights: Array, text: Record, shares: Array) -> float:
    total, scale = float32(0), float32(_TAKEN_BACK * STEP * length_scale(text.last - text.first))
    for number in range(text.first, text.last):
        at = at_index(number)
        as_ham = float32(counts.ham[at]) / (float32(counts.ham[at] + counts.spam[at]) + float32(0.5))
        taken = scale * as_ham * float32(weights[at_index(counts.row[at]), FOR_SPAM])
        shares[at], total = shares[at] - taken, total - taken
    return float(total)


@inlined
def _note_familiarity(counts: Record, features: Array, text: Record, found: Record) -> None:
    words = known = seen = pairs = seen_pairs = unseen_contacts = unlabelled_contacts = 0
    for number in range(text.first, text.last):
        at = at_index(number)
        ham, passed, kind = counts.ham[at], counts.passed[at], kind_of(features[at])
        is_word, is_pair, is_contact = kind == WORD, kind == PAIR, (kind == DOMAIN) | (kind == PHONE)
        # One label does not teach a script whose few letters are in every text.
        known += is_word & ((counts.row[at] != 0) | (ham + counts.spam[at] >= _OFTEN))
        words, seen = words + is_word, seen + (is_word & (passed > 0))
        pairs, seen_pairs = pairs + is_pair, seen_pairs + (is_pair & (passed >= _OFTEN))
        unseen_contacts += is_contact & (passed < _OFTEN) & (ham == 0)
        unlabelled_contacts += is_contact & (ham == 0)
    shared = text.shared_domain or found.shared_host
    found.known_share, found.seen_share = known / words if words else 1.0, seen / max(words, 1)
    found.seen_pairs, found.seen_contacts = seen_pairs / max(pairs, 1), not (unseen_contacts or shared)
    found.labelled_contacts = not (unlabelled_contacts or shared)
