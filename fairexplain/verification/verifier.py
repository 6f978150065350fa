"""The two questions about a model, answered from its bounds, its searches and its own answers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Labels
from fairexplain.errors import FairexplainError, require_known
from fairexplain.models.base import Model
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.fidelity import are_own_scores
from fairexplain.verification.cells import Cells, Optimum, find_cells
from fairexplain.verification.domain import SIGNS, Direction, Domain, Orders, require_directions
from fairexplain.verification.knockouts import KnockoutReader
from fairexplain.verification.layers import LayerSolver
from fairexplain.verification.margins import Margins, read_margins
from fairexplain.verification.people import APPROVED, People, Sweep
from fairexplain.verification.results import Influence, Monotonicity, Pair
from fairexplain.verification.scorable import narrow_to_scorable

if TYPE_CHECKING:
    from fairexplain.verification.trees import TreeSolver

#: The work of one question's searches. One unit is about one look at one tree.
WORK = 2_000_000_000
#: The work of putting one row to a readable model, besides its own sums, and to a black box.
_WORK_A_ROW, _WORK_A_ROW_OF_A_BLACK_BOX = 1_000, 3_000
#: How many values are tried where that is too few rows for all of them.
_FEWEST_VALUES, _MOST_SAMPLED = 8, 32
#: An estimate of work allows for trying every value of a column that has no more than this.
_MOST_PLANNED = 128
#: An example reaches a bound if it is within this share of it.
_SAME = 1e-9
#: A black box's score has fallen once it is lower by this share, which no rounding explains.
_NOISE = 1e-6

_BLACK_BOX = "The model is a black box, because {}. So the figures are for the data's people alone."
_OPEN = "The search left a gap between its best example and its bound."
_UNSETTLED = "No example was found, and none could be ruled out."
_KNOCKOUT_READS = "A knock-out reads it. That counts for the people, and is no part of the score."
_KNOCKOUT_OPEN = "The score never falls, but a knock-out could not be shown to stay off."
_REFUSED = "The model gives no answer for some of these values, so nobody could be counted."
_SAMPLED = "It has too many values to try them all for each person, so more people may be affected."


@dataclass(frozen=True, eq=False)
class _Reading:
    """What is known of a model that is no black box."""

    domain: Domain
    margins: Margins
    cells: dict[Any, Cells]
    solver: TreeSolver | LayerSolver

    def has_all_extremes(self, column: Any) -> bool:
        """Whether each person's score is at its lowest and its highest in one of the cells."""
        if len(self.margins.directions) > 1:
            return self.cells[column].is_complete
        return self.solver.has_all_extremes(column)

    def profile(self, column: Any, rows: pd.DataFrame) -> np.ndarray:
        """How much each cell of the column raises each person's score."""
        x = self.margins.encode(rows)
        rises = [self.solver.profile(each, column, x) for each in self.margins.directions]
        return self.margins.join_rises(x, rises)


class Verifier:
    """Answers questions about one model, for the people of ``data`` and all within their ranges.

    Args:
        model: A model that does not decide by chance, ready for the rows of ``data``.
        data: The people, with one column for each one-hot set.
        favorable: The decision that people want.
        reference: More rows, which widen the ranges and levels.
        work: How much one question may search, and how many rows it may put to the model.
        orders: For columns of levels, the order that a direction refers to.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        favorable: Labels,
        reference: pd.DataFrame | None = None,
        work: int = WORK,
        orders: Orders | None = None,
    ) -> None:
        self._model, self._favorable, self.work = model, favorable, work
        self._search_work = work
        self._domain = Domain(data, reference, orders)
        self._people = People(model, favorable, self._domain, data.frame)
        self._knockouts = KnockoutReader(model, self._domain)

    @property
    def is_black_box(self) -> bool:
        return isinstance(self._reading, Opaque)

    def estimate_work(self, column: Any, direction: Direction | None = None) -> int:
        """The work of trying a column's other values, or its better ones, for one person."""
        scored, has_knockout = self._find_effects(column, SIGNS[direction] if direction else 0)
        if not scored and not has_knockout:
            return 0
        reading, values = self._reading, len(self._domain[column].values)
        if not isinstance(reading, Opaque) and scored == [column] and not has_knockout:
            if reading.margins.can_join:
                return 2 * self._row_work + reading.solver.estimate_profile(column)
            values = len(reading.cells[column])
        return self._row_work * (values if values <= _MOST_PLANNED else _MOST_SAMPLED)

    def among(self, positions: np.ndarray) -> Verifier:
        """A verifier that counts only these people. Its proofs cover the same ranges."""
        other, frame = copy(self), self._domain.frame.take(positions)
        other._people = People(self._model, self._favorable, self._domain, frame)
        return other

    def with_work(self, counting: int, searching: int) -> Verifier:
        """A verifier that may do so much work for a question, on its people and on its proof."""
        other = copy(self)
        other.work, other._search_work = counting, searching
        return other

    def check_sensitive(self, attribute: Any) -> Influence:
        """The most that the attribute can move the score, and whose decision it can turn."""
        require_known([attribute], self._domain.frame.columns, "sensitive column")
        if not any(self._find_effects(attribute, 0)):
            nothing: Any = {"largest_change": 0.0, "bound": 0.0, "proved": True, "scale": "score"}
            return Influence(attribute=attribute, has_no_effect=True, **nothing, **self._nobody())
        sweep, gap = self._sweep(attribute, 0)
        bound, made_up = self._bound_rise(attribute)
        change, example = 0.0, None
        for rows, is_real in [*((p, True) for p in sweep.pairs), *((p, False) for p in made_up)]:
            rise = self._confirm_rise(rows)
            if rise > change * (1 + _SAME):
                change, example = rise, self._describe(attribute, rows, is_real)
        reading, proved = self._reading, self._reaches(change, bound)
        reverse_change, reverse_bound = self._find_reverse(example)
        notes = [] if proved else [self._explain_gap(_OPEN)]
        if self._knockouts.read(attribute):
            notes.append(_KNOCKOUT_READS)
        has_score = proved or not isinstance(reading, Opaque) or self._model.has_scores
        return Influence(
            attribute=attribute,
            largest_change=change if has_score else math.nan,
            bound=change if proved else bound,
            proved=proved,
            scale=self._scale,
            reverse_change=reverse_change,
            reverse_bound=reverse_bound,
            has_no_effect=bound == 0 and not self._knockouts.read(attribute),
            affected=sweep.affected,
            share=float(sweep.affected.mean()),
            has_all_values=not gap,
            example=example,
            note=" ".join([*notes, gap]).strip(),
        )

    def check_monotone(self, column: Any, direction: Direction) -> Monotonicity:
        """Whether moving the column in this direction can hurt, and whom it would turn."""
        require_directions(self._domain.data, {column: direction}, self._domain.orders)
        sign = SIGNS[direction]
        never_falls, made_up = self._bound_drop(column, sign)
        if never_falls and not self._knockouts.may_start(column, sign):
            return Monotonicity(
                column=column, direction=direction, status="proved", **self._nobody()
            )
        sweep, gap = self._sweep(column, sign)
        example = self._find_harm(column, sweep.pairs, is_real=True)
        example = example or self._find_harm(column, made_up, is_real=False)
        notes = []
        if example is None:
            notes = [_KNOCKOUT_OPEN if never_falls else self._explain_gap(_UNSETTLED)]
        elif isinstance(self._reading, Opaque):
            notes = [_BLACK_BOX.format(self._reading)]
        approved = int((self._people.own_grades == APPROVED).sum())
        return Monotonicity(
            column=column,
            direction=direction,
            status="unknown" if example is None else "violated",
            affected=sweep.affected,
            share=float(sweep.affected.sum() / max(approved, 1)),
            has_all_values=not gap,
            example=example,
            note=" ".join([*notes, gap]).strip(),
        )

    def keeps_direction(self, column: Any, direction: Direction) -> bool:
        """Whether it is proved that moving the column in this direction never hurts."""
        require_directions(self._domain.data, {column: direction}, self._domain.orders)
        sign = SIGNS[direction]
        return not self._knockouts.may_start(column, sign) and self._bound_drop(column, sign)[0]

    @cached_property
    def _reading(self) -> _Reading | Opaque:
        try:
            domain = narrow_to_scorable(self._domain, self._model)
            margins = read_margins(self._model, self._favorable, domain.frame)
            if any(name not in self._domain.frame for name in margins.features):
                raise Opaque("it names its columns otherwise than the data")
            cells = find_cells(margins, domain)
            if not cells:
                raise Opaque("it reads no column")
            if not isinstance(margins.form, TreeSum):
                return _Reading(domain, margins, cells, LayerSolver(margins, cells))
            from fairexplain.verification.trees import TreeSolver  # numba is slow to import

            return _Reading(domain, margins, cells, TreeSolver(margins, cells))
        except Opaque as reason:
            return reason

    @property
    def _scale(self) -> str:
        if isinstance(self._reading, Opaque):
            return "probability" if self._model.has_proba else "score"
        return self._reading.margins.scale

    @property
    def _row_work(self) -> int:
        if isinstance(self._reading, Opaque):
            return _WORK_A_ROW_OF_A_BLACK_BOX
        return _WORK_A_ROW + self._reading.solver.row_work

    def _nobody(self) -> dict[str, Any]:
        """The fields of a result for a column that is proved to affect nobody."""
        affected = np.zeros(len(self._people), dtype=bool)
        return {"affected": affected, "share": 0.0, "has_all_values": True}

    def _explain_gap(self, otherwise: str) -> str:
        return _BLACK_BOX.format(self._reading) if isinstance(self._reading, Opaque) else otherwise

    def _list_scored(self, column: Any) -> list[Any]:
        """Those that the score reads, of a column and the columns that are derived from it."""
        names = self._model.without_policy.feature_names_in_
        moved = [n for n in self._domain.moved_with(column) if names is None or n in names.tolist()]
        if not moved or isinstance(self._reading, Opaque):
            return moved
        return [name for name in moved if name in self._reading.cells]

    def _find_effects(self, column: Any, sign: int) -> tuple[list[Any], bool]:
        """The scored columns that move with this one, and whether a knock-out may follow it."""
        knockouts = self._knockouts
        has_knockout = knockouts.may_start(column, sign) if sign else knockouts.read(column)
        return self._list_scored(column), has_knockout

    def _sweep(self, column: Any, sign: int) -> tuple[Sweep, str]:
        """Try other values for the people. Also tells why, if that did not cover every value."""
        try:
            sweep, is_exact = self._try_values(column, sign)
        except (FairexplainError, Opaque):
            return Sweep(np.zeros(len(self._people), dtype=bool), []), _REFUSED
        return sweep, "" if is_exact else _SAMPLED

    def _try_values(self, column: Any, sign: int) -> tuple[Sweep, bool]:
        scored, has_knockout = self._find_effects(column, sign)
        if not scored and not has_knockout:
            return Sweep(np.zeros(len(self._people), dtype=bool), []), True
        most = max(_FEWEST_VALUES, self.work // (self._row_work * len(self._people)))
        reading, variable = self._reading, self._domain[column].listing(most)
        is_exact = variable.is_listed
        if not isinstance(reading, Opaque) and scored == [column] and not has_knockout:
            cells, is_covered = reading.cells[column], reading.has_all_extremes(column)
            if reading.margins.can_join and (is_covered or not is_exact):
                profile = partial(reading.profile, column)
                return self._people.try_extremes(cells.variable, sign, profile), is_covered
            if cells.is_complete:
                variable, is_exact = cells.variable, True
        if not is_exact or len(variable.ordered) > most:
            variable, is_exact = variable.thinned(min(most, _MOST_SAMPLED)), False
        return self._people.try_all(variable, sign), is_exact

    def _bound_rise(self, column: Any) -> tuple[float, list[pd.DataFrame]]:
        """A bound on the change of any margin, and pairs of rows that may come near it.

        Derived columns are moved one after another, so their bounds add up.
        """
        scored, reading = self._list_scored(column), self._reading
        if not scored or isinstance(reading, Opaque):
            return (math.inf if scored else 0.0), []
        work = self._search_work // (len(scored) * len(reading.margins.directions))
        bounds, pairs = [], list[pd.DataFrame]()
        for direction in reading.margins.directions:
            found = {name: reading.solver.find_rise(direction, name, work) for name in scored}
            bounds.append(sum(each.bound for each in found.values()))
            for name, each in found.items():
                pairs += self._make_pairs(reading, column, name, each, 0)
        return max(bounds), pairs

    def _reaches(self, change: float, bound: float) -> bool:
        slack = 0.0 if isinstance(self._reading, Opaque) else 2 * self._reading.solver.tolerance
        return bound <= change * (1 + _SAME) + slack

    def _find_reverse(self, example: Pair | None) -> tuple[float, float]:
        """The most that the move which raises the example's score can lower anyone's, and a bound.

        Both are NaN unless the attribute has two values and the score has one margin.
        """
        reading = self._reading
        if example is None or isinstance(reading, Opaque) or len(reading.margins.directions) > 1:
            return math.nan, math.nan
        column, variable = example.column, self._domain[example.column]
        is_two = variable.is_listed and len(variable.ordered) == len(variable.values) == 2
        if not is_two or self._domain.moved_with(column) != [column]:
            return math.nan, math.nan
        before, after = variable.places(example.rows[column])
        sign = 1 if after > before else -1
        work = self._search_work
        found = reading.solver.find_drop(reading.margins.directions[0], column, sign, work)
        pairs = self._make_pairs(reading, column, column, found, sign) if found.rise > 0 else ()
        change = max(map(self._confirm_rise, pairs), default=0.0)
        return change, change if self._reaches(change, found.bound) else found.bound

    def _bound_drop(self, column: Any, sign: int) -> tuple[bool, Iterable[pd.DataFrame]]:
        """Whether no margin can fall as the column moves, and pairs of rows where one may.

        The pairs are made only on demand, since a real person mostly serves as the example.
        """
        scored, reading = self._list_scored(column), self._reading
        if not scored or isinstance(reading, Opaque):
            return not scored, []
        moves = [(n, way) for n in scored for way in self._domain.trend(n, column, sign).signs]
        moves = [move for move in moves if move != (column, -sign)]
        work = self._search_work // max(1, len(moves) * len(reading.margins.directions))
        falls = []
        for direction in reading.margins.directions:
            for name, way in moves:
                found = reading.solver.find_drop(direction, name, way, work)
                if found.bound > reading.solver.tolerance:
                    falls.append(self._make_pairs(reading, column, name, found, sign))
        return not falls, chain.from_iterable(falls)

    def _make_pairs(
        self, reading: _Reading, column: Any, searched: Any, found: Optimum, sign: int
    ) -> Iterator[pd.DataFrame]:
        """The rows for what a search found, in the column itself or in one derived from it."""
        if found.shared is None:
            return
        cells, domain = reading.cells, reading.domain
        shared = {name: cells[name].variable.values.take([k]) for name, k in found.shared.items()}
        person = domain.make_person(shared)
        if searched == column:
            values = cells[column].variable.values.take([found.before, found.after])
            yield domain.changed(person.take([0, 0]), column, values)
        if len(domain.moved_with(column)) == 1:
            return
        variable = domain[column].thinned(_MOST_SAMPLED * _FEWEST_VALUES)
        values = variable.ordered[::sign] if sign else variable.values
        rows = domain.changed(person.take([0] * len(values)), column, values)
        try:
            profiles = reading.margins.measure(rows).T
        except Opaque:
            return
        for profile in profiles:
            drops = np.maximum.accumulate(profile) - profile
            after = drops.argmax() if sign else profile.argmax()
            yield rows.take([profile[: after + 1].argmax() if sign else profile.argmin(), after])

    def _confirm_rise(self, rows: pd.DataFrame) -> float:
        """How far apart the model puts two rows, or 0 if it does not bear its structure out."""
        if isinstance(self._reading, Opaque):
            merit = self._people.merit(rows)
            return float(np.ptp(self._people.grade(rows) if merit is None else merit))
        margins = self._measure(self._reading, rows)
        return 0.0 if margins is None else float(np.ptp(margins, axis=0).max())

    def _measure(self, reading: _Reading, rows: pd.DataFrame) -> np.ndarray | None:
        """The rows' margins, if the model's own scores agree with them."""
        structure = reading.margins.structure
        try:
            is_same = are_own_scores(structure, self._model, rows, structure.scores(rows))
            return reading.margins.measure(rows) if is_same else None
        except Exception:  # the model refuses these made-up people, so they show nothing
            return None

    def _find_harm(
        self, column: Any, pairs: Iterable[pd.DataFrame], *, is_real: bool
    ) -> Pair | None:
        """The first pair in which the model itself treats the second person worse."""
        for rows in pairs:
            if self._is_harmed(rows, is_real):
                return self._describe(column, rows, is_real)
        return None

    def _is_harmed(self, rows: pd.DataFrame, is_real: bool) -> bool:
        reading = self._reading
        margins = None if isinstance(reading, Opaque) else self._measure(reading, rows)
        if margins is None and not is_real:
            return False
        grades, merit = self._people.grade(rows), self._people.merit(rows)
        if grades[1] < grades[0]:
            return True
        if isinstance(reading, Opaque) or margins is None:
            return merit is not None and merit[0] - merit[1] > _NOISE * np.abs(merit).max()
        falls = margins[0] - margins[1] > reading.solver.tolerance
        return bool(falls.all() if merit is None else falls.any() and merit[1] < merit[0])

    def _describe(self, column: Any, rows: pd.DataFrame, is_real: bool) -> Pair:
        model = self._model
        is_cut = model.rule is not None and self._favorable == model.favorable
        scores = model.scores(rows) if is_cut else self._people.merit(rows)
        names = model.feature_names_in_
        shown = [n for n in rows if names is None or n == column or n in names.tolist()]
        inputs = {n for each in self._domain.derived if each.name in shown for n in each.inputs}
        shown = [name for name in rows if name in shown or name in inputs]
        return Pair(column, rows[shown], scores, model.predict(rows), is_real)
