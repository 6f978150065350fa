"""Whether a codebook fits its table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.codebook import PLACEHOLDER, Codebook, numeric_codes
from fairexplain.datasets.conditions import Among, parse_condition, tests_in
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import derived_in, disagrees
from fairexplain.datasets.estimated import require_estimates
from fairexplain.datasets.formulas import Formula
from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.errors import FairexplainError, listing, require_known


def require_fitting(data: Dataset, settings: Collection[str]) -> None:
    """Check these settings of the codebook, against the table's own columns."""
    data = data.expanded
    codebook, columns = data.codebook, [*map(str, data.frame.columns)]
    if {"estimated", "estimated_as"} & set(settings):
        require_estimates(data.frame, codebook, data.target)
    if "one_hot" in settings:
        _require_sets(data, codebook)
    if {"one_hot", "derived", "special"} & set(settings):
        _require_codes(data, codebook)
        _require_formulas(data, codebook)
    for setting in ("labels", "level_labels", "units", "limits", "immutable"):
        if setting in settings:
            named = getattr(codebook, setting)
            known = [*columns, *codebook.one_hot, *codebook.estimated]
            require_known(named, known, f"column in `{setting}`")
    for name, labels in codebook.level_labels.items():
        if len(set(labels.values())) < len(labels):
            raise FairexplainError(f"Two levels of {name!r} have one label. Give each its own.")
    if {"one_hot", "reasons", "estimated"} & set(settings):
        named = [data.sets.variables(each.columns) for each in codebook.reasons.values()]
        variables = [name for names in named for name in names]
        require_known(variables, data.sets.variables(data.features), "column in `reasons`")
        _require_once(variables, "reason")
        _require_wordings(data.collapsed)


def _require_wordings(data: Dataset) -> None:
    """Try each reason's conditions on the table, and check the columns that its texts name."""
    columns = {str(name): values for name, values in arrays_of(data.frame, data.features).items()}
    for code, reason in data.codebook.reasons.items():
        for text in (reason.text, *(each.text for each in reason.when)):
            require_known(PLACEHOLDER.findall(text), columns, f"column in the text of {code!r}")
        for wording in reason.when:
            condition = parse_condition(wording.condition)
            require_known(condition.columns, columns, f"column in a condition of {code!r}")
            condition.met(columns)
            for test in tests_in(condition):
                if isinstance(test, Among) and isinstance(test.levels[0], str):
                    levels = levels_in(pd.Series(columns[test.column]))
                    require_known(test.levels, levels, f"level of {test.column!r}")


def _require_sets(data: Dataset, codebook: Codebook) -> None:
    for name, columns in codebook.one_hot.items():
        if not name.strip():
            raise FairexplainError("A one-hot set needs a name.")
        if name in data.frame:
            raise FairexplainError(f"The data has a column {name!r}. Give the set another name.")
        if len(columns) < 2:
            raise FairexplainError(f"The one-hot set {name!r} needs two or more columns.")
        require_known(columns, data.features, f"column in the one-hot set {name!r}")
    _require_once((name for each in codebook.one_hot.values() for name in each), "one-hot set")
    data.sets.collapsed(data.frame)


def _require_codes(data: Dataset, codebook: Codebook) -> None:
    require_known(codebook.special, _plain_columns(data), "column in `special`")
    for name, codes in codebook.special.items():
        is_numeric = kind_of(data.frame[name]) == "numeric"
        if is_numeric and len(numeric_codes(codebook, name)) < len(codes):
            raise FairexplainError(
                f"{name!r} holds numbers, so its special codes must be numbers: {listing(codes)}."
            )


def _require_formulas(data: Dataset, codebook: Codebook) -> None:
    frame = data.frame
    numeric = [name for name in _plain_columns(data) if kind_of(frame[name]) == "numeric"]
    require_known(codebook.derived, numeric, "numeric column to derive")
    for name, text in codebook.derived.items():
        inputs = Formula.parse(text).inputs
        if not inputs:
            raise FairexplainError(f"The formula of {name!r} names no column: {text!r}.")
        if unknown := [column for column in inputs if column not in numeric]:
            raise FairexplainError(
                f"The formula of {name!r} names {listing(unknown)}, which is no numeric column "
                f"outside a one-hot set. Choose from {listing(numeric)}, and put a name with "
                "spaces or signs in backticks."
            )
    for each in derived_in(frame, codebook):
        text, computed = codebook.derived[each.name], each.values(arrays_of(frame))
        if np.isnan(computed).all():
            raise FairexplainError(f"{each.name} = {text} is undefined in every row.")
        wrong = np.flatnonzero(disagrees(each, frame))
        if len(wrong):
            row = wrong[0]
            given = ", ".join(f"{n} is {frame[n].iloc[row]:.10g}" for n in each.inputs)
            raise FairexplainError(
                f"{each.name} = {text} disagrees with {len(wrong):,} of {len(frame):,} rows. In "
                f"row {frame.index[row]}, {given}, so it gives {computed[row]:.6g}, and the data "
                f"has {frame[each.name].iloc[row]:.6g}. Correct the formula, or declare the "
                "special codes that such rows hold."
            )


def _plain_columns(data: Dataset) -> list[str]:
    return [name for name in data.sets.variables(data.features) if name in data.frame]


def _require_once(names: Iterable[str], what: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise FairexplainError(f"{listing(twice)} can be in only one {what}.")
