"""Estimated attributes: columns that hold each person's probability of being in each group.

Nobody is ever put into one of these groups. ``metrics/estimates.py`` measures them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.groups import MISSING, is_banded
from fairexplain.datasets.schema import finite_in, kind_of, levels_in
from fairexplain.errors import FairexplainError, Unstated, listing, require_known

#: How far rounding to two decimals moves a probability.
_ROUNDING = 0.005
_REST = "other"
_ROWS_TRIED = 2000
_NAMED_SO = re.compile(r"(?i)(^|[\W_])(p|pr|prob\w*|bif?sg\w*|likelihood|chance)($|[\W_])")
#: These only propose a name for an attribute.
_USUAL_GROUPS = {"race": {"white", "black", "hispanic", "asian"}, "sex": {"female", "male"}}
_HOW = "Answer in a review (review= in Python, --review FILE), or update a saved model."


@dataclass(frozen=True, eq=False)
class EstimatedGroups:
    """The groups of one attribute, with each person's probability of being in each."""

    names: pd.Index
    #: One row a person and one column a group. Each row sums to 1.
    probabilities: np.ndarray
    #: The place of the stated reference group, if there is one.
    stated: tuple[int, ...] = ()

    @classmethod
    def read(cls, frame: pd.DataFrame, attribute: str, codebook: Codebook) -> EstimatedGroups:
        """Read an attribute's columns, and ask if they do not sum to 1.

        People whose probabilities are missing are a group of their own.
        """
        columns = codebook.estimated[attribute]
        given = {group: column for group, column in columns.items() if column is not None}
        require_known(given.values(), frame.columns, f"column of probabilities of {attribute!r}")
        values = np.column_stack([_read_numbers(frame[name]) for name in given.values()])
        scale = codebook.estimated_as.get(attribute)
        if scale is not None:
            totals = np.nansum(values, axis=1, keepdims=True) if scale == "weights" else 100
            values = values / np.where(totals, totals, np.nan)
        totals, slack = np.nansum(values, axis=1), _ROUNDING * len(given) + 1e-9
        is_short = totals < 1 - slack
        # Beside probabilities that sum to 1, an empty cell can only be 0.
        is_missing = np.isnan(values).any(axis=1) & is_short
        is_wrong = (totals > 1 + slack) | (is_short & ~is_missing & (len(given) == len(columns)))
        if is_wrong.any():
            raise _ask_about_totals(attribute, codebook, totals[~is_missing], is_wrong.sum(), slack)
        read = dict(zip(given, np.nan_to_num(values).T, strict=True))
        rest = np.clip(1 - totals, 0, 1)
        table = pd.DataFrame({group: read.get(group, rest) for group in columns})
        table = table.mul(~is_missing, axis=0).assign(**{MISSING: is_missing * 1.0})
        table = table.loc[:, table.any()]
        return cls(table.columns, table.div(table.sum(axis=1), axis=0).to_numpy())

    def among(self, people: np.ndarray) -> EstimatedGroups:
        return replace(self, probabilities=self.probabilities[people])

    def probabilities_of(self, group: str) -> np.ndarray:
        return self.probabilities[:, self.names.get_loc(group)]

    def against(self, reference: object, attribute: str) -> EstimatedGroups:
        """With this group as the stated reference."""
        require_known([str(reference)], self.names, f"group of {attribute!r}")
        return replace(self, stated=(self.names.get_loc(str(reference)),))

    @property
    def people(self) -> np.ndarray:
        """How many people each group can be expected to have."""
        return np.rint(self.probabilities.sum(axis=0)).astype(int)


def require_estimates(frame: pd.DataFrame, codebook: Codebook, target: str | None) -> None:
    """Check the codebook's estimated attributes against a table."""
    require_known(codebook.estimated_as, codebook.estimated, "attribute in `estimated_as`")
    columns = codebook.probability_columns
    if twice := [name for name in dict.fromkeys(columns) if columns.count(name) > 1]:
        raise FairexplainError(f"{listing(twice)} can hold the probabilities of only one group.")
    taken = [target, *(name for each in codebook.one_hot.values() for name in each)]
    if both := [name for name in columns if name in taken]:
        raise FairexplainError(
            f"{listing(both)} cannot hold probabilities and also be the target, or in a one-hot "
            "set. Choose one."
        )
    for name, groups in codebook.estimated.items():
        if not name.strip() or name in frame or name in codebook.one_hot:
            raise FairexplainError(
                f"An estimated attribute needs a name that no column has, so not {name!r}."
            )
        with_column = sum(column is not None for column in groups.values())
        if not with_column or len(groups) - with_column > 1 or MISSING in groups:
            raise FairexplainError(
                f"Give each group of {name!r} its column of probabilities. One group may have "
                f"none, and then has the rest. No group can be called {MISSING}."
            )
        EstimatedGroups.read(frame, name, codebook)


def find_estimate(
    frame: pd.DataFrame, column: Any, codebook: Codebook
) -> tuple[str, dict[str, str | None]] | None:
    """An attribute's name and groups, if this column may hold the probabilities of one of them.

    The other groups are those of the neighboring columns with which it sums to 1, or else the rest.
    """
    if not isinstance(column, str) or kind_of(frame[column]) != "numeric":
        return None
    if _NAMED_SO.search(column) and (frame[column] > 2).any():  # they may be percentages
        frame = frame.assign(**(frame.select_dtypes("number") / 100).rename(columns=str))
    if not _are_shares(frame[column]):
        return None
    rows = frame.iloc[:: len(frame) // _ROWS_TRIED + 1]
    columns = _find_companions(rows, column)
    if not (len(columns) > 1 or _NAMED_SO.search(column) or is_banded(frame[column])):
        return None
    usual = (name for name, words in _USUAL_GROUPS.items() if words & {*_words(column.lower())})
    attribute = next(iter([*_shared_words(columns), *usual]), "group")
    while attribute in (*frame, *codebook.estimated):
        attribute += " estimate"
    groups = name_groups(columns)
    return attribute, groups if len(columns) > 1 else _with_rest(groups)


def name_groups(columns: Sequence[str]) -> dict[str, str | None]:
    """Name the group of each column of probabilities: "black" for "race_p_black"."""
    shared = _shared_words(columns)
    names = [" ".join(word for word in _words(name) if word not in shared) for name in columns]
    return dict(
        zip(names if len({*names} - {""}) == len(columns) else columns, columns, strict=True)
    )


def is_plainly_probability(frame: pd.DataFrame, column: Any, codebook: Codebook) -> bool:
    """Whether its name, or the columns with which it sums to 1, show it to be a probability."""
    found = find_estimate(frame, column, codebook)
    return found is not None and bool(None not in found[1].values() or _NAMED_SO.search(column))


def _words(column: str) -> list[str]:
    return [word for word in re.split(r"[\W_]+", column) if word and not _NAMED_SO.match(word)]


def _shared_words(columns: Sequence[str]) -> list[str]:
    words = [*map(_words, columns)] if len(columns) > 1 else [[]]
    return [word for word in words[0] if all(word in each for each in words)]


def _are_shares(values: pd.Series) -> bool:
    numbers = finite_in(values) if kind_of(values) == "numeric" else np.empty(0)
    return bool((numbers % 1).any() and numbers.min() >= 0 and numbers.max() <= 1)


def _find_companions(rows: pd.DataFrame, column: str) -> list[str]:
    """The run of columns of shares, with this one in it, that sums to 1. Else it stands alone."""
    names = [n for n in rows if n == column or (isinstance(n, str) and _are_shares(rows[n]))]
    values, place = rows[names].dropna(subset=column).fillna(0).to_numpy(float), names.index(column)
    sums = np.column_stack([np.zeros(len(values)), values.cumsum(axis=1)])
    for start in range(place, -1, -1):
        errors = np.abs(sums[:, place + 1 :] - sums[:, [start]] - 1).max(axis=0, initial=0)
        end = place + 1 + int(errors.argmin())
        if errors.min() <= _ROUNDING * (end - start) + 1e-9:
            return names[start:end]
    return [column]


def _read_numbers(values: pd.Series) -> np.ndarray:
    if kind_of(values) != "numeric" and values.notna().any():
        raise FairexplainError(
            f"Probabilities are numbers, and {values.name!r} holds {listing(levels_in(values), 3)}."
        )
    numbers = values.astype(float).to_numpy()
    if wrong := int((np.isinf(numbers) | (numbers < 0)).sum()):
        raise FairexplainError(
            f"{values.name!r} holds probabilities, and is negative or infinite in {wrong:,} of "
            f"{len(numbers):,} rows. Correct those, or leave them empty."
        )
    return numbers


def _with_rest(groups: Mapping[str, str | None]) -> dict[str, str | None]:
    name = _REST
    while name in groups:
        name = f"any {name}"
    return {**groups, name: None}


def _ask_about_totals(
    attribute: str, codebook: Codebook, totals: np.ndarray, wrong: int, slack: float
) -> Unstated:
    groups, scales = codebook.estimated[attribute], codebook.estimated_as
    choices: dict[str, dict[str, Any]] = {}
    if totals.max() <= 1 + slack:
        estimated = codebook.estimated | {attribute: _with_rest(groups)}
        choices["The rest is another group"] = {"estimated": estimated}
    elif 2 < totals.max() <= 100 * (1 + slack) and attribute not in scales:
        choices["They are percentages"] = {"estimated_as": scales | {attribute: "percentages"}}
    if len(groups) > 1 and None not in groups.values():
        choices["Scale them to sum to 1"] = {"estimated_as": scales | {attribute: "weights"}}
    ask = "What do they mean?" if choices else "Correct them, or check the columns."
    return Unstated(
        f"The probabilities of {attribute!r} do not sum to 1 in {wrong:,} of {len(totals):,} "
        f"rows. On average they sum to {totals.mean():.3g}. {ask}",
        choices,
        _HOW,
    )
