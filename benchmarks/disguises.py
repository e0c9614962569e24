"""What spammers do to a message to get it past a filter, and how a campaign varies it. Links keep working."""

import re
import string

from benchmarks.corpora import load
from sms_trainer.starter import disguises

_NAMES = ["Amara", "Brian", "Chen", "Divya", "Elena", "Femi", "Grace", "Hassan", "Maria Santos", "Mark"]


def _chat(chance, count):
    ham = load("nus-chat").half("tuning").texts
    words = []
    while len(words) < count:
        words += [word for word in chance.choice(ham).split() if word.isalpha()]
    return words[:count]


def _padded(before, after, shuffled=False):
    def pad(text, chance):
        words = _chat(chance, before + after)
        if shuffled:
            chance.shuffle(words)
        return " ".join([*words[:before], text, *words[before:]])

    return pad


DISGUISES = disguises.DISGUISES | {
    "40 words of chat after": _padded(0, 40),
    "40 words of chat around": _padded(20, 20),
    "40 shuffled words before": _padded(40, 0, shuffled=True),
}


def variant(text, chance):
    """The same message with another greeting name, amounts, codes and link paths; phone numbers stay."""

    def scramble(match):
        alphabets = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
        return "".join(next((chance.choice(a) for a in alphabets if c in a), c) for c in match[0])

    text = re.sub(r"(?<=\.\w\w/)\S+|(?<=\.\w\w\w/)\S+|(?<=\.\w\w\w\w/)\S+", scramble, text)
    text = re.sub(
        r"(?<=[$£€₦₱])[\d,.]+|(?<=\b[NP])[\d,.]+|(?<=#)\w+|(?<=[a-z:] )\d{2,4}(?= [a-z])", scramble, text
    )
    name = chance.choice(_NAMES)
    return re.sub(
        r"^(?:(Dear|Hi|Hello|Hey) [A-Z]\w+)?", lambda m: f"{m[1]} {name}" if m[1] else f"{name}, ", text
    )
