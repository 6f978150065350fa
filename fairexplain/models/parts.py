"""Traversing a fitted estimator's object graph: its steps, its trees, and their parts."""

from __future__ import annotations

from collections import UserList
from collections.abc import Iterator, Mapping
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np


def parts_of(estimator: Any) -> Iterator[Any]:
    """The estimator, and every object that its attributes lead to, once each.

    A formula keeps its caller's variables, and the modules among them lead everywhere.
    """
    seen: set[int] = set()
    waiting = [estimator]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, str | int | float | type | ModuleType):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, Mapping):
            waiting.extend(part.values())
        elif isinstance(part, list | tuple | set):
            waiting.extend(part)
        elif isinstance(part, np.ndarray) and part.dtype == object:
            waiting.extend(part.flat)
        elif isinstance(part, partial):
            waiting.extend([part.func, part.args, part.keywords])
        attributes = getattr(part, "__dict__", None)
        if isinstance(attributes, dict):
            waiting.extend(attributes.values())


def places_read(transformer: Any, columns: Any) -> list[int]:
    """The positions of an entry's ``columns`` in a ``ColumnTransformer``'s ``transformers_``."""
    names = list(getattr(transformer, "feature_names_in_", ()))
    places = np.arange(transformer.n_features_in_)
    if isinstance(columns, slice):
        if isinstance(columns.start, str) or isinstance(columns.stop, str):  # both ends count
            start = None if columns.start is None else names.index(columns.start)
            columns = slice(start, None if columns.stop is None else names.index(columns.stop) + 1)
        return places[columns].tolist()
    if isinstance(columns, UserList):  # the remainder in version 1.6, which warns as it is read
        columns = columns.data
    chosen = np.atleast_1d(columns).tolist()
    if all(isinstance(each, str) for each in chosen):
        by_name = {name: place for place, name in enumerate(names)}
        return [by_name[name] for name in chosen]
    return places[chosen].tolist()


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]
