"""From UTF-8 to the bytes that are tokenised: Latin in any costume becomes ASCII, other scripts lose only case."""

from sms_agent.machine import Array, Record, at_index, inlined, kernel, load8, store8, wide
from sms_agent.text import characters, workspace
from sms_agent.text.hashing import ascii_bytes, first_bytes, lower8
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

_ZEROS_AFTER = 72
_DOT_IN_LETTERS = int.from_bytes(b"dot", "little")


@kernel
def normalise(work: Record, source: Array, start: int, end: int) -> None:
    """Fill `work.text`, followed by zeros."""
    work.altered = work.defanged or not _copy_ascii(work, source, start, end)
    work.length = _fold(work, source, start, end) if work.altered else end - start
    for step in range(0, _ZEROS_AFTER, 8):
        store8(work.text, work.length + step, 0)


@inlined
def _copy_ascii(work: Record, source: Array, start: int, end: int) -> bool:
    bits = wide(0)
    for at in range(start, end, 8):
        eight = load8(source, at)
        store8(work.text, at - start, eight)
        bits |= eight if end - at >= 8 else first_bytes(eight, end - at)
    return ascii_bytes(bits) == 8


@inlined
def defanged_dot(text: Array, at: int) -> int:
    """The length of the `[.]`, `(.)` or `[dot]` that stands here, or 0."""
    if wide(text[at]) not in (ord("["), ord("("), ord("{")):
        return 0
    inside = (
        1 if text[at + 1] == ord(".") else 3 * int(first_bytes(lower8(text, at + 1), 3) == _DOT_IN_LETTERS)
    )
    return inside + 2 if inside and wide(text[at + inside + 1]) in (ord("]"), ord(")"), ord("}")) else 0


@inlined
def character_at(work: Record, source: Array, at: int) -> tuple[int, int]:
    """The table entry and the size of the non-ASCII character at `at`."""
    eight = load8(source, at)
    lead, trail = eight & 0xFF, (eight >> 8 & 0x3F) << 12 | (eight >> 16 & 0x3F) << 6 | (eight >> 24 & 0x3F)
    # Branches, since a text keeps to one size, and the processor can then run ahead to the next character.
    if lead < 0xE0:
        return _entry(work, (lead & 0x1F) << 6 | trail >> 12), 2
    if lead < 0xF0:
        return _entry(work, (lead & 0x0F) << 12 | trail >> 6), 3
    return _entry(work, (lead & 0x07) << 18 | trail), 4


@inlined
def _entry(work: Record, point: int) -> int:
    block = wide(work.block_index[at_index(point >> characters.BLOCK_BITS)]) << characters.BLOCK_BITS
    return wide(work.characters[at_index(block | point & ((1 << characters.BLOCK_BITS) - 1))])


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
        entry, size = character_at(work, source, at)
        what = entry & 15
        if what in (characters.ACCENTED, characters.STYLED):
            latin += 1
        elif what == characters.LETTER:
            foreign += _look_alike(entry) == 0
        elif one_word and what < characters.MARK:
            break
        at += size
    return latin, foreign, at


@inlined
def _put(work: Record, out: int, eight: int, origin: int, step: int) -> None:
    """Write eight bytes, of which the caller keeps some, and note where each came from."""
    store8(work.text, out, eight)
    for number in range(8):
        work.origin[at_index(out + number)] = origin + number * step


@kernel
def _fold(work: Record, source: Array, start: int, end: int) -> int:
    at, out, accents = start, 0, 0
    word_end, posing, latin_text = start, False, -1
    while at < end:
        eight = load8(source, at)
        if not eight & 0x80:
            dot = defanged_dot(source, at) if work.defanged else 0
            if dot and at + dot <= end:
                _put(work, out, ord("."), at - start, 0)
                at, out = at + dot, out + 1
            else:
                size = 1 if work.defanged else min(ascii_bytes(eight), end - at)
                _put(work, out, eight, at - start, 1)
                at, out = at + size, out + size
            continue
        entry, size = character_at(work, source, at)
        what = entry & 15
        new, length = first_bytes(eight, size), size
        if entry >> 16:
            length = entry >> 12 & 15
            new = first_bytes(load8(work.replacements, entry >> 16), length)
        if what in (characters.GLYPH, characters.SYMBOL):
            fence = OPEN_GLYPH if what == characters.GLYPH else OPEN_SYMBOL
            _put(work, out, fence | new << 8 | wide(CLOSE) << (8 * length + 8), at - start, 0)
            at, out = at + size, out + length + 2
            continue
        before = class_at(work, out - 1) if out else SPACE

        if what == characters.LETTER and at >= word_end:
            # Letters pose as Latin in a word that has no other reading, next to Latin letters or in a Latin text.
            latin, foreign, word_end = _census(work, source, at, end, True)
            posing = foreign == 0
            if posing and latin == 0 and not before & LETTER:
                if latin_text < 0:
                    latin, foreign, _ = _census(work, source, start, end, False)
                    latin_text = int(latin >= 8 + 20 * foreign)
                posing = latin_text == 1

        if what == characters.LETTER and posing:
            new, length = _look_alike(entry), 1
            work.spellings |= workspace.LOOK_ALIKE
        elif what == characters.ACCENTED:
            accents += 1
        elif what == characters.STYLED:
            work.spellings |= workspace.STYLED
        elif what == characters.MARK:
            if out and work.text[out - 1] == CLOSE:
                out -= 1
                new, length = new | wide(CLOSE) << (8 * length), length + 1
            elif not before & FOREIGN:
                accents += before & LETTER != 0
                length = 0
        elif what >= characters.INVISIBLE:
            after = wide(BYTE_CLASSES[source[at + size]]) if at + size < end else SPACE
            if what == characters.INVISIBLE and before & LETTER and after & (LETTER | FOREIGN):
                work.spellings |= workspace.INVISIBLE
            length = 0
        _put(work, out, new, at - start, 0)
        at, out = at + size, out + length
    work.origin[out] = end - start
    if accents:
        work.spellings |= workspace.ACCENTS if accents < 3 else workspace.MANY_ACCENTS
    return out
