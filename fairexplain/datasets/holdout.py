"""Later rows, such as a holdout or next quarter's applicants, read as a model's data was read."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.corrections import no_outcomes_note, with_dates_read, with_missing_handled
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset
from fairexplain.datasets.frames import column_named, frame_of, is_frame
from fairexplain.datasets.identifiers import identified, likely_identifiers
from fairexplain.datasets.loading import open_source, open_tables
from fairexplain.datasets.review import InheritedReview, Review, Unclear
from fairexplain.datasets.schema import Level, as_tuple, find_labels, kind_of, levels_in
from fairexplain.datasets.spellings import with_frame
from fairexplain.errors import FairexplainError, listing

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_LEVELS_OF_FEW_ROWS = 20


def read_like(
    data: Dataset, source: Any, *, keep: Collection[Any] = (), identifier: str | None = None
) -> Dataset:
    """Rows in the terms of ``data``: its columns, dtypes, levels, units and identifier.

    They may lack any column. Of those that ``data`` does not have, only a likely identifier and
    the ones to ``keep`` stay. The cells of ``identifier`` are left as they were written.
    """
    data = data.expanded
    review = inherited_review(data)
    if identifier is not None:
        review = review.model_copy(update={"identifier": identifier})
    rows = open_source(source, review)
    if data.identifier is not None and data.identifier in rows.frame:
        rows = replace(rows, frame=identified(rows.frame, data.identifier))
    rows = with_dates_read(replace(rows, date=data.date), review)
    rows = _aligned(_with_outcomes_of(data, rows), data, keep)
    return with_missing_handled(rows, review, like=data)


def open_like(data: Dataset, source: Any, second: Any, identifier: Any = None) -> Dataset:
    """Later rows with the columns of any ``second`` table, both typed as ``data`` was."""
    review = inherited_review(data)
    return open_tables(source, second, review.changed(identifier=identifier or review.identifier))


def respell_like(data: Dataset, frame: pd.DataFrame, names: Collection[Any]) -> pd.DataFrame:
    """The rows with the text of these columns as the data has it: " Rent" is rent, and "?" a gap.

    Unlike ``read_like``, it keeps every row and column, and leaves unknown levels as they are.
    """
    frame = frame.copy(deep=False)
    for name in names:
        is_text = name in frame and kind_of(frame[name]) != "numeric"
        if not (is_text and name in data.frame and kind_of(data.frame[name]) != "numeric"):
            continue
        known = levels_in(data.frame[name])
        if others := [x for x in levels_in(frame[name]) if isinstance(x, str) and x not in known]:
            usual: dict[str, Any] = {spelling_key(x): x for x in known if isinstance(x, str)}
            usual = dict.fromkeys(map(spelling_key, inherited_review(data).gap_marks)) | usual
            column = frame[name].astype(object)
            for cell in others:
                column = column.mask(column == cell, usual.get(spelling_key(cell), cell))
            frame[name] = column
    return frame


def inherited_review(data: Dataset) -> Review:
    """How to read another file from the same source. Its sheet and layout are its own."""
    settings = {"gap_marks": Review().gap_marks, **data._reading.get("found", {}), **data._review}
    texts = {
        name: [level for level in values.cat.categories.tolist() if isinstance(level, str)]
        for name, values in data.frame.items()
        if isinstance(values.dtype, pd.CategoricalDtype)
    }
    # What the data holds as a level marked no missing value, nor was it merged with another.
    levels = {level.lower() for column in texts.values() for level in column}
    settings["gap_marks"] = [mark for mark in settings["gap_marks"] if mark.lower() not in levels]
    if any(len(set(map(spelling_key, column))) < len(column) for column in texts.values()):
        settings["merge_spellings"] = False
    # Codes such as 007 stay text in a holdout that has nothing else. Dates must still be read.
    words = [name for name, column in texts.items() if not all(map(_DATE.match, column))]
    words = [name for name in words if name != data.date]
    settings["kinds"] = dict.fromkeys(words, "nominal") | settings.get("kinds", {})
    return InheritedReview(**settings, identifier=data.identifier, date=data.date)


def portable_review(data: Dataset) -> Review:
    """All that was said or found of the data's file, for reading another without the data."""
    data = data.expanded
    review = inherited_review(data)
    kinds, orders = dict(review.kinds), {}
    for name, values in data.frame.items():
        if name == data.date or not isinstance(values.dtype, pd.CategoricalDtype):
            continue
        levels = values.cat.categories.tolist()
        if levels and all(isinstance(level, str) and _DATE.match(level) for level in levels):
            continue  # later rows have other dates
        kinds[str(name)] = kind_of(values)
        if values.cat.ordered:
            orders[str(name)] = levels
    codebook = data.codebook.model_dump(mode="json")
    return review.changed(**data._reading.get("layout", {}), **codebook, kinds=kinds, orders=orders)


def baseline_rows(source: Any, data: Dataset) -> pd.DataFrame:
    """Earlier rows to compare with ``data``. A file is read as the data was, and a frame is not."""
    if is_frame(source) or isinstance(source, Dataset):
        rows = frame_of(source).rename(columns=lambda name: column_named(name, data.frame))
    else:
        try:
            rows = read_like(replace(data, target=None), source).frame
        except FairexplainError as error:
            raise FairexplainError(f"A baseline is read as a holdout is. {error}") from None
    shared = [name for name in data.frame if name in rows]
    if not (shared and len(rows) and rows.columns.is_unique):
        raise FairexplainError(
            f"The baseline needs rows, under the data's column names: {listing(data.frame, 5)}."
        )
    for name in (name for name in shared if name != data.date):
        pair = rows[name], data.frame[name]
        if len({kind_of(each) == "numeric" for each in pair}) > 1 and _holds_text(*pair):
            raise FairexplainError(
                f"{name!r} holds numbers in only one of the data and the baseline. Correct one."
            )
    return rows[shared]


def _holds_text(*columns: pd.Series) -> bool:
    """Whether one column holds text, and not just numeric codes as categories."""
    known = [values.dropna().unique() for values in columns]
    return all(map(len, known)) and any(isinstance(v, str) for each in known for v in each[:1])


def _with_outcomes_of(data: Dataset, rows: Dataset) -> Dataset:
    """Rows that spell the outcomes otherwise must name their own favorable one.

    A guess could mirror every error rate: 1 and 2 may stand for 0 and 1, or for 1 and 0.
    """
    target = data.target
    if target is None or target not in rows.frame or data.is_regression:
        return rows
    values, favorable = rows.frame[target], as_tuple(data.favorable)
    own, usual = levels_in(values), levels_in(data.frame[target])
    spelled, known = {_key(level) for level in own}, {_key(level) for level in usual}
    # Words that the data lacks can only be other outcomes, as long as a favorable one is there.
    is_plain = kind_of(values) != "numeric" and not spelled.isdisjoint(map(_key, favorable))
    if spelled <= known or known <= spelled or is_plain:
        return rows
    differ = f"{target!r} holds {listing(usual)} in the data, and {listing(own)} in the holdout."
    others = [level for level in usual if level not in favorable]
    if len(others) != 1 or len(own) > MOST_CLASSES:
        raise FairexplainError(f"{differ} Code the outcomes alike.")
    good, bad = favorable[0], others[0]
    if rows.favorable is None:
        raise Unclear(
            f"{differ} Which of the holdout's stands for {good!r}?",
            {str(level): {"favorable": level} for level in own},
            "Answer with --holdout-favorable, or load the holdout with its own `favorable`.",
        )
    wanted = as_tuple(find_labels(rows.favorable, own, "the holdout's outcomes"))
    recoded = {level: good if level in wanted else bad for level in own}
    note = f"Read the outcome {listing(wanted)} as {good!r}, and the rest as {bad!r}."
    column = pd.Series(values.astype(object).map(recoded)).infer_objects()
    return replace(rows, frame=rows.frame.assign(**{target: column}), notes=(*rows.notes, note))


def _key(level: Level | None) -> str:
    is_whole = isinstance(level, bool) or (isinstance(level, float) and level.is_integer())
    return spelling_key(str(int(level or 0) if is_whole else level))


def _aligned(rows: Dataset, data: Dataset, keep: Collection[Any]) -> Dataset:
    frame, notes = rows.frame, list(rows.notes)
    extra = [name for name in frame if name not in data.frame]
    kept = [name for name in extra if name in (*keep, data.date)]
    if rows.identifier is None:
        kept += likely_identifiers(frame[extra], besides=kept)
    if left_out := [name for name in extra if name not in kept]:
        notes.append(f"Left out {listing(left_out, len(left_out))}, which the data does not have.")
    if data.target is not None and (data.target not in frame or frame[data.target].isna().all()):
        notes.append(no_outcomes_note(data.target))
        frame = frame.drop(columns=data.target, errors="ignore")
    shared = [name for name in data.frame if name in frame]
    if not shared:
        raise FairexplainError(
            f"These rows have none of the data's columns, such as {listing(data.frame, 5)}. They "
            f"have {listing(frame.columns, 5)}."
        )
    frame = frame[[*shared, *kept]].copy(deep=False)
    alike = [name for name in shared if name != data.date]  # later rows have other dates
    for name in alike:
        frame[name] = _in_same_unit(_like(frame[name], data.frame[name], notes), rows, data, notes)
    if data.target in frame and not data.is_regression:
        _require_same_outcomes(frame[data.target], data.frame[data.target])
    respelled = [name for name in alike if _is_respelled(rows.frame[name], frame[name])]
    return replace(with_frame(rows, frame, changed=respelled), notes=tuple(notes))


def _is_respelled(before: pd.Series, after: pd.Series) -> bool:
    is_level = isinstance(after.dtype, pd.CategoricalDtype)
    return is_level and set(levels_in(before)) != set(levels_in(after))


def _in_same_unit(values: pd.Series, rows: Dataset, data: Dataset, notes: list[str]) -> pd.Series:
    """Rescale percentages to the data's unit: the text "12%" is 12, and a sheet's 12% is 0.12."""
    name = values.name
    for text, sheet, factor in ((data, rows, 100), (rows, data, 0.01)):
        if text.units.get(name) == "%" and name in sheet._reading.get("fractions", ()):
            notes.append(f"Multiplied the percentages in {name!r} by {factor}, to match the data.")
            return (values * factor).round(12)
    return values


def _require_same_outcomes(values: pd.Series, usual: pd.Series) -> None:
    """Refuse other outcome codes: 1 and 2 in place of 0 and 1 would mirror every error rate."""
    ours, theirs = set(levels_in(values)), set(levels_in(usual))
    if ours - theirs and theirs - ours and kind_of(usual) == "numeric":
        raise FairexplainError(
            f"{values.name!r} holds {listing(levels_in(usual))} in the data, and "
            f"{listing(levels_in(values))} in the holdout. Code the outcomes alike."
        )


def _like(values: pd.Series, usual: pd.Series, notes: list[str]) -> pd.Series:
    name = values.name
    if not isinstance(usual.dtype, pd.CategoricalDtype):
        if kind_of(usual) == "numeric" and kind_of(values) != "numeric":
            notes.append(f"Read {name!r} as numbers, as in the data.")
            return _as_numbers(values)
        return values
    known = usual.cat.categories.tolist()
    if values.dtype == usual.dtype and values.cat.categories.tolist() == known:
        return values
    places = {level: level for level in known}
    # A frame may hold the code "01067" as the number 1067.
    spellings = {str(int(k)): k for k in known if isinstance(k, str) and k.isdecimal()}
    spellings |= {spelling_key(str(level)): level for level in known}
    spelled = {}
    for level in levels_in(values):
        whole = int(level) if isinstance(level, float) and level.is_integer() else level
        spelled[level] = (
            places[whole] if whole in places else spellings.get(spelling_key(str(whole)), whole)
        )
    # New people have new identifiers, which a note must not quote: notes go into the report.
    names_people = len(known) > max(_MOST_LEVELS_OF_FEW_ROWS, len(usual) / 2)
    respelled = [v for v, usual_way in spelled.items() if isinstance(v, str) and v != usual_way]
    if respelled and not names_people:
        notes.append(f"Spelled {listing(respelled, 5)} in {name!r} as the data does.")
    new = [level for level in dict.fromkeys(spelled.values()) if level not in places]
    if new and (usual.cat.ordered or len({isinstance(v, str) for v in [*known, *new]}) > 1):
        raise FairexplainError(
            f"The holdout has {listing(new, 5)} in {name!r}, which has no place among the data's "
            f"levels ({listing(known, 5)}). Correct those rows, or add the levels to the data."
        )
    if new and not names_people:
        notes.append(f"{name!r} has levels that the data lacks: {listing(new, 5)}.")
    dtype = pd.CategoricalDtype([*known, *new], usual.cat.ordered)
    return values.astype(object).map(spelled).astype(dtype)


def _as_numbers(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    if words := levels_in(values[numbers.isna()]):
        raise FairexplainError(
            f"{values.name!r} holds numbers in the data, and {listing(words, 3)} in the holdout. "
            "Correct one of them."
        )
    return numbers * 1  # booleans become 0 and 1
