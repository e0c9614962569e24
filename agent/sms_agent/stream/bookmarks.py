"""What a commit says of a partition in which some records wait while later ones are decided."""

import base64
import json
import zlib
from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import NamedTuple

LONGEST = 3700  # characters; a broker takes 4,096 with an offset, and the agent's own note needs the rest


class Bookmark(NamedTuple):
    """Every record before `read` is decided, but for those at `waiting` and the later ones of their keys."""

    read: int
    waiting: Collection[int]

    def __str__(self) -> str:
        steps = [later - earlier for earlier, later in pairwise([0, *sorted(self.waiting), self.read])]
        return base64.b64encode(zlib.compress(" ".join(map(str, steps)).encode())).decode()

    def added_to(self, note: str) -> str:
        return json.dumps(json.loads(note or "{}") | {"bookmark": str(self)})

    @classmethod
    def found_in(cls, note: str) -> Bookmark | None:
        try:
            steps = zlib.decompress(base64.b64decode(json.loads(note)["bookmark"])).split()
            *waiting, read = accumulate(map(int, steps))
        except ValueError, LookupError, TypeError, zlib.error:  # anyone may commit any note
            return None
        return cls(read, frozenset(waiting))
