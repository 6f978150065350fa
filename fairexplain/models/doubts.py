"""Questions about a column that cannot be the one that a model was fitted on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import finite_in, kind_of, plain
from fairexplain.errors import Unstated, listing
from fairexplain.models.adapters.adapter import Doubt
from fairexplain.models.dtypes import (
    Categories,
    Fitted,
    Hashed,
    Levels,
    Numbers,
    find_fillers,
    unseen,
)
from fairexplain.models.inputs import FACTORS
from fairexplain.models.ranges import Range
from fairexplain.models.unrecorded import how_to_answer

#: Fewer people may all have a new level or an extreme number by chance.
_LEAST_ROWS = 10
_LEAST_NUMBERS = 3
#: The factor by which numbers may pass the end of a range, in a table and in a small batch.
_DRIFT, _DRIFT_OF_FEW, _MANY_ROWS = 1.5, 5, 50
_MOST_ROWS, _MOST_LEVELS = 2000, 500
#: What is often put in the gaps of a column of numbers before a fit.
_FILLERS = [-1, *(sign * (10**digits - 1) for digits in range(1, 10) for sign in (-1, 1))]
_HOW = how_to_answer("these keywords", "--confirm-column NAME and --given-as NAME=FORM")
_HOW_TO_FILL = how_to_answer("these keywords", "--confirm-column NAME and --filled NAME=VALUE")
_RESCALINGS = {
    "fraction": "They are percentages: divide them by 100 for the model",
    "percentage": "They are fractions: multiply them by 100 for the model",
}


@dataclass(frozen=True)
class Doubts:
    """Asks about a model's columns. An answer adds to what its owner has said so far."""

    confirmed: Collection[str]
    given_as: Mapping[str, str]
    filled: Mapping[str, Any]

    def about_levels(
        self, column: pd.Series, fitted: Levels | Categories | Hashed
    ) -> Iterator[Unstated]:
        """Ask if the model knows none of the column's levels, as it is given them."""
        present = column.dropna()
        values = [plain(each) for each in present.unique()[:_MOST_LEVELS].tolist()]
        if len(present) < _LEAST_ROWS:
            return
        if isinstance(fitted, Hashed):
            if len(values) < 2 or fitted.known_among(values) or not fitted.is_read():
                return
            own = "other levels"
        else:
            known = fitted.levels.tolist()
            if not known or len(unseen(values, known)) < len(values):
                return
            own = listing(known, 3)
        yield Unstated(
            f"The model knows none of the levels of {column.name!r}: the table has "
            f"{listing(values, 3)}, and it was fitted on {own}. If they are the same levels in "
            "other words, spell them as the model does, and load the table again.",
            {"These levels are all new to the model": self._confirming(column.name)},
            _HOW,
        )

    def about_numbers(self, column: pd.Series, seen: Range) -> Iterator[Unstated]:
        """Ask if the column's numbers lie far outside the range that the model records."""
        if kind_of(column) != "numeric":
            return
        name = str(column.name)
        numbers = finite_in(column.iloc[:: len(column) // _MOST_ROWS + 1]).astype(float)
        if seen.is_rough and (2 * (numbers > 0).sum() <= len(numbers) or (numbers < 0).any()):
            return
        numbers = numbers[numbers != 0]  # zero is the same in every unit
        if not _lie_outside(numbers * FACTORS.get(self.given_as.get(name, ""), 1), seen):
            return
        choices: dict[str, Any] = {
            label: {"given_as": {**self.given_as, name: form}}
            for form, label in _RESCALINGS.items()
            if seen.low <= np.median(numbers) * FACTORS[form] <= seen.high
            and np.quantile(np.abs(numbers), 0.9) <= {"fraction": 1000, "percentage": 10}[form]
        }
        if self.given_as.get(name) in FACTORS and not _lie_outside(numbers, seen):
            choices = {"Give them to the model as they are": self._giving(name, "read")}
        typical = float(f"{np.median(numbers):.2g}")
        yield Unstated(
            f"The numbers in {name!r} are around {typical:,.12g}, and the model was fitted on "
            f"numbers from about {float(f'{seen.low:.2g}'):,.12g} to "
            f"{float(f'{seen.high:.2g}'):,.12g}. If the table has them in another unit, convert "
            "them to the model's, and load the table again.",
            choices | {"The numbers are right as they stand": self._confirming(name)},
            _HOW,
        )

    def about_gaps(
        self, column: pd.Series, fitted: Fitted, seen: Range | None
    ) -> Iterator[Unstated]:
        """Ask if the column has gaps, and the model knows a filler that the column lacks."""
        name, fillers = str(column.name), list[Any]()
        if not isinstance(fitted, Numbers):
            fillers = find_fillers(fitted, getattr(column.dtype, "categories", column.unique()))
        elif seen is not None and kind_of(column) == "numeric":
            factor = FACTORS.get(self.given_as.get(name, ""), 1)
            fillers = _numeric_fillers(finite_in(column) * factor, seen)
        if not fillers:
            return
        choices: dict[str, Any] = {
            f"Give it {each!r} for a gap": {"filled": {**self.filled, name: each}}
            for each in fillers
        }
        yield Unstated(
            f"The table has gaps in {name!r}, and the model was fitted on {listing(fillers, 3)} "
            "there, which the table lacks. Were the gaps filled with that for the model?",
            choices | {"No, it takes the gaps as they are": self._confirming(name)},
            _HOW_TO_FILL,
        )

    def about_spelling(self, name: str, value: Any, cell: str) -> Unstated:
        """Ask which of two forms is meant, where the model takes both and answers differently."""
        read = "a missing value" if value is None else repr(value)
        return Unstated(
            f"The file has {cell!r} in {name!r}, which was read as {read}, and the model answers "
            "differently for the two. Which was it made for?",
            {
                "The cells as the file has them": self._giving(name, "written"),
                "The values as they were read": self._giving(name, "read"),
            },
            how_to_answer("`given_as`", "--given-as NAME=FORM"),
        )

    def about_merged(self, name: str, levels: Sequence[str]) -> Unstated:
        """Ask about levels that the model tells apart, in a table that may have had them merged."""
        return Unstated(
            f"The model tells {listing(levels, 4)} apart in {name!r}, and the table does not. If "
            "its file did, they were made one when it was read. Then bring the model again with "
            "that file, so that each person keeps their own cell.",
            {"The table's cells are as they were written": self._confirming(name)},
            _HOW,
        )

    def about_file(self, doubt: Doubt) -> Unstated:
        """Ask what the model's own file leaves open."""
        how = how_to_answer("this keyword", "--confirm-column NAME")
        return Unstated(doubt.question, {doubt.answer: self._confirming(*doubt.columns)}, how)

    def _confirming(self, *names: Any) -> dict[str, Any]:
        return {"confirmed_columns": [*self.confirmed, *map(str, names)]}

    def _giving(self, name: str, form: str) -> dict[str, Any]:
        return {"given_as": {**self.given_as, name: form}}


def _numeric_fillers(numbers: np.ndarray, seen: Range) -> list[int]:
    """The usual fillers at which the model's range ends, well apart from these numbers."""
    if not len(numbers) or seen.is_rough or seen.is_from_spread:
        return []
    least, most = float(numbers.min()), float(numbers.max())
    # A range from splits reaches twice as far as they do, and one lies halfway to a filler.
    first_split = max(seen.low / 2, seen.low * 2)
    ends = seen.ends or (seen.low, 2 * first_split - least, seen.high, seen.high - most)
    is_large = len(numbers) >= _MANY_ROWS
    found = []
    for filler in _FILLERS:
        gap = max(least - filler, filler - most)
        is_seen_low = filler < -9 and seen.low < 0
        is_seen_high = is_large and filler > max(99, most)
        is_far = (is_seen_low or is_seen_high) and gap > 2 * (most - least)
        is_only_negative = least >= 0 and (is_seen_low or (is_large and -9 <= filler < 0))
        is_an_end = np.isclose(ends, filler, rtol=0, atol=0.02 * min(abs(filler), gap)).any()
        if (is_far or is_only_negative) and is_an_end:
            found.append(filler)
    return found


def _lie_outside(numbers: np.ndarray, seen: Range) -> bool:
    """Whether they are outside the range by more than drift explains, as a later year is not."""
    if len(numbers) < _LEAST_ROWS:
        return False
    slack = _DRIFT if len(numbers) >= _MANY_ROWS else _DRIFT_OF_FEW
    above = max(seen.high * slack, seen.high / slack)
    below = min(seen.low * slack, seen.low / slack)
    least, most = numbers.min(), numbers.max()
    if (least >= below and most <= above) or len(np.unique(numbers)) < _LEAST_NUMBERS:
        return False
    # Of percentages from 0 to 100, a few are as small as fractions.
    tenth, median = np.quantile(numbers, [0.1, 0.5])
    is_larger = least > above or (tenth > above and median > 10 * seen.high > 0)
    return bool(is_larger or most < below)
