"""Derived columns, such as a ratio: checked against the data, and recomputed for changed rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, arrays_of, floats_of
from fairexplain.datasets.codebook import Codebook, numeric_codes
from fairexplain.datasets.formulas import Formula, Step
from fairexplain.datasets.schema import Column, dtype_holding, numpy_dtype
from fairexplain.errors import FairexplainError, listing

#: A file may keep as few as six digits.
_SAME = 1e-5
_EXACTLY = 1e-9


@dataclass(frozen=True, eq=False)
class Derived:
    """A column that a formula computes from other columns."""

    name: str
    #: The formula over columns that are not derived. It rounds as the column's values are rounded.
    formula: Formula
    #: The special codes of this column and of its inputs.
    special: Mapping[str, Collection[float]]

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(self.formula.inputs))

    def numbers(self, name: str, values: Array) -> np.ndarray:
        """One column as the formula takes it, with NaN for a special code."""
        numbers, codes = floats_of(values), [*self.special[name]]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    def values(self, columns: Mapping[Any, Array]) -> np.ndarray:
        """Compute the column from its inputs, with NaN where the formula is undefined."""
        return self.formula.values({n: self.numbers(n, columns[n]) for n in self.inputs})


def derived_in(frame: pd.DataFrame, codebook: Codebook) -> tuple[Derived, ...]:
    """The codebook's derived columns that the table has, with all of their inputs."""
    formulas = {name: Formula.parse(text) for name, text in codebook.derived.items()}
    try:
        order = [*TopologicalSorter({n: f.inputs for n, f in formulas.items()}).static_order()]
    except CycleError as error:
        raise FairexplainError(
            f"The formulas of {listing(dict.fromkeys(error.args[1]))} go in a circle. A column "
            "cannot be derived from itself."
        ) from None
    found: dict[str, Derived] = {}
    for name in (name for name in order if name in formulas):
        formula = formulas[name].with_inlined({n: each.formula for n, each in found.items()})
        if all(column in frame for column in (name, *formula.inputs)):
            special = {n: numeric_codes(codebook, n) for n in (name, *formula.inputs)}
            rounding = _rounding(Derived(name, formula, special), frame)
            found[name] = Derived(name, Formula((*formula.steps, *rounding)), special)
    return tuple(found.values())


def moved_by(derived: Iterable[Derived], names: Collection[Any]) -> tuple[Derived, ...]:
    """The derived columns that change when any of the named columns does."""
    return tuple(each for each in derived if any(name in names for name in each.inputs))


def recompute_derived(
    frame: pd.DataFrame, derived: Sequence[Derived], *, keeps_unknown: bool = False
) -> pd.DataFrame:
    """Recompute a frame's derived columns from their inputs.

    The old value stays where a formula is undefined. With ``keeps_unknown``, so does an old value
    that is missing or a special code.
    """
    frame = frame.copy(deep=False) if derived else frame
    for each in derived:
        columns = arrays_of(frame)
        if all(name in columns for name in (each.name, *each.inputs)):
            old, numbers = columns[each.name], each.values(columns)
            is_kept = keeps_unknown & np.isnan(each.numbers(each.name, old))
            frame[each.name] = filled_in(np.where(is_kept, np.nan, numbers), old)
    return frame


def filled_in(numbers: np.ndarray, old: Array) -> Array:
    """Cast ``numbers`` to the dtype of ``old`` or a wider one, with the old values for NaN."""
    numbers = np.where(np.isnan(numbers), floats_of(old), numbers)
    known = numbers[np.isfinite(numbers)]
    dtype = dtype_holding(old.dtype, [known.min(initial=0), known.max(initial=0)])
    return numbers.astype(dtype) if isinstance(dtype, np.dtype) else pd.array(numbers, dtype=dtype)


def disagrees(derived: Derived, frame: pd.DataFrame) -> np.ndarray:
    """The rows in which the formula and the column both give a number, and those differ."""
    columns = arrays_of(frame)
    held = derived.numbers(derived.name, columns[derived.name])
    # Half-way cases may have been rounded the other way.
    steps = derived.formula.steps
    steps = steps[:-1] if steps[-1][0] == "float32" else steps
    is_rounded = steps[-1][0] == "round"
    exact = Derived(derived.name, Formula(steps[:-2] if is_rounded else steps), derived.special)
    return _differ(exact.values(columns), held, _SAME, 0.5 / steps[-2][1] if is_rounded else 0.0)


def _rounding(derived: Derived, frame: pd.DataFrame) -> list[Step]:
    """The steps that round a result to the column's decimals, if it has few, and to its dtype."""
    values, steps = frame[derived.name], list[Step]()
    dtype, held = numpy_dtype(values.dtype), derived.numbers(derived.name, values.array)
    noise = _SAME if dtype == np.float32 else _EXACTLY
    if dtype.kind != "f" or _differ(derived.values(arrays_of(frame)), held, noise, 0.0).any():
        column = Column.of(values)
        if not column.is_continuous:
            steps += [("number", float(round(1 / column.step))), ("round", None)]
    if dtype == np.float32:
        steps.append(("float32", None))
    return steps


def _differ(computed: np.ndarray, held: np.ndarray, share: float, slack: float) -> np.ndarray:
    sizes = np.abs(np.where(np.isfinite(held), held, 0.0))
    with np.errstate(invalid="ignore"):
        return np.abs(computed - held) > slack + share * sizes + _EXACTLY * sizes.mean()
