"""Plain files of domains, link paths and callback numbers, kept as sorted hashes."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from sms_agent.machine import Array
from sms_agent.text.columns import Facts
from sms_agent.text.knowledge import domain_key
from sms_agent.text.reading import whole_characters

NUMBER = re.compile(r"\+?\(?[0-9](?:[ ().-]{0,2}[0-9]){4,16}")

_LINE = re.compile(
    r"(?i)(?:https?://)?(?:\*\.|www\.(?=[^/]*\.))?((?:[\w-]{1,63}\.){1,7}[\w-]{2,63})\.?(/\S*)?"
)
_PATH = re.compile(r"[^\s#]*")
_SIGNIFICANT = 9  # the last digits, which a number's national and international forms share


class BlockLists:
    def __init__(self, files: Sequence[Path]) -> None:
        self.files, self.bad_lines = tuple(files), 0
        domains, paths, path_hosts, numbers = (array("q") for _ in range(4))
        for line in _entries(files):
            if NUMBER.fullmatch(line):
                numbers.append(number_key(line))
            elif not (link := _LINE.fullmatch(line)) or not (host := ascii_host(link[1])):
                self.bad_lines += 1
            elif path := _trimmed(link[2] or ""):
                path_hosts.append(key := domain_key(host))
                paths.append(key ^ domain_key(path))
            else:
                domains.append(domain_key(host))
        self.domains, self.paths, self.path_hosts, self.numbers = (
            np.sort(np.array(keys, np.int64)) for keys in (domains, paths, path_hosts, numbers)
        )

    def __len__(self) -> int:
        return len(self.domains) + len(self.paths) + len(self.numbers)

    def listed(self, facts: Facts, text_at: Callable[[int], str]) -> Array:
        """Which texts have a listed link or number. A forged host counts as what it imitates, too."""
        hosts, listed = facts.hosts, np.zeros(len(facts.texts), bool)
        in_dns, encoded = (
            dns_keys(hosts, text_at),
            lru_cache(1)(lambda row: whole_characters(text_at(row)).encode()),
        )
        for places, keys in (hosts, in_dns), (forged := hosts[hosts["forged"]], forged["key"]):
            listed[places["text"][among(self.domains, keys)]] = True
            on_path = among(self.path_hosts, keys)
            for key, (row, end) in zip(
                keys[on_path].tolist(), places[on_path][["text", "end"]].tolist(), strict=True
            ):
                listed[row] |= self._has_path(key, encoded(row)[end:].decode(errors="ignore"))
        if len(self.numbers):
            rows = np.flatnonzero(facts.texts["has_phone"]).tolist()
            found = [(row, number_key(number)) for row in rows for number in NUMBER.findall(text_at(row))]
            owners, keys = np.array(found, np.int64).reshape(-1, 2).T
            listed[owners[among(self.numbers, keys)]] = True
        return listed

    def _has_path(self, host_key: int, after_host: str) -> bool:
        """Whether the path, or a folder that it is in, is listed."""
        path = _trimmed(after_host)
        ends = [found.start() for found in re.finditer(r"[/?&]|$", path)][1:17]
        return bool(
            among(self.paths, np.array([host_key ^ domain_key(path[:end]) for end in ends], "i8")).any()
        )


def ascii_host(host: str) -> str:
    """As the DNS has it; empty if it is no host name."""
    try:
        return host.lower() if host.isascii() else host.encode("idna").decode().lower()
    except UnicodeError:
        return ""


def dns_keys(hosts: Array, text_at: Callable[[int], str]) -> Array:
    """A key for each row of `text.columns.HOST`, by which `bücher.de` is not `bucher.de`."""
    keys, encoded = hosts["key"].copy(), lru_cache(1)(lambda row: whole_characters(text_at(row)).encode())
    for number in np.flatnonzero(hosts["respelt"]).tolist():  # rare
        row, start, end = hosts[["text", "start", "end"]][number].item()
        keys[number] = domain_key(ascii_host(encoded(row)[start:end].decode(errors="ignore")))
    return keys


def number_key(written: str) -> int:
    return int("1" + re.sub(r"[^0-9]", "", written)[-_SIGNIFICANT:])


def among(ordered: Array, keys: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return np.asarray(ordered[np.searchsorted(ordered, keys) % len(ordered)] == keys)


def _trimmed(path: str) -> str:
    return _PATH.findall(path)[0].rstrip("/.,;:!?)\"'")  # type: ignore[no-any-return]


def _entries(files: Sequence[Path]) -> Iterator[str]:
    for file in files:
        with file.open(encoding="utf-8-sig", errors="replace") as lines:
            yield from (entry for line in lines if (entry := line.partition("#")[0].strip()))
