"""The kinds of feature, and the families in which their evidence is summed. A kind's number is its hash seed."""

import numpy as np

FAMILIES = ("words", "pairs", "word parts", "punctuation", "numbers", "links", "shapes", "disguises")

# A feature is one integer: its token's number << 40 | its kind << 32 | its hash.
# A kind's family is its number divided by 16.
WORD = np.int64(0)
PAIR = np.int64(16)
OPENING, ENDING = np.arange(32, 34)
MARK = np.int64(48)
NUMBER, DIGIT_RUN, DIGIT_PREFIX, NUMBER_TEXT, PHONE = np.arange(64, 69)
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
) = np.arange(80, 92)
SHAPE, SHOUTED, LENGTH, CAPITALS, CONTACTS = np.arange(96, 101)
DISGUISE = np.int64(112)

WHOLE_MESSAGE = (1 << 23) - 1  # in place of a token's number
WHOLE_MESSAGE_NAMES = {
    int(LENGTH): "(length)",
    int(CAPITALS): "(capitals)",
    int(CONTACTS): "(links and numbers)",
    int(DISGUISE): "(disguised letters)",
}
