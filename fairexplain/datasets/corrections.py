"""Applying a review to a typed table: columns to drop, kinds, roles and missing values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets.calendar import NoDates, UnknownOrder, read_dates
from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.identifiers import identified
from fairexplain.datasets.joining import HOW_TO_JOIN
from fairexplain.datasets.review import CELL_SETTINGS, Review, Unclear
from fairexplain.datasets.schema import (
    Kind,
    Level,
    as_labels,
    as_tuple,
    find_level,
    kind_of,
    levels_in,
    plain,
)
from fairexplain.datasets.spellings import with_frame
from fairexplain.datasets.table import counted
from fairexplain.errors import FairexplainError, RemedyInCode, listing, require_known

_MOST_MARKS = 5


def correct(data: Dataset, review: Review) -> Dataset:
    """Apply a review to typed data. What the review leaves open stays as it is."""
    data = _remembering(data, review)
    if review.is_inherited:
        data, review = _without_absent_columns(data, review)
    entries = codebook_entries(review)
    data = _without_columns(with_codebook(data, entries), review)
    data = _with_roles(_with_date(_with_identifier(data, review), review), review)
    data = _with_kinds(data, review)
    require_fitting(data, entries)
    data = _with_favorable(_with_known_outcomes(data, review), review)
    return with_missing_handled(data, review, like=data)


def with_codebook(data: Dataset, entries: Mapping[str, Any]) -> Dataset:
    """Copy the data, with these entries in place of those in its codebook."""
    if not entries:
        return data
    data, units = data.expanded, {**data.units, **entries.get("units", {})}
    return replace(data, units=units, _codebook={**data._codebook, **entries})


def no_outcomes_note(target: object) -> str:
    return f"There is no {target!r}, so the outcomes are unknown."


def with_dates_read(data: Dataset, review: Review) -> Dataset:
    """Check the data's dates, and write those that are text year first. Numbers stay numbers."""
    name = data.date
    if name is None or name not in data.frame:
        return data
    values = data.frame[name]
    try:
        dates = read_dates(values, review.date_order)
    except UnknownOrder as asked:
        raise Unclear(asked.question, asked.choices, asked.how) from None
    except NoDates as error:
        if 0 < len(error.cells) <= _MOST_MARKS:
            marks = {"gap_marks": [*review.gap_marks, *error.cells]}
            raise Unclear(str(error), {"Read those cells as missing": marks}) from None
        raise FairexplainError(f"{error} Write dates as in 2024-01-31.") from None
    written = dates.year_first()
    if kind_of(values) == "numeric" or {*written.categories} == {*dates.cells}:
        return data
    data = with_frame(data, data.frame.assign(**{name: written}), changed=[name])
    if dates.order is not None:  # a later batch may be of too few days to show it
        found = {**data._reading.get("found", {}), "date_order": dates.order}
        data = replace(data, _reading={**data._reading, "found": found})
    return _noted(data, f"Read {name!r} as dates, so that {dates.cells[0]!r} is {dates.days[0]}.")


def with_missing_handled(data: Dataset, review: Review, *, like: Dataset) -> Dataset:
    """Keep, drop or impute missing values. ``like`` gives the roles, and the values to impute.

    People whom a second table lacks stay as they are, so its columns are passed over.
    """
    joined = {*like._reading.get("joined", ()), *data._reading.get("joined", ())}
    features = [name for name in like.features if name in data.frame and name not in joined]
    if review.gaps == "drop":
        is_incomplete = data.frame[features].isna().any(axis=1)
        return _without_rows(data, is_incomplete, "with missing values", "dropped_incomplete")
    fillable = [name for name in features if name not in like.sets.columns(like.sensitive)]
    return _filled(data, like.frame[fillable]) if review.gaps == "fill" else data


def dropped_row_warnings(data: Dataset) -> list[str]:
    """Warn of people whom the review dropped, and who may be refused applicants."""
    warnings = []
    if count := data._reading.get("dropped_without_outcome"):
        warnings.append(
            f"The figures leave out {counted(count, 'row')} with no outcome, which the data's "
            "review dropped. Refused applicants have none, so selection rates may be far too high, "
            "and gaps wrong. To count them, read the table again and keep those rows."
        )
    if count := data._reading.get("dropped_incomplete"):
        warnings.append(
            f"The figures leave out {counted(count, 'row')} with missing values, which the data's "
            "review dropped. If those are the unknown outcomes of refused applicants, selection "
            "rates are far too high: keep the missing values in the review."
        )
    return warnings


def spelled_as(wanted: Level, levels: Sequence[Level]) -> Level:
    """The one level that ``wanted`` is another spelling of, or else ``wanted`` itself."""
    alike = [level for level in levels if spelling_key(str(level)) == spelling_key(str(wanted))]
    return alike[0] if len(alike) == 1 else wanted


def _remembering(data: Dataset, review: Review) -> Dataset:
    """Keep what the review states for other files from the same source, and for this one alone."""
    shared, layout = (
        review.model_dump(mode="json", include=names, exclude_defaults=True)
        for names in (
            {"encoding", *CELL_SETTINGS, "date_order", "kinds", "drop", "gaps"},
            {"separator", "sheet", "header_line", "unknown_outcomes"},
        )
    )
    reading = data._reading | {"layout": layout} if layout else data._reading
    return replace(data, _review={**data._review, **shared}, _reading=reading)


def _without_absent_columns(data: Dataset, review: Review) -> tuple[Dataset, Review]:
    """Another table's review, for rows that may have no outcome yet, and nothing to drop."""
    optional = (*review.drop, review.target, review.date)
    absent = [name for name in optional if name and name not in data.frame]
    changes: dict[str, Any] = {"drop": [name for name in review.drop if name not in absent]}
    stated = review.model_dump()
    for setting in ("kinds", "orders", "labels", "level_labels", "units"):
        changes[setting] = {n: each for n, each in stated[setting].items() if n not in absent}
    if review.target in absent:
        data = _noted(data, no_outcomes_note(review.target))
        changes |= {"target": None, "favorable": None}
    if review.date in absent:
        data = _noted(data, f"There is no {review.date!r}, so the rows have no date.")
        changes["date"] = None
    return data, review.changed(**changes)


def codebook_entries(review: Review) -> dict[str, Any]:
    """The entries of the review's codebook, without the columns that the review drops."""
    stated = review.model_dump(mode="json", include={*Codebook.model_fields}, exclude_defaults=True)

    def kept(entries: Any) -> Any:
        if isinstance(entries, dict):
            return {name: entry for name, entry in entries.items() if name not in review.drop}
        return [name for name in entries if name not in review.drop]

    return {setting: kept(entries) for setting, entries in stated.items()}


def _noted(data: Dataset, note: str) -> Dataset:
    return replace(data, notes=(*data.notes, note))


def _without_columns(data: Dataset, review: Review) -> Dataset:
    require_known(review.drop, data.frame.columns, "column to drop")
    needed = [
        review.target,
        review.identifier,
        review.date,
        *(review.sensitive or ()),
        *(review.actionable or ()),
    ]
    if both := [name for name in review.drop if name in needed]:
        raise FairexplainError(
            f"{listing(both)} cannot be dropped and also be the target, the identifier, the date, "
            "sensitive or actionable. Choose one."
        )
    if not review.drop:
        return data
    frame = data.frame.drop(columns=list(review.drop))
    if frame.columns.empty:
        raise FairexplainError("Every column would be dropped. Keep some.")
    names = listing(review.drop, len(review.drop))
    note = f"Dropped {counted(len(review.drop), 'column')}: {names}."
    data = _noted(with_frame(data, frame), note)
    return data if data.target in frame else replace(data, target=None, favorable=None)


def _with_identifier(data: Dataset, review: Review) -> Dataset:
    name = review.identifier
    if name is None:
        return data
    if name in (
        review.target or data.target,
        *(review.sensitive or ()),
        *(review.actionable or ()),
    ):
        raise FairexplainError(
            f"{name!r} identifies people, so it cannot also be the target, sensitive or "
            "actionable. Choose one."
        )
    return with_frame(data, identified(data.frame, name))


def _with_date(data: Dataset, review: Review) -> Dataset:
    name = review.date
    if name is None:
        return data if data.date in data.frame else replace(data, date=None)
    roles = (*(review.sensitive or ()), *(review.actionable or ()))
    if name in (review.target or data.target, data.identifier, *roles):
        raise FairexplainError(
            f"{name!r} is the date, so it cannot also be the target, the identifier, sensitive or "
            "actionable. Choose one."
        )
    require_known([name], data.frame.columns, "date column")
    return with_dates_read(replace(data, date=name), review)


def _with_roles(data: Dataset, review: Review) -> Dataset:
    if review.target not in (None, data.target):
        require_known([review.target], data.frame.columns, "target column")
        data = replace(data, target=review.target, favorable=None)

    def chosen(names: Sequence[str] | None, usual: Sequence[str], role: str) -> tuple[str, ...]:
        if data.target in (names or ()):
            raise FairexplainError(f"The target {data.target!r} cannot also be {role}.")
        variables = data.sets.variables(data.features)
        wanted = data.sets.variables(usual if names is None else names)
        if role == "sensitive":
            variables += data.codebook.estimated
            wanted = data.codebook.attributes(wanted)
        remedy = HOW_TO_JOIN if role == "sensitive" else ""
        require_known(() if names is None else wanted, variables, f"{role} column", remedy)
        return tuple(name for name in wanted if name in variables)

    return replace(
        data,
        sensitive=chosen(review.sensitive, data.sensitive, "sensitive"),
        actionable=chosen(review.actionable, data.actionable, "actionable"),
    )


def _with_kinds(data: Dataset, review: Review) -> Dataset:
    kinds: dict[str, Kind] = {**review.kinds, **dict.fromkeys(review.orders, "ordinal")}
    columns = [*data.frame.columns, *review.drop, *filter(None, [data.identifier])]
    require_known(kinds, columns, "column in the review")
    frame = data.frame.copy(deep=False)
    for name, kind in kinds.items():
        if name in frame and (name in review.orders or kind != kind_of(frame[name])):
            frame[name] = _as_kind(frame[name], kind, review.orders.get(name))
    return replace(data, frame=frame) if kinds else data


def _as_kind(values: pd.Series, kind: Kind, order: Sequence[Level] | None) -> pd.Series:
    name = values.name
    if kind == "numeric":
        numbers = pd.to_numeric(values.astype(object), errors="coerce")
        words = values[numbers.isna() & values.notna()].unique()
        if len(words):
            raise FairexplainError(
                f"{name!r} cannot be numeric: it holds {listing(words, 3)}. Make it ordinal or "
                "nominal, or correct those values."
            )
        return numbers * 1  # booleans become 0 and 1
    categories = values.astype("category").cat.remove_unused_categories().cat.as_unordered()
    found = categories.cat.categories
    if found.dtype.kind == "f" and (found % 1 == 0).all():  # NaN had made floats of the codes
        categories = categories.cat.rename_categories(found.astype("int64"))
    if kind == "nominal":
        return categories
    levels = levels_in(categories)
    if order is None and any(isinstance(level, str) for level in levels):
        raise RemedyInCode(
            f"{name!r} is ordinal, so its levels need an order.",
            f"List {listing(levels)} from low to high under `orders` in the review.",
            'Give one under "Correct the kind of a column" on Your data.',
        )
    ranked = levels if order is None else [spelled_as(level, levels) for level in order]
    if unplaced := [level for level in levels if level not in ranked]:
        raise FairexplainError(f"The order of {name!r} lacks {listing(unplaced)}. Add them to it.")
    return categories.cat.set_categories(list(dict.fromkeys(ranked)), ordered=True)


def _with_known_outcomes(data: Dataset, review: Review) -> Dataset:
    if data.target is None or review.unknown_outcomes == "keep":
        return data
    is_unknown = data.frame[data.target].isna()
    return _without_rows(data, is_unknown, f"with no {data.target!r}", "dropped_without_outcome")


def _with_favorable(data: Dataset, review: Review) -> Dataset:
    wanted = data.favorable if review.favorable is None else review.favorable
    if wanted is None:
        return data
    if data.target is None:
        raise FairexplainError("A favorable value needs a target. Name the column that holds it.")
    outcomes = data.frame[data.target]
    classes = levels_in(outcomes)
    if not classes:  # a batch of new applicants has no outcomes yet
        return replace(data, favorable=as_labels(wanted))
    favorable = as_labels([_outcome_named(each, outcomes, classes) for each in as_tuple(wanted)])
    if len(classes) > 2 and favorable != data.favorable:
        named = " or ".join(map(repr, as_tuple(favorable)))
        note = f"{data.target!r} has {len(classes):,} classes: {named} is set against the rest."
        data = _noted(data, note)
    return replace(data, favorable=favorable)


def _outcome_named(wanted: Level, outcomes: pd.Series, classes: Sequence[Level]) -> Level:
    if isinstance(wanted, str) and kind_of(outcomes) == "numeric":
        wanted = next((c for c in classes if f"{c:g}" == wanted), wanted)  # "1" finds 1.0
    return find_level(spelled_as(wanted, classes), classes, f"the target {outcomes.name!r}")


def _without_rows(data: Dataset, gone: pd.Series, which: str, tally: str) -> Dataset:
    """Drop the rows marked ``gone``, note it, and count them under the key ``tally``."""
    if not gone.any():
        return data
    if gone.all():
        raise FairexplainError(
            f"Dropping the rows {which} would leave none. Drop the empty columns, or keep the rows."
        )
    kept = ~gone.to_numpy()
    data = with_frame(data, data.frame[kept], rows=kept)
    reading: Any = dict(data._reading)
    reading[tally] = reading.get(tally, 0) + int(gone.sum())
    note = f"Dropped {counted(gone.sum(), 'row')} {which}."
    return replace(_noted(data, note), _reading=reading)


def _filled(data: Dataset, usual: pd.DataFrame) -> Dataset:
    """Impute the median or the most common level of ``usual``, which imputing does not move."""
    frame, notes = data.frame.copy(deep=False), []
    for name in usual:
        known, missing = usual[name].dropna(), frame[name].isna().sum()
        if not (missing and len(known)):
            continue
        middle = known.sort_values().iloc[(len(known) - 1) // 2]
        value = plain(known.mode().iloc[0] if kind_of(known) == "nominal" else middle)
        frame[name] = frame[name].fillna(value)
        notes.append(f"Filled {counted(missing, 'missing value')} in {name!r} with {value!r}.")
    return replace(data, frame=frame, notes=(*data.notes, *notes))
