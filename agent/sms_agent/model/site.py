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
_GATHERED = np.zeros(1, records([(name, "f4", MOST_FEATURES + 48) for name in ("ham", "spam", "passed")]))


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
    hams, reports, learned, trust = labels[-1, 0], labels[-1, 1], 0, 0.0
    if hams or reports:
        learned = _gather(labels, traffic, row_of_slot, features, gathered[0])
    if reports:
        overlap = min(
            1.0, _MOST_REPORTED * passed / reports
        )  # how much of a report was counted as traffic first
        usual = passed - overlap * reports + _HAM_LABEL * hams + 1
        trust = reports / (reports + _HALF_TRUSTED_REPORTS) * usual / (usual + _HALF_TRUSTED_USUAL)
        _fill_weights(gathered[0], float32(reports), float32(usual), float32(overlap), shares)
    for number in range(len(texts)):
        text, found = texts[number], evidence[number]
        own, own_shares = features[text.first : text.last], shares[text.first : text.last]
        if reports:
            found.site_shift = _shift(own, own_shares, trust, text.shared_domain or found.shared_host)
        if _needs_closer_look(found, hams):
            _note_familiarity(labels, traffic, row_of_slot, own, text, found)
            found.unfamiliar = is_unfamiliar(numbers[0], text, found)
            if hams and (found.labelled_contacts or text.risk <= KNOWN_LINK):
                found.label_shift = _take_back(labels, row_of_slot, weights, own, own_shares)
                found.site_shift += found.label_shift
    return learned


@inlined
def _needs_closer_look(found: Record, hams: int) -> bool:
    """Most texts are plainly ham, or plainly spam with no ham label that could free them."""
    log_odds = max(found.log_odds, found.passage_log_odds or found.log_odds)
    lowest, highest = log_odds + min(found.site_shift, 0), log_odds + max(found.site_shift, 0)
    in_doubt = highest > _PLAINLY_HAM and (lowest < CONVINCING or hams > 0 or found.words_log_odds != 0)
    return bool(in_doubt or found.unfamiliar or found.imitated[EVERYONE] or found.imitated[ACCOUNT])


@inlined
def _counts(labels: Array, traffic: Array, feature: int) -> tuple[int, int, int]:
    """In the ham labels, in the reports and in the traffic."""
    slot = at_index(feature & len(labels) - 2)
    return labels[slot, 0], labels[slot, 1], traffic[at_index(feature & SLOTS - 1)]


@inlined
def _row(row_of_slot: Array, feature: int) -> int:
    return at_index(row_of_slot[at_index(feature & len(row_of_slot) - 1)])


@kernel
def _gather(labels: Array, traffic: Array, row_of_slot: Array, features: Array, gathered: Record) -> int:
    learned = 0
    for number in range(len(features)):
        upcoming = features[at_index(min(number + _LOOK_AHEAD, len(features) - 1))]
        prefetch(labels, upcoming & len(labels) - 2)
        prefetch(traffic, upcoming & SLOTS - 1)
        ham, spam, passed = _counts(labels, traffic, features[number])
        gathered.ham[number], gathered.spam[number], gathered.passed[number] = ham, spam, passed
        learned += (ham | spam != 0) & (_row(row_of_slot, features[number]) == 0)
    return learned


@kernel
def _fill_weights(
    gathered: Record, reports: float32, usual: float32, overlap: float32, weights: Array
) -> None:
    pool, sizes = float32(1) / (reports + usual), (usual + _SHRINKAGE) / (reports + _SHRINKAGE)
    for number in range(len(weights)):
        spam = gathered.spam[number]
        here = max(gathered.passed[number] - overlap * spam, float32(0)) + _HAM_LABEL * gathered.ham[number]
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


@kernel
def _take_back(labels: Array, row_of_slot: Array, weights: Array, features: Array, shares: Array) -> float:
    total, scale = 0.0, _TAKEN_BACK * STEP * length_scale(len(features))
    for number in range(len(features)):
        slot = at_index(features[number] & len(labels) - 2)
        as_ham = labels[slot, 0] / (labels[slot, 0] + labels[slot, 1] + 0.5)
        taken = scale * as_ham * weights[_row(row_of_slot, features[number]), FOR_SPAM]
        shares[number], total = shares[number] - taken, total - taken
    return total


@kernel
def _note_familiarity(
    labels: Array, traffic: Array, row_of_slot: Array, features: Array, text: Record, found: Record
) -> None:
    words = known = seen = pairs = seen_pairs = unseen_contacts = unlabelled_contacts = 0
    for feature in features:
        (ham, spam, passed), kind = _counts(labels, traffic, feature), kind_of(feature)
        is_word, is_pair, is_contact = kind == WORD, kind == PAIR, (kind == DOMAIN) | (kind == PHONE)
        # One label does not teach a script whose few letters are in every text.
        known += is_word & ((_row(row_of_slot, feature) != 0) | (ham + spam >= _OFTEN))
        words, seen = words + is_word, seen + (is_word & (passed > 0))
        pairs, seen_pairs = pairs + is_pair, seen_pairs + (is_pair & (passed >= _OFTEN))
        unseen_contacts += is_contact & (passed < _OFTEN) & (ham == 0)
        unlabelled_contacts += is_contact & (ham == 0)
    shared = text.shared_domain or found.shared_host
    found.known_share, found.seen_share = known / words if words else 1.0, seen / max(words, 1)
    found.seen_pairs, found.seen_contacts = seen_pairs / max(pairs, 1), not (unseen_contacts or shared)
    found.labelled_contacts = not (unlabelled_contacts or shared)
