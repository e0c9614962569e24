"""Python's side of the kernel: hands it texts and returns what it found, a batch at a time."""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sms_agent.text import workspace
from sms_agent.text.extraction import NOT_TEXT, WANT_KEYS, extract
from sms_agent.text.hashing import LOW32
from sms_agent.text.kinds import FAMILIES
from sms_agent.text.linguistics import word_rewriter
from sms_agent.text.settings import DEFAULT_SETTINGS, MAX_TEXT_LENGTH, FeatureSettings, TextError

_PACKED_AT_ONCE = 2048  # small enough to stay in the processor's cache
_ARRAY_HEADER = {0xDC: 3, 0xDD: 5}
_PADDING = bytes(16)


class Batch(threading.local):
    """The kernel's memory, one for each thread. It holds the batch that the thread read last."""

    def __init__(self) -> None:
        self.workspace = workspace.new_workspace()
        self.messages = np.zeros(workspace.BATCH_MESSAGES, workspace.MESSAGE)
        self.features = np.zeros(workspace.BATCH_FEATURES + workspace.MAX_FEATURES, np.int64)
        self.hosts = np.zeros(workspace.BATCH_FEATURES + workspace.MAX_TOKENS, np.int64)


batch = Batch()


def _encode_str_subclass(value: object) -> str | None:
    return str.__str__(value) if isinstance(value, str) else None


_encoder = msgspec.msgpack.Encoder(enc_hook=_encode_str_subclass)


def _whole_characters(text: Any) -> Any:
    """Replace each half of an emoji that was cut in two."""
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if isinstance(text, str) else text
    )


def pack(texts: Sequence[object]) -> tuple[bytes, int]:
    """The texts as length-prefixed UTF-8, and where the first begins. MessagePack does that in one C call."""
    try:
        packed = _encoder.encode(texts)
    except UnicodeEncodeError:
        packed = _encoder.encode([_whole_characters(text) for text in texts])
    return packed + _PADDING, _ARRAY_HEADER.get(packed[0], 1)


def as_list(texts: Any, name: str = "texts") -> list[Any]:
    if isinstance(texts, str | bytes):
        raise TypeError(f"{name} must be a sequence of strings; put a single one in a list")
    return texts if type(texts) is list else list(texts)


class Reader:
    """Reads texts with one model's feature settings."""

    def __init__(self, settings: FeatureSettings = DEFAULT_SETTINGS) -> None:
        self.slot_mask = settings.slots - 1
        self.rewrite = word_rewriter(settings)
        switches = {"pairs": settings.pairs, "numbers": settings.digits, "punctuation": settings.punctuation}
        self._dropped = sum((not switches.get(name, True)) << number for number, name in enumerate(FAMILIES))

    def read(self, texts: list[str], wanted: int = 0) -> Iterator[tuple[int, int]]:
        """Fill `batch` again and again, each time yielding the index of its first text and how many it holds."""
        for done in range(0, len(texts), _PACKED_AT_ONCE):
            part = texts[done : done + _PACKED_AT_ONCE]
            stop = done + len(part)
            if self.rewrite:
                part = [
                    self.rewrite(t) if isinstance(t, str) and len(t) <= MAX_TEXT_LENGTH else t for t in part
                ]
            packed, at = pack(part)
            while done < stop:
                count, at = extract(
                    batch.workspace,
                    packed,
                    at,
                    stop - done,
                    self.slot_mask,
                    self._dropped,
                    wanted,
                    batch.messages,
                    batch.features,
                    batch.hosts,
                )
                if at < 0:
                    raise _refusal(texts, done + count, at)
                yield done, count
                done += count

    def read_one(self, text: str, wanted: int = 0) -> None:
        next(self.read([text], wanted))

    def wordings(self, texts: list[str]) -> NDArray[np.int64]:
        keys = np.empty(len(texts), np.int64)
        for first, count in self.read(texts, WANT_KEYS):
            keys[first : first + count] = batch.messages["wording"][:count, 0]
        return keys


def _refusal(texts: list[str], index: int, cause: int) -> Exception:
    if cause == NOT_TEXT:
        return TypeError(f"text {index} is {type(texts[index]).__name__}, not str")
    return TextError(f"text {index} has {len(texts[index]):,} characters; the limit is {MAX_TEXT_LENGTH:,}")


def template_keys(texts: Sequence[str]) -> NDArray[np.uint64]:
    """A key for each text that repeats of one template share, whatever their names, numbers and links."""
    return Reader().wordings(as_list(texts)).view(np.uint64)


def feature_hashes(
    texts: Sequence[str], settings: FeatureSettings = DEFAULT_SETTINGS
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The distinct features of text `i` are `hashes[bounds[i]:bounds[i + 1]]`; a slot is a hash's lowest bits."""
    reader = Reader(settings)
    reader.slot_mask = LOW32
    bounds, hashes = np.zeros(len(texts) + 1, np.int64), [np.empty(0, np.uint32)]
    for first, count in reader.read(as_list(texts)):
        ends = batch.messages["last"][:count]
        bounds[first + 1 : first + count + 1] = bounds[first] + ends
        hashes.append(batch.features[: ends[-1]].astype(np.uint32))
    return bounds, np.concatenate(hashes)


def tokens_read(array: str) -> NDArray[np.int32]:
    """The starts, ends or sorts of the tokens of the text that this thread read last."""
    values: NDArray[np.int32] = batch.workspace[array][0, : batch.workspace["token_count"][0]]
    return values


def spans_read(text: str) -> list[tuple[int, int]]:
    """Where each of those tokens stands in `text`, in characters."""
    bounds = np.column_stack([tokens_read("starts"), tokens_read("ends")])
    if batch.workspace["altered"][0]:
        encoded = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
        starts = np.flatnonzero(encoded & 0xC0 != 0x80)
        bounds = np.searchsorted(starts, batch.workspace["origin"][0][bounds])
    return [(start, max(end, start + 1)) for start, end in bounds.tolist()]


def words(text: str, settings: FeatureSettings = DEFAULT_SETTINGS) -> list[str]:
    """The words of a text, normalised and in lower case."""
    Reader(settings).read_one(text)
    normalised = batch.workspace["text"][0, : batch.workspace["length"][0]].tobytes()
    return [
        unicodedata.normalize("NFC", normalised[start:end].decode(errors="ignore")).lower()
        for start, end, sort in zip(
            *(tokens_read(array).tolist() for array in ("starts", "ends", "sorts")), strict=True
        )
        if sort <= workspace.CAPITAL_WORD
    ]
