"""The labels in force. The newest label of a text wins, so any order and repetition give the same model.

The ledger has a row for each text ever labelled. The campaign table counts the labels in force under each key
of their wording, and again under that key joined with their links and phone numbers.
"""

from typing import Literal, NamedTuple

from sms_agent.model.counts import HAM, SPAM, count_message
from sms_agent.model.table import claim, find, home
from sms_agent.text.compiled import Array, Record, entry, inlined, kernel
from sms_agent.text.hashing import LOW32, chain, mix
from sms_agent.text.instructions import prefetch, unsigned
from sms_agent.text.workspace import PHONE_ONLY, PLAIN_LINK

FORGET = 2
LABELS = ("ham", "spam", "forget")

# A ledger row: the identity's two halves, then the label's stamp and the label itself.
_CHECK, _TIMESTAMP, _PARTITION_AND_LABEL, _OFFSET = range(1, 5)
LEDGER_WIDTH = 5
# A campaign row: the key, then spam labels << 32 | ham labels.
CAMPAIGN_WIDTH, CAMPAIGN_KEYS = 2, 4

WITH_PHONE, WITH_STRANGER = range(2)  # the columns of `State.reported`

UNSTAMPED = -2  # in place of a partition: the label overrides whatever stands


class Label(NamedTuple):
    text: str
    label: Literal["ham", "spam", "forget"]
    timestamp: int
    partition: int
    offset: int


@inlined
def _ledger_row(ledger: Array, message: Record) -> int:
    at = find(ledger, message.identity[0])
    while ledger[at, 0] and (
        ledger[at, 0] != message.identity[0] | 1 or ledger[at, _CHECK] != message.identity[1]
    ):
        at = unsigned((at + 1) & (len(ledger) - 1))
    return at


@kernel
def label_in_force(ledger: Array, message: Record) -> int:
    at = _ledger_row(ledger, message)
    return int(ledger[at, _PARTITION_AND_LABEL] & 3) if ledger[at, 0] else FORGET


@entry
def first_label(ledger: Array, messages: Array) -> int:
    return label_in_force(ledger, messages[0])


@inlined
def _campaign_key(message: Record, which: int, with_contacts: bool) -> int:
    key: int = message.wording[which]
    return mix(chain(key, message.contacts)) if with_contacts else key


@inlined
def expect(campaigns: Array, message: Record) -> None:
    """Start loading the rows that settle most messages."""
    for number in range(CAMPAIGN_KEYS - 1):
        prefetch(campaigns, home(campaigns, _campaign_key(message, number & 1, number > 1)))


@inlined
def labels_like(campaigns: Array, message: Record, with_contacts: bool) -> tuple[int, int]:
    """How many ham and spam labels have this wording, and if asked these links and numbers too."""
    both = campaigns[find(campaigns, _campaign_key(message, 0, with_contacts)), 1]
    both = both or campaigns[find(campaigns, _campaign_key(message, 1, with_contacts)), 1]
    return both & LOW32, both >> 32


@inlined
def contact_column(message: Record) -> int:
    """The column of `State.reported` for messages with contacts like this one's; -1 if it has none to suspect."""
    return int(message.standing >= PHONE_ONLY) + int(message.standing >= PLAIN_LINK) - 1


@kernel
def _count_label(
    state: Record,
    live: Array,
    reported: Array,
    campaigns: Array,
    features: Array,
    message: Record,
    label: int,
    step: int,
) -> int:
    """Put a label in force, or with a step of -1 take it out. Returns the campaign rows claimed."""
    if label not in (HAM, SPAM):
        return 0
    state.slots_in_use += count_message(live, features, message, label, step * state.label_weights[label])
    # A code is counted as if it had a contact, so that its report cannot block other codes that have none.
    column = max(contact_column(message), WITH_PHONE if message.carries_code else -1)
    if label == SPAM and column >= 0:
        count_message(reported, features, message, column, step)
    state.labels += step
    state.digest ^= mix(message.identity[1] ^ label)
    claimed = 0
    for number in range(CAMPAIGN_KEYS):
        key = _campaign_key(message, number & 1, number > 1)
        at = find(campaigns, key)
        claimed += claim(campaigns, at, key)
        campaigns[at, 1] += step << (32 * label)
    return claimed


@entry
def apply_labels(
    states: Array,
    live: Array,
    reported: Array,
    ledger: Array,
    campaigns: Array,
    messages: Array,
    features: Array,
    stamps: Array,
) -> tuple[int, int]:
    """`stamps` has a label, timestamp, partition and offset for each message. Returns the rows claimed."""
    state = states[0]
    texts = keys = 0
    for number in range(len(stamps)):
        message = messages[number]
        label, timestamp, partition, offset = stamps[number]
        at = _ledger_row(ledger, message)
        old_partition, old = ledger[at, _PARTITION_AND_LABEL] >> 2, ledger[at, _PARTITION_AND_LABEL] & 3
        if ledger[at, 0] == 0:
            if partition == UNSTAMPED and label == FORGET:
                continue
            old = FORGET
        elif partition == UNSTAMPED:
            timestamp, partition, offset = ledger[at, _TIMESTAMP], old_partition, ledger[at, _OFFSET]
        elif (timestamp, partition, offset) <= (ledger[at, _TIMESTAMP], old_partition, ledger[at, _OFFSET]):
            continue
        texts += claim(ledger, at, message.identity[0])
        ledger[at, _CHECK], ledger[at, _TIMESTAMP], ledger[at, _OFFSET] = (
            message.identity[1],
            timestamp,
            offset,
        )
        ledger[at, _PARTITION_AND_LABEL] = partition << 2 | label
        if label != old:
            _count_label(state, live, reported, campaigns, features, message, old, -1)
            keys += _count_label(state, live, reported, campaigns, features, message, label, 1)
    return texts, keys
