"""Setting a case's knock-outs against its tables, so that none misses those whom it is meant for.

What cannot be meant is an error. What is only unlikely is a question, which is answered by
confirming that knock-out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.case.settings import RESULT_COLUMNS
from fairexplain.datasets.arrays import floats_of
from fairexplain.datasets.codebook import Codebook, numeric_codes, spelling
from fairexplain.datasets.condition_text import condition_in_words
from fairexplain.datasets.conditions import Among, Comparison, other_spellings, tests_in
from fairexplain.datasets.holdout import inherited_review
from fairexplain.datasets.schema import Level, kind_of, levels_in
from fairexplain.errors import FairexplainError, Unstated, listing, require_known
from fairexplain.models.base import apply_knockouts, spelled
from fairexplain.models.knockouts import Knockout, require_not_identifier

#: A knock-out is doubted if it refuses more than this share of at least this many rows.
_MOST_REFUSED, _FEWEST_ROWS = 0.9, 20
#: A limit is on another scale if it is this many times the column's values, or they this many
#: times it. Counts are often all far below their limit, so whole numbers must be further off.
_OTHER_SCALE, _OTHER_SCALE_OF_COUNTS = 10, 100
_HOW = "Correct it, or confirm it with Knockout(..., confirmed=True) or --confirm-knockouts."


def require_usable_knockouts(case: Case) -> None:
    """Refuse a knock-out that does not fit the case's tables, or ask about an unlikely one."""
    knockouts = case.settings.knockouts
    for knockout in knockouts:
        if doubt := doubt_about(case, knockout):
            answer = [replace(k, confirmed=True) if k == knockout else k for k in knockouts]
            choices = {"It is as I mean it": {"knockouts": [*map(asdict, answer)]}}
            raise Unstated(doubt, choices, _HOW)
    for knockout in (each for partner in case.partners for each in partner.knockouts):
        if doubt := doubt_about(case, knockout):  # no setting of this case can answer it
            raise FairexplainError(f"{doubt} {_HOW}")


def doubt_about(case: Case, knockout: Knockout) -> str:
    """The question that a knock-out leaves open, if any. It raises if one cannot be meant."""

    def compute() -> str:
        tables = _tables_for(case, knockout)
        rows = pd.concat(tables, ignore_index=True)
        refused = np.concatenate([_refused_by(knockout, table) for table in tables])
        for test in tests_in(knockout.parsed):
            if isinstance(test, Among):
                _require_spelled(test, _levels_of(test.column, tables))
        if knockout.confirmed:
            return ""
        codebook = case.whole.codebook
        for doubt in _doubts(knockout, tables, rows, refused, codebook):
            words = condition_in_words(knockout.parsed, codebook)
            return f"A knock-out refuses where {words}. {doubt} Is it as you mean it?"
        return ""

    names = (*RESULT_COLUMNS, "identifier", "rows", "special", "labels", "level_labels", "one_hot")
    key = "knockout", knockout, repr([getattr(case.settings, name) for name in names])
    return case.remembered(key, compute)


def knockout_columns(case: Case) -> list[Any]:
    """The columns that a knock-out may read: those that describe both its data and its people."""
    data, *others = _tables(case)
    return [name for name in _describing(case, data) if all(name in rows for rows in others)]


def _describing(case: Case, rows: pd.DataFrame) -> list[Any]:
    results = result_columns(case)
    return [name for name in rows if name not in results]


def _tables(case: Case) -> list[pd.DataFrame]:
    """Its data and any holdout, with the table's own columns for a one-hot set."""
    tables = [case.whole.frame] if case.holdout is None else [case.whole.frame, case.people]
    return [case.whole.sets.expanded(rows) for rows in tables]


def _tables_for(case: Case, knockout: Knockout) -> list[pd.DataFrame]:
    """The columns that a knock-out reads, under its own names for them, from each table."""
    settings, (data, *others) = case.settings, _tables(case)
    require_not_identifier([knockout], settings.identifier)
    names = spelled(knockout.columns, data.columns)
    for name in names:
        reads = f"The knock-out {knockout.condition!r} reads {name!r}"
        if name == settings.target:
            raise FairexplainError(
                f"{reads}, which is the outcome, and so is not known when a person is decided on."
            )
        if name in settings.probability_columns:
            raise FairexplainError(f"{reads}, which is an estimate, and may refuse nobody.")
        if name in result_columns(case):
            raise FairexplainError(
                f"{reads}, which holds scores, decisions, weights or the date. A knock-out reads "
                "what describes a person, and a limit on the score is the cut-off."
            )
        if name not in data and name in inherited_review(case.dataset).drop:
            raise FairexplainError(
                f"{reads}, which the data's review dropped. Keep it in the review, and add the "
                "data again."
            )
        if name not in data and name in case.whole.frame:
            raise FairexplainError(
                f"{reads}, which is a one-hot set. Name one of its columns: "
                f"{listing(case.whole.sets.columns([name]))}."
            )
        if name in data and not all(name in rows for rows in others):
            raise FairexplainError(f"{reads}, which the rows to examine lack. Add it to them.")
    _require_columns(knockout, names, data[_describing(case, data)])
    return [rows[names].set_axis(list(knockout.columns), axis=1) for rows in (data, *others)]


def _require_columns(knockout: Knockout, names: Sequence[Any], data: pd.DataFrame) -> None:
    known = [data[name] for name in names if name in data]
    levels = {level for each in known if kind_of(each) != "numeric" for level in levels_in(each)}
    if unquoted := [name for name in names if name not in data and name in levels]:
        raise FairexplainError(
            f"In the knock-out {knockout.condition!r}, put the level {listing(unquoted)} in quotes."
        )
    require_known(names, data.columns, f"column in the knock-out {knockout.condition!r}")


def _refused_by(knockout: Knockout, rows: pd.DataFrame) -> np.ndarray:
    """Other spellings are not refused here, where they get a question."""
    return apply_knockouts([replace(knockout, confirmed=True)], rows)[:, 0]


def _levels_of(column: str, tables: Sequence[pd.DataFrame]) -> list[Level]:
    """The values that occur in a column, and any others that its categories declare."""
    levels: list[Level] = []
    for rows in tables:
        declared = getattr(rows[column].dtype, "categories", None)
        levels += levels_in(rows[column]) if declared is None else declared.tolist()
    return list(dict.fromkeys(levels))


def _require_spelled(test: Among, known: Sequence[Level]) -> None:
    for level in test.levels:
        if level not in known and (meant := other_spellings([level], known)):
            raise FairexplainError(
                f"A knock-out names {level!r} in {test.column!r}, which the table spells "
                f"{meant[0]!r}. Spell it that way."
            )


def _doubts(
    knockout: Knockout,
    tables: Sequence[pd.DataFrame],
    rows: pd.DataFrame,
    refused: np.ndarray,
    codebook: Codebook,
) -> Iterator[str]:
    for test in tests_in(knockout.parsed):
        if isinstance(test, Among):
            yield from _doubt_levels(test, _levels_of(test.column, tables), rows[test.column])
        elif isinstance(test, Comparison):
            if empty := [name for name in test.columns if rows[name].isna().all()]:
                yield f"Nobody has a value in {listing(empty)}, so nobody meets it."
            yield from _doubt_scale(test, rows)
            yield from _doubt_undefined(test, rows[~refused])
            yield from _doubt_codes(knockout, test, rows[refused], codebook)
    if len(rows) >= _FEWEST_ROWS and refused.mean() > _MOST_REFUSED:
        yield (
            f"That is {refused.sum():,} of {len(rows):,} rows, so its limit may be on another "
            "scale, or it may say who passes."
        )


def _doubt_levels(test: Among, known: Sequence[Level], column: pd.Series) -> Iterator[str]:
    absent = [level for level in test.levels if level not in known and not isinstance(level, bool)]
    # Of several counts, the highest need not occur.
    if absent and (kind_of(column) != "numeric" or len(absent) == len(test.levels)):
        held = f"holds {listing(known)}" if known else "is empty"
        yield f"Nobody has {listing(absent)} in {test.column!r}, which {held}."
    if others := other_spellings(test.levels, known):
        yield f"It takes {listing(others)} in {test.column!r} for another level."


def _doubt_scale(test: Comparison, rows: pd.DataFrame) -> Iterator[str]:
    """Doubt a limit such as 45 on fractions, or 0.45 on percentages."""
    varying, fixed = (test.left, test.right) if test.left.inputs else (test.right, test.left)
    if fixed.inputs or len(rows) < _FEWEST_ROWS:
        return
    values = varying.values({name: floats_of(rows[name].array) for name in test.columns})
    values, limit = values[~np.isnan(values)], abs(float(fixed.values({})))
    if not values.any():
        return
    sizes = np.abs(values)
    factor = _OTHER_SCALE if (values % 1).any() else _OTHER_SCALE_OF_COUNTS
    is_too_low = 0 < limit < 1 and np.median(sizes) >= _OTHER_SCALE
    if is_too_low or limit >= factor * sizes.max():
        yield (
            f"The table's values run from {values.min():,.4g} to {values.max():,.6g}, so the limit "
            "may be on another scale."
        )


def _doubt_undefined(test: Comparison, passing: pd.DataFrame) -> Iterator[str]:
    """Doubt a formula that lets people pass by dividing by zero on its way, as a / b * 100 does."""
    numbers = {name: floats_of(passing[name].array) for name in test.columns}
    for side in (test.left, test.right):
        inner_steps = [*zip(side.steps, side.trace(numbers), strict=True)][:-1]
        divisions = (operands for (kind, _), operands in inner_steps if kind == "/")
        for dividend, divisor, _ in divisions:
            if count := int(np.sum((divisor == 0) & (np.abs(dividend) > 0))):
                yield (
                    f"It divides by zero for {count:,} rows, and does not refuse them. To refuse "
                    "them, make the division its last step."
                )


def _doubt_codes(
    knockout: Knockout, test: Comparison, refused: pd.DataFrame, codebook: Codebook
) -> Iterator[str]:
    """Doubt a limit that refuses people for a special code, such as -9 for "no record"."""
    for name in test.columns:
        for code in numeric_codes(codebook, name):
            coded = refused[floats_of(refused[name].array) == code]
            if count := int((~_refused_by(knockout, coded.assign(**{name: np.nan}))).sum()):
                yield (
                    f"It takes the special code {spelling(code)} in {name!r} for a quantity, and "
                    f"so refuses {count:,} rows."
                )
