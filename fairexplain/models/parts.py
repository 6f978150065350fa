"""Looking inside a fitted estimator: its steps, its trees, and the categories that it knows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, levels_in


def parts_of(estimator: Any) -> Iterator[Any]:
    """The estimator, and every object that its attributes lead to, once each."""
    seen: set[int] = set()
    waiting = [estimator]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, str | int | float | type):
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
        if isinstance(attributes := getattr(part, "__dict__", None), dict):
            waiting.extend(attributes.values())


def unseen_levels(estimator: Any, frame: pd.DataFrame) -> dict[str, list[Level]]:
    """The values in ``frame`` that the estimator's scikit-learn encoders were not fitted on.

    An encoder that ignores unknown values scores such rows without complaint, and wrongly if
    the cause is only another spelling.
    """
    if not hasattr(estimator, "get_params"):
        return {}
    unseen = {}
    for part in parts_of(estimator):
        fitted = getattr(part, "__dict__", {})
        names, categories = fitted.get("feature_names_in_", ()), fitted.get("categories_", ())
        for name, known in zip(names, categories, strict=False):
            if name in frame:
                unseen[name] = sorted(set(levels_in(frame[name])) - set(known), key=str)
    return {name: levels for name, levels in unseen.items() if levels}
