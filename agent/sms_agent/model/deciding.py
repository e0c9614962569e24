"""The verdict on a message: a rule decides first, then a report of that text or its campaign, then the model."""

from sms_agent.model.bayes import smoothing, weigh
from sms_agent.model.counts import HAM, SPAM
from sms_agent.model.ledger import expect, labels_like
from sms_agent.model.rules import ALLOW, NO_RULE, link_rule, sender_rule
from sms_agent.model.safeguards import (
    Context,
    consult_labels,
    current_score,
    unless_guilty_by_wording,
    unless_vouched_for,
)
from sms_agent.model.scoring import Score
from sms_agent.text.compiled import Array, Record, entry, inlined
from sms_agent.text.extraction import next_string
from sms_agent.text.workspace import PLAIN_LINK

REASONS = ("model", "report", "rule")
MODEL, REPORT, RULE = range(3)

FEWEST_MESSAGES = 10  # of each class, before the model's own opinion blocks anything


@inlined
def _judge(context: Context, message: Record) -> tuple[Score, int]:
    """The score and the reason for it."""
    state, base, live = context.state, context.base, context.live
    fewest, imitated = min(live[-1, HAM], live[-1, SPAM]), False
    alike = labels_like(context.campaigns, message, False) if state.labels else (0, 0)
    if alike[HAM] | alike[SPAM]:
        label, imitated = consult_labels(context, message, alike)
        if label == HAM or (label == SPAM and fewest):
            return Score(float(label), False, 0, message.tokens), REPORT
    if not fewest:
        return Score(0.5, True, 0, message.tokens), MODEL

    found = current_score(context, message)
    if state.labels and min(base[-1, HAM], base[-1, SPAM]) >= FEWEST_MESSAGES:
        blocked, stranger = found.probability >= state.block_from, message.standing >= PLAIN_LINK
        if stranger and not blocked:
            found = unless_vouched_for(context, message, found)
        elif blocked and not stranger:
            found = unless_guilty_by_wording(context, message, found)
    doubtful = (
        found.doubtful or fewest < FEWEST_MESSAGES or (imitated and found.probability < state.block_from)
    )
    return Score(found.probability, doubtful, found.start, found.end), MODEL


@entry
def decide(
    states: Array,
    base: Array,
    live: Array,
    reported: Array,
    ledger: Array,
    campaigns: Array,
    rules: Array,
    sieve: Array,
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
    context = Context(state, base, live, reported, ledger, campaigns, features, scratch)
    total = messages[count - 1].last
    a = smoothing(state.alpha, live[-1, HAM], live[-1, SPAM])
    weigh(live, a, features, scratch.rows, scratch.weights[:total])
    unseen = 0
    for number in range(total):
        unseen += scratch.weights[number] == 0

    found, reason = Score(0.0, False, 0, 0), MODEL
    for number in range(count):
        message, upcoming = messages[number], messages[min(number + 8, count - 1)]
        if state.labels:
            expect(campaigns, upcoming)

        rule = NO_RULE
        if sender_at:
            sender, sender_at = next_string(senders, sender_at)
            sender_at = max(sender, sender_at)  # None takes one byte
            rule = sender_rule(rules, sieve, prefix_lengths, senders, sender, sender_at)
        if rule == NO_RULE and message.last_host > message.first_host:
            rule = link_rule(rules, sieve, hosts, message)
        if rule:
            found, reason = Score(1.0 * (rule != ALLOW), False, 0, message.tokens), RULE
        else:
            found, reason = _judge(context, message)

        spam = found.probability >= state.block_from and not found.doubtful
        probabilities[first + number] = found.probability
        flags[0, first + number] = spam
        flags[1, first + number] = not spam and (found.doubtful or found.probability >= state.unsure_from)
        flags[2, first + number] = reason
    if reason != MODEL or not min(live[-1, HAM], live[-1, SPAM]):  # the model's view, for `explain`
        found = current_score(context, messages[count - 1])
    return total, unseen, sender_at, found.start, found.end
