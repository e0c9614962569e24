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

import chardet

from sms_agent.files.options import STANDARD_INPUT, FileError

HEAD_BYTES = 1 << 20
BLOCK_BYTES = 1 << 18  # stays in the processor's cache, yet spreads what each chunk costs
MAX_LINE_LENGTH = 4_000_000
MAX_WHOLE_BYTES = 1 << 30
LULL_SECONDS = 0.25
# The others are there to be told from these. Among themselves they are too easily mistaken to be read unasked.
_READ = {"utf-8": "utf-8", "utf-8-sig": "utf-8", "utf-16": "utf-16", "cp1252": "cp1252"}
_OTHERS = [*(f"cp{page}" for page in (874, 932, 949, 1250, 1251, *range(1253, 1259))), "gb18030", "big5"]


class Block(NamedTuple):
    first_line: int
    lines: list[str]


class ByteStream:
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
        data = self.head + self._stream.read(MAX_WHOLE_BYTES)
        if len(data) > MAX_WHOLE_BYTES:
            raise FileError(
                f"a workbook or a JSON array may have {MAX_WHOLE_BYTES >> 20} MiB. Save it as CSV or JSON Lines"
            )
        return data

    def find_encoding(self) -> str:
        telling = b"".join(line for line in self.head.splitlines(keepends=True) if not line.isascii())
        found = chardet.detect(telling, include_encodings=[*_READ, *_OTHERS], no_match_encoding=None)
        encoding = found["encoding"] and codecs.lookup(found["encoding"]).name
        if encoding not in _READ or (encoding != "utf-16" and self.head[:40].count(0) > 1):
            likely = "utf-16-le" if b"\0" in self.head[:40] else encoding or "cp1252"
            raise FileError(
                "this is not plainly UTF-8, UTF-16 with its mark, or Windows-1252. If it is text, name its "
                f"encoding: perhaps --file-encoding {likely}"
            )
        return _READ[encoding]

    def text(self, encoding: str) -> str:
        try:
            return self.read_all().decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise _undecodable(error, encoding, 1) from None

    def blocks(self, encoding: str) -> Iterator[Block]:
        """Yield the lines without their ends, as soon as they have arrived."""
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
def open_stream(path: str, live: bool) -> Iterator[ByteStream]:
    """With `live`, a pipe's layout is judged from what came before its first pause."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as stored:
            yield ByteStream(cast(io.BufferedReader, stored), live)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FileError(f"the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise FileError(f"cannot be read ({error.strerror})") from None
