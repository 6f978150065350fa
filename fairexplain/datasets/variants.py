"""Counterfactual variants: the same person with other sensitive values."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, listed
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import Derived, derived_in, moved_by, recompute_derived
from fairexplain.datasets.groups import BANDS, is_banded
from fairexplain.datasets.joining import HOW_TO_JOIN
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing, require_known, require_type

#: Every combination costs one more pass of the model over every row.
MOST_COMBINATIONS = 256
#: An audit tries more of them while that makes no more rows than this, and otherwise draws some.
_MOST_IN_AN_AUDIT, _MOST_ROWS, _DRAWN = 1024, 5_000_000, 120


@dataclass(frozen=True)
class Variants:
    """Every combination of a few values in each of some columns."""

    columns: tuple[str, ...]
    values: tuple[tuple[Level, ...], ...]
    #: The share of the reference rows in, or for numbers nearest to, each combination.
    weights: tuple[float, ...]
    #: A proxy swap: only people who hold one of the values have variants.
    swap: bool = False
    #: Where only some combinations are tried: for each, the places of its values.
    drawn: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        sensitive: Sequence[str],
        *,
        proxy: Mapping[str, Sequence[Level]] | None = None,
        values: Mapping[str, Sequence[Level]] | None = None,
        seed: int | None = None,
    ) -> Variants:
        """The variants of the ``sensitive`` columns or, if given, of a ``proxy`` pair.

        Categories are tried at every level in ``frame``, and a numeric attribute at the middle
        of each quintile, unless ``values`` states what to try. Too many combinations are refused,
        unless there is a ``seed`` to draw some with.
        """
        if sensitive or not proxy:
            require_sensitive(frame, sensitive)
        require_type(values or {}, Mapping, "`values` must be a dict, such as {'age': [25, 65]}")
        require_known(values or {}, sensitive, "sensitive attribute in `values`")
        if proxy:
            tried = _proxy_pair(frame, sensitive, proxy)
        else:
            tried = {name: _tried(frame[name], (values or {}).get(name)) for name in sensitive}
        count = math.prod(map(len, tried.values()))
        if count > MOST_COMBINATIONS and seed is not None:
            if count > _MOST_IN_AN_AUDIT or count * len(frame) > _MOST_ROWS:
                return cls._draw(tried, seed)
        elif count > MOST_COMBINATIONS:
            sizes = ", ".join(f"{name!r} has {len(levels):,}" for name, levels in tried.items())
            raise FairexplainError(
                f"The sensitive values make {count:,} combinations ({sizes}), and the limit is "
                f"{MOST_COMBINATIONS}. Choose fewer attributes, or merge rare categories."
            )
        nearest = _combine(
            [_nearest(frame[name], tried[name]) for name in tried], [*tried.values()]
        )
        people = np.bincount(nearest[nearest >= 0], minlength=count)
        weights = people / people.sum() if people.any() else np.full(count, 1 / count)
        return cls(tuple(tried), tuple(tried.values()), tuple(weights.tolist()), bool(proxy))

    @classmethod
    def _draw(cls, tried: Mapping[str, tuple[Level, ...]], seed: int) -> Variants:
        """Draw combinations so that each of a column's values is in about as many of them."""
        sizes = [len(values) for values in tried.values()]
        random, turns = np.random.default_rng(seed), np.arange(max(_DRAWN, *sizes))
        places = np.column_stack([random.permutation(turns % size) for size in sizes])
        drawn = tuple(dict.fromkeys(map(tuple, places.tolist())))
        return cls(tuple(tried), tuple(tried.values()), (1 / len(drawn),) * len(drawn), drawn=drawn)

    @classmethod
    def none(cls) -> Variants:
        """With no column to change, a person has only the values that they have."""
        return cls((), (), (1.0,))

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def combinations(self) -> list[dict[str, Level]]:
        rows: Iterable[Iterable[Level]] = itertools.product(*self.values)
        if self.drawn:
            rows = (map(operator.getitem, self.values, places) for places in self.drawn)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def own(self, frame: pd.DataFrame) -> np.ndarray:
        """The position of each person's own combination, or -1 if it is not among them."""
        pairs = zip(self.columns, self.values, strict=True)
        places = [positions(frame[name], tried) for name, tried in pairs]
        if self.drawn:
            drawn = pd.MultiIndex.from_tuples(self.drawn)
            return drawn.get_indexer(pd.MultiIndex.from_arrays(places))
        return _combine(places, self.values)

    def affected(self, frame: pd.DataFrame) -> np.ndarray:
        """Who has variants at all: everyone, or in a swap those who hold one of the pair."""
        return self.own(frame) >= 0 if self.swap else np.ones(len(frame), dtype=bool)

    def apply(self, frame: pd.DataFrame, combination: Mapping[str, Level]) -> pd.DataFrame:
        """Copy the frame, giving the affected people ``combination``, in the same dtypes."""
        affected = self.affected(frame)
        changed = frame.copy(deep=False)
        for name, value in combination.items():
            changed[name] = _able_to_hold(frame[name], value).mask(affected, value)
        return changed

    @property
    def moved(self) -> tuple[str, ...]:
        """The columns that a variant changes."""
        return self.columns


@dataclass(frozen=True)
class VariantsWithDerived(Variants):
    """Variants that also recompute the columns that are derived from the varied ones."""

    derived: tuple[Derived, ...] = ()

    def apply(self, frame: pd.DataFrame, combination: Mapping[str, Level]) -> pd.DataFrame:
        return recompute_derived(super().apply(frame, combination), self.derived)

    @property
    def moved(self) -> tuple[str, ...]:
        return *self.columns, *(each.name for each in self.derived)


def with_derived(variants: Variants, data: Dataset) -> Variants:
    derived = moved_by(derived_in(data.frame, data.codebook), variants.columns)
    return VariantsWithDerived(**stored_form(variants), derived=derived) if derived else variants


def stored_form(variants: Variants) -> dict[str, Any]:
    return {each.name: getattr(variants, each.name) for each in fields(Variants)}


def require_sensitive(
    frame: pd.DataFrame, sensitive: Sequence[str], codebook: Codebook | None = None
) -> None:
    """With a ``codebook``, its estimated attributes can be among them."""
    if not len(sensitive):
        raise FairexplainError(
            "No sensitive attribute is chosen. Name at least one column, such as sex or age, "
            "that the decision should not depend on."
        )
    known = frame.columns if codebook is None else [*frame.columns, *codebook.estimated]
    require_known(sensitive, known, "sensitive column", HOW_TO_JOIN)
    if len(set(sensitive)) < len(sensitive):
        raise FairexplainError(f"A sensitive attribute is named twice in {listing(sensitive)}.")


def positions(
    values: pd.Series | Array, levels: Sequence[Level], match: Callable[..., list] | None = None
) -> np.ndarray:
    """Where each value stands among ``levels``, or -1. ``match`` respells values as levels."""
    array = values.array if isinstance(values, pd.Series) else values
    if isinstance(array, pd.Categorical):
        codes, distinct = array.codes, listed(array.categories)
    else:
        codes, found = pd.factorize(values)
        distinct = found.tolist()
    places = {level: place for place, level in enumerate(levels)}
    if match and not all(value in places for value in distinct):
        distinct = match(distinct, levels)
    return np.array([*(places.get(value, -1) for value in distinct), -1])[codes]


def _tried(column: pd.Series, stated: Sequence[Level] | None) -> tuple[Level, ...]:
    require_type(stated, Iterable | None, f"The values of {column.name!r} must be a list")
    tried: Sequence[Level]
    if stated is None and is_banded(column):
        distinct = column.dropna().to_numpy()
        middles = (np.arange(BANDS) + 0.5) / BANDS
        tried = np.quantile(distinct, middles, method="nearest").tolist()
        if len(set(tried)) == 1:  # one value holds nearly everyone
            tried = sorted([tried[0], distinct.min().item(), distinct.max().item()])
    elif stated is None:
        tried = levels_in(column)
    elif kind_of(column) == "numeric":
        numbers = pd.to_numeric(pd.Series(list(stated)), errors="coerce")
        if not np.isfinite(numbers).all():
            raise FairexplainError(f"{column.name!r} takes numbers, not {listing(stated)}.")
        tried = numbers.tolist()
    else:
        tried = [find_level(value, levels_in(column), repr(column.name)) for value in stated]
    if len(set(tried)) < 2:
        raise FairexplainError(
            f"{column.name!r} has only one value to try ({listing(set(tried)) or 'none'}), so no "
            "person can be compared with another version of themselves. Choose another column."
        )
    return tuple(dict.fromkeys(tried))


def _proxy_pair(
    frame: pd.DataFrame, sensitive: Sequence[str], proxy: Mapping[str, Sequence[Level]]
) -> dict[str, tuple[Level, ...]]:
    pairs = list(proxy.items()) if isinstance(proxy, Mapping) else []
    if len(pairs) != 1 or isinstance(pairs[0][1], str) or len(pairs[0][1]) != 2:
        raise FairexplainError(
            "A proxy is one column with two of its levels, such as "
            "{'relationship': ('Husband', 'Wife')}."
        )
    name, pair = pairs[0]
    require_known([name], [c for c in frame.columns if c not in sensitive], "proxy column")
    levels = levels_in(frame[name])
    return {name: _tried(frame[name], [find_level(level, levels, repr(name)) for level in pair])}


def _nearest(column: pd.Series, tried: Sequence[Level]) -> np.ndarray:
    if not is_banded(column) or column.dropna().isin(tried).all():
        return positions(column, tried)
    numbers = column.to_numpy(float, na_value=np.nan)
    nearest = np.abs(numbers[:, None] - np.array(tried, dtype=float)).argmin(axis=1)
    return np.where(np.isnan(numbers), -1, nearest)


def _combine(places: Sequence[np.ndarray], values: Sequence[Sequence[Level]]) -> np.ndarray:
    flat = np.ravel_multi_index(tuple(places), [len(tried) for tried in values], mode="clip")
    return np.where((np.array(places) >= 0).all(axis=0), flat, -1)


def _able_to_hold(column: pd.Series, value: Level) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column if value in column.cat.categories else column.cat.add_categories([value])
    if column.isna().all():  # a wholly missing column has an arbitrary dtype
        return column.astype(object if isinstance(value, str | bool) else float)
    is_fraction = isinstance(value, float) and not value.is_integer()
    return column.astype(float) if is_fraction and column.dtype.kind in "iu" else column
