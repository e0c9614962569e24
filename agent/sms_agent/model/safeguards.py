"""What labels say about a message, and what they may not say, so that feedback cannot be turned against a user."""

from typing import NamedTuple

from sms_agent.model import bayes
from sms_agent.model.counts import HAM, SPAM, slot_of
from sms_agent.model.ledger import WITH_PHONE, WITH_STRANGER, contact_column, label_in_force, labels_like
from sms_agent.model.scoring import Score, score, weigh_without
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, inlined, kernel
from sms_agent.text.kinds import kind_of
from sms_agent.text.workspace import KNOWN_LINK, NAMED_LINK, ODD_LINK

UNSETTLED = -1
_FEWEST_WORDS, _MOST_EVERYDAY_WORDS, _EVERYDAY_SHARE = 4, 5, 1 / 1000


class Context(NamedTuple):
    """The parts of a `State`, a batch's features and the scratch memory, handed down together."""

    state: Record
    base: Array
    live: Array
    reported: Array
    ledger: Array
    campaigns: Array
    features: Array
    scratch: Record


@inlined
def current_score(context: Context, message: Record) -> Score:
    return score(context.state, context.features, context.scratch.weights, context.scratch, message)


@inlined
def _identifies_campaign(base: Array, features: Array, message: Record) -> bool:
    """Whether a text is more than what anyone might write, such as "ok" or "I'll call you later"."""
    if message.contacts or message.carries_code or message.words > _MOST_EVERYDAY_WORDS:
        return True
    if message.words < _FEWEST_WORDS:
        return False
    for number in range(message.first, message.last):
        kind, in_ham = kind_of(features[number]), base[slot_of(base, features[number]), HAM]
        if kind == kinds.NUMBER or (kind == kinds.WORD and in_ham <= _EVERYDAY_SHARE * base[-1, HAM]):
            return True
    return False


@kernel
def _set_aside(context: Context, message: Record, ham: int, spam: int) -> None:
    """Weigh the message again, without so many labels of its wording."""
    state, live = context.state, context.live
    out = ham * state.label_weights[HAM], spam * state.label_weights[SPAM]
    a = bayes.smoothing(state.alpha, live[-1, HAM] - out[HAM], live[-1, SPAM] - out[SPAM])
    weigh_without(context.base, live, a, context.features, context.scratch.weights, message, out)


@inlined
def consult_labels(context: Context, message: Record, alike: tuple[int, int]) -> tuple[int, bool]:
    """For a message whose wording has been labelled: HAM or SPAM if the labels settle it, else UNSETTLED.

    In that case its weights are made again without the labels that must not count for it, and the second result
    says whether it may be a reported campaign under a new link or number.
    """
    ham, spam = labels_like(context.campaigns, message, True)
    if ham and not spam and not message.shared_host and message.words > 1:
        return HAM, False
    identifies = spam > 0 and _identifies_campaign(context.base, context.features, message)
    own_link = not message.shared_host and message.standing != KNOWN_LINK
    variant = identifies and not ham and (message.words >= _FEWEST_WORDS or own_link)
    may_be_code = message.carries_code and message.standing < ODD_LINK
    if variant and not may_be_code:
        return SPAM, False
    label = label_in_force(context.ledger, message) if ham or spam else UNSETTLED
    if label == HAM or (label == SPAM and identifies):
        return label, False

    # Ham labels never vouch for other contacts, and reports of an imitation never count against the real notice.
    ham_out = max(alike[HAM] - ham, 0) if message.contacts else 0
    spam_out = max(alike[SPAM] - spam, 0) if message.standing < ODD_LINK else 0
    if spam and may_be_code:  # one wrong report of a one-time code must not block the rest
        _set_aside(context, message, ham_out, spam_out + spam)
        suspect = message.standing > NAMED_LINK and current_score(context, message).probability >= 0.5
        return SPAM if variant and suspect else UNSETTLED, False
    if ham_out or spam_out:
        _set_aside(context, message, ham_out, spam_out)
    return UNSETTLED, spam_out > 0 and message.standing > KNOWN_LINK


@kernel
def unless_vouched_for(context: Context, message: Record, passed: Score) -> Score:
    """What the base model blocks stays blocked until a ham label has had its links, however alike the wording."""
    state, base, live, features, scratch = (
        context.state,
        context.base,
        context.live,
        context.features,
        context.scratch,
    )
    strangers = 0
    for number in range(message.first, message.last):
        if kind_of(features[number]) == kinds.DOMAIN:
            slot = slot_of(live, features[number])
            strangers += live[slot, HAM] == base[slot, HAM]
    if not strangers:
        return passed
    a, weights = bayes.smoothing(state.alpha, base[-1, HAM], base[-1, SPAM]), scratch.other_weights
    bayes.weigh(base, a, features[message.first :], scratch.rows, weights[message.first : message.last])
    before = score(state, features, weights, scratch, message)
    return before if before.probability >= state.block_from else current_score(context, message)


@inlined
def _spam_no_worse(context: Context, row: int, column: int) -> int:
    """A row's spam count, less the reports of messages with more suspect contacts than those of `column`."""
    worse = context.reported[row, WITH_STRANGER] + context.reported[row, WITH_PHONE] * (column < WITH_PHONE)
    spam: int = context.live[row, SPAM] - worse * context.state.label_weights[SPAM]
    return spam


@kernel
def unless_guilty_by_wording(context: Context, message: Record, blocked: Score) -> Score:
    """A scam is its link or number; the rest is borrowed from real notices, or is padding.

    So reports of messages with more suspect contacts than this one's can make it unsure, but cannot block it.
    """
    state, live, features, weights = (
        context.state,
        context.live,
        context.features,
        context.scratch.other_weights,
    )
    column = contact_column(message)
    hams, spams = live[-1, HAM], _spam_no_worse(context, len(live) - 1, column)
    if spams == live[-1, SPAM]:
        return blocked
    a = bayes.smoothing(state.alpha, hams, spams)
    for number in range(message.first, message.last):
        slot = slot_of(live, features[number])
        weights[number] = bayes.weight(live[slot, HAM], _spam_no_worse(context, slot, column), hams, spams, a)
    without = score(state, features, weights, context.scratch, message)
    return Score(without.probability, without.probability < state.block_from, without.start, without.end)
