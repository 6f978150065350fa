"""A typed table, with what is known about it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import dtypes_of, listed
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.one_hot import OneHotSets
from fairexplain.datasets.schema import (
    Labels,
    Level,
    as_tuple,
    find_labels,
    is_among,
    kind_of,
    levels_in,
)
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.text import shorten

#: A numeric target with more distinct values than this is a quantity, not a set of classes.
MOST_CLASSES = 10


class SpellingRecord(TypedDict):
    """How one column's values were written. ``datasets/spellings.py`` makes and reads it."""

    #: Pairs of a value and its cell, the most common first.
    cells: list[list[Any]]
    #: If a value was written in several ways: which pair each row has, packed. Else empty.
    rows: str


class ReadingLog(TypedDict, total=False):
    """What happened to a table on the way in, as far as later work depends on it."""

    #: How many rows the review dropped for having no outcome, and for other missing values.
    dropped_without_outcome: int
    dropped_incomplete: int
    #: The columns that came from a second table.
    joined: list[str]
    #: The columns of a sheet that show 12% and hold 0.12.
    fractions: list[str]
    #: Settings of a review that were found in the file, such as its decimal mark.
    found: dict[str, Any]
    #: Those that were stated for this file alone, such as its sheet.
    layout: dict[str, Any]
    #: Of a model's people: how many rows were added, and whether the others are those of its data.
    added_rows: int
    extends_data: bool
    #: Whether its cells were text, as in a CSV file, and those that differ from their values.
    is_text: bool
    spellings: dict[str, SpellingRecord]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with one row a person. Make one with :func:`fairexplain.load`."""

    #: Typed columns, the target included. A named index holds the people's identifiers.
    frame: pd.DataFrame = field(repr=False)
    name: str = "data"
    #: The column of true outcomes.
    target: str | None = None
    #: The target's value that people want, or several. ``None`` for a regression target.
    favorable: Labels | None = None
    #: The columns that decisions should not depend on, unless a call names others.
    sensitive: tuple[str, ...] = ()
    #: The columns that a person can change, unless a call names others.
    actionable: tuple[str, ...] = ()
    #: The least balanced accuracy and consistency of a model worth recommending.
    floors: tuple[float, float] = (0.7, 0.7)
    units: Mapping[str, str] = field(default_factory=dict, repr=False)
    description: str = field(default="", repr=False)
    #: Every row or column that was dropped or changed on the way in, a sentence each.
    notes: tuple[str, ...] = field(default=(), repr=False)
    #: The column that says when each row was decided on. It is no feature.
    date: str | None = None
    #: The settings of its review that a holdout is read with, as plain values.
    _review: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _reading: ReadingLog = field(default_factory=lambda: ReadingLog(), repr=False)
    #: The entries of its codebook, as plain values.
    _codebook: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: If ``frame`` is collapsed, the table's own columns with their dtypes.
    _dtypes: Mapping[Any, Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", tuple(map(shorten, self.notes)))

    @cached_property
    def codebook(self) -> Codebook:
        return _codebook_from(json.dumps([self._codebook, list(self.units.items())], default=dict))

    @cached_property
    def sets(self) -> OneHotSets:
        one_hot = self._codebook.get("one_hot")
        if not one_hot:
            return OneHotSets()
        own = self._dtypes or dict(zip(self.frame.columns, dtypes_of(self.frame), strict=True))
        return OneHotSets.of(one_hot, own)

    @property
    def collapsed(self) -> Dataset:
        """The data as the engines take it, with one nominal column for each one-hot set."""
        sets = self.sets
        frame = sets.collapsed(self.frame)
        if frame is self.frame:
            return self
        roles: Any = {
            n: tuple(sets.variables(getattr(self, n))) for n in ("sensitive", "actionable")
        }
        return replace(self, frame=frame, _dtypes=sets.dtypes, **roles)

    @property
    def expanded(self) -> Dataset:
        """The data with the table's own one-hot columns, as users get it and as it is stored."""
        if self._dtypes is None:
            return self
        return replace(self, frame=self.sets.expanded(self.frame), _dtypes=None)

    @property
    def features(self) -> list[str]:
        """Every column but the target, the date and the probabilities of an estimated attribute."""
        others = [self.target, self.date]
        if self._codebook.get("estimated"):
            others += self.codebook.probability_columns
        return [name for name in listed(self.frame.columns) if name not in others]

    @property
    def identifier(self) -> str | None:
        """The name of what identifies its people, or ``None`` if its rows are only numbered."""
        name = self.frame.index.name
        return None if name is None else str(name)

    @property
    def is_regression(self) -> bool:
        if self.target not in self.frame or self.favorable is not None:
            return False
        values = self.frame[self.target]
        return kind_of(values) == "numeric" and values.nunique() > MOST_CLASSES


@dataclass(frozen=True)
class Outcome:
    """A target read as two classes: the favorable one against the rest."""

    target: str
    favorable: Level
    #: The other class or, where there are several, "not" and the favorable one.
    other: Level
    #: The favorable values, if the target has several. ``favorable`` then names them all.
    values: tuple[Level, ...] = ()

    @classmethod
    def of(cls, data: Dataset) -> Outcome:
        if data.target is None:
            raise FairexplainError("The data has no target. Name the column with the outcome.")
        require_known([data.target], data.frame.columns, "target column")
        if data.is_regression:
            raise FairexplainError(
                f"The target {data.target!r} is a quantity, and this needs a decision. "
                "Choose a target with classes, or turn this one into classes first."
            )
        classes = levels_in(data.frame[data.target])
        if len(classes) < 2:
            raise FairexplainError(
                f"The target {data.target!r} has only one class ({listing(classes) or 'empty'}), "
                "so there is no decision to learn. Choose another target, or add rows."
            )
        if data.favorable is None:
            raise FairexplainError(
                f"Name the favorable value of {data.target!r}: one of {listing(classes)}."
            )
        wanted = as_tuple(find_labels(data.favorable, classes, f"the target {data.target!r}"))
        others = [level for level in classes if level not in wanted]
        if not others:
            raise FairexplainError(f"Every value of {data.target!r} is favorable. Leave one out.")
        if len(wanted) > 1:
            name = " or ".join(map(str, wanted))
            return cls(data.target, name, f"not {name}", wanted)
        (favorable,) = wanted
        return cls(data.target, favorable, others[0] if len(others) == 1 else f"not {favorable}")

    @property
    def labels(self) -> Labels:
        """What is favorable, as the target spells it."""
        return self.values or self.favorable

    def truth(self, frame: pd.DataFrame) -> np.ndarray:
        """Whether each row had the favorable outcome. It is false where the outcome is unknown."""
        return is_among(frame[self.target], self.labels)

    def known(self, frame: pd.DataFrame) -> np.ndarray:
        """Whether each row's outcome is recorded."""
        return frame[self.target].notna().to_numpy()


@lru_cache(maxsize=32)
def _codebook_from(text: str) -> Codebook:
    """Every call of a verb makes a few copies of its dataset, and they share one codebook."""
    entries, units = json.loads(text)
    return Codebook(**entries).model_copy(update={"units": dict(units)})
