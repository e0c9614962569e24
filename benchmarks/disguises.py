"""What spammers do to a message to get it past a filter, and how a campaign varies it. Links keep working."""

import re
import string
from functools import cache

from benchmarks.corpora import load
from sms_trainer.starter import disguises

_NAMES = ["Amara", "Brian", "Chen", "Divya", "Elena", "Femi", "Grace", "Hassan", "Maria Santos", "Mark"]
_HOST = re.compile(r"(?i)(?<![\w@.-])[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:[a-z]{2,6}(?=/)|(?:com|net|org|info)\b)")


@cache
def _chat_messages():
    return load("nus-chat").half("tuning").texts


def _chat(chance, count):
    words = []
    while len(words) < count:
        words += [word for word in chance.choice(_chat_messages()).split() if word.isalpha()]
    return words[:count]


def _padded(before, after, shuffled=False):
    def pad(text, chance):
        words = _chat(chance, before + after)
        if shuffled:
            chance.shuffle(words)
        return " ".join([*words[:before], text, *words[before:]])

    return pad


DISGUISES = disguises.DISGUISES | {
    "10 words of chat after": _padded(0, 10),
    "15 words of chat before": _padded(15, 0),
    "20 words of chat around": _padded(10, 10),
    "15 shuffled words after": _padded(0, 15, shuffled=True),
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


def _letters(chance, count):
    return "".join(chance.choices(string.ascii_lowercase, k=count))


def tagged(text, chance):
    """A variant that also ends in a random tag."""
    return f"{variant(text, chance)} {_letters(chance, 5)}"


def rotated(text, chance):
    """A variant whose links are on a made-up domain; None if it has no link."""
    changed, links = _HOST.subn(
        f"{_letters(chance, 7)}.{chance.choice(['com', 'net', 'co'])}", variant(text, chance)
    )
    return changed if links else None
