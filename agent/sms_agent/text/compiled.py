"""How functions become machine code.

Compiled code allocates nothing and works on signed 64-bit integers throughout.
"""

import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Array: TypeAlias = Any  # a NumPy array, as compiled code sees it
Record: TypeAlias = Any  # one element of a structured array, passed by reference
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, which would cost more than the work itself.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


wide = cast(Callable[[Any], int], np.int64)  # Numba's int() keeps a narrower or unsigned type


def constants(values: Iterable[int]) -> list[int]:
    """Numba compiles a function anew for each plain integer constant that it is given, but not for these."""
    return [wide(value) for value in values]


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small function into each of its callers."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def portable(function: Function) -> Function:
    """Like `inlined`, but Python can call it too, and then runs it as written."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes 0.4 s and which this code does not need."""
        with self._guard_against_spurious_io_errors():
            if cached := self._load_overload(signature, context):
                return cached
        _announce_compiling()
        return None


@cache
def _announce_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(
            "Compiling the filter for this machine. It happens once, and takes under a minute.",
            file=sys.stderr,
        )


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba checks only the function's own file for changes, so the name carries all that it may call.
    function.__qualname__ += f"_{_sources_checksum():08x}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write: compile at each start
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@cache
def _sources_checksum() -> int:
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("text/*.py"), *package.glob("model/*.py")])
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))
