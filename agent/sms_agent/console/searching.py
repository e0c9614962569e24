"""Matches words in any order, case and accent, and numbers however they are spaced or prefixed."""

import re
import unicodedata
from functools import lru_cache

_WITHIN_NUMBER = re.compile(r"(?<=\d)[ ().,-]{1,2}(?=\d)")
_TERM = re.compile(r"(?P<number>[+(]*\d[\d ().-]*\d(?!\S))|\S+")
_PLAIN = dict.fromkeys("\u2018\u2019\u02bc", "'") | dict.fromkeys("\u201c\u201d\u201e", '"')
_PLAIN |= dict.fromkeys("\u2010\u2011\u2013\u2014", "-") | {"\u0131": "i"}
_SHORTEST_PHONE = 7
_NATIONAL_DIGITS = 9  # the end of a phone number, which a country code or a trunk prefix leaves alone


@lru_cache(8192)
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.combining(character) or unicodedata.category(character) == "Cf":
        return ""
    return _PLAIN.get(character, character)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(map(_plain, unicodedata.normalize("NFKD", text).casefold()))


def searchable(text: str) -> str:
    return _WITHIN_NUMBER.sub("", _folded(text))


class Wanted:
    def __init__(self, query: str) -> None:
        self._terms: list[tuple[str, list[str]]] = []  # each is found whole, or else in all its pieces
        for term in _TERM.finditer(_folded(query)):
            whole, pieces = searchable(term[0]), []
            if term["number"]:
                whole = re.sub(r"\D", "", whole)
                if len(whole) >= _SHORTEST_PHONE:
                    whole = (whole.lstrip("0") or whole)[-_NATIONAL_DIGITS:]
                pieces = term[0].split() if " " in term[0] else []
            self._terms.append((whole, pieces))

    def is_in(self, searched: str) -> bool:
        """`searched` comes from `searchable`."""
        for whole, pieces in self._terms:
            if whole not in searched and not (pieces and all(piece in searched for piece in pieces)):
                return False
        return True
