"""What the page may ask for."""

import secrets
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from sms_agent.console.review import MOST_GROUPS
from sms_agent.text import MAX_TEXT_LENGTH
from sms_agent.wire.labels import LONGEST_NAME, Kind

MOST_ROWS = 100

Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Short = Annotated[str, Meta(max_length=LONGEST_NAME)]
Key = Annotated[str, Meta(pattern="^[0-9a-f]{1,32}$")]
Count = Annotated[int, Meta(ge=0)]


class Subject(Struct):
    text: Text
    sender: Short | None = None
    account: Short | None = None
    fingerprint: Key | None = None


class Review(Struct):
    tab: Key | None = None
    first: Key | None = None
    skipped: Annotated[list[Key], Meta(max_length=MOST_GROUPS)] = []
    reading: Subject | None = None
    account: Short = ""
    category: Short = ""


class Listing(Struct):
    search: Short = ""
    account: Short = ""
    skip: Count = 0
    until: Count | None = None  # in milliseconds; keeps later pages still while messages arrive


class Live(Listing):
    verdict: Literal["ham", "spam", "dead", "would_block"] | None = None
    category: Short = ""


class Marks(Struct):
    messages: Annotated[list[Subject], Meta(max_length=MOST_ROWS)]


class Job(Struct, kw_only=True):
    request: Key = field(default_factory=lambda: secrets.token_hex(16))
    again: bool = False  # whether it may have been asked before, perhaps of a console that has since stopped


class Older(Job):
    id: Short


class Labelling(Job):
    text: Text
    label: Kind
    seen: Short = ""  # the version of the text's label that the reviewer saw
    scope: Short | None = None  # the account that the label is for; by default, all
    sender: Short | None = None
    account: Short | None = None
    unsettled: bool = False  # whether the reviewer saw it as waiting for a decision


class Release(Job):
    partition: Count
    offset: Count
    fingerprint: Key
    seen: Short = ""
