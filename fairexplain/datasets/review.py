"""A review: the user's corrections to what was understood of a table, which can be saved.

The file is JSON. It holds names, values and arithmetic only, never a path or code, so that one from
a browser is as safe to apply as one from the user's own disk.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import ConfigDict, Field, ValidationError

from fairexplain.datasets.calendar import DateOrder
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Kind, Labels, Level
from fairexplain.errors import FairexplainError, Question, RemedyInCode, require_known
from fairexplain.paths import read_file

VERSION = 1
_WHICH_FILE = 'Use a file that "Save the review" gave.'
CELL_SETTINGS = ("decimal", "gap_marks", "merge_spellings")
USUAL_MISSING_MARKS = (
    *("?", "NA", "N/A", "<NA>", "NaN", "null"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)


class Review(Codebook):
    """The user's settings for reading a table. One that is left out is inferred from the table."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    #: Whether it was made for another table from the same source, which this one may differ from.
    is_inherited: ClassVar[bool] = False

    version: int = VERSION

    encoding: str | None = None
    separator: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    sheet: str | None = None
    #: The line with the column names, from 1. 0 says that there is none.
    header_line: int | None = Field(default=None, ge=0)
    #: Settles numbers that can be read both ways, such as 1,234.
    decimal: Literal[".", ","] | None = None
    #: Settles dates that can be read in several ways, such as 03/04/2024.
    date_order: DateOrder | None = None
    #: Cells that stand for a missing value, in any letter case. An empty cell always does.
    gap_marks: tuple[str, ...] = USUAL_MISSING_MARKS
    #: Whether "Yes", "yes" and "YES" are one category.
    merge_spellings: bool = True

    kinds: dict[str, Kind] = {}
    #: Levels from low to high. A column with an order is ordinal.
    orders: dict[str, tuple[Level, ...]] = {}
    drop: tuple[str, ...] = ()
    gaps: Literal["keep", "drop", "fill"] = "keep"
    #: What becomes of rows with a missing target, such as refused applicants.
    unknown_outcomes: Literal["drop", "keep"] = "keep"

    target: str | None = None
    favorable: Labels | None = None
    #: The column that tells people apart. It becomes the index, and no model reads it.
    identifier: str | None = None
    #: The column that says when each row was decided on, by which an audit makes its periods.
    date: str | None = None
    sensitive: tuple[str, ...] | None = None
    actionable: tuple[str, ...] | None = None

    @property
    def own_missing_marks(self) -> tuple[str, ...]:
        """The marks that the user chose: those added to the usual ones, or put in their place."""
        if set(USUAL_MISSING_MARKS) <= set(self.gap_marks):
            return tuple(mark for mark in self.gap_marks if mark not in USUAL_MISSING_MARKS)
        return self.gap_marks

    def changed(self, **settings: Any) -> Review:
        review = _checked(self.model_dump() | settings)
        # A decimal mark that is stated is this file's own, and is no longer doubted.
        return review if "decimal" in settings else type(self).model_construct(**dict(review))

    def to_json(self) -> str:
        """The version, and the settings that differ from their defaults."""
        same = {name for name, value in Review() if getattr(self, name) == value}
        return self.model_dump_json(indent=2, exclude=same - {"version"}) + "\n"


class InheritedReview(Review):
    """The review of a model's data, as it is applied to later rows."""

    is_inherited: ClassVar[bool] = True


class Unclear(Question):
    """A file can be read in several ways. Each choice is a change to its review."""

    def __init__(
        self,
        question: str,
        choices: Mapping[str, Mapping[str, Any]],
        how: str = "Correct the file, or answer in a review (--review FILE, or review= in Python).",
    ) -> None:
        super().__init__(question, choices, how)


def as_review(review: Review | Mapping[str, Any] | str | Path | None) -> Review:
    """A review from its settings, or from the path of a saved one."""
    if isinstance(review, Review):
        return review
    if not isinstance(review, str | Path):
        return _checked({} if review is None else review)
    return review_from_bytes(read_file(review, "the review"))


def review_from_bytes(content: bytes) -> Review:
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise RemedyInCode(
            "The review cannot be read.",
            f"It is not valid JSON ({error}). Correct it, or save it again.",
            _WHICH_FILE,
        ) from error
    return _checked(settings)


def _checked(settings: object) -> Review:
    if not isinstance(settings, Mapping):
        raise RemedyInCode(
            "This is no review.",
            'A review is a set of settings, such as {"target": "status"}.',
            _WHICH_FILE,
        )
    if settings.get("version", VERSION) != VERSION:
        raise FairexplainError(
            f"The review has format version {settings['version']!r}, and this fairexplain reads "
            f"version {VERSION}. Upgrade fairexplain."
        )
    require_known(settings, Review.model_fields, "review setting")
    try:
        return Review.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise FairexplainError(
            f"The setting {first['loc'][0]!r} cannot be {first['input']!r}. {first['msg']}."
        ) from error
