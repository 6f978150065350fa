"""The column that identifies people, such as an application number. It becomes a table's index."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

import pandas as pd

from fairexplain.datasets.dates import looks_like_date
from fairexplain.datasets.groups import is_banded
from fairexplain.errors import FairexplainError, require_known

#: With fewer rows, any column may be unique by chance, so only its name can tell.
_FEWEST_ROWS = 20
_SAMPLED = 50
#: A column with fewer values tells kinds of people apart, and not people.
_FEWEST_PERSONS = 10
_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|identifier|ref|reference|application|applicant)($|[\W_]*"
    r"(no|nr|num|number)\.?$))|[a-z](Id|ID)$|(?i:^id[\W_])"
    r"|(?i:^((account|case|client|contract|customer|loan|member)[\W_]*)?(no|nr|num|number)\.?$)"
)
#: What else a column is called that names the same person in many rows.
_PERSON = re.compile(
    r"(?i)(^|[\W_])(account|acct|borrower|client|customer|e?mail|loan|member|name|person|ssn)$"
)
#: The row numbers that pandas and R write into a file.
_ROW_NUMBERS = re.compile(r"(?i)index|unnamed: \d+")
#: Such as APP-70021 or 004130: one word with a digit in it.
_CODE = re.compile(r"\S*\d\S*")


def likely_identifiers(frame: pd.DataFrame, besides: Collection[Any] = ()) -> list[Any]:
    """The columns that have another value in every row, and that look like identifiers."""
    may_be = (name for name, dtype in frame.dtypes.items() if _may_identify(dtype, len(frame)))
    return [name for name in may_be if name not in besides and _looks_like_one(frame[name])]


def possible_identifiers(frame: pd.DataFrame, besides: Collection[Any] = ()) -> list[Any]:
    """The columns that a user might name. Customers come back, so some values may repeat."""
    return [
        name
        for name, values in frame.items()
        if name not in besides and _may_identify(values.dtype, len(frame) / 2)
        if not values.hasnans and values.nunique() > len(frame) / 2
    ]


def find_person_column(
    frame: pd.DataFrame, sensitive: Collection[Any], besides: Collection[Any] = ()
) -> Any:
    """The column that plainly names one person in several rows, as in a monthly panel, if any.

    It looks like an identifier, and the rows with one of its values agree on the sensitive
    attributes, but for an age or the like. Of several, it is the one with the fewest values.
    """
    attributes = [name for name in sensitive if name in frame and frame[name].nunique() > 1]
    lasting = [name for name in attributes if not is_banded(frame[name])] or attributes
    found = {}
    for name, values in frame.items():
        if not lasting or name in (*sensitive, *besides) or not _may_name_people(values):
            continue
        persons, distinct = pd.factorize(values)
        if not _FEWEST_PERSONS <= len(distinct) < len(frame) or values.hasnans:
            continue
        if all(frame[each].groupby(persons).nunique().max() <= 1 for each in lasting):
            found[name] = len(distinct)
    return min(found, key=found.__getitem__, default=None)


def identified(frame: pd.DataFrame, name: Any) -> pd.DataFrame:
    """The frame with this column as its index."""
    if name not in frame and frame.index.name == name:
        return frame
    require_known([name], frame.columns, "identifier column")
    values = frame[name]
    if values.hasnans:
        first = int(values.isna().argmax())
        raise FairexplainError(
            f"{name!r} cannot identify people: it is empty in {values.isna().sum():,} of "
            f"{len(values):,} rows, first in row {first}. Fill those, or name another column."
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.cat.categories.dtype)
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype("int64")
    return frame.drop(columns=name).set_axis(pd.Index(values, name=name))


def identifiers_from_text(cells: pd.Series) -> pd.Series:
    """A file's cells as they were written. Only plain whole numbers become numbers."""
    texts = cells.str.strip()
    if texts.str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
        return texts.astype("int64")
    return texts.mask(texts == "").astype("category")


def _may_identify(dtype: Any, distinct: float) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return not dtype.ordered and len(dtype.categories) >= distinct
    return dtype.kind in "iuO"


def _looks_like_one(values: pd.Series) -> bool:
    if not isinstance(values, pd.Series) or _ROW_NUMBERS.fullmatch(str(values.name)):
        return False
    first = values.array[:_SAMPLED].tolist()
    if len(first) < 2 or len(set(map(str, first))) < len(first):
        return False
    if _NAME.search(str(values.name)):
        fits = True
    elif len(values) < _FEWEST_ROWS:
        fits = False
    elif values.dtype.kind in "iu":  # a quantity is not handed out one after another
        fits = not values.hasnans and int(values.max()) - int(values.min()) == len(values) - 1
    else:
        fits = all(_is_code(value) for value in first)
    return fits and not values.hasnans and values.is_unique


def _may_name_people(values: pd.Series) -> bool:
    first = values.array[:_SAMPLED].tolist()
    if not all(map(pd.api.types.is_scalar, first)):
        return False
    name = str(values.name)
    return bool(_NAME.search(name) or _PERSON.search(name)) or all(map(_is_code, first))


def _is_code(value: object) -> bool:
    return isinstance(value, str) and bool(_CODE.fullmatch(value)) and not looks_like_date(value)
