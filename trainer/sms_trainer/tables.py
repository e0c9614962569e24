"""Rebuilds the tokeniser's tables from Unicode's data, public lists of domains and the training texts.

The result is shipped, not made at run time, so that the agent needs none of these packages. Stored models carry their
own tables and are not affected; rebuild the starter to give it the new ones.
"""

import argparse
import json
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import mmh3
import numpy as np
import regex
import unicodedata2 as unicodedata
from anyascii import anyascii
from confusable_homoglyphs.confusables import confusables_data
from numpy.typing import NDArray
from publicsuffixlist import PublicSuffixList
from regex._regex import fold_case

from sms_agent.files import MessageReader
from sms_agent.text import characters as sorts
from sms_agent.text.knowledge import (
    DOMAIN_SEED,
    PRIVATE,
    SUFFIX,
    WILDCARD,
    domain_key,
    visited_bits,
)
from sms_agent.text.sources import DATA
from sms_trainer.starter.generator import generate
from sms_trainer.starter.recipe import CORPORA, SEED

_WORD = regex.compile(r"(?<![\w./@&-])[\p{L}\p{M}]{1,16}(?![\w/@]|\.\w)")
_FEWEST_WORDS = 200  # with fewer, a language is written in glyphs, which have no lexicon
_VISITED_CELLS = 1 << 17
_SPACELESS = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}ー]"
)
_HARMLESS_INVISIBLE = regex.compile(r"[\p{Variation_Selector}\u200e\u200f]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]")
_LETTER_IN_COSTUME = regex.compile(
    r"(?:SQUARED|CIRCLED|PARENTHESIZED) LATIN \w+ LETTER (\w)$|SMALL CAPITAL (\w)$"
)
_LATIN = regex.compile(r"\p{Latin}")
# Letter case comes from this pinned library, since what `str` knows of it changes with each Python.
_SMALL = regex.compile(r"\p{Lowercase}")
_CASE_FOLDING = regex.UNICODE | regex.IGNORECASE | regex.FULLCASE
_MARKS = regex.compile(r"\p{M}")
_ALPHABETS_LIKE_LATIN = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Lisu}\p{Coptic}]")


def _ascii_twin(character: str) -> str:
    """The ASCII letter that Unicode lists as confusable with this one, if any."""
    twins = [twin["c"] for twin in confusables_data.get(character, [])]
    for twin in sorted(twins, key=lambda twin: not twin.isascii()):
        if len(twin) == 1 and twin.isalpha() and _LATIN.match(twin) and len(plain := anyascii(twin)) == 1:
            # Unicode folds I into l, and small capitals stand in for small letters.
            return plain.lower() if _SMALL.match(character) else "I" if plain == "l" else plain.upper()
    return ""


def _describe(character: str) -> tuple[int, str, str]:
    """A character's sort, replacement and look-alike."""
    category = unicodedata.category(character)
    if category in ("Cn", "Co", "Cs") and not _INVISIBLE.match(character):
        return sorts.SYMBOL, character, ""
    if character.isspace() or character in "\u2800\u3164":
        return sorts.PLAIN, " ", ""
    if _INVISIBLE.match(character):
        return sorts.IGNORED if _HARMLESS_INVISIBLE.match(character) else sorts.INVISIBLE, "", ""
    if category == "Nd":
        return sorts.PLAIN, str(unicodedata.decimal(character)), ""
    if costume := _LETTER_IN_COSTUME.search(unicodedata.name(character, "")):
        return sorts.STYLED, (costume[1] or costume[2]).lower(), ""
    apart = unicodedata.normalize("NFKD", character)
    if category[0] == "M":
        return sorts.MARK, apart, ""
    bare = _MARKS.sub("", apart)
    if bare.isascii() and 0 < len(bare) <= sorts.LONGEST_ASCII_REPLACEMENT and character not in "™℠":
        if not bare.isalpha() or character in "ªº№":
            return sorts.PLAIN, bare, ""
        return sorts.STYLED if apart == bare else sorts.ACCENTED, bare, ""
    if category in ("Pi", "Pf", "Pd") or character in "。ʼ":
        plain = anyascii(character)[:1]
        return (sorts.PLAIN, plain, "") if plain else (sorts.SYMBOL, character, "")
    if category[0] != "L":
        return sorts.SYMBOL, character, ""
    if _LATIN.match(character) and (plain := anyascii(character)).isalpha():
        return sorts.ACCENTED, _ascii_twin(character) or plain[: sorts.LONGEST_ASCII_REPLACEMENT], ""
    twin = _ascii_twin(bare[:1]) if _ALPHABETS_LIKE_LATIN.match(bare) else ""
    folded = character if "가" <= character <= "힣" else fold_case(_CASE_FOLDING, apart)
    if len(folded.encode()) > sorts.LONGEST_REPLACEMENT or any(part.isascii() for part in folded):
        folded = character
    return sorts.GLYPH if _SPACELESS.match(character) else sorts.LETTER, folded, twin


def character_tables() -> dict[str, NDArray[np.generic]]:
    pool = bytearray(1)
    offsets: dict[bytes, int] = {}
    entries = np.zeros(0x110000, np.uint32)
    for point in range(0x80, len(entries)):
        sort, replacement, twin = _describe(chr(point))
        entry = sort | (ord(twin) << 4 if twin else 0)
        if replacement and replacement != chr(point):
            encoded = replacement.encode()
            if len(encoded) <= sorts.LONGEST_REPLACEMENT:
                if encoded not in offsets:
                    offsets[encoded] = len(pool)
                    pool += encoded
                entry |= offsets[encoded] << 16 | len(encoded) << 12
        entries[point] = entry
    blocks, index = np.unique(entries.reshape(-1, 1 << sorts.BLOCK_BITS), axis=0, return_inverse=True)
    return {
        "block_index": index.ravel().astype(np.uint16),
        "characters": blocks.ravel(),
        "replacements": np.frombuffer(pool + bytes(8), np.uint8),
    }


def suffix_table() -> NDArray[np.int64]:
    """The hash and flags of each ASCII rule of the list."""
    rules = (files("publicsuffixlist") / "public_suffix_list.dat").read_text(encoding="utf-8")
    flags: dict[str, int] = {}
    for section, private in zip(rules.split("===BEGIN PRIVATE DOMAINS==="), (0, PRIVATE), strict=True):
        for rule in regex.findall(r"(?m)^[a-z0-9*.-]+$", section):
            name = rule.removeprefix("*.")
            flags[name] = flags.get(name, 0) | private | SUFFIX | (WILDCARD if name != rule else 0)
            flags.setdefault(name.rpartition(".")[2], SUFFIX)
    return np.array(sorted((mmh3.hash(name, DOMAIN_SEED, False), flag) for name, flag in flags.items()))


def _listed_domains(*lists: str) -> set[str]:
    """The registered domains in some of MISP's warning lists."""
    folder, suffixes = (
        files("pymispwarninglists") / "data/misp-warninglists/lists",
        PublicSuffixList(only_icann=True),
    )
    hosts = (
        host for name in lists for host in json.loads((folder / name / "list.json").read_bytes())["list"]
    )
    return {domain for host in hosts if (domain := suffixes.privatesuffix(host.strip(".")))}


def visited_table() -> NDArray[np.int64]:
    """The domains of Chrome's million most visited sites, less those that serve strangers.

    Names with digits are left out too: the well-visited ones are mostly casinos.
    """
    shared = _listed_domains("url-shortener", "link-in-bio", "dynamic-dns", "lots-project")
    cells = np.zeros(_VISITED_CELLS, np.int64)
    for domain in _listed_domains("google-chrome-crux-1million") - shared:
        if not regex.search(r"\d|^example\.", domain):
            key = domain_key(domain)
            cells[key % len(cells)] |= visited_bits(key)
    return cells


def lexicon(folder: Path) -> dict[str, list[str]]:
    """Each language's ordinary words, commonest first."""
    texts: dict[str, set[str]] = defaultdict(set)
    for name in CORPORA:
        texts["en"].update(text for chunk in MessageReader([str(folder / name)]) for text in chunk.texts)
    for example in generate(SEED, 1):
        texts[example.language].add(example.text)
    found = {language: _ordinary_words(texts[language]) for language in sorted(texts)}
    return {language: words for language, words in found.items() if len(words) > _FEWEST_WORDS}


def _ordinary_words(texts: set[str]) -> list[str]:
    """A word that is always capitalised is taken for a name."""
    in_any_case: Counter[str] = Counter()
    in_small: Counter[str] = Counter()
    for text in texts:
        words = {word for word in _WORD.findall(text) if not _SPACELESS.search(word)}
        in_any_case.update({word.lower() for word in words})
        in_small.update(word for word in words if word == word.lower())
    kept = [word for word, count in in_small.items() if count > (len(word) < 6) and in_any_case[word] > 1]
    return sorted(
        (word for word in kept if word[1:] or word in "aiu" or not word.isascii()),
        key=lambda word: (-in_any_case[word], word),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the public training corpora")
    lines = (f"{name}: {' '.join(words)}\n" for name, words in lexicon(parser.parse_args().folder).items())
    (DATA / "lexicon.txt").write_text("".join(lines), encoding="utf-8")
    np.savez_compressed(
        DATA / "tables.npz",
        allow_pickle=False,
        suffixes=suffix_table(),
        visited=visited_table(),
        **character_tables(),
    )
