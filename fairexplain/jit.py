"""numba's compiler, with its result kept on disk wherever a folder can be written to."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function, signature: Any = None, **options: Any) -> Function:
    """Compiled now for a ``signature``, or else at the first call. It releases the GIL."""
    try:
        return numba.njit(signature, cache=True, nogil=True, **options)(function)
    except RuntimeError:  # no folder can be written to
        return numba.njit(signature, nogil=True, **options)(function)
