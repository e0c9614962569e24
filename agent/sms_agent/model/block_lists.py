"""Plain files of domains, link paths and callback numbers, kept as sorted hashes."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sms_agent.machine import Array
from sms_agent.text.knowledge import domain_key

NUMBER = re.compile(r"\+?\(?[0-9](?:[ ().-]{0,2}[0-9]){4,16}")

_LINE = re.compile(
    r"(?i)(?:https?://)?(?:\*\.|www\.(?=[^/]*\.))?((?:[\w-]{1,63}\.){1,7}[\w-]{2,63})\.?(/\S*)?"
)
_PATH = re.compile(r"[^\s#]*")
_SIGNIFICANT = 9  # the last digits, which a number's national and international forms share


class BlockLists:
    """`ascii_host` gives a host name as the DNS has it."""

    def __init__(self, files: Sequence[Path], ascii_host: Callable[[str], str]) -> None:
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

    def has_path(self, host_key: int, after_host: str) -> bool:
        """Whether the path, or a folder that it is in, is listed."""
        path = _trimmed(after_host)
        ends = [found.start() for found in re.finditer(r"[/?&]|$", path)][1:17]
        return bool(
            among(self.paths, np.array([host_key ^ domain_key(path[:end]) for end in ends], "i8")).any()
        )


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
