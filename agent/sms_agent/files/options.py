"""What a user may say about a file, and the error that asks for it. Importing this is quick."""

from dataclasses import dataclass
from typing import Literal

from sms_agent.errors import SmsFilterError
from sms_agent.options import option

STANDARD_INPUT = "-"


class FileError(SmsFilterError):
    """A file of messages cannot be read, or could be read in more than one way."""


@dataclass(frozen=True)
class ReadOptions:
    """Files (whatever is not given is found from the file; columns count from 1)."""

    file_format: Literal["csv", "tsv", "jsonl", "xlsx", "lines"] | None = option(
        None, "lines is one message a line"
    )
    file_encoding: str | None = option(None, "needed unless UTF-8, UTF-16 or Windows-1252", "NAME")
    sheet: str | None = option(None, "the sheet of a workbook", "NAME")
    text_column: str | None = option(None, "the name or number of the messages' column", "COLUMN")
    label_column: str | None = option(None, "that of the labels", "COLUMN")
    sender_column: str | None = option(None, "that of the senders", "COLUMN")
    id_column: str | None = option(None, "that of the messages' ids", "COLUMN")
    account_column: str | None = option(None, "that of the sending customers' accounts", "COLUMN")
    recipient_column: str | None = option(None, "that of the recipients", "COLUMN")
    category_column: str | None = option(None, "that of the categories to train on (default: none)", "COLUMN")
    spam_labels: tuple[str, ...] = option((), "labels that mean spam, such as 1,2", "LIST", separator=",")
    ham_labels: tuple[str, ...] = option((), "labels that mean ham", "LIST", separator=",")
