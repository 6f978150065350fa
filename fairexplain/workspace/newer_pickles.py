"""Reading what was pickled under pandas 3 and NumPy 2 with their predecessors.

Both libraries read their own earlier pickles, but neither reads a later one.
"""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np
import pandas as pd


class NewerUnpickler(pickle.Unpickler):
    """Gives text as objects, as pandas 2 holds it, and all else as it was."""

    def find_class(self, module: str, name: str) -> Any:
        if np.__version__.startswith("1."):
            module = module.replace("numpy._core", "numpy.core")
        found = super().find_class(module, name)
        if found is pd.StringDtype or found is pd.arrays.ArrowStringArray:
            return _Text
        if name == "_new_Index":
            return lambda kind, parts: found(kind, {k: _unwrap(v) for k, v in parts.items()})
        if name == "_unpickle_block":  # a block of objects has a row for each column
            return lambda values, *rest: found(_unwrap(values, (1, -1)), *rest)
        if name == "__pyx_unpickle_NDArrayBacked":
            return _new_array
        return found


class _Text:
    """Stands in for an array of text, and for its dtype."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.values = state["_pa_array"].to_pandas().to_numpy(object, na_value=np.nan)


def _unwrap(values: Any, shape: tuple[int, ...] = (-1,)) -> Any:
    return values.values.reshape(shape) if isinstance(values, _Text) else values


def _new_array(kind: Any, *_: object) -> Any:
    """An empty array of categories or times, which takes a state that lacks its attributes."""

    class Unfilled(kind):
        def __setstate__(self, state: tuple[Any, ...]) -> None:
            self.__class__ = kind
            kind.__setstate__(self, (*state, {})[:3])

    return kind.__new__(Unfilled)
