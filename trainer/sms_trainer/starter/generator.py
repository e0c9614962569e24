"""Fills the model-written, model-labelled templates to make the starter model's corpus.

`templates/<language>/{ham,spam}-<topic>.txt` hold one template a line. Lines that start with `#` are comments,
and `# region: us uk` names the regions that the templates below it are filled for. In a template:

    {a|b|c}             one of the choices, which may be empty or hold slots
    {amt}               an entry of that list in a `fillers.toml`: the region's, the language's or the common one
    {bank}              a brand of that sector, the same one throughout the message
    {domain} {stem}     the message's brand as a domain, and as a single word; {typo} misspells the word
    {abbr}              that word cut down to its consonants, as in a brand's own short domain
    {d6} {a6} {A6} {x6} six digits; small letters; capitals and digits; letters of both cases and digits
    {1-28} {01-28}      a number in that range; the second form is padded with zeros
    \\n                  a line break

A message's brand is its first brand slot, or else the first known brand it names, or else a small business.
"""

import random
import re
import string
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
_SLOT = re.compile(r"\{([^{}]*)\}")
_RUN = re.compile(r"([daAx])(\d+)")
_RANGE = re.compile(r"(\d+)-(\d+)")
_ALPHABETS = {
    "d": string.digits,
    "a": string.ascii_lowercase,
    "A": string.ascii_uppercase + string.digits * 2,
    "x": string.ascii_letters + string.digits,
}


@dataclass(frozen=True)
class Example:
    """One message. Examples that share a `template` number are near copies of each other."""

    text: str
    spam: bool
    topic: str
    language: str
    template: int


@dataclass(frozen=True)
class _Region:
    lists: dict[str, list[str]]
    brands: dict[str, list[str]]
    named: dict[str, str]


@cache
def _region(language: str, name: str) -> _Region:
    common, own = (
        tomllib.loads((folder / "fillers.toml").read_text(encoding="utf-8"))
        for folder in (_HERE, _HERE / "templates" / language)
    )

    def merged(table: str) -> dict[str, list[str]]:
        rows = common["common"][table] | own.get("common", {}).get(table, {}) | own[name].get(table, {})
        return {key: [entry.strip() for entry in row.split(";")] for key, row in rows.items()}

    brands = merged("brands")
    named = {entry.partition("=")[0]: entry for row in brands.values() for entry in row if "=" in entry}
    return _Region(merged("lists"), brands, named)


class _Message:
    """The choices made for one copy of a template."""

    def __init__(self, rng: random.Random, region: _Region, template: str) -> None:
        self._rng = rng
        self._region = region
        sector = next((slot for slot in _SLOT.findall(template) if slot in region.brands), None)
        named = [(at, -len(name), name) for name in region.named if (at := template.find(name)) >= 0]
        spelt_out = sector is None and named
        entry = region.named[min(named)[2]] if spelt_out else self._pick(region.brands[sector or "biz"])
        self._bound: dict[str, str] = {}
        name, _, domains = self.fill(entry).partition("=")
        words = re.findall(r"[a-z0-9]+", name.lower().replace("'", "").replace("&", ""))
        if len("".join(words)) < 2:  # a name in another script
            words = [domains.partition(".")[0] or self.fill("{coined}").lower()]
        stem = "".join(words)
        domains = domains or self._pick(["", "", "", "-"]).join(words) + self.fill(".{tld}")
        at = 1 + self._below(len(stem) - 1)
        self._bound = {
            sector or "biz": name,
            "domain": self._pick(domains.split()),
            "stem": stem,
            "abbr": (stem[0] + re.sub("[aeiou]", "", stem[1:]))[:5],
            "typo": stem[:at] + self._pick(["", stem[at] * 2, "l", "i", "s" + stem[at]]) + stem[at + 1 :],
        }

    def fill(self, text: str) -> str:
        count = 1
        while count:  # Innermost slots first, until none is left.
            text, count = _SLOT.subn(lambda match: self._slot(match[1]), text)
        return text

    def _slot(self, slot: str) -> str:
        if "|" in slot:
            return self._pick(slot.split("|"))
        if slot in self._bound:
            return self._bound[slot]
        if run := _RUN.fullmatch(slot):
            return "".join(self._pick(_ALPHABETS[run[1]]) for _ in range(int(run[2])))
        if span := _RANGE.fullmatch(slot):
            low, high = int(span[1]), int(span[2])
            return str(low + self._below(high - low + 1)).zfill(len(span[1]))
        if slot in self._region.brands:
            return self._pick(self._region.brands[slot]).partition("=")[0]
        return self._pick(self._region.lists[slot])

    def _below(self, limit: int) -> int:
        # random() is the only method whose sequence Python promises to keep across versions.
        return int(self._rng.random() * limit)

    def _pick(self, choices: Sequence[str]) -> str:
        return choices[self._below(len(choices))]


def _templates() -> Iterator[tuple[Path, list[str], str]]:
    for path in sorted((_HERE / "templates").glob("*/*.txt"), key=Path.as_posix):
        regions: list[str] = []
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("# region:"):
                regions = line.split()[2:]
            elif line.strip() and not line.startswith("#"):
                if not regions:
                    raise ValueError(f"{path.name}: a '# region:' line must come before the first template")
                yield path, regions, line


def generate(seed: int, copies: int, languages: Sequence[str] = ()) -> Iterator[Example]:
    """Yield `copies` fillings of each template, of `languages` if given. Editing one changes no other's texts."""
    for number, (path, regions, template) in enumerate(_templates()):
        topic, language = path.stem, path.parent.name
        if languages and language not in languages:
            continue
        rng = random.Random()
        rng.seed(f"{seed} {template}", version=2)
        first = int(rng.random() * len(regions))
        for copy in range(copies):
            region = _region(language, regions[(first + copy) % len(regions)])
            text = _Message(rng, region, template).fill(template)
            yield Example(
                text.replace("\\n", "\n").strip(), topic.startswith("spam-"), topic, language, number
            )
