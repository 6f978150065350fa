"""A table under review, with each loading stage cached so that a correction redoes little."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from fairexplain.datasets.calendar import holds_dates
from fairexplain.datasets.checks import Flag, check_data
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.corrections import codebook_entries, correct, with_codebook
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset
from fairexplain.datasets.identifiers import likely_identifiers
from fairexplain.datasets.joining import join_tables, review_second_table
from fairexplain.datasets.loading import infer_types
from fairexplain.datasets.missing_marks import mask_missing
from fairexplain.datasets.reading import read_table
from fairexplain.datasets.review import CELL_SETTINGS, Review
from fairexplain.datasets.schema import as_tuple, describe, levels_in
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError

T = TypeVar("T")
#: Each review that the user worked on, with the columns that it was for. The latest is last.
Choices = tuple[tuple[Review, pd.Index], ...]

_LAYOUT = {"encoding", "separator", "sheet", "header_line"}
_TYPES = {*_LAYOUT, *CELL_SETTINGS, "kinds", "orders", "identifier", "date"}
_TARGET_NAME = re.compile("target|label|class|outcome|decision|approved|default|y", re.IGNORECASE)
_SENSITIVE_NAME = re.compile(
    r"(?<![a-z])(sex|gender|race|ethnicity|age|religion|disability)(?![a-z])", re.IGNORECASE
)
#: Not a date of birth, or of anything else that describes a person.
_DATE_NAME = re.compile(
    r"((application|applied|decision|decided)[\W_]*)?(date|month|quarter|period)"
    r"|(applied|decided)([\W_]*(on|at))?",
    re.IGNORECASE,
)
#: Not "yes" or 1, which are as often the mark of a default or a disease.
_FAVORABLE = {"good", "approved", "accepted", "granted", "repaid", "hired", "admitted", ">50k"}


@dataclass(frozen=True, eq=False)
class Reviewed:
    data: Dataset
    columns: pd.DataFrame
    flags: list[Flag]


class Draft:
    """The bytes of a file, or a dataset from OpenML, with the review so far.

    A file that takes another's place takes up those of the ``earlier`` choices that still fit.
    """

    def __init__(self, source: bytes | Dataset, name: str, earlier: Choices = ()) -> None:
        self.name = name
        self.review = Review()
        self.is_file = isinstance(source, bytes)
        #: The sheets of a workbook, once it has been read.
        self.sheets: tuple[str, ...] = ()
        self._source = source
        self._second: Dataset | None = None
        self._wants_suggestions = True
        #: The choices from before the file or its layout was changed.
        self._earlier = earlier
        #: The review as it was suggested, which is no choice of the user's.
        self._suggested: Review | None = None
        self._kept: dict[str, tuple[object, Any]] = {}

    @property
    def choices(self) -> Choices:
        """What was chosen so far, with none of the rows.

        A sheet or a file that was only looked at leaves the earlier choices as they were.
        """
        is_untouched = self.review == self._suggested
        if self._wants_suggestions or is_untouched or "joined" not in self._kept:
            return self._earlier
        return *self._earlier, (self.review, self._kept["joined"][1].frame.columns)

    def change(self, **settings: Any) -> None:
        """Change settings, and undo those that the change contradicts."""
        earlier = self.choices
        review = self.review.changed(**settings)
        if review.target != self.review.target:
            review = review.changed(favorable=None)
        roles = {"sensitive": review.sensitive or (), "actionable": review.actionable or ()}
        named = [review.target, review.identifier, review.date, *chain(*roles.values())]
        drop = [name for name in review.drop if "drop" in settings or name not in named]
        if "identifier" not in settings and review.identifier in (review.target, *drop):
            review = review.changed(identifier=None)
        if "date" not in settings and review.date in (review.target, review.identifier, *drop):
            review = review.changed(date=None)
        gone = [review.target, review.identifier, review.date, *drop]
        roles = {role: tuple(n for n in names if n not in gone) for role, names in roles.items()}
        self.review = review.changed(drop=drop, **roles)
        if _LAYOUT & settings.keys():  # the columns may be others now
            self._suggest_again(earlier)

    def join(self, second: Draft | None) -> Dataset:
        """Join a second table by the identifier, or none, and return the whole."""
        more, had, sensitive = None, self._second, list(self.review.sensitive or ())
        if second is not None:
            shared = review_second_table(self.review, self.review.identifier)
            answers = second.review.model_dump(include={*_LAYOUT, "decimal"})
            answers["kinds"] = second.review.kinds | shared.kinds
            second.start_over(shared.model_copy(update=answers))
            more = second.whole()
        if more is had:
            return self.whole()
        if more is not None:  # a table that does not fit is refused before anything changes
            join_tables(self._read_first(), more, str(self.review.identifier))
        if had is not None:
            self._suggest_again(self.choices, "identifier")
        elif more is not None and more.frame.columns.intersection(sensitive).empty:
            added = [name for name in more.frame if name not in self.whole().frame]
            self.change(sensitive=[*sensitive, *filter(_SENSITIVE_NAME.search, added)])
        self._second = more
        self._kept.pop("joined", None)
        self._kept.pop("reviewed", None)
        return self.whole()

    def describe(self, **entries: Any) -> None:
        """Change the codebook, and any roles with it, unless it then does not fit the table."""
        stated = self.review.changed(**entries)
        changed = {name: entry for name, entry in stated.entries.items() if name in entries}
        require_fitting(with_codebook(self.described(), changed), entries)
        self.review = stated

    def described(self) -> Dataset:
        """The kept columns under the review's codebook, which is not checked here."""
        data, review = self.whole(), self.review
        frame = data.frame.drop(columns=[*review.drop, review.identifier], errors="ignore")
        target, sensitive = review.target or data.target, review.sensitive or ()
        kept = replace(data, frame=frame, target=target, sensitive=sensitive, date=review.date)
        return with_codebook(kept, codebook_entries(review))

    def start_over(self, review: Review, *, suggest: bool = False) -> None:
        self.review, self._wants_suggestions, self._earlier = review, suggest, ()
        self._suggested = None

    def whole(self) -> Dataset:
        """Every row and column, typed. The first time, it also suggests the columns' roles."""
        source = self._stage("joined", _TYPES, self._read_both)
        if not self._wants_suggestions:
            return source
        self.review, self._wants_suggestions = self.review.changed(**_suggestions(source)), False
        if self._earlier:  # of those for the most of these columns, the latest
            frame = source.frame
            closest = max(self._earlier[::-1], key=lambda each: each[1].isin(frame.columns).sum())
            self._carry_over(*closest, frame)
        self._suggested = self.review
        return self.whole()

    def reviewed(self) -> Reviewed:
        whole = self.whole()

        def build() -> Reviewed:
            data = correct(whole, self.review)
            return Reviewed(data, describe(data.frame), check_data(data))

        return self._stage("reviewed", Review.model_fields, build)

    def _read_first(self) -> Dataset:
        source = self._source
        if not isinstance(source, bytes):
            return self._stage("types", {"gap_marks"}, partial(mask_missing, source, self.review))
        table = self._stage("table", _LAYOUT, partial(read_table, source, self.review))
        return self._stage("types", _TYPES, lambda: self._typed(table))

    def _read_both(self) -> Dataset:
        first, identifier = self._read_first(), self.review.identifier
        if self._second is None or identifier is None or identifier not in self._second.frame:
            return first
        return join_tables(first, self._second, identifier)

    def _suggest_again(self, earlier: Choices, *kept: str) -> None:
        """Begin anew on other columns, with the earlier choices to take up where they fit."""
        reading = self.review.model_dump(include={*_LAYOUT, *CELL_SETTINGS, *kept})
        self.start_over(type(self.review)(**reading), suggest=True)
        self._earlier = earlier

    def _carry_over(self, earlier: Review, columns: pd.Index, frame: pd.DataFrame) -> None:
        """Take up each earlier choice that still fits. Suggestions stay only for new columns."""
        self.change(gaps=earlier.gaps, unknown_outcomes=earlier.unknown_outcomes)
        for role in ("target", "identifier", "date"):
            if getattr(earlier, role) is None and columns.equals(frame.columns):
                self.change(**{role: None})
        if earlier.target in frame:
            self.change(target=earlier.target)
            outcomes = set(map(str, levels_in(frame[earlier.target])))
            is_there = outcomes.issuperset(map(str, as_tuple(earlier.favorable)))
            self.change(favorable=earlier.favorable if is_there else None)
        if earlier.identifier in frame:
            self.change(identifier=earlier.identifier)
        if earlier.date in frame:
            self.change(date=earlier.date)
        known = {*frame.columns, *earlier.one_hot, *earlier.estimated}
        for role in ("drop", "sensitive", "actionable"):
            new = [name for name in getattr(self.review, role) or () if name not in columns]
            self.change(**{role: [*filter(known.__contains__, getattr(earlier, role) or ()), *new]})
        self._carry_estimates(earlier)
        for setting in ("kinds", "orders", "one_hot", "special", *Codebook.model_fields):
            self._carry_entries(setting, getattr(earlier, setting))

    def _carry_estimates(self, earlier: Review) -> None:
        """An estimated attribute goes together with its scale, and its being sensitive."""
        try:
            self.describe(estimated=earlier.estimated, estimated_as=earlier.estimated_as)
        except FairexplainError:
            self.change(sensitive=earlier.known(self.review.sensitive or ()))

    def _carry_entries(self, setting: str, entries: Any) -> None:
        for name in (name for name in entries if name not in getattr(self.review, setting)):
            before, now = self.review, getattr(self.review, setting)
            added = now | {name: entries[name]} if isinstance(now, dict) else (*now, name)
            try:
                self.review = before.changed(**{setting: added})
                correct(self.whole(), self.review.changed(target=None, favorable=None))
            except FairexplainError:
                self.review = before

    def _typed(self, table: RawTable) -> Dataset:
        self.sheets = table.sheets
        return infer_types(table, self.name, self.review.changed(drop=()))

    def _stage(self, name: str, settings: Collection[str], build: Callable[[], T]) -> T:
        inputs = self.review.model_dump(include=set(settings))
        if name not in self._kept or self._kept[name][0] != inputs:
            self._kept[name] = inputs, build()
        return self._kept[name][1]


def _suggestions(data: Dataset) -> dict[str, Any]:
    """Guess the columns' roles from names and values, for the user to check in the review."""
    frame = data.frame
    useless = [flag.column for flag in check_data(Dataset(frame)) if flag.useless]
    likely = [*filter(_TARGET_NAME.fullmatch, frame.columns[::-1]), frame.columns[-1]]
    target = data.target or next(
        (n for n in likely if 1 < frame[n].nunique() <= MOST_CLASSES), None
    )
    classes = () if target is None else levels_in(frame[target])
    identifiers = likely_identifiers(frame, besides=[target])
    identifier = identifiers[0] if len(identifiers) == 1 else None
    dates = [n for n in frame if _DATE_NAME.fullmatch(n) and n != target and holds_dates(frame[n])]
    date = dates[0] if len(dates) == 1 else None
    drop = [name for name in useless if name not in (target, date, *identifiers)]
    rest = [name for name in frame if name not in (target, identifier, date, *drop)]
    return {
        "target": target,
        "identifier": identifier,
        "date": date,
        "favorable": next((level for level in classes if str(level).lower() in _FAVORABLE), None),
        "sensitive": list(filter(_SENSITIVE_NAME.search, rest)),
        "drop": drop if rest else [],
    }
