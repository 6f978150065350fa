"""A person's options ranked by effort: as tables, and for charts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import levels_in
from fairexplain.recourse.answer import Answer

CLOSENESS = "Distance from the data"


@dataclass(frozen=True, eq=False)
class Dimension:
    """One variable as numbers, for an axis of a chart."""

    title: str
    #: Each option's value, or the place of its level among ``levels``.
    places: np.ndarray
    own: float
    #: The levels in words, or empty for a quantity.
    levels: tuple[str, ...]
    #: Each option's value in words.
    words: np.ndarray


@dataclass(frozen=True, eq=False)
class Ranking:
    """An answer under some relative costs. Options keep their numbers, from 1, under any."""

    answer: Answer
    #: Each option's effort, from the least to the most, indexed as the answer's rows.
    effort: pd.Series
    #: Up to three options that really differ, the least effort first.
    featured: list[int]
    #: Further columns for the tables, indexed as the answer's rows.
    remarks: pd.DataFrame
    #: Whether the effort is the one that was searched by, which the answer's bound is about.
    is_as_asked: bool

    @classmethod
    def of(
        cls,
        answer: Answer,
        costs: Mapping[str, float],
        total: str = "weighted",
        remarks: pd.DataFrame | None = None,
        *,
        is_as_asked: bool = False,
    ) -> Ranking:
        effort = answer.effort(costs, total).sort_values(kind="stable")
        closeness = answer.extras.filter(["gower"]).rename(columns={"gower": CLOSENESS})
        remarks = pd.concat([closeness, remarks], axis=1)
        featured = sorted(answer.varied(3, costs, total)[0], key=effort.index.get_loc)
        return cls(answer, effort, featured, remarks, is_as_asked)

    @property
    def least_proved(self) -> bool:
        """Whether the least effort under these costs is proved.

        The whole Pareto set of the distances holds the least effort under any costs.
        """
        answer = self.answer
        is_whole = answer.status == "complete" and "distance" not in answer.extras
        return is_whole or (answer.least_proved and self.is_as_asked)

    @property
    def numbers(self) -> np.ndarray:
        return self.effort.index.to_numpy() + 1

    @property
    def moving(self) -> list[str]:
        """The variables that some option changes, the most often changed first."""
        counts = self.answer.changed.sum().sort_values(ascending=False, kind="stable")
        return counts.index[counts > 0].tolist()

    @property
    def axes(self) -> list[str]:
        """The variables that change: quantities first, as they spread out, missing values last."""
        person, kinds = self.answer.own_values, self.answer.kinds
        return sorted(self.moving, key=lambda n: (person[n].hasnans, kinds[n] != "numeric"))

    def title(self, name: str) -> str:
        label, unit = self.answer.codebook.label(name), self.answer.units.get(name)
        return f"{label} ({unit})" if unit else label

    def whole_rows(self) -> pd.DataFrame:
        """Each option's number and measures, then the row that the model accepts."""
        changed = self.answer.changed
        names = np.array(changed.columns, dtype=str)
        about = pd.DataFrame(
            {
                "option": changed.index + 1,
                "effort": self.effort.round(6),
                "changed": ["; ".join(names[marks]) for marks in changed.to_numpy()],
                **self.remarks.rename(columns=str.lower),
                **self.answer.distances.add_suffix(" distance"),
            },
            index=changed.index,
        )
        return beside(about, self.answer.rows).loc[self.effort.index]

    def marked(self) -> pd.DataFrame:
        """The person, then each option with only what it changes filled in."""
        answer, changed = self.answer, self.answer.changed
        about = pd.DataFrame(
            {"Effort": self.effort, "Changes": changed.sum(axis=1), **self.remarks}
        )
        cells = {}
        for name in self.moving:
            values = pd.concat([answer.own_values[name].set_axis([-1]), answer.new_values[name]])
            is_number = answer.kinds[name] == "numeric"
            values = _numbers(values) if is_number else self._words(values)
            cells[self.title(name)] = values.where(
                changed[name].reindex(values.index, fill_value=True)
            )
        table = beside(about, pd.DataFrame(cells)).loc[[-1, *self.effort.index]]
        return table.set_axis(pd.Index(["Now", *map(str, self.numbers)], name="Option"))

    def dimension(self, name: str) -> Dimension:
        answer = self.answer
        values = pd.concat([answer.own_values[name], answer.new_values[name][self.effort.index]])
        words = self._words(values).to_numpy(object)
        levels: tuple[str, ...] = ()
        if answer.kinds[name] == "numeric":
            places = _numbers(values).to_numpy()
        else:
            levels = tuple(str(answer.codebook.level(name, level)) for level in levels_in(values))
            if values.isna().any():
                levels += ("missing",)
            places = pd.Series(words).map({w: k for k, w in enumerate(levels)}).to_numpy(float)
        return Dimension(self.title(name), places[1:], places[0], levels, words[1:])

    def _words(self, values: pd.Series) -> pd.Series:
        label = partial(self.answer.codebook.level, values.name)
        return values.astype(object).map(lambda v: str(label(v))).where(values.notna(), "missing")


def beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Our columns, then the user's, which keep their names where the two clash."""
    clashes = ours.columns.intersection(theirs.columns)
    while len(clashes):
        ours = ours.rename(columns={name: f"{name}_" for name in clashes})
        clashes = ours.columns.intersection(theirs.columns)
    return pd.concat([ours, theirs], axis=1)


def _numbers(values: pd.Series) -> pd.Series:
    if values.dtype == "float32":  # by way of text, 0.1 stays 0.1
        values = values.astype(str)
    return values.astype(float)
