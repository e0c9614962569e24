"""Sorts Kafka's errors into those that will not pass by themselves, and the rest."""

from sms_agent.bus.port import BusError, Interrupted

_NO_TRANSACTIONS = "if the broker has no transactions, use --delivery at-least-once"
_TOO_LARGE = "a record is larger than its topic allows; lower --max-record-bytes"

# By the protocol's error code, which both clients report.
_ADVICE = {
    10: _TOO_LARGE,
    17: "the broker does not accept the topic's name",
    18: _TOO_LARGE,
    23: "the group is in use by consumers of another kind; choose another --group",
    26: "the broker does not allow this --session-timeout",
    29: "the ACLs do not let this user use a topic",
    30: "the ACLs do not let this user use the consumer group",
    31: "the ACLs do not let this user do this on the cluster",
    33: "the broker does not offer this --sasl-mechanism",
    35: f"the broker is too old for this request; {_NO_TRANSACTIONS}",
    37: "the broker does not accept this number of --partitions",
    38: "the broker has too few nodes for its replication factor",
    40: "the broker does not accept a setting of the topic",
    44: "the broker's policy forbids it",
    50: "the broker does not allow this --transaction-timeout",
    53: "the ACLs do not let this user use transactional ids that start with the group's name",
    58: "SASL authentication failed; check the user name and the password",
    82: "another process has taken this --instance-id; each needs its own",
    87: "the topic refuses the record; a compacted topic takes none without a key",
}
UNSUPPORTED = 35


def failure(code: int | None, doing: str, detail: str) -> BusError:
    if code in _ADVICE:
        return BusError(f"Kafka refused while {doing}: {_ADVICE[code]} ({detail})")
    if "fenced" in detail.lower():
        detail += "; its transaction expired, or another process has the same --instance-id"
    return Interrupted(f"Kafka failed while {doing}: {detail}")
