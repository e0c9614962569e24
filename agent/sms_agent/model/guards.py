"""Policy: the guards that turn evidence into a verdict, in the order in which they apply.

A guard gets a row of the reading (`text/columns.py`), its evidence (`evidence.py`) and the verdict so far
(`verbs.py`). If it bears on the text, it returns one of the verbs. Its name then becomes a signal, which its
docstring explains to users. `block` and `deliver` are final. No guard sees a threshold.
"""

from sms_agent.machine import Record, inlined
from sms_agent.model.evidence import (
    ACCOUNT,
    ALLOW,
    BLOCK,
    CONVINCING,
    EVERYONE,
    FEWEST_MESSAGES,
    HAM,
    MIXED,
    NO_LABEL,
    SPAM,
)
from sms_agent.model.verbs import (
    REPORT,
    RULE,
    block,
    calm,
    deliver,
    guard_list,
    rescore,
    review,
    spare,
)
from sms_agent.text.columns import (
    AS_A_NAME,
    AS_A_SIGNATURE,
    KNOWN_LINK,
    NAMED_LINK,
    ODD_LINK,
    PHONE_ONLY,
    PLAIN_LINK,
    TO_OPEN,
)

# In log-odds: the most that is made of words that the model lacks; what keeps a text blocked; a shift worth naming.
_WITHHELD, _MARGIN, _NOTICEABLE = 0.4, 0.1, 0.5
_REGULAR = 0.45  # the share of its pairs of words that a regular text has in common with the traffic
_REPEATED, _MOSTLY_SEEN = 0.8, 0.5  # that share for a repeat; and the share of its words for a usual text
_BARELY_KNOWN = 0.25  # the share of its words under which a text always goes to review


def blocked_link(text: Record, found: Record, verdict: Record) -> bool:
    """A rule blocks one of its links, whoever sent it."""
    return found.link_rule == BLOCK and block(verdict, RULE)


def blocked_sender(text: Record, found: Record, verdict: Record) -> bool:
    """A rule blocks its sender."""
    return found.sender_rule == BLOCK and block(verdict, RULE)


def allowed_sender(text: Record, found: Record, verdict: Record) -> bool:
    """A rule allows its sender."""
    return found.sender_rule == ALLOW and deliver(verdict, RULE)


def allowed_link(text: Record, found: Record, verdict: Record) -> bool:
    """A rule allows its links. If it also gives a number to call, the rest is judged without them."""
    if found.link_rule != ALLOW:
        return False
    return rescore(verdict, found.words_log_odds) if text.has_phone else deliver(verdict, RULE)


def staff_label(text: Record, found: Record, verdict: Record) -> bool:
    """Staff labelled this very text."""
    return _obey(text, found, found.own_label[EVERYONE], verdict)


def staff_campaign(text: Record, found: Record, verdict: Record) -> bool:
    """Staff labelled a text with this wording and the same links and numbers."""
    return _obey(text, found, _campaign_label(text, found, EVERYONE), verdict)


def account_label(text: Record, found: Record, verdict: Record) -> bool:
    """This text, or its campaign, was labelled for its account."""
    return _obey(text, found, found.own_label[ACCOUNT] or _campaign_label(text, found, ACCOUNT), verdict)


def rotated_contact(text: Record, found: Record, verdict: Record) -> bool:
    """It has the wording of a reported text, with another stranger's link or number."""
    reported = found.imitated[EVERYONE] | found.imitated[ACCOUNT]
    if not reported or _is_vouched_for(found) or _may_be_real_code(text, found):
        return False
    stranger = text.risk >= PLAIN_LINK or (text.risk == PHONE_ONLY and reported & 1 << PHONE_ONLY)
    regular = found.seen_contacts and text.risk <= PLAIN_LINK
    return bool(stranger) and not regular and _obey(text, found, SPAM, verdict)


def subscribers_agree(text: Record, found: Record, verdict: Record) -> bool:
    """Enough different subscribers reported its campaign."""
    enough = found.subscribers >= found.subscribers_to_block
    is_code = text.carries_code or found.is_code
    return enough and not is_code and not _is_vouched_for(found) and _obey(text, found, SPAM, verdict)


def everyday_text(text: Record, found: Record, verdict: Record) -> bool:
    """It was reported, but anyone might write it, like "ok", so the model decides."""
    return text.everyday and SPAM in (found.own_label[EVERYONE], found.own_label[ACCOUNT])


def padded(text: Record, found: Record, verdict: Record) -> bool:
    """One passage of it reads as spam, and the words around that look like padding."""
    worse = found.passage_log_odds > CONVINCING and (
        found.unfamiliar or found.passage_log_odds > found.log_odds
    )
    # People end long messages with "text me on" and a number, too.
    may_be_chat = text.risk <= PHONE_ONLY and found.passage_log_odds <= 2 * CONVINCING
    if worse and may_be_chat and not found.unfamiliar:
        return review(verdict)
    return worse and rescore(verdict, found.passage_log_odds)


def link_in_passing(text: Record, found: Record, verdict: Record) -> bool:
    """It is a code or a notice that only signs off with a link or names a merchant, so its words alone count."""
    passing = text.link_use == AS_A_NAME or (
        text.link_use == AS_A_SIGNATURE and found.words_log_odds < -CONVINCING
    )
    milder = found.words_log_odds < verdict.log_odds
    return passing and milder and found.words_are_notice and rescore(verdict, found.words_log_odds)


def hostile_link(text: Record, found: Record, verdict: Record) -> bool:
    """The model lacks its language, but its link wears a brand's name or a disguise."""
    return (
        found.unfamiliar
        and _is_hostile(text, found)
        and rescore(verdict, max(verdict.log_odds, 2 * CONVINCING))
    )


def unknown_words(text: Record, found: Record, verdict: Record) -> bool:
    """The model knows too few of its words, as in a language that it lacks, so they cannot block it."""
    if not found.unfamiliar or _is_hostile(text, found) or found.passage_log_odds > CONVINCING:
        return False
    if found.known_share < _BARELY_KNOWN:
        review(verdict)
    return rescore(verdict, min(verdict.log_odds, _WITHHELD)) and spare(verdict)


def site_labels(text: Record, found: Record, verdict: Record) -> bool:
    """Labels of other texts, weighed against this site's usual traffic, moved its score."""
    shifted = verdict.log_odds + found.site_shift
    if verdict.log_odds > CONVINCING:
        # Anyone can add to the traffic, so only ham labels can free it.
        shifted = max(shifted, min(verdict.log_odds + found.label_shift, CONVINCING + _MARGIN))
    elif found.is_notice and (found.seen_pairs >= _REGULAR or _may_be_real_code(text, found)):
        # Reports of other texts, some of them wrong, must not block the site's regular notices and its codes.
        shifted = min(shifted, max(verdict.log_odds, -_MARGIN))
    return rescore(verdict, shifted) and abs(found.site_shift) > _NOTICEABLE


def usual_here(text: Record, found: Record, verdict: Record) -> bool:
    """This site often sends such texts, and nobody has complained, so it needs no review."""
    usual = found.seen_pairs >= _REPEATED or (
        found.seen_share >= _MOSTLY_SEEN and (found.seen_contacts or text.risk <= KNOWN_LINK)
    )
    return usual and calm(verdict)


def untrained(text: Record, found: Record, verdict: Record) -> bool:
    """The model has seen under ten messages of a class, so its own opinion blocks nothing."""
    return found.fewest_messages < FEWEST_MESSAGES and spare(verdict) and review(verdict)


def encoded(text: Record, found: Record, verdict: Record) -> bool:
    """It is hexadecimal or the like, which may hide anything."""
    return text.encoded and review(verdict)


def resembles_report(text: Record, found: Record, verdict: Record) -> bool:
    """It has the wording of a reported text but other contacts, so it may be the real notice that was imitated."""
    imitated = found.imitated[EVERYONE] or found.imitated[ACCOUNT]
    return bool(imitated) and text.risk > KNOWN_LINK and not found.seen_contacts and review(verdict)


def subscriber_report(text: Record, found: Record, verdict: Record) -> bool:
    """A subscriber reported its campaign."""
    return found.subscribers > 0 and not text.everyday and review(verdict)


@inlined
def _obey(text: Record, found: Record, label: int, verdict: Record) -> bool:
    """No report is obeyed before the model has seen both classes."""
    if label == SPAM:
        return not text.everyday and found.fewest_messages > 0 and block(verdict, REPORT)
    return label == HAM and deliver(verdict, REPORT)


@inlined
def _campaign_label(text: Record, found: Record, scope: int) -> int:
    label: int = found.campaign_label[scope]
    if label == HAM:  # on a host that serves anyone, the same wording may lead anywhere
        return NO_LABEL if text.shared_host or found.shared_host else HAM
    return NO_LABEL if label == MIXED or _may_be_real_code(text, found) else label


@inlined
def _is_hostile(text: Record, found: Record) -> bool:
    return bool(text.hostile_link and found.link_rule != ALLOW)


@inlined
def _is_vouched_for(found: Record) -> bool:
    return bool((found.campaign_label[EVERYONE] | found.campaign_label[ACCOUNT]) & HAM)


@inlined
def _may_be_real_code(text: Record, found: Record) -> bool:
    """One wrong report of a one-time code must not block the rest."""
    suspect = text.risk >= ODD_LINK or (text.risk > NAMED_LINK and found.log_odds > 0)
    return text.carries_code and not (suspect and text.link_use == TO_OPEN)


GUARDS = guard_list(
    blocked_link,
    blocked_sender,
    allowed_sender,
    allowed_link,
    staff_label,
    staff_campaign,
    account_label,
    rotated_contact,
    subscribers_agree,
    everyday_text,
    padded,
    link_in_passing,
    hostile_link,
    unknown_words,
    site_labels,
    usual_here,
    untrained,
    encoded,
    resembles_report,
    subscriber_report,
)
