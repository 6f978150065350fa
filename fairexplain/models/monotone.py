"""Monotone constraints for a booster, from the directions that its owner has stated.

A constraint only guides a fit. Whether the fitted model keeps a direction is for ``verification``
to prove.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import derived_in, moved_by
from fairexplain.datasets.schema import Level

_SIGNS = {"up": 1, "down": -1}


def monotone_constraints(directions: Mapping[str, str], sign: int = 1) -> dict[str, int]:
    """Whether a booster's score must rise (1) or fall (-1) with each column that has a direction.

    ``sign`` is -1 for a booster that gives the chance of the unfavorable outcome.
    """
    return {name: sign * _SIGNS[direction] for name, direction in directions.items()}


def apply_orders(rows: pd.DataFrame, orders: Mapping[str, Sequence[Level]]) -> pd.DataFrame:
    """Make each categorical column with a stated order ordinal, so that it can be constrained.

    The levels that an order leaves out come first.
    """
    rows = rows.copy(deep=False)
    for name, order in orders.items():
        if name in rows and isinstance(rows[name].dtype, pd.CategoricalDtype):
            levels = rows[name].cat.categories.tolist()
            ranked = [level for level in order if level in levels]
            others = [level for level in levels if level not in ranked]
            rows[name] = rows[name].cat.set_categories([*others, *ranked], ordered=True)
    return rows


def find_unconstrainable(data: Dataset, directions: Mapping[str, str]) -> list[str]:
    """The variables through which a booster could break a direction, despite its constraints.

    They are those that are derived from a column with a direction, and one-hot sets that have one.
    """
    derived = moved_by(derived_in(data.frame, data.codebook), directions)
    one_hot = [name for name in directions if name in data.codebook.one_hot]
    return [*(each.name for each in derived), *one_hot]
