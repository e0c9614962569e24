"""What spammers do to words to get them past a filter. Links are left working."""

import re
import string
import unicodedata
from collections.abc import Callable
from random import Random

Disguise = Callable[[str, Random], str]

_PLAIN_WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{4,}(?![\w/@-]|[.:][\w/])")
_BOLD = "".join(unicodedata.lookup(f"MATHEMATICAL BOLD SMALL {letter}") for letter in string.ascii_uppercase)


def _each_word(change: Callable[[str], str]) -> Disguise:
    """Disguise seven in ten of the words with four letters or more."""

    def disguise(text: str, chance: Random) -> str:
        return _PLAIN_WORD.sub(lambda word: change(word[0]) if chance.random() < 0.7 else word[0], text)

    return disguise


def _swapping(letters: str, substitutes: str) -> Disguise:
    return _each_word(lambda word: word.translate(str.maketrans(letters, substitutes)))


DISGUISES = {
    "styled letters": _swapping(string.ascii_lowercase, _BOLD),
    "invisible characters": _each_word(lambda word: f"{word[:2]}\u200b{word[2:]}"),
    "look-alike letters": _swapping("aceop", "асеор"),
    "accents": _swapping("aeiou", "áéíöü"),
    "leetspeak": _swapping("aeio", "4310"),
    "spaced words": _each_word(" ".join),
    "dotted words": _each_word(".".join),
}
