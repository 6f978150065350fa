"""What the readers of LightGBM, XGBoost, CatBoost and InterpretML share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import array_in, dtypes_of
from fairexplain.models.forms import Link, TreeSum
from fairexplain.models.structure.columns import Opaque, Outputs, Shape, bent

_MOST_CACHED = 8
_MOST_CODES = 200_000_000  # bytes in the table of all sets of categories
_BY_NODE = ("feature", "threshold", "missing_goes_left", "left", "right", "value", "code_set")
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True, eq=False)
class Boosted:
    """A booster's trees, and how its library turns what it is given into their inputs."""

    form: TreeSum
    link: Link
    encode: Callable[[Any], np.ndarray]
    #: The inputs that may be codes of categories, and so follow no order.
    coded: Collection[int]
    #: The probability at which its own ``predict`` turns to the second class, if it keeps one.
    threshold: float | None = None

    def outputs(self, inputs: Outputs) -> Outputs:
        if len(inputs) != self.form.inputs:
            raise Opaque("it was fitted on other columns")
        shapes = (Shape.ANY if k in self.coded else Shape.MONOTONE for k in range(len(inputs)))
        return [bent([x], shape)[0] for x, shape in zip(inputs, shapes, strict=True)]


def cached(content: Hashable, parse: Callable[[], _Parsed]) -> _Parsed:
    """What ``parse`` gives or refuses, once for each of the last few contents.

    The key is a model's content, since a booster can be updated or edited in place.
    """
    if not (slot := _slot(content)):
        try:
            slot.append(parse())
        except Opaque as reason:
            slot.append(Opaque(*reason.args))  # without the traceback, which holds the model
        except (KeyError, ValueError) as error:
            raise Opaque("it is stored in a way that is not read") from error
    if isinstance(slot[0], Opaque):
        raise Opaque(*slot[0].args)
    return slot[0]


@lru_cache(_MOST_CACHED)
def _slot(content: Hashable) -> list[Any]:
    return []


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
    new: dict[str, Any] = {
        name: np.repeat(getattr(form, name), copies, axis=0) for name in _BY_NODE
    }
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


def frame_in_order(given: Any, names: Sequence[str]) -> pd.DataFrame:
    """What a model is given, as a frame. The model goes by ``names``, and its trees by position."""
    if not isinstance(given, pd.DataFrame):
        return pd.DataFrame(given.toarray() if hasattr(given, "toarray") else given)
    pairs = zip(map(str, given), names, strict=True)
    if any(name != own and name in names for name, own in pairs):
        raise Opaque("it is given its columns in another order")
    return given


def matrix_of(
    frame: Any, codes: Mapping[int, Any], dtype: type, unread: Collection[int] = ()
) -> np.ndarray:
    """Each column cast on its own. ``codes`` has those of each categorical's levels, or -1."""
    dtypes = {place: each for place, each in enumerate(dtypes_of(frame)) if place not in unread}
    plain = [k for k, each in dtypes.items() if isinstance(each, np.dtype) and each.kind in "fiub"]
    if len(plain) == frame.shape[1]:
        return frame.to_numpy(dtype, copy=True)
    x: np.ndarray = np.zeros(frame.shape, dtype, order="F")
    x[:, plain] = frame.take(plain, axis=1).to_numpy(dtype)
    for place in dtypes.keys() - plain:
        values: Any = array_in(frame.iloc[:, place])
        if place in codes:
            table = np.append(codes[place], -1)
            values = np.where(table < 0, np.nan, table)[values.codes]
        elif not isinstance(values, np.ndarray):
            values = values.to_numpy(dtype, na_value=np.nan)
        x[:, place] = values
    return x


def categories_in(frame: pd.DataFrame) -> dict[int, pd.Index]:
    """The levels of each categorical column, by position."""
    dtypes = enumerate(frame.dtypes.tolist())
    return {k: each.categories for k, each in dtypes if isinstance(each, pd.CategoricalDtype)}
