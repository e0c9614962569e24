"""From a path or standard input to blocks of whole lines."""

import codecs
import gzip
import io
import os
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, cast

import charset_normalizer

from sms_agent.files.options import STANDARD_INPUT, FileError

HEAD_BYTES = 1 << 20
BLOCK_BYTES = 1 << 18  # stays in the processor's cache, yet spreads what each chunk costs
MAX_LINE_LENGTH = 4_000_000
LULL_SECONDS = 0.25
# Left to choose among all code pages, a detector reads Kaggle's pound signs as Polish letters.
USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_CHAOS = 0.3  # beyond this, bytes that happen to be valid Windows-1252 are some other encoding


class Block(NamedTuple):
    first_line: int
    lines: list[str]


class Source:
    """A stream of bytes whose beginning can be looked at before it is read."""

    def __init__(self, stored: io.BufferedReader, live: bool) -> None:
        self._stored = stored
        self._stream = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
        self._ended = False
        self.head = self._read_head(live)

    @property
    def position(self) -> int:
        return self._stored.tell() if self._stored.seekable() else 0

    def read_all(self) -> bytes:
        return self.head + self._stream.read()

    def find_encoding(self) -> str:
        end = len(self.head)
        if not self._ended:
            # A blank at an even offset ends a character in every usual encoding.
            end = next((i for i in range(end & ~1, 0, -2) if self.head[i - 1] <= ord(" ")), end)
        matches = charset_normalizer.from_bytes(self.head[:end], cp_isolation=USUAL_ENCODINGS, threshold=1e9)
        # The order decides, not the library's taste: spam is often messier than its own mojibake.
        match = min(matches, key=lambda match: USUAL_ENCODINGS.index(match.encoding), default=None)
        if match is None or (match.encoding == "cp1252" and match.chaos > MOST_CHAOS):
            raise FileError(
                "this is not UTF-8, UTF-16 or Windows-1252 text. If it is text, name its encoding "
                "with --file-encoding (such as cp1251, cp1254 or gb18030)"
            )
        if match.encoding != "utf_16" and 1 < self.head[:40].count(0) >= len(self.head[:40]) // 3:
            raise FileError("this is not text, unless in UTF-16 with no mark: try --file-encoding utf-16-le")
        return match.encoding

    def blocks(self, encoding: str) -> Iterator[Block]:
        """Yield the lines without their ends, as soon as they have arrived."""
        try:
            "".encode(encoding)
        except LookupError:
            raise FileError(f"--file-encoding {encoding} is not a text encoding that Python knows") from None
        decoder = codecs.getincrementaldecoder(encoding)()
        data, line, rest, line_end = self.head, 1, "", ""
        while True:
            try:
                text = rest + decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _undecodable(error, encoding, line) from None
            if not line_end:
                text = text.removeprefix("\ufeff")
                line_end = "\r" if text.count("\r") > text.count("\n") + text.count("\r\n") else "\n"
            lines = text.split(line_end) if text else []
            rest = lines.pop() if data and lines else ""
            if line_end == "\r":
                lines = [text.removeprefix("\n") for text in lines]
            elif "\r" in text:
                lines = [text.removesuffix("\r") for text in lines]
            if lines:
                yield Block(line, lines)
                line += len(lines)
            if len(rest) > MAX_LINE_LENGTH:
                raise FileError(f"line {line} is longer than the limit of {MAX_LINE_LENGTH:,} characters")
            if not data:
                return
            data = b"" if self._ended else self._stream.read1(BLOCK_BYTES)

    def _read_head(self, live: bool) -> bytes:
        head = bytearray()
        while len(head) < HEAD_BYTES and not (live and b"\n" in head and self._has_paused()):
            data = self._stream.read1(BLOCK_BYTES)
            if not data:
                self._ended = True
                break
            head += data
        return bytes(head)

    def _has_paused(self) -> bool:
        if os.name != "posix" or self._stored.seekable():
            return False
        return not select.select([self._stored], [], [], LULL_SECONDS)[0]


def _undecodable(error: UnicodeError, encoding: str, line: int) -> FileError:
    if isinstance(error, UnicodeDecodeError):
        line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
    return FileError(
        f"line {line} is not {encoding} text. Name the file's encoding with --file-encoding (such as cp1252)"
    )


@contextmanager
def open_source(path: str, live: bool) -> Iterator[Source]:
    """With `live`, a pipe's layout is judged from what came before its first pause."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as stored:
            yield Source(cast(io.BufferedReader, stored), live)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FileError(f"the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise FileError(f"cannot be read ({error.strerror})") from None
