"""Logs on standard error: one line an event, for a person or as JSON."""

import json
import logging
import sys
from datetime import UTC, datetime

from sms_agent.settings import Logging

_COLOURS = {"WARNING": "33", "ERROR": "31", "CRITICAL": "31"}


class _TextFormatter(logging.Formatter):
    def __init__(self, coloured: bool) -> None:
        super().__init__()
        self._coloured = coloured

    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower():7}"
        if self._coloured and record.levelname in _COLOURS:
            level = f"\x1b[{_COLOURS[record.levelname]}m{level}\x1b[0m"
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {level} {printable(record.message)}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        event = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            event["exception"] = self.formatException(record.exc_info)
        return json.dumps(event)


def printable(text: str) -> str:
    """Escape whatever could start a new line or steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def configure(settings: Logging) -> None:
    handler = logging.StreamHandler(sys.stderr)
    as_json = settings.log_format == "json"
    handler.setFormatter(_JsonFormatter() if as_json else _TextFormatter(sys.stderr.isatty()))
    # Libraries stay at warnings whatever the level: at debug, kafka-python logs messages and passwords.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("sms_agent").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
