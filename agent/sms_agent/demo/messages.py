"""The demo's traffic. It is model-written and model-labelled, and no accuracy figure rests on it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Template:
    label: str
    weight: int  # how often it is sent
    sender: str
    text: str

    def fill(self, chance: random.Random) -> dict[str, str]:
        blanks = {
            "name": chance.choice(("Amara", "Ben", "Chen", "Dina", "Emeka", "Farah", "Goran", "Hana")),
            "day": chance.choice(("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")),
            "hour": chance.randint(2, 9),
            "code": chance.randint(100_000, 999_999),
            "ref": chance.randint(1000, 9999),
            "amount": f"{chance.uniform(2, 90):.2f}",
            # A range that the UK keeps for fiction.
            "phone": f"07700900{chance.randint(0, 999):03}",
        }
        # From many numbers, a text that keeps coming would be a flood.
        sender = self.sender.format(phone=f"0770090010{chance.randrange(4)}")
        return {"sender": sender, "text": self.text.format_map(blanks)}


def _templates(label: str, weight: int, lines: str) -> list[Template]:
    return [Template(label, weight, *line.strip().split(" | ")) for line in lines.strip().splitlines()]


_CHAT = """
    {phone} | Running late, can we make it {hour} instead?
    {phone} | {name} says dinner is at ours on {day}, bring nothing but yourself
    {phone} | Just got in. Thanks for the lift, I owe you one
    {phone} | Did you feed the cat or is she lying to me again
    {phone} | Happy birthday {name}! Hope the day is a lovely one 🎂
    {phone} | I'm outside by the bike racks, no rush
    {phone} | Can you pick up milk and bread on the way home?
    {phone} | Good luck on {day}, you'll be brilliant
"""
_NOTICES = """
    Larkbank | {code} is your Larkbank verification code. It expires in 10 minutes. Never share it.
    Tidewell | Your Tidewell sign-in code is {code}. If you did not ask for it, ignore this message.
    Larkbank | Card ending {ref}: payment of £{amount} to Corner Grocer approved. Balance £{ref}.20
    Parcelry | Your order {code} is out for delivery and will arrive between {hour}pm and 10pm today.
    ElmDental | Reminder: {name}, your check-up is on {day} at {hour}:30pm. Reply C to confirm.
    Northrail | Booking {code} confirmed for {day}. Coach B, seat {hour}. Have a good trip.
"""
_SCAMS = """
    {phone} | Your parcel is held at our depot. Pay the £1.{hour}9 fee now at parcel-redeliver.example/{ref}
    {phone} | URGENT: your account has been locked. Verify your details at http://secure-larkbank.example/{ref}
    {phone} | WINNER! You have been selected for a £{ref} cash prize. Call {phone} now to claim
    {phone} | Final notice: unpaid toll of ${amount}. Pay today to avoid a fine: https://toll-pay.example/{code}
    {phone} | Earn ${ref} a week from home, no experience needed! Message our recruiter on WhatsApp {phone}
    {phone} | You are due a tax refund of £{ref}. Claim within 24 hours at https://refund-gov.example/{ref}
"""
# Spam that reads like chat and ham that reads like spam: where a filter that is new to an inbox goes wrong.
_SUBTLE_SPAM = """
    {phone} | Hey it's {name}, we're doing roofs on your street on {day}, shall I pop round and look at yours?
    {phone} | Is this still {name}? We met at the tasting, my uncle has been teaching me about gold trading
    {phone} | hi, are you still thinking of selling the house? I could come by on {day} with an offer
    {phone} | Sorry to bother you, I think you had a bump in the car last year, ok if I ring you at {hour}?
    {phone} | {name} here from the gym, loads of your mates have signed up, want me to put your name down?
"""
_SUBTLE_HAM = """
    OakSchool | Congratulations, you won the school raffle! Collect your £{hour}0 prize voucher by {day}
    Allotments | Last chance to renew plot {hour}! The £{amount} fee is due {day}: plots.example/renew
    FoodBank | Free hampers this {day}, no voucher needed. Call {phone} to claim yours
    Library | Your card is suspended until the £{hour}.40 fine is paid. Renew at town-library.example
"""

TEMPLATES = [
    *_templates("ham", 20, _CHAT),
    *_templates("ham", 20, _NOTICES),
    *_templates("spam", 6, _SCAMS),
    *_templates("spam", 1, _SUBTLE_SPAM),
    *_templates("ham", 1, _SUBTLE_HAM),
]


def traffic(seed: int | None = None) -> Iterator[dict[str, str]]:
    """Inbound messages, without end."""
    chance = random.Random(seed)
    weights = [template.weight for template in TEMPLATES]
    run = f"{chance.getrandbits(16):04x}"
    for number in count(1):
        yield {"id": f"demo-{run}-{number}", **chance.choices(TEMPLATES, weights)[0].fill(chance)}
