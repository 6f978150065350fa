"""Turning a result's table into one for a reader."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd

from fairexplain.present.terms import Heading


def labeled(table: pd.DataFrame, label: Callable[[str], str]) -> pd.DataFrame:
    """With the user's own words for the attributes and columns that it names."""
    named = [name for name in ("attribute", "column", "variable") if name in table]
    return table.assign(**{name: [*map(label, table[name])] for name in named})


def with_intervals(table: pd.DataFrame, heading: Heading, *columns: str) -> list[str]:
    """``columns`` are a value and its two bounds."""
    return [heading.with_interval(*row) for row in table[list(columns)].to_numpy(float)]
