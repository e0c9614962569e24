"""The kinds of feature, and the families in which their evidence is weighed.

A feature is one integer: its token's number << 40 | its kind << 32 | its hash. The kind seeds the hash.
"""

from sms_agent.machine import constants, inlined

VERSION = 2  # of the code that makes features; `tests/agent/text/test_golden.py` says when it must go up

# A kind's family is its number divided by 16.
FAMILIES = ("words", "pairs", "word parts", "punctuation", "numbers", "links", "shapes", "spelling")
LINKS = FAMILIES.index("links")

WORD, PAIR, OPENING, TRIPLE, MARK = constants([0, 16, 32, 33, 48])
NUMBER, DIGIT_RUN, DIGIT_PREFIX, NUMBER_TEXT, PHONE = constants(range(64, 69))
RISK, DOMAIN, SUFFIX, SCHEME, SUBDOMAINS, HYPHENS, NAME_DIGITS = constants(range(80, 87))
NAME_LENGTH, NAME_SOUND, BAIT, PATH, BRAND_NAMED, LINK = constants(range(87, 93))
SHAPE, LENGTH, CAPITALS, FRAME, CONTACTS, NO_CONTACTS = constants(range(96, 102))
DISGUISE, ACCENTS = constants(range(112, 114))

WHOLE_TEXT = (1 << 23) - 1  # in place of a token's number
WHOLE_TEXT_NAMES = {
    LENGTH: "(length)",
    CAPITALS: "(capitals)",
    FRAME: "(how it opens and closes)",
    CONTACTS: "(links and numbers)",
    NO_CONTACTS: "(nothing to open or dial)",
    DISGUISE: "(disguised letters)",
    ACCENTS: "(accents)",
}


@inlined
def new_feature(token: int, kind: int, hashed: int) -> int:
    return token << 40 | kind << 32 | hashed


@inlined
def token_of(feature: int) -> int:
    return feature >> 40


@inlined
def kind_of(feature: int) -> int:
    return feature >> 32 & 255


@inlined
def family_of(feature: int) -> int:
    return feature >> 36 & 15
