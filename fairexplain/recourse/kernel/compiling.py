"""Compiling with numba: once for each version of the kernel, with the result kept on disk."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from fairexplain.jit import Function, cached_jit

Flags = Annotated[np.ndarray, types.boolean[::1]]
FlagTable = Annotated[np.ndarray, types.boolean[:, ::1]]
Floats = Annotated[np.ndarray, types.float64[::1]]
FloatTable = Annotated[np.ndarray, types.float64[:, ::1]]
Ints = Annotated[np.ndarray, types.int64[::1]]
IntTable = Annotated[np.ndarray, types.int64[:, ::1]]
Boxes = Annotated[np.ndarray, types.int64[:, :, ::1]]
#: A place in an array. It has no sign, which spares each use the check for a negative one.
Index = Annotated[int, types.uint32]

_INTERNAL = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
#: A call would copy every field of every array in its arguments.
_UNCOUNTED = {**_INTERNAL, "_nrt": False, "forceinline": True}
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCE).hexdigest()[:12]


def entry(function: Function) -> Function:
    """A function that Python calls. It is compiled on import, for the types of its annotations."""
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(numba_type(hint) for name, hint in hints.items() if name != "return")
    # numba notices a change to a cached function's own file, but not to what it calls.
    function.__qualname__ += f"_{_VERSION}"
    return cached_jit(function, signature, error_model="numpy")


def compiled(function: Function) -> Function:
    """A function that only compiled code calls, and that is cached as part of its callers.

    It may make no array. Counting references to the arrays in its arguments would take most of
    its time, so that is turned off. So only its like may call one that returns views of arrays.
    """
    return numba.njit(function, **_UNCOUNTED)


def vectorized(function: Function) -> Function:
    """Likewise, and it may add up floats in any order."""
    return numba.njit(function, fastmath={"reassoc", "contract"}, **_UNCOUNTED)


def allocating(function: Function) -> Function:
    """A function that only compiled code calls, and that may make arrays."""
    return numba.njit(function, _nrt=True, **_INTERNAL)


@cache
def dtype_of(record: type) -> np.dtype:
    """The structured type whose fields are the annotations of a class."""
    hints = get_type_hints(record, include_extras=True)
    fields = [(name, as_dtype(numba_type(hint))) for name, hint in hints.items()]
    return np.dtype(fields, align=True)


def numba_type(hint: Any) -> Any:
    """The type of one of the arrays above, a number, a named tuple or a typed list.

    An array that is annotated with a class holds one record of that class in each place.
    """
    if get_origin(hint) is Annotated:
        kind = get_args(hint)[1]
        return kind if isinstance(kind, types.Type) else numba.from_dtype(dtype_of(kind))[::1]
    if get_origin(hint) is list:
        return types.ListType(numba_type(get_args(hint)[0]))
    if issubclass(hint, tuple):
        fields = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([*map(numba_type, fields)], hint)
    return numba.typeof(hint())
