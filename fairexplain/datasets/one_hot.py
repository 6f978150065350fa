"""One-hot sets: several columns of 0 and 1 in a table, and one nominal variable in every engine."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, array_of, arrays_of, floats_of, frame_from
from fairexplain.errors import FairexplainError, listing

#: The level of a row with no 1, as where the first level's column was left out.
NONE_OF_THEM = "none of these"
_LAST_WORD = re.compile(r"[^_\s=:.-]*$")


@dataclass(frozen=True)
class OneHot:
    """One nominal variable that is spread over several columns of 0 and 1."""

    name: str
    columns: tuple[str, ...]

    @property
    def levels(self) -> list[str]:
        """The columns' names, without the words that they all begin with."""
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*self.columns, strict=False))
        prefix = _LAST_WORD.sub("", "".join(letters[0] for letters in shared), count=1)
        return [column.removeprefix(prefix) or column for column in self.columns]

    def variable(self, columns: Mapping[Any, Array], index: Sequence[Any]) -> pd.Categorical:
        """Each row's level. It is missing where no column is 1 and some are missing."""
        try:
            marks = np.column_stack([floats_of(columns[name]) for name in self.columns])
        except (TypeError, ValueError):
            raise FairexplainError(
                f"The columns of {self.name!r} must hold 0 and 1, or True and False, and not text."
            ) from None
        ones, is_missing = (marks == 1).sum(axis=1), np.isnan(marks)
        is_wrong = (ones > 1) | ~(is_missing | (marks == 0) | (marks == 1)).all(axis=1)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            cells = ", ".join(
                f"{n} is {x:g}" for n, x in zip(self.columns, marks[row], strict=True)
            )
            raise FairexplainError(
                f"The columns of {self.name!r} must hold 0 and 1, with one 1 in a row at most. In "
                f"row {index[row]}, {cells}. Correct the row, or the set."
            )
        otherwise = np.where(is_missing.any(axis=1), -1, len(self.columns))
        codes = np.where(ones == 1, (marks == 1).argmax(axis=1), otherwise)
        levels = self.levels
        if (codes == len(self.columns)).any():
            levels = [*levels, NONE_OF_THEM]
        return pd.Categorical.from_codes(codes, levels)

    def dummies(self, values: Array, dtypes: Mapping[Any, Any]) -> dict[Any, Array]:
        coded, levels = pd.Categorical(values), self.levels
        known = coded.categories.tolist()
        if strays := [level for level in known if level not in (*levels, NONE_OF_THEM)]:
            raise FairexplainError(
                f"{self.name!r} has no level {listing(strays)}. Choose from {listing(levels)}."
            )
        found, is_missing = {}, coded.codes < 0
        for name, level in zip(self.columns, levels, strict=True):
            is_set = np.array([*(each == level for each in known), False])[coded.codes]
            pair = array_of([False, True], dtypes.get(name, np.dtype(int)))
            found[name] = (
                np.where(is_missing, np.nan, is_set) if is_missing.any() else pair.take(is_set * 1)
            )
        return found


@dataclass(frozen=True, eq=False)
class OneHotSets:
    """Converts between a table's own columns and its variables. Either way is idempotent."""

    sets: tuple[OneHot, ...] = ()
    #: The table's own columns, in order.
    dtypes: Mapping[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, one_hot: Mapping[str, Sequence[str]], dtypes: Any = None) -> OneHotSets:
        return cls(tuple(OneHot(name, tuple(each)) for name, each in one_hot.items()), dtypes or {})

    def variables(self, names: Iterable[Any]) -> list[Any]:
        """Replace the names of one-hot columns with the name of their set."""
        owners = {column: each.name for each in self.sets for column in each.columns}
        return list(dict.fromkeys(owners.get(name, name) for name in names))

    def columns(self, names: Iterable[Any]) -> list[Any]:
        """Replace the name of each one-hot set with the names of its columns."""
        members = {each.name: each.columns for each in self.sets}
        return [column for name in names for column in members.get(name, (name,))]

    def collapsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        sets = tuple(each for each in self.sets if all(name in frame for name in each.columns))
        if not sets:
            return frame
        arrays = arrays_of(frame)
        found = {each.name: each.variable(arrays, frame.index) for each in sets} | arrays
        return _table(found, OneHotSets(sets).variables(arrays), frame.index)

    def expanded(self, frame: pd.DataFrame) -> pd.DataFrame:
        sets = tuple(each for each in self.sets if each.name in frame)
        if not sets:
            return frame
        arrays = arrays_of(frame)
        names = dict.fromkeys(OneHotSets(sets).columns(arrays))
        for each in sets:
            arrays |= each.dummies(arrays[each.name], self.dtypes)
        ordered = dict.fromkeys(name for name in self.dtypes if name in names) | names
        return _table(arrays, [*ordered], frame.index)

    def person(self, values: Mapping[Any, Any]) -> dict[Any, Any]:
        """One person's values, with the level of each set that is given by its columns."""
        found = dict(values)
        for each in self.sets:
            if each.name not in found and all(name in found for name in each.columns):
                cells = {name: np.array([found[name]], dtype=object) for name in each.columns}
                found[each.name] = each.variable(cells, ["of this person"])[0]
        return found


def _table(arrays: Mapping[Any, Array], names: list[Any], index: pd.Index) -> pd.DataFrame:
    table = frame_from((arrays[name].copy() for name in names), pd.Index(names), len(index))
    table.index = index
    return table
