"""Traversing a fitted estimator's object graph: its steps, its trees, and their parts."""

from __future__ import annotations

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
