"""Turning a result's table into one for a reader."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.policy import group_column
from fairexplain.present.blocks import Table
from fairexplain.present.terms import Heading


def labeled(table: pd.DataFrame, label: Callable[[str], str]) -> pd.DataFrame:
    """Replace the attributes and columns that a table names with the user's labels."""
    named = [name for name in ("attribute", "column", "variable") if name in table]
    return table.assign(**{name: [*map(label, table[name])] for name in named})


def people_in_words(rows: pd.DataFrame, codebook: Codebook) -> Table:
    """People's rows under the labels of their columns and levels. The CSV file has no labels."""
    shown = rows.copy(deep=False)
    for name in (name for name in rows if str(name) in codebook.level_labels):
        shown[name] = rows[name].map(partial(codebook.level_name, name), na_action="ignore")
    headings = {name: Heading(codebook.label(name)) for name in rows}
    return Table("", shown, rows, headings=headings)


def group_headings(attributes: Iterable[str], label: Callable[[str], str]) -> dict[str, Heading]:
    """The headings of the columns that hold each person's groups."""
    return {group_column(name): Heading(label(name)) for name in attributes}


def with_intervals(table: pd.DataFrame, heading: Heading, *columns: str) -> list[str]:
    """Write each row's value with its interval. ``columns`` are the value and its two bounds."""
    return [heading.with_interval(*row) for row in table[list(columns)].to_numpy(float)]
