"""How functions become machine code. Compiled code allocates nothing, and its integers are signed and 64 bits wide."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from sms_agent.machine.linking import AS_PART, AS_PROGRAM

type Array = Any  # a NumPy array, as compiled code sees it
type Record = Any  # one row of an array of `records`, passed by reference

# Without Numba's runtime there is no reference counting, which would cost more than the work itself.
# Sums of floats may be reordered, so that many can be added at once.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": {"reassoc", "nsz"}}


def records(fields: Sequence[Any]) -> np.dtype[Any]:
    """A type for arrays with named columns. A row's cells are its attributes, compiled or not."""
    if hidden := [field[0] for field in fields if hasattr(np.record, field[0])]:
        raise ValueError(f"NumPy's own attributes would hide the columns {hidden}")
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


def aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> Array:
    """They begin on a line of the processor's cache, so that no short row lies across two."""
    size = math.prod(shape) * kind.itemsize
    spare = np.zeros(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64 :][:size].view(kind).reshape(shape)


def aligned(array: Array) -> Array:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def joined(parts: Sequence[Array], kind: np.dtype[Any]) -> Array:
    """Arrays of records, end to end. NumPy would copy their columns one by one, which is far slower."""
    return (
        parts[0]
        if len(parts) == 1
        else np.frombuffer(bytearray().join(p.view("u1").data for p in parts), kind)
    )


def constants(values: Iterable[int]) -> list[int]:
    """Numba compiles a function anew for each plain integer constant that it is given, but not for these."""
    return [cast(int, np.int64(value)) for value in values]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function for compiled callers. Python can call it too, and then runs it as written."""
    return cast(Function, register_jitable(pipeline_class=AS_PART, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for a small function that is compiled into each of its callers."""
    return cast(Function, register_jitable(pipeline_class=AS_PART, forceinline=True, **_OPTIONS)(function))


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    if config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # hashes wrap around on purpose
    # Numba checks only the function's own file for changes, so the name carries all that it may call.
    function.__qualname__ += f"_{_checksum(function.__module__.startswith('sms_agent.text')):08x}"
    compiled = njit(pipeline_class=AS_PROGRAM, **_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write: compile at each start
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@cache
def _checksum(is_reading: bool) -> int:
    """Reading calls nothing of the model's, so a change to the model spares it its long compilation."""
    folders = ("machine", "text") if is_reading else ("machine", "text", "model")
    sources = [path for name in folders for path in sorted((Path(__file__).parents[1] / name).glob("*.py"))]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes 0.4 s and which this code does not need."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
