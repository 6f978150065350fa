"""A snapshot of a user's live objects, which shows whether any was refitted or edited in place.

A proof from an outdated reading would be false, so nothing is sampled or summed: a snapshot holds
every byte of the objects' pickle. It is only compared, and never loaded.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.models.forms import library_name

#: Objects of these libraries act by their state alone. Other code may read a global, or a file.
_LIBRARIES = {
    *("builtins", "collections", "copyreg", "datetime", "functools", "zoneinfo"),
    *("numpy", "pandas", "pyarrow", "scipy"),
    *("sklearn", "_loss", "lightgbm", "xgboost", "catboost", "interpret", "fairexplain"),
    *("optbinning", "category_encoders", "imblearn"),
}
#: The pickles of these leave out a method that was replaced on one object.
_HIDING_PATCHES = {"catboost", "fairexplain"}
_MOST_BYTES = 64_000_000


@dataclass(frozen=True)
class Snapshot:
    """The parts of a pickle. Its arrays are the objects' own memory, so only a copy can be kept."""

    parts: Sequence[bytes | bytearray | memoryview]

    def __copy__(self) -> Snapshot:
        # A bytearray is compared with a view in one call, and bytes would be so one by one.
        return Snapshot([bytearray(part) for part in self.parts])


def take_snapshot(objects: Any) -> Snapshot | None:
    """Equal snapshots mean equal behavior. ``None`` if that cannot be told, or they are too big."""
    stream, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
    pickler = _Pickler(stream, protocol=5, buffer_callback=arrays.append)
    pickler.steps = []
    try:
        pickler.dump(objects)
    except Exception:  # pickling runs other libraries' code, which may raise anything
        return None
    parts: list[Any] = [stream.getvalue(), *(each.raw() for each in arrays)]
    if sum(map(len, parts)) > _MOST_BYTES:
        return None
    return Snapshot([repr(pickler.steps).encode(), *parts])


class _Pickler(pickle.Pickler):
    """Refuses whatever could change without a change in its pickle."""

    #: The identity of each estimator. A reading calls those very objects, and not their equals.
    steps: list[int]

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is np.ndarray:
            return NotImplemented
        library = (getattr(thing, "__module__", None) or type(thing).__module__).partition(".")[0]
        if library not in _LIBRARIES:
            raise pickle.PicklingError(f"The code of {library} is unknown.")
        if hasattr(type(thing), "fit"):
            if library in _HIDING_PATCHES and library_name(thing, library) is None:
                raise pickle.PicklingError("A method was replaced.")
            self.steps.append(id(thing))
        return NotImplemented
