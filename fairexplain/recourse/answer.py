"""What a person can do, and how much is known about it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, arrays_of, floats_of
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Kind
from fairexplain.errors import FairexplainError, require_type
from fairexplain.models.decision import DecisionRule
from fairexplain.recourse.actions import Action
from fairexplain.recourse.fronts import select_diverse
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.objectives import effort
from fairexplain.recourse.ranges import ValidRanges, in_ranges
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import Change, changes_between, sentence

Status = Literal["complete", "partial", "impossible", "not_found", "already_met"]


@dataclass(frozen=True)
class Opening:
    """One loosening of the limits under which the person has a way."""

    kind: Literal["variable", "range", "rules", "or_better"]
    #: The action to add, or to put in place of the one with its name. ``None`` for other kinds.
    action: Action | None
    #: The loosening, in words.
    summary: str
    #: The least effort that it opens, in words.
    example: str


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """How near a person with no option gets, and what would open a way."""

    #: One row: the allowed change found to come nearest to the outcome.
    nearest: pd.DataFrame = field(repr=False)
    #: That change in words.
    sentence: str
    #: The desired label's probability or the predicted number, now and for ``nearest``. With
    #: several models, that of the one farthest from the goal. ``None`` if there is only a label.
    score_now: float | None
    score_nearest: float | None
    #: Ways to loosen the question so that an option exists, the least effort first. Each has a
    #: ``summary`` of the loosening, and an ``example`` of an option that it opens.
    openings: tuple[Opening, ...]
    #: Whether ``nearest`` reaches the outcome after all, as it may after ``not_found``.
    is_enough: bool = False
    #: Whether the deadline of ``seconds`` ended its searches, so that another run may find more.
    cut_short: bool = False
    #: For a model with a rule: the rule, and the score that it cuts, now and for ``nearest``.
    cut: tuple[DecisionRule, float, float] | None = field(default=None, repr=False)
    #: The reasons of the knock-outs that refuse ``nearest``, whatever its score.
    knockouts: tuple[str, ...] = ()
    #: Under ``or_better``, in place of ``is_enough``: whether ``nearest`` reaches the outcome as it
    #: stands, though it may not if the person goes further.
    is_undependable: bool = False


@dataclass(frozen=True, eq=False)
class Answer:
    """A person's options, from the least effort to the most. All tables share one index."""

    #: ``complete``: proved to be all the smallest changes. ``partial``: these options work, but
    #: more or easier ones may exist. ``impossible``: proved that no allowed change reaches the
    #: outcome. ``not_found``: the budget ran out first. ``already_met``: nothing needs to change.
    status: Status
    #: The status in plain words.
    reason: str
    #: The solver that gave the proof or, without a proof, the last that ran.
    route: str
    #: Whether it is proved that no allowed change takes less effort than the first option. A
    #: ``partial`` answer can have this too. Effort uses the call's ``costs`` and ``distance``.
    least_proved: bool
    #: By proof, no allowed change with less effort than this reaches the outcome. It is infinite
    #: where none does, and 0 where nothing is known.
    least_bound: float
    #: Whether the deadline of ``seconds`` ended the search, so that another run may find more.
    cut_short: bool
    #: Whether only dependable options were asked for, which still work if the person goes further.
    #: The status and the least effort are then about those alone.
    or_better: bool
    #: Whether there are options, and each is proved to keep working if the person goes further.
    dependable: bool
    #: The options as whole rows, which a saved model's ``predict`` takes as they are. Where
    #: the estimator has cells or units of its own, ``saved.model.inputs(rows)`` gives those.
    rows: pd.DataFrame = field(repr=False)
    #: How far each option moves each actionable variable, in raw units or ranks.
    distances: pd.DataFrame = field(repr=False)
    #: Each option's further objectives, if they were asked for: ``distance``, ``changes`` and
    #: ``gower``.
    extras: pd.DataFrame = field(repr=False)
    #: The person as they are now, with the columns and dtypes of ``rows``.
    person: pd.DataFrame = field(repr=False)
    #: For each actionable variable: how it was treated, and the distance that is an effort of 1.
    kinds: Mapping[str, Kind] = field(repr=False)
    spans: Mapping[str, float] = field(repr=False)
    units: Mapping[str, str] = field(repr=False)
    #: What a reader should know before acting on it, a sentence each.
    notes: tuple[str, ...] = field(repr=False)
    #: ``rows`` and ``person``, with one column for each one-hot set.
    new_values: pd.DataFrame = field(repr=False)
    own_values: pd.DataFrame = field(repr=False)
    codebook: Codebook = field(repr=False)
    #: What was asked, whose costs and total its efforts are in.
    _request: Request = field(repr=False)
    _diagnose: Callable[[], Diagnosis] = field(repr=False)
    _ranges: ValidRanges = field(repr=False)
    #: For a map: the ``Explainer`` that gave it, the person's grid, and the options' points on it.
    _explainer: Any = field(repr=False)
    _grid: Grid = field(repr=False)
    _points: np.ndarray = field(repr=False)
    #: Under ``survival``, the least effort that was found without it, if there is an option then.
    plain_effort: float | None = field(default=None, kw_only=True)

    @property
    def changed(self) -> pd.DataFrame:
        """Whether each option changes each actionable variable."""
        rows, own = arrays_of(self.new_values, self.kinds), arrays_of(self.own_values, self.kinds)
        marks = np.column_stack([_differs(rows[name], own[name]) for name in self.kinds])
        return pd.DataFrame(marks, self.rows.index, self.distances.columns)

    def changes(self, option: int) -> list[Change]:
        """An option's changes, one for each variable that it moves."""
        row = self._position(option)
        return changes_between(self.own_values, self.new_values, self.kinds, self.codebook, row)

    def sentence(self, option: int) -> str:
        """An option's changes in words."""
        return sentence(self.changes(option))

    def ranges(self, option: int) -> pd.DataFrame:
        """How far an option holds: ``low`` and ``high`` for each number that it changes.

        Every allowed combination within them is accepted. Where ``proved`` is false, only a sample
        of them was tried. ``to_limit`` says that a range goes on to the end of what is allowed.
        """
        found = self._ranges.of(self._position(option))
        rows = [(each.low, each.high, each.proved, bool(each.to_limit)) for each in found.values()]
        index = pd.Index(found, name="variable")
        # As objects, since a column of floats would round the ends of a large integer's range.
        table = pd.DataFrame(rows, index, ["low", "high", "proved", "to_limit"], dtype=object)
        return table.astype({"proved": bool, "to_limit": bool})

    def advice(self, option: int, codebook: Codebook | None = None) -> str:
        """An option's changes in words, with the range in which each number works."""
        changes = [replace(c, codebook=codebook or c.codebook) for c in self.changes(option)]
        return in_ranges(changes, self._ranges.of(self._position(option)))

    def effort(
        self, costs: Mapping[str, float] | None = None, distance: str | None = None
    ) -> pd.Series:
        """Each option's distances as shares of their spans, times their ``costs``, in one total.

        ``distance`` is "weighted" for the sum, or "euclidean". Both are by default as they were
        asked for. A variable that ``costs`` leaves out has a cost of 1.
        """
        costs = self._request.costs if costs is None else costs
        distances = self.distances.to_numpy(float)
        total = effort(distances, self.spans, costs, distance or self._request.total)
        return pd.Series(total, index=self.rows.index, name="effort")

    def ranked(
        self, costs: Mapping[str, float] | None = None, distance: str | None = None
    ) -> pd.DataFrame:
        """``rows`` from the least effort to the most, under these relative costs."""
        return self.rows.loc[self.effort(costs, distance).sort_values(kind="stable").index]

    def diverse(
        self, count: int = 3, costs: Mapping[str, float] | None = None, distance: str | None = None
    ) -> list[int]:
        """A few options, the least effort first. Near repeats come only when no other is left."""
        require_type(count, Integral, "`count` must be a whole number")
        different, alike = self.varied(count, costs, distance)
        return [*different, *alike]

    def varied(
        self, count: int, costs: Mapping[str, float] | None, distance: str | None
    ) -> tuple[list[int], list[int]]:
        """Up to ``count`` options: those that really differ from each other, and further ones."""
        shares = self.distances.to_numpy(float) / np.array(list(self.spans.values()))
        new, own = arrays_of(self.new_values, self.kinds), arrays_of(self.own_values, self.kinds)
        moves = [_moves(new[name], own[name], kind) for name, kind in self.kinds.items()]
        effort = self.effort(costs, distance).to_numpy()
        different, alike = select_diverse(shares, np.column_stack(moves), effort, count)
        return self.rows.index[different].tolist(), self.rows.index[alike].tolist()

    def diagnose(self) -> Diagnosis:
        """How near the person gets, and what would open a way. This runs further searches."""
        if self.status not in ("impossible", "not_found"):
            raise FairexplainError(
                f"The status is {self.status!r}: only a person with no option needs a diagnosis."
            )
        return self._diagnose()

    def _position(self, option: int) -> int:
        require_type(option, Integral, "An option is named by its number in `rows`")
        if option not in self.rows.index:
            raise FairexplainError(f"There is no option {option!r} among {len(self.rows):,}.")
        return self.rows.index.get_loc(option)


def _moves(values: Array, own: Array, kind: Kind) -> np.ndarray:
    """A number for each way to move: a quantity's direction, or a level. 0 is no change."""
    if kind == "numeric":
        moves = 1 + (floats_of(values) > floats_of(own))
    else:
        moves = 2 + pd.factorize(values)[0]
    return moves * _differs(values, own)


def _differs(values: Array, own: Array) -> np.ndarray:
    """Which values are not the one in ``own``, where a missing value equals a missing one."""
    if pd.isna(own[0]):
        return ~pd.isna(values)
    return np.asarray(values != own[0], dtype=bool)  # no option makes a value missing
