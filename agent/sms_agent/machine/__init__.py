"""All that knows about Numba's insides or the processor. The rest of the package is ordinary Python.

With `NUMBA_DISABLE_JIT=1` nothing is compiled, and the same source runs as written, under a debugger if you like.
"""

from sms_agent.machine.compiling import (
    Array,
    Record,
    aligned,
    aligned_zeros,
    constants,
    entry,
    inlined,
    joined,
    kernel,
    records,
)
from sms_agent.machine.instructions import (
    ROW_WIDTH,
    add,
    at_index,
    bit_count,
    bytes_between,
    largest,
    load8,
    log32,
    prefetch,
    rotate32,
    shift_right,
    store8,
    sum_rows,
    times32,
    trailing_zeros,
    wide,
)

__all__ = [
    "ROW_WIDTH",
    "Array",
    "Record",
    "add",
    "aligned",
    "aligned_zeros",
    "at_index",
    "bit_count",
    "bytes_between",
    "constants",
    "entry",
    "inlined",
    "joined",
    "kernel",
    "largest",
    "load8",
    "log32",
    "prefetch",
    "records",
    "rotate32",
    "shift_right",
    "store8",
    "sum_rows",
    "times32",
    "trailing_zeros",
    "wide",
]
