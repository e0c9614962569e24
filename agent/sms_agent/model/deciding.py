"""The verdict on a message: a rule decides first, then a report of that text or its campaign, then the model."""

from sms_agent.model.bayes import weigh
from sms_agent.model.counts import HAM, SPAM, slot_of
from sms_agent.model.ledger import expect, label_in_force, labels_like
from sms_agent.model.rules import ALLOW, NO_RULE, expect_hosts, link_rule, sender_rule
from sms_agent.model.scoring import Score, score, smoothing, weigh_without
from sms_agent.text import kinds
from sms_agent.text.compiled import Array, Record, entry, inlined, kernel
from sms_agent.text.extraction import next_string
from sms_agent.text.workspace import KNOWN_LINK, NAMED_LINK, ODD_LINK, PLAIN_LINK

REASONS = ("model", "report", "rule")
MODEL, REPORT, RULE = range(3)

FEWEST_MESSAGES = 10  # of each class, before the model's own opinion blocks anything
_FEWEST_WORDS, _MOST_EVERYDAY_WORDS, _EVERYDAY_SHARE = 4, 5, 1 / 1000


@kernel
def _identifies_campaign(base: Array, features: Array, message: Record) -> bool:
    """Whether a text is more than what anyone might write, such as "ok" or "I'll call you later"."""
    if message.contacts or message.carries_code or message.words > _MOST_EVERYDAY_WORDS:
        return True
    if message.words < _FEWEST_WORDS:
        return False
    for number in range(message.first, message.last):
        kind, in_ham = features[number] >> 32 & 255, base[slot_of(base, features[number]), HAM]
        if kind == kinds.NUMBER or (kind == kinds.WORD and in_ham <= _EVERYDAY_SHARE * base[-1, HAM]):
            return True
    return False


@inlined
def _score(state: Record, features: Array, scratch: Record, message: Record) -> Score:
    return score(state, features, scratch.weights, scratch, message)


@inlined
def _set_aside(
    state: Record,
    base: Array,
    live: Array,
    features: Array,
    scratch: Record,
    message: Record,
    ham: int,
    spam: int,
) -> None:
    """Weigh the message again, without so many labels of its wording."""
    out = ham * state.label_weights[HAM], spam * state.label_weights[SPAM]
    a = smoothing(state.alpha, live[-1, HAM] - out[HAM], live[-1, SPAM] - out[SPAM])
    weigh_without(base, live, a, features, scratch.weights, message, out)


@kernel
def _consult_labels(
    state: Record,
    base: Array,
    live: Array,
    ledger: Array,
    campaigns: Array,
    features: Array,
    scratch: Record,
    message: Record,
) -> tuple[int, bool]:
    """For a message whose wording has been labelled: HAM or SPAM if the labels settle it, else -1.

    In that case its weights are made again without the labels that must not count for it, and the second result
    says whether any spam report was set aside.
    """
    label = label_in_force(ledger, message)
    identifies = _identifies_campaign(base, features, message)
    if label == HAM or (label == SPAM and identifies):
        return label, False

    any_ham, any_spam = labels_like(campaigns, message, False)
    ham, spam = labels_like(campaigns, message, True)
    if ham and not spam and not message.shared_host and message.words > 1:
        return HAM, False

    # Ham labels never vouch for other contacts, and reports of an imitation never count against the real notice.
    ham_out = any_ham - ham if message.contacts else 0
    spam_out = any_spam - spam if message.standing < ODD_LINK else 0
    if spam and message.carries_code and message.standing < ODD_LINK:
        _set_aside(state, base, live, features, scratch, message, ham_out, any_spam)
        if message.standing <= NAMED_LINK or _score(state, features, scratch, message).probability < 0.5:
            return -1, False  # one wrong report of a one-time code must not block the rest
    own_link = not message.shared_host and message.standing != KNOWN_LINK
    if spam and not ham and identifies and (message.words >= _FEWEST_WORDS or own_link):
        return SPAM, False
    _set_aside(state, base, live, features, scratch, message, ham_out, spam_out)
    return -1, spam_out > 0 and message.standing > KNOWN_LINK


@kernel
def _unless_vouched_for(
    state: Record, base: Array, live: Array, features: Array, scratch: Record, message: Record, found: Score
) -> Score:
    """What the base model blocks stays blocked until a ham label has had its links, however alike the wording."""
    strangers = 0
    for number in range(message.first, message.last):
        if features[number] >> 32 & 255 == kinds.DOMAIN:
            slot = slot_of(live, features[number])
            strangers += live[slot, HAM] == base[slot, HAM]
    if not strangers or min(base[-1, HAM], base[-1, SPAM]) < FEWEST_MESSAGES:
        return found
    a = smoothing(state.alpha, base[-1, HAM], base[-1, SPAM])
    weigh(
        base, a, features[message.first :], scratch.rows, scratch.base_weights[message.first : message.last]
    )
    before = score(state, features, scratch.base_weights, scratch, message)
    return before if before.probability >= state.block_from else _score(state, features, scratch, message)


@inlined
def _judge(
    state: Record,
    base: Array,
    live: Array,
    ledger: Array,
    campaigns: Array,
    features: Array,
    scratch: Record,
    message: Record,
) -> tuple[Score, int]:
    """The score and the reason for it."""
    label, imitated = -1, False
    if state.labels and labels_like(campaigns, message, False) != (0, 0):
        label, imitated = _consult_labels(state, base, live, ledger, campaigns, features, scratch, message)
    found = _score(state, features, scratch, message)
    fewest = min(live[-1, HAM], live[-1, SPAM])
    if label == HAM or (label == SPAM and fewest):
        return Score(float(label), False, 0, message.tokens), REPORT
    if not fewest:
        return Score(0.5, True, 0, message.tokens), MODEL

    if (
        message.standing >= PLAIN_LINK
        and live[-1, HAM] > base[-1, HAM]
        and found.probability < state.block_from
    ):
        found = _unless_vouched_for(state, base, live, features, scratch, message, found)
    doubtful = (
        found.doubtful or fewest < FEWEST_MESSAGES or (imitated and found.probability < state.block_from)
    )
    return Score(found.probability, doubtful, found.start, found.end), MODEL


@entry
def decide(
    states: Array,
    base: Array,
    live: Array,
    ledger: Array,
    campaigns: Array,
    rules: Array,
    prefix_lengths: int,
    senders: Array,
    sender_at: int,
    messages: Array,
    count: int,
    features: Array,
    hosts: Array,
    scratches: Array,
    first: int,
    probabilities: Array,
    flags: Array,
) -> tuple[int, int, int, int, int]:
    """Fill `probabilities` and the rows of `flags` (spam, unsure, reason) from `first` on.

    Returns the number of features and of unseen ones, the place of the next sender, and the bounds of the
    tokens on which the last message was scored.
    """
    state, scratch = states[0], scratches[0]
    total = messages[count - 1].last
    a = smoothing(state.alpha, live[-1, HAM], live[-1, SPAM])
    weigh(live, a, features, scratch.rows, scratch.weights[:total])
    unseen = 0
    for number in range(total):
        unseen += scratch.weights[number] == 0

    found = Score(0.0, False, 0, 0)
    for number in range(count):
        message, upcoming = messages[number], messages[min(number + 4, count - 1)]
        expect(campaigns, upcoming)
        expect_hosts(rules, hosts, upcoming)

        rule = NO_RULE
        if sender_at:
            sender, sender_at = next_string(senders, sender_at)
            sender_at = max(sender, sender_at)  # None takes one byte
            rule = sender_rule(rules, prefix_lengths, senders, sender, sender_at)
        if rule == NO_RULE and message.last_host > message.first_host:
            rule = link_rule(rules, hosts, message)
        found, reason = _judge(state, base, live, ledger, campaigns, features, scratch, message)
        if rule:
            found, reason = Score(1.0 * (rule != ALLOW), False, 0, message.tokens), RULE

        spam = found.probability >= state.block_from and not found.doubtful
        probabilities[first + number] = found.probability
        flags[0, first + number] = spam
        flags[1, first + number] = not spam and (found.doubtful or found.probability >= state.unsure_from)
        flags[2, first + number] = reason
    return total, unseen, sender_at, found.start, found.end
