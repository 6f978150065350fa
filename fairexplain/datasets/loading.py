"""``fairexplain.load``: from an example, a file, OpenML or a DataFrame to a typed Dataset."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import pandas as pd

from fairexplain.datasets import limits, openml
from fairexplain.datasets.cleaning import clean
from fairexplain.datasets.corrections import correct
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.datasets.frames import frame_of, from_frame, is_frame
from fairexplain.datasets.joining import join_tables, review_second_table
from fairexplain.datasets.missing_marks import mask_missing
from fairexplain.datasets.reading import read_table
from fairexplain.datasets.review import Review, Unclear, as_review
from fairexplain.datasets.schema import Level, as_labels
from fairexplain.datasets.stata import with_labels
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError, listing, require_type

#: An example's name, a path, an OpenML id, or a table in memory.
Source: TypeAlias = str | Path | pd.DataFrame | Dataset


@limits.refusing_too_large
def load(
    source: Source,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    identifier: str | None = None,
    date: str | None = None,
    sensitive: Sequence[str] | None = None,
    actionable: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    join: Source | None = None,
    review: Review | Mapping[str, Any] | str | Path | None = None,
) -> Dataset:
    """Read a table about people: an example's name, a path, "openml:31" or a DataFrame.

    The result's ``notes`` list everything that was dropped or changed. Rows with no outcome stay.
    A Dataset is returned with any arguments applied.

    Args:
        target: The column of true outcomes.
        sensitive: The columns that decisions should not depend on, such as sex or age.
        actionable: The columns that a person can change.
        drop: Columns to leave out.
        review: Corrections to how the table is read, as a dictionary or a JSON file. The other
            arguments override it.
        favorable: The value of ``target`` that people want, or a list of several.
        identifier: The column that tells people apart, such as an application number. It becomes
            the index, and names each person in tables and letters.
        join: A second table, such as demographics, with one row for each identifier. People whom
            it lacks stay, with missing values in its columns.
        date: The column that says when each row was decided on. An audit then follows its figures
            over time. No search reads it, nor does a model that does not name it.
    """
    saved = as_review(review)
    if target is not None and saved.target not in (None, str(target)):
        saved = saved.changed(favorable=None)
    options = {
        "target": None if target is None else str(target),
        "favorable": as_labels(favorable),
        "identifier": None if identifier is None else str(identifier),
        "date": None if date is None else str(date),
        "sensitive": column_names(sensitive),
        "actionable": column_names(actionable),
        "drop": tuple(dict.fromkeys([*saved.drop, *(column_names(drop) or ())])),
    }
    wanted = saved.changed(**{key: value for key, value in options.items() if value is not None})
    return correct(open_tables(source, join, wanted), wanted)


def open_tables(source: object, second: object, review: Review) -> Dataset:
    """A source with its types, and with the columns of a ``second`` one, if that is given."""
    data = open_source(source, review)
    if second is None:
        return data
    second_review = review_second_table(review, review.identifier or data.identifier)
    try:
        more = open_source(second, second_review)
    except Unclear as unclear:
        raise FairexplainError(
            f"In the second table: {unclear.question} Correct that file, or load it with a review "
            "of its own and join the result."
        ) from None
    except FairexplainError as error:
        raise FairexplainError(f"In the second table: {error}") from None
    return join_tables(data, more, str(second_review.identifier))


@limits.refusing_too_large
def infer_types(table: RawTable, file_name: str, review: Review) -> Dataset:
    """A file's table with its types, before the review's other corrections."""
    if table.is_text:
        data = clean(table, review)
    else:
        data = mask_missing(from_frame(table.frame), review, table.value_labels)
        data = with_labels(data, review, table.value_labels)
        data = replace(data, notes=(*table.notes, *data.notes))
    return replace(data, name=PurePath(file_name.removesuffix(".gz")).stem or "data")


def column_names(names: Any) -> list[str] | None:
    """One column name or several, as the text that ``load`` makes of them."""
    if names is None:
        return None
    if isinstance(names, str | Integral):
        return [str(names)]
    require_type(names, Iterable, "Columns are given as a list of names")
    return [str(name) for name in names]


def open_source(source: object, review: Review) -> Dataset:
    """A source with its types, before the review's other corrections."""
    if isinstance(source, Dataset):
        data = replace(source, frame=frame_of(source)).expanded
    elif is_frame(source):
        data = from_frame(frame_of(source))
    elif not isinstance(source, str | os.PathLike):
        raise FairexplainError(
            f"Cannot load a {type(source).__name__}. Give an example's name, a path, an OpenML id "
            "such as 'openml:31', or a pandas or polars DataFrame."
        )
    elif isinstance(source, str) and source in EXAMPLES:
        data = EXAMPLES[source]()
    elif isinstance(source, str) and source.lower().startswith(openml.PREFIX):
        data = openml.fetch(source[len(openml.PREFIX) :])
    else:
        path = Path(source)
        return infer_types(read_table(_content(path), review), path.name, review)
    return mask_missing(data, review)


def _content(path: Path) -> bytes:
    try:
        size = path.expanduser().stat().st_size
        limits.require_within(size=size)
        limits.require_room(size=size)
        return path.expanduser().read_bytes()
    except FileNotFoundError as error:
        raise FairexplainError(
            f"There is no file {str(path)!r}. Check the path, or name an example: "
            f"{listing(EXAMPLES)}."
        ) from error
    except OSError as error:
        raise FairexplainError(
            f"Cannot read {str(path)!r}: {error.strerror}. Give the path of a readable file."
        ) from error
