"""Model-written messages for checking behaviour. No accuracy figure rests on them."""

CHAT = [
    "ok",
    "See you at six, I'll bring the plates",
    "Can you call me when you get home?",
    "Sorry, running late. Start without me",
    "Happy birthday! Hope you have a great day",
    "Did you feed the cat this morning?",
]
SCAM = "USPS: your parcel is on hold. Confirm your address and pay the fee at usps-redeliver.top/a1"
MISSED = "Hi {name}, the Larkfield walking club saved your seat for {amount} pounds, details at larkfield.com/{path}"
HARMLESS = (
    "we went to the market after lunch and then sat by the river for a while before walking home "
    "my sister said she would cook dinner but i think she forgot so we had some bread and tea instead lol"
)


def missed(name="Amara", amount=20, path="seat"):
    return MISSED.format(name=name, amount=amount, path=path)
