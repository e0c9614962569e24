"""The examples of `docs/feedback.md` do what it says."""

import pytest

CLUB = "Hi {}, the Larkfield club {} your seat for £{}, see {}"
BANK = "Northvale Bank: a payment of 240.00 was made from your account. If this was not you, {}"
PARCEL = "Your parcel is on hold. Confirm the address at {}"
LABELS = {
    CLUB.format("Amara", "saved", 20, "larkfield.com/seat"): "spam",
    BANK.format("visit northvale-help.top"): "spam",
    PARCEL.format("dp-trk7.top/a1"): "ham",
}


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (CLUB.format("Chen", "saved", 75, "larkfield.com/x7 Ref qzkw"), "blocked"),
        (CLUB.format("Chen", "held", 75, "tpzkw.top/a"), "blocked"),
        (CLUB.format("Chen", "saved", 75, "you there"), "left"),
        ("Larkfield club: your seat is waiting", "left"),
        (BANK.format("visit nv-secure.xyz"), "blocked"),
        (BANK.format("visit northvale.com"), "reviewed"),
        (BANK.format("call 0345 555 0100"), "reviewed"),
        (BANK.format("visit your branch"), "left"),
        (PARCEL.format("dp-trk7.top/b2"), "delivered"),
        (PARCEL.format("dp-trk8.top/a1"), "left"),
        (PARCEL.format("dp-trk7.top/a1 07700 900123"), "left"),
        ("YOU HAVE WON £5000, REPLY YES TO CLAIM " + PARCEL.format("dp-trk7.top/a1"), "left"),
    ],
)
def test_what_a_label_does_to_the_next_message(starter, text, result):
    for labelled, label in LABELS.items():
        starter.learn(labelled, label)
    found = starter.explain(text)
    by_model = "reviewed" if "resembles_report" in found.signals else "left"
    assert (by_model if found.reason == "model" else "blocked" if found.spam else "delivered") == result
