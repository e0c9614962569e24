"""From UTF-8 to the bytes that are tokenised: Latin in any costume becomes ASCII, other scripts lose only case."""

from sms_agent.text import characters as sorts
from sms_agent.text import workspace
from sms_agent.text.compiled import Array, Record, inlined, kernel, wide
from sms_agent.text.instructions import load8, store8, trailing_zeros, unsigned
from sms_agent.text.octets import TOPS, WINDOW, first
from sms_agent.text.workspace import (
    BYTE_CLASSES,
    CLOSE,
    FOREIGN,
    LETTER,
    OPEN_GLYPH,
    OPEN_SYMBOL,
    SPACE,
    class_at,
)


@kernel
def normalise(work: Record, source: Array, start: int, end: int) -> None:
    """Fill `work.text`, followed by zeros."""
    work.altered = not _copy_ascii(work, source, start, end)
    work.length = _fold(work, source, start, end) if work.altered else end - start
    for step in range(0, WINDOW + 8, 8):
        store8(work.text, work.length + step, 0)


@inlined
def _copy_ascii(work: Record, source: Array, start: int, end: int) -> bool:
    bits, at = 0, start
    while end - at >= 8:
        octet = load8(source, at)
        store8(work.text, at - start, octet)
        bits |= octet
        at += 8
    octet = first(load8(source, at), end - at)
    store8(work.text, at - start, octet)
    return (bits | octet) & TOPS == 0


@inlined
def _character(work: Record, source: Array, at: int) -> tuple[int, int]:
    """The table entry and the size of the non-ASCII character at `at`."""
    octet = load8(source, at)
    lead = octet & 0xFF
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    trail = (octet >> 8 & 0x3F) << 12 | (octet >> 16 & 0x3F) << 6 | (octet >> 24 & 0x3F)
    point = ((lead & (0x7F >> size)) << 18 | trail) >> (6 * (4 - size))
    block = wide(work.block_index[unsigned(point >> sorts.BLOCK_BITS)]) << sorts.BLOCK_BITS
    return wide(work.characters[unsigned(block | point & ((1 << sorts.BLOCK_BITS) - 1))]), size


@inlined
def _look_alike(entry: int) -> int:
    return entry >> 4 & 0x7F


@kernel
def _census(work: Record, source: Array, at: int, end: int, one_word: bool) -> tuple[int, int, int]:
    """Count Latin letters and letters that cannot pass for Latin; also say where the count ended."""
    latin = foreign = 0
    while at < end:
        if source[at] < 0x80:
            if BYTE_CLASSES[source[at]] & LETTER:
                latin += 1
            elif one_word:
                break
            at += 1
            continue
        entry, size = _character(work, source, at)
        sort = entry & 15
        if sort in (sorts.ACCENTED, sorts.STYLED):
            latin += 1
        elif sort == sorts.LETTER:
            foreign += _look_alike(entry) == 0
        elif one_word and sort < sorts.MARK:
            break
        at += size
    return latin, foreign, at


@inlined
def _put(work: Record, out: int, octet: int, size: int, origin: int) -> int:
    """Write up to eight bytes that come from the character at `origin`."""
    store8(work.text, out, octet)
    for step in range(8):
        work.origin[unsigned(out + step)] = origin
    return out + size


@kernel
def _fold(work: Record, source: Array, start: int, end: int) -> int:
    at, out, accents = start, 0, 0
    word_end, posing, latin_message = start, False, -1
    while at < end:
        octet = load8(source, at)
        if not octet & 0x80:
            size = min(trailing_zeros(octet & TOPS) >> 3, end - at)
            store8(work.text, out, octet)
            for step in range(8):
                work.origin[unsigned(out + step)] = at - start + step
            at, out = at + size, out + size
            continue
        entry, size = _character(work, source, at)
        sort = entry & 15
        new, length = first(octet, size), size
        if entry >> 16:
            length = entry >> 12 & 15
            new = first(load8(work.replacements, entry >> 16), length)
        before = class_at(work, out - 1) if out else SPACE

        if sort == sorts.LETTER and at >= word_end:
            # Letters pose as Latin in a word that has no other reading, next to Latin letters or in a Latin text.
            latin, foreign, word_end = _census(work, source, at, end, True)
            posing = foreign == 0
            if posing and latin == 0 and not before & LETTER:
                if latin_message < 0:
                    latin, foreign, _ = _census(work, source, start, end, False)
                    latin_message = int(latin >= 8 + 20 * foreign)
                posing = latin_message == 1

        if sort in (sorts.GLYPH, sorts.SYMBOL):
            fence = OPEN_GLYPH if sort == sorts.GLYPH else OPEN_SYMBOL
            new, length = fence | new << 8 | CLOSE << (8 * length + 8), length + 2
        elif sort == sorts.LETTER and posing:
            new, length = _look_alike(entry), 1
            work.disguises |= workspace.LOOK_ALIKE
        elif sort == sorts.ACCENTED:
            accents += 1
        elif sort == sorts.STYLED:
            work.disguises |= workspace.STYLED
        elif sort == sorts.MARK:
            if out and work.text[out - 1] == CLOSE:
                out -= 1
                new, length = new | CLOSE << (8 * length), length + 1
            elif not before & FOREIGN:
                accents += before & LETTER
                length = 0
        elif sort >= sorts.INVISIBLE:
            after = BYTE_CLASSES[source[at + size]] if at + size < end else SPACE
            if sort == sorts.INVISIBLE and before & LETTER and after & (LETTER | FOREIGN):
                work.disguises |= workspace.INVISIBLE
            length = 0
        out = _put(work, out, new, length, at - start)
        at += size
    work.origin[out] = end - start
    if accents:
        work.disguises |= workspace.ACCENTS if accents < 3 else workspace.MANY_ACCENTS
    return out
