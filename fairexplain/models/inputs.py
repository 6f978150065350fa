"""From the data's rows to the columns, cells and dtypes that an estimator was fitted on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import array_in, dtypes_of, listed
from fairexplain.datasets.spellings import plain_cell
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.models.adapters import Adapter
from fairexplain.models.base import require_features, spelled
from fairexplain.models.dtypes import Categories, Fitted, Levels, Numbers, meant
from fairexplain.models.ranges import Range

T = TypeVar("T")

#: What the numbers of a column are multiplied by, if it is given as one of these.
FACTORS = {"fraction": 0.01, "percentage": 100.0}
GIVEN_AS = ("written", "read", *FACTORS)
_MOST_PLANS = 32


@dataclass(frozen=True)
class Cells:
    """What a model is given in place of the values that were read, as ``match_cells`` finds it."""

    #: By a column's name as text, the cell for each value. ``None`` is a missing value.
    values: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    #: For a model that records no dtypes: whether it takes categories as plain text and numbers,
    #: and names such as "3" as integers.
    plain: bool = False
    numbered: bool = False
    #: For a column that it takes in two forms with different answers, one value and its cell.
    unsettled: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    #: For a column with no record of its cells, levels of the model that reading makes one.
    merged: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def from_plain(cls, stored: Mapping[str, Any]) -> Cells:
        values = {name: dict(pairs) for name, pairs in stored.get("values", {}).items()}
        return cls(**{**stored, "values": values})

    def as_plain(self) -> dict[str, Any]:
        """Its fields that are set, as JSON can hold them."""
        values = {name: [*map(list, each.items())] for name, each in self.values.items()}
        return {name: each for name, each in (vars(self) | {"values": values}).items() if each}


@dataclass(frozen=True, eq=False)
class _Plan:
    """What to do with any frame that has certain columns and dtypes."""

    #: Where each input is in the frame, or -1 for an absent one that is not read.
    positions: np.ndarray
    #: Whether those are the frame's own columns, in its own order.
    takes_all: bool
    names: pd.Index
    types: dict[int, Fitted]
    #: The inputs that are not given as they stand.
    to_change: list[int]


class Inputs:
    """An estimator's columns. ``features`` are the user's names for them, if given."""

    def __init__(
        self,
        adapter: Adapter,
        features: Sequence[Any] | None,
        cells: Cells,
        given_as: Mapping[str, str],
        filled: Mapping[str, Any],
    ) -> None:
        self._adapter, self._cells, self._plans = adapter, cells, dict[Any, _Plan]()
        self._factors = {name: FACTORS[form] for name, form in given_as.items() if form in FACTORS}
        self._written = {name for name, form in given_as.items() if form == "written"}
        self._values = {**cells.values}
        for name, filler in filled.items():
            self._values[name] = {**cells.values.get(name, {}), None: filler}
        own, self._dropped = adapter.names, adapter.dropped()
        #: The data's name for each input, and the estimator's.
        self.sources = self._names = own if features is None else list(features)
        self._is_traced = features is None or own is None
        if features is not None and own is not None and adapter.is_known:
            named = spelled(own, features)
            if all(name in features for name in self._read_of(named)):
                self.sources, self._names, self._is_traced = named, own, True
            elif len(features) == len(own) and _only_renames(features, named):
                self._names, self._is_traced = own, True
        if not self._is_traced or adapter.array_width not in (None, len(self.sources or ())):
            self._dropped = set()

    def read_among(self, columns: Collection[Any]) -> list[Any] | None:
        """The columns that the estimator reads, spelled as in ``columns``, if they are known."""
        return None if self.sources is None else self._read_of(spelled(self.sources, columns))

    def types_in(self, frame: pd.DataFrame) -> dict[Any, Fitted]:
        """What the frame's columns were fitted as, where that is known."""
        plan = self._plan(frame)
        return _by_name(plan.types, plan.positions, frame)

    def ranges_in(self, frame: pd.DataFrame) -> dict[Any, Range]:
        """The range that the model records for each of the frame's columns of numbers."""
        plan = self._plan(frame)
        ranges = self._adapter.fitted_ranges(len(plan.positions)) if self._is_traced else {}
        numbers = [p for p in ranges if isinstance(plan.types.get(p, Numbers()), Numbers)]
        return _by_name({place: ranges[place] for place in numbers}, plan.positions, frame)

    def respelled(self, column: pd.Series, *, is_typed: bool = True) -> pd.Series:
        """A column with the model's own cells in place of its values."""
        cells = self._values.get(str(column.name))
        if not cells:
            return column
        is_coded = isinstance(column.dtype, pd.CategoricalDtype)
        if is_coded:
            codes, values = column.array.codes, listed(column.array.categories)
        else:
            codes, found = pd.factorize(array_in(column))
            values = found.tolist()
        other = _same if is_typed else _in_kind_of(cells)
        given = [*(cells[v] if v in cells else other(v) for v in values), cells.get(None)]
        levels = list(dict.fromkeys(cell for cell in given if cell is not None))
        places = {level: place for place, level in enumerate(levels)}
        codes = np.array([places.get(cell, -1) for cell in given])[codes]
        array = pd.Categorical.from_codes(codes, levels, is_coded and column.array.ordered)
        return pd.Series(array if is_coded else np.asarray(array), column.index, name=column.name)

    def columns_in(self, frame: pd.DataFrame) -> list[pd.Series]:
        """The frame's column for each of the estimator's inputs, in its order."""
        return [frame.iloc[:, position] for position in self._plan(frame).positions]

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The inputs for these rows. A dropped column that they lack is made up."""
        if self.sources is None and not isinstance(frame, pd.DataFrame):
            return frame
        frame = require_features(frame, ())
        plan = self._plan(frame)
        rows = frame.copy(deep=False) if plan.takes_all else frame.take(plan.positions, axis=1)
        for place in np.flatnonzero(plan.positions < 0).tolist():
            rows.isetitem(place, np.zeros(len(rows)))
        for place in plan.to_change:
            column = rows.iloc[:, place]
            changed = self._changed(column, plan.types.get(place))
            if changed is not column:
                rows.isetitem(place, changed)
        rows.columns = plan.names
        return rows

    def _changed(self, column: pd.Series, fitted: Fitted | None) -> pd.Series:
        name = column.name
        if factor := self._factors.get(str(name)):
            # Rounded, 13.5 is the very 0.135 that a split or a bin may end at.
            numbers = Numbers().converted(column).astype(float) * factor
            column = numbers.round(12).rename(name)
        column = self.respelled(column, is_typed=fitted is not None)
        if str(name) in self._written and isinstance(fitted, Levels | Categories):
            fitted = replace(fitted, as_written=True)
        if fitted is not None:
            return column if fitted.suits(column.dtype) else fitted.converted(column)
        if self._cells.plain and isinstance(column.dtype, pd.CategoricalDtype):
            return pd.Series(np.asarray(column), column.index)
        return column

    def _plan(self, frame: pd.DataFrame) -> _Plan:
        """The plan for this frame, cached: recourse asks about one shape thousands of times."""
        key = (*listed(frame.columns), *dtypes_of(frame))
        plan = self._plans.get(key)
        if plan is None:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._planned(frame)
        return plan

    def _planned(self, frame: pd.DataFrame) -> _Plan:
        columns = listed(frame.columns)
        positions, names = list(range(len(columns))), columns
        if self.sources is None and self._adapter.needs_features:
            raise FairexplainError(
                f"The model takes {self._adapter.array_width} columns by position, and its file "
                "does not name them. List them in its order: as `features` in fx.wrap, or with "
                "--feature in the command add-model, whose saved model the other commands take."
            )
        if self.sources is not None and self._names is not None:
            sources = spelled(self.sources, columns)
            require_features(frame, self._read_of(sources))
            if twice := [name for name in sources if columns.count(name) > 1]:
                raise FairexplainError(f"Several columns are named {listing(twice)}. Rename them.")
            positions = [columns.index(name) if name in columns else -1 for name in sources]
            # A model beside LightGBM in an ensemble was fitted on the names with their spaces.
            pairs = zip(sources, self._names, strict=True)
            names = [s if isinstance(s, str) and s.replace(" ", "_") == n else n for s, n in pairs]
        each_column = [column for _, column in frame.items()]
        given = [each_column[position] for position in positions]
        types = self._adapter.fitted_types(given) if self._is_traced else {}
        self._require_coded(given, types)
        changing = {*self._values, *self._factors}
        to_change = [
            place
            for place, column in enumerate(given)
            if (positions[place] >= 0 and str(column.name) in changing)
            or (not types[place].suits(column.dtype) if place in types else self._cells.plain)
        ]
        if self._cells.numbered:
            names = [int(n) if isinstance(n, str) and n.isdecimal() else n for n in names]
        takes_all = positions == list(range(len(columns)))
        return _Plan(np.array(positions, dtype=int), takes_all, pd.Index(names), types, to_change)

    def _require_coded(self, given: Sequence[pd.Series], types: Mapping[int, Fitted]) -> None:
        """Refuse stated levels for a column that no booster reads as categories."""
        if not self._adapter.levels:
            return
        names = [str(column.name) for column in given]
        require_known(self._adapter.levels, names, "column for `levels`")
        coded = {names[place] for place, each in types.items() if isinstance(each, Categories)}
        if others := [name for name in self._adapter.levels if name not in coded]:
            raise FairexplainError(
                f"No booster in the model reads {listing(others)} as it stands, so its levels "
                "cannot be stated."
            )

    def _read_of(self, names: Sequence[Any]) -> list[Any]:
        return [name for place, name in enumerate(names) if place not in self._dropped]


def _by_name(found: Mapping[int, T], positions: np.ndarray, frame: pd.DataFrame) -> dict[Any, T]:
    names = listed(frame.columns)
    return {names[positions[place]]: each for place, each in found.items() if positions[place] >= 0}


def _same(value: Any) -> Any:
    return value


def _in_kind_of(cells: Mapping[Any, Any]) -> Callable[[Any], Any]:
    """For a value that the table lacks: it is text if the others become text, or a number."""
    pairs = (pair for pair in cells.items() if None not in pair)
    value, cell = next(pairs, (None, None))
    if isinstance(value, str) == isinstance(cell, str):
        return _same
    return plain_cell if isinstance(cell, str) else meant


def _only_renames(features: Sequence[Any], own: Sequence[Any]) -> bool:
    """Whether every name that the two lists share has the same place in both."""
    return all(new == old or new not in own for new, old in zip(features, own, strict=True))
