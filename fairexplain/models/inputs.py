"""From the data's rows to the columns, names and dtypes that an estimator was fitted on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import dtypes_of, listed
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.adapters import Adapter
from fairexplain.models.base import require_features, spelled
from fairexplain.models.dtypes import Fitted

_MOST_PLANS = 32


@dataclass(frozen=True, eq=False)
class _Plan:
    """What to do with any frame that has certain columns and dtypes."""

    #: Where each input is in the frame, or -1 for an absent one that is not read.
    positions: np.ndarray
    #: Whether those are the frame's own columns, in its own order.
    takes_all: bool
    names: pd.Index
    types: dict[int, Fitted]
    to_convert: list[int]


class Inputs:
    """An estimator's columns. ``features`` are the user's names for them, if given."""

    def __init__(self, adapter: Adapter, features: Sequence[Any] | None) -> None:
        self._adapter, self._plans = adapter, dict[Any, _Plan]()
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
        return {frame.columns[plan.positions[place]]: each for place, each in plan.types.items()}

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
        for place in plan.to_convert:
            column = rows.iloc[:, place]
            converted = plan.types[place].converted(column)
            if converted is not column:
                rows.isetitem(place, converted)
        rows.columns = plan.names
        return rows

    def forms_of(self, frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The inputs, then fallbacks in their form before loading, should the model refuse them.

        A function records no dtypes. It may expect categories, or plain numbers and text; and a
        table's integer names, or their text.
        """
        rows = self.of(frame)
        yield rows
        if not isinstance(rows, pd.DataFrame):
            return
        forms, known = [rows], self._plan(frame).types
        plain = rows.copy(deep=False)
        for place, (_, column) in enumerate(rows.items()):
            if place not in known and isinstance(column.dtype, pd.CategoricalDtype):
                plain.isetitem(place, np.asarray(column))
                forms = [rows, plain]
        yield from forms[1:]
        numbered = {n: int(n) for n in rows if isinstance(n, str) and n.isdecimal()}
        if numbered and self._adapter.names is None:
            yield from (form.rename(columns=numbered) for form in forms)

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
        to_convert = [place for place, each in types.items() if not each.suits(given[place].dtype)]
        takes_all = positions == list(range(len(columns)))
        return _Plan(np.array(positions, dtype=int), takes_all, pd.Index(names), types, to_convert)

    def _read_of(self, names: Sequence[Any]) -> list[Any]:
        return [name for place, name in enumerate(names) if place not in self._dropped]


def _only_renames(features: Sequence[Any], own: Sequence[Any]) -> bool:
    """Whether every name that the two lists share has the same place in both."""
    return all(new == old or new not in own for new, old in zip(features, own, strict=True))
