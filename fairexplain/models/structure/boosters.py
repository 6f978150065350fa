"""What the readers of LightGBM, XGBoost and CatBoost share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.structure.columns import Opaque, Outputs, Shape, bent
from fairexplain.models.structure.forms import Link, TreeSum

#: How many parsed models each reader keeps. The key is a model's whole serialized content, since
#: a booster can be updated or edited in place and has no other sign of that.
MOST_CACHED = 8
_MOST_CODES = 200_000_000  # bytes in the table of all sets of categories
_BY_NODE = ("feature", "threshold", "missing_goes_left", "left", "right", "value", "code_set")


@dataclass(frozen=True, eq=False)
class Boosted:
    """A booster's trees, and how its library turns what it is given into their inputs."""

    form: TreeSum
    link: Link
    encode: Callable[[Any], np.ndarray]
    #: The inputs that may be codes of categories, and so follow no order.
    coded: Collection[int]

    def outputs(self, inputs: Outputs) -> Outputs:
        shapes = (Shape.ANY if k in self.coded else Shape.MONOTONE for k in range(len(inputs)))
        return [bent([x], shape)[0] for x, shape in zip(inputs, shapes, strict=True)]


def code_table(sets: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
    """``left_codes`` from each split's list of the codes that go left."""
    codes = np.concatenate([np.zeros(0, dtype=int), *sets]).astype(int)
    width = int(codes.max(initial=0)) + 1
    if len(sets) * width > _MOST_CODES:
        raise Opaque("its categories have codes too large to list")
    table = np.zeros((len(sets), width), dtype=bool)
    table[np.repeat(np.arange(len(sets)), [len(each) for each in sets]), codes] = True
    return table


def with_missing_band(form: TreeSum, nodes: np.ndarray, low: float, high: float) -> TreeSum:
    """The same trees, in which the ``nodes`` of a mask treat ``low`` to ``high`` as missing.

    Where a node would send some of that band the other way, two more nodes pick it out again.
    """
    is_astray = np.where(form.missing_goes_left, form.threshold < high, form.threshold >= low)
    nodes = nodes & (form.feature >= 0) & (is_astray | (form.code_set >= 0))
    copies = 1 + 2 * nodes
    places = np.cumsum(copies) - copies
    new = {name: np.repeat(getattr(form, name), copies, axis=0) for name in _BY_NODE}
    left, right = new["left"], new["right"] = places[new["left"]], places[new["right"]]
    split, by_default = places[nodes], form.missing_goes_left[nodes]
    below, within = split + 1, split + 2
    default = np.where(by_default, left[split], right[split])
    other = np.where(by_default, right[split], left[split])
    left[split], right[split] = np.where(by_default, [default, below], [below, default])
    left[below], right[below], left[within], right[within] = other, within, default, other
    new["threshold"][below] = np.nextafter(form.dtype(low), form.dtype(-np.inf))
    new["threshold"][within] = high
    new["code_set"][below] = new["code_set"][within] = -1
    return replace(form, roots=places[form.roots], **new)


def matrix_of(frame: pd.DataFrame, levels: Mapping[int, Any], dtype: type) -> np.ndarray:
    """Each column cast on its own. Those in ``levels`` give their codes, or else NaN."""
    x: np.ndarray = np.empty(frame.shape, dtype, order="F")
    for place, (_, column) in enumerate(frame.items()):
        if place in levels:
            codes = codes_of(column, levels[place])
            x[:, place] = np.where(codes < 0, np.nan, codes)
        elif isinstance(column.dtype, np.dtype):
            x[:, place] = column.to_numpy()
        else:
            x[:, place] = column.to_numpy(dtype, na_value=np.nan)
    return x


def codes_of(column: pd.Series, levels: Sequence[Any] | None) -> np.ndarray:
    """A categorical's places among ``levels``, or -1. With no levels, its own codes."""
    own: Any = column.array
    if levels is None or own.categories.tolist() == list(levels):
        return own.codes
    return own.set_categories(levels).codes


def categorical_in(frame: pd.DataFrame) -> list[int]:
    return [k for k, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
