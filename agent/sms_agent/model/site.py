"""What this site has added to the base: a second naive Bayes, of its spam reports against its usual messages.

    weight = log(P(feature | reported) / P(feature | usual)), each shrunk toward the two together
    shift  = trust * (slope * sum of weights / sqrt(features) + intercept)

The usual messages are the delivered traffic, less what was then reported, plus the ham labels. Without the traffic,
reports alone would make the site's everyday words look like spam. Apart from that, a ham label takes back some of
what the base holds against its features, but not for a text with a link or number that no ham label has had.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from sms_agent.machine import Array, Record, at_index, entry, inlined, prefetch
from sms_agent.model.base import FOR_SPAM, STEP, Base
from sms_agent.model.calibration import length_scale
from sms_agent.model.labels import Labels
from sms_agent.model.traffic import SLOTS, Traffic
from sms_agent.text.columns import KNOWN_LINK, Reading
from sms_agent.text.features import DOMAIN, LINKS, PAIR, PHONE, WORD, family_of, kind_of

# Chosen by replaying four inboxes; `docs/model-card.md` names them.
_FOR_SPAM, _FOR_HAM, _INTERCEPT, _TAKEN_BACK = 2.3, 3.0, 0.2, 1.5
_SHRINKAGE, _SMOOTHING, _HAM_LABEL = 6.0, 1.2, 3.5  # in messages
_HALF_TRUSTED_REPORTS, _HALF_TRUSTED_USUAL = 2, 50
_MOST_REPORTED = 0.7  # of the traffic: reports may be older than it, or come from elsewhere

_OFTEN = 2  # counts in the traffic
_LOOK_AHEAD = 48  # features


class _Site(NamedTuple):
    labels: Array
    traffic: Array
    reports: float
    usual: float
    overlap: float  # how much of each report was counted as traffic first


def weigh(
    base: Base, labels: Labels, traffic: Traffic, reading: Reading, evidence: Array
) -> tuple[Array, int]:
    """Returns each feature's share of its text's shift, and how many features only the labels have a count for."""
    shares = np.empty(len(reading.features), np.float32)
    counts = base.numbers, base.row_of_slot, base.weights, labels.counts, traffic.counts, traffic.texts
    return shares, _weigh(*counts, reading.texts, reading.features, shares, evidence)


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
    shares: Array,
    evidence: Array,
) -> int:
    hams, reports, learned = labels[-1, 0], float(labels[-1, 1]), 0
    overlap = min(1.0, _MOST_REPORTED * passed / max(reports, 1))
    site = _Site(labels, traffic, reports, passed - overlap * reports + _HAM_LABEL * hams + 1, overlap)
    for number in range(len(texts)):
        text, found = texts[number], evidence[number]
        for feature in features[text.last : text.last + _LOOK_AHEAD]:
            prefetch(traffic, feature & SLOTS - 1)
            prefetch(labels, feature & len(labels) - 2)
        own = features[text.first : text.last]
        learned += _note_familiarity(site, row_of_slot, own, text, found)
        found.unfamiliar = found.known_share < numbers[0].familiar
        if hams or reports:
            _shift(site, row_of_slot, weights, own, shares[text.first : text.last], text, found)
        else:
            shares[text.first : text.last] = 0
    return learned


@inlined
def _counts(site: _Site, feature: int) -> tuple[int, int, int]:
    """In the ham labels, in the reports and in the traffic."""
    slot = at_index(feature & len(site.labels) - 2)
    return (
        int(site.labels[slot, 0]),
        int(site.labels[slot, 1]),
        int(site.traffic[at_index(feature & SLOTS - 1)]),
    )


@inlined
def _note_familiarity(site: _Site, row_of_slot: Array, features: Array, text: Record, found: Record) -> int:
    words = known = seen = pairs = seen_pairs = unseen_contacts = unlabelled_contacts = learned = 0
    for feature in features:
        (ham, spam, passed), kind = _counts(site, feature), kind_of(feature)
        in_base = row_of_slot[at_index(feature & len(row_of_slot) - 1)] != 0
        is_word, is_pair, is_contact = kind == WORD, kind == PAIR, (kind == DOMAIN) | (kind == PHONE)
        learned += (ham + spam > 0) & (not in_base)
        # One label does not teach a script whose few letters are in every text.
        words, known = words + is_word, known + (is_word & (in_base | (ham + spam >= _OFTEN)))
        seen += is_word & (passed > 0)
        pairs, seen_pairs = pairs + is_pair, seen_pairs + (is_pair & (passed >= _OFTEN))
        unseen_contacts += is_contact & (passed < _OFTEN) & (ham == 0)
        unlabelled_contacts += is_contact & (ham == 0)
    shared = text.shared_domain or found.shared_host
    found.known_share, found.seen_share = known / words if words else 1.0, seen / max(words, 1)
    found.seen_pairs, found.seen_contacts = seen_pairs / max(pairs, 1), not (unseen_contacts or shared)
    found.labelled_contacts = not (unlabelled_contacts or shared)
    return learned


@inlined
def _weight(site: _Site, spam: int, usual: float) -> float:
    both = site.reports + site.usual
    prior = (_SHRINKAGE * (spam + usual) + _SMOOTHING * site.reports) / both
    usual_prior = (_SHRINKAGE * (spam + usual) + _SMOOTHING * site.usual) / both
    return log(
        (spam + prior) * (site.usual + _SHRINKAGE) / ((usual + usual_prior) * (site.reports + _SHRINKAGE))
    )


@inlined
def _shift(
    site: _Site,
    row_of_slot: Array,
    weights: Array,
    features: Array,
    shares: Array,
    text: Record,
    found: Record,
) -> None:
    seen, scale, shared = 0, length_scale(len(features)), text.shared_domain or found.shared_host
    for number in range(len(features)):
        ham, spam, passed = _counts(site, features[number])
        counts = ham + spam + passed > 0 and not (shared and family_of(features[number]) == LINKS)
        usual = max(passed - site.overlap * spam, 0) + _HAM_LABEL * ham
        weight = _weight(site, spam, usual) if counts and site.reports else 0.0
        seen, shares[number] = seen + counts, weight * (_FOR_SPAM if weight > 0 else _FOR_HAM)

    trust = (
        site.reports
        / (site.reports + _HALF_TRUSTED_REPORTS)
        * site.usual
        / (site.usual + _HALF_TRUSTED_USUAL)
    )
    trust *= sqrt(seen / max(len(features), 1))
    found.site_shift = trust * _INTERCEPT
    for number in range(len(features)):
        feature = features[number]
        (ham, spam, _), taken_back = _counts(site, feature), 0.0
        if ham and (found.labelled_contacts or text.risk <= KNOWN_LINK):
            held_against = STEP * weights[row_of_slot[feature & len(row_of_slot) - 1], FOR_SPAM]
            taken_back = _TAKEN_BACK * held_against * ham / (ham + spam + 0.5) * scale
        shares[number] = trust * shares[number] * scale - taken_back
        found.site_shift, found.label_shift = (
            found.site_shift + shares[number],
            found.label_shift - taken_back,
        )
