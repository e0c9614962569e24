"""What reading a batch of texts gives: the `Reading`, and the names of its columns."""

from typing import NamedTuple

import numpy as np

from sms_agent.machine import Array, constants, records
from sms_agent.text.characters import LONGEST_ASCII_REPLACEMENT
from sms_agent.text.settings import MAX_TEXT_LENGTH

MOST_TOKENS = MAX_TEXT_LENGTH * LONGEST_ASCII_REPLACEMENT  # of a text
MOST_FEATURES = 7 * MOST_TOKENS  # of a reading

# A text's risk: how it asks to be answered, from the least to the most suspect. Its worst contact sets it.
RISKS = 8
NO_CONTACT, KNOWN_LINK, PHONE_ONLY, NAMED_LINK, PLAIN_LINK, SHORT_LINK, ODD_LINK, RISKY_LINK = constants(
    range(RISKS)
)

# Why a link is there: it names a merchant or binds a code to a site; it ends the text with no path; or anything else.
NO_LINK, AS_A_NAME, AS_A_SIGNATURE, TO_OPEN = constants(range(4))

# What a reader can be asked for beyond the features, at some cost in time.
WITH_TEMPLATE, WITH_KEYS, WITH_HOSTS = 1, 2, 4
AS_FORMAT_1 = 8  # miss the links that format 1 missed, and give the keys under which it stored labels

SKETCH_CELLS, BANDS = 4, 6

TEXT = records(
    [
        ("first", "i8"),  # its features are features[first:last]
        ("last", "i8"),
        ("tokens", "i8"),
        ("risk", "i8"),
        ("contacts", "i8"),  # a key of its link domains and phone numbers; 0 without any
        ("has_phone", "?"),
        ("shared_host", "?"),  # a link is on a host that serves anyone, and may lead anywhere
        ("shared_domain", "?"),  # that, or a messenger's link or an e-mail address: the domain says little
        ("hostile_link", "?"),  # a link wears a brand's name or a disguise
        ("link_use", "u1"),  # the most inviting of its links' uses
        ("encoded", "?"),  # it is hexadecimal or the like, not words
        ("domain", "i8"),  # a key of its first link's registered domain; 0 without one
        ("domain_place", "i4", 2),  # where that starts and ends in the text's UTF-8
        # Only WITH_TEMPLATE or WITH_KEYS:
        ("words", "i8"),
        ("template", "i8"),  # a key of its ordinary words, which names and numbers leave alone
        ("has_ordinary_words", "?"),  # else the lexicon lacks its language, and `template` covers every word
        # Only WITH_KEYS:
        ("carries_code", "?"),  # it looks like a one-time code
        ("everyday", "?"),  # anyone might write it, like "ok" or "I'll call you later"
        ("identity", "i8", 2),  # of the text, less white space at its ends
        ("phrase", "i8"),  # a hash of its words in order, if it has few and no contact or code; else 0
        ("sketch", "i8", SKETCH_CELLS),  # a bit for each word, to count the words in which two texts differ
        ("bands", "i8", BANDS),  # texts that differ in a few words nearly always share one of these
    ]
)

# Only WITH_HOSTS: for each link a row for its suffix, then for each longer domain down to its host.
HOST = records(
    [
        ("text", "i8"),  # the text's row
        ("link", "i8"),  # the link's number in it
        ("key", "i8"),  # of the name as normalised
        ("start", "i8"),  # where the name stands in the text's UTF-8
        ("end", "i8"),
        ("respelt", "?"),  # normalising changed the host, so it is not the domain that `key` names
        ("forged", "?"),  # and not for being an honest international name
        ("is_whole", "?"),  # this is the link's last row
    ]
)


class Reading(NamedTuple):
    """It belongs to the caller: later readings do not change it."""

    rows: slice  # which of the texts given to the reader these are
    texts: Array  # of TEXT
    features: Array  # see `features.py`; distinct within a text
    hosts: Array  # of HOST

    def text_of_each_feature(self) -> Array:
        return np.repeat(np.arange(len(self.texts)), self.texts["last"] - self.texts["first"])


class Facts(NamedTuple):
    """All the readings of a batch, without their features."""

    texts: Array  # of TEXT
    hosts: Array  # of HOST


class Token(NamedTuple):
    start: int  # in the text's characters
    end: int
    kind: int  # WORD, MARK, NUMBER or LINK
    normalised: str
