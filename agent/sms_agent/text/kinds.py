"""The kinds of feature, and the families in which their evidence is summed. A kind's number is its hash seed."""

from sms_agent.text.compiled import constants, portable, wide

FAMILIES = ("words", "pairs", "word parts", "punctuation", "numbers", "links", "shapes", "disguises")

# A feature is one integer: its token's number << 40 | its kind << 32 | its hash.
# A kind's family is its number divided by 16.
WORD = wide(0)
PAIR = wide(16)
OPENING, TRIPLE = constants(range(32, 34))
MARK = wide(48)
NUMBER, DIGIT_RUN, DIGIT_PREFIX, NUMBER_TEXT, PHONE = constants(range(64, 69))
(
    STANDING,
    DOMAIN,
    SUFFIX,
    SCHEME,
    SUBDOMAINS,
    HYPHENS,
    NAME_DIGITS,
    NAME_LENGTH,
    NAME_SOUND,
    BAIT,
    PATH,
    BRAND_NAMED,
    LINK,
) = constants(range(80, 93))
SHAPE, LENGTH, CAPITALS, FRAME, CONTACTS = constants(range(96, 101))
DISGUISE = wide(112)

WHOLE_MESSAGE = (1 << 23) - 1  # in place of a token's number
WHOLE_MESSAGE_NAMES = {
    LENGTH: "(length)",
    CAPITALS: "(capitals)",
    FRAME: "(how it opens and closes)",
    CONTACTS: "(links and numbers)",
    DISGUISE: "(disguised letters)",
}


@portable
def token_of(feature: int) -> int:
    return feature >> 40


@portable
def kind_of(feature: int) -> int:
    return feature >> 32 & 255


@portable
def family_of(feature: int) -> int:
    return feature >> 36 & 15
