"""Brute force in fractions, written from the manual. It imports nothing from the package."""

import math
import statistics
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass
class Limits:
    """What one variable may do. ``low`` and ``high`` are the very floats or levels passed on."""

    column: object
    step: Fraction | None = None
    #: Whether the step counts from 0, and not from the person's own value.
    is_multiple: bool = False
    low: object = None
    high: object = None
    direction: str = "both"
    allowed: list | None = None
    #: Distances between the column's levels.
    matrix: list | None = None
    cost: Fraction = Fraction(1)

    @property
    def stride(self):
        return self.step or self.finest_step

    @cached_property
    def finest_step(self):
        known = self.column.known
        for decimals in range(7):
            if all(10**decimals % value.denominator == 0 for value in known):
                return Fraction(1, 10**decimals)
        return min((known[-1] - known[0]) / 1000, self.span / 100)

    @cached_property
    def span(self):
        if self.column.unit is not None:
            known, outlying = self.column.known, len(self.column.known) // 100
            return known[-1 - outlying] - known[outlying] or known[-1] - known[0]
        if self.matrix is not None:
            return max(map(max, self.matrix)) or 1
        return len(self.column.levels) - 1 if self.column.is_ordered else 1

    def values(self, own):
        """All that the variable may be, the person's own first."""
        column = self.column
        if self.allowed is not None:
            options = self.allowed
        else:
            options = column.levels if column.unit is None else self._lattice(own)
        if self.is_multiple:
            options = [v for v in options if v % self.step == 0]
        barred = own, column.hole, column.code
        return [own, *(v for v in options if v not in barred and self._is_within(v, own))]

    def distance(self, own, value):
        column = self.column
        if value == own:
            return Fraction(0)
        if column.unit is not None:
            return abs(value - self._median) + self.stride if own is None else abs(value - own)
        if own is None:
            return Fraction(1)
        here, there = position(column, own), position(column, value)
        if self.matrix is not None:
            return self.matrix[here][there]
        return Fraction(abs(there - here) if column.is_ordered else 1)

    def further(self, values):
        """For each pair of the ``values``, whether the second is the first or lies beyond it."""
        column, own = self.column, values[0]
        table = np.eye(len(values), dtype=bool)
        if len(values) == 1 or not column.is_ordered or (own is None and column.unit is None):
            return table
        places = [position(column, value) for value in values[1:]]
        if own is None:  # up from the value nearest to the median, and down from those below it
            start = min(places, key=lambda place: (abs(place - self._median), place))
        else:
            start = position(column, own)
        ranks, rises = _ranks([*map(Fraction, places)]), np.array([p >= start for p in places])
        table[1:, 1:] = np.where(rises[:, None], ranks >= ranks[:, None], ranks <= ranks[:, None])
        return table

    @cached_property
    def _median(self):
        return statistics.median(self.column.known)

    def _lattice(self, own):
        known, step = self.column.known, self.stride
        ends = [known[0], known[-1], *([] if own is None else [own])]
        low = min(ends) if self.low is None else Fraction(str(self.low))
        high = max(ends) if self.high is None else Fraction(str(self.high))
        if own is None:
            own, step = low, step * max(1, math.ceil((high - low) / step / 1000))
        own = Fraction(0) if self.is_multiple else own
        # One more at each end that the user set, for `_is_within` to judge as a float.
        first = math.ceil((low - own) / step) - (self.low is not None)
        last = math.floor((high - own) / step) + (self.high is not None)
        # A thousandth of the data's range can pass an end by so little that its float is that end.
        if self.step is None and self.column.dtype.kind == "f":
            if self.low is None and self._held(own + step * (first - 1)) == self._held(low):
                first -= 1
            if self.high is None and self._held(own + step * (last + 1)) == self._held(high):
                last += 1
        lattice = [own + step * steps for steps in range(first, last + 1)]
        if self.column.dtype.kind == "f" and step == 1:  # not every whole number is a float
            return [v for v in lattice if v.denominator > 1 or int(self._held(v)) == v]
        return lattice

    def _held(self, number):
        dtype = self.column.dtype
        if dtype.kind == "f":
            return getattr(dtype, "numpy_dtype", dtype).type(number)
        return number if self.stride.denominator == 1 else float(number)

    def _is_within(self, value, own):
        held = self._held if self.column.unit is not None else self.column.levels.index
        if self.low is not None and held(value) < held(self.low):
            return False
        if self.high is not None and held(value) > held(self.high):
            return False
        if own is None or self.direction == "both":
            return True
        rises = position(self.column, value) > position(self.column, own)
        return rises == (self.direction == "up")


def position(column, value):
    return value if value is None or column.unit is not None else column.levels.index(value)


def at_most(name, other, times, plus):
    def holds(_, after):
        return None in (after[name], after[other]) or after[name] <= times * after[other] + plus

    return holds


def if_then(name, moves, other, follows, by):
    def moved(before, after, move, least):
        if before is None:
            return after is not None and move == "any"
        change = {"up": after - before, "down": before - after, "any": abs(after - before)}[move]
        return change > 0 and change >= least

    def holds(before, after):
        is_set_off = moved(before[name], after[name], moves, 0)
        return not is_set_off or moved(before[other], after[other], follows, by)

    return holds


@dataclass
class Grid:
    """Every row that one person could become. The first is the person."""

    columns: list
    own: dict
    limits: list
    links: object

    @cached_property
    def values(self):
        return {each.column.name: each.values(self.own[each.column.name]) for each in self.limits}

    @property
    def size(self):
        return math.prod(map(len, self.values.values()))

    @cached_property
    def points(self):
        shape = [len(values) for values in self.values.values()]
        return np.indices(shape).reshape(len(shape), -1).T

    @cached_property
    def rows(self):
        return self.links.own_columns(self._variables)

    @cached_property
    def exist(self):
        changed = dict(zip(self.values, self.points.T != 0, strict=True))
        return self.links.exist(self._variables, changed)

    @cached_property
    def _variables(self):
        places, table = dict(zip(self.values, self.points.T, strict=True)), {}
        for column in self.columns:
            values = self.values.get(column.name, [self.own[column.name]])
            series = column.series(values, _wide_enough(column, values))
            table[column.name] = series.array.take(places.get(column.name, [0] * self.size))
        return pd.DataFrame(table)

    @cached_property
    def distances(self):
        """For each variable, the distance of each of its values."""
        return [
            np.array([limits.distance(values[0], value) for value in values])
            for limits, values in zip(self.limits, self.values.values(), strict=True)
        ]

    def places(self, rows):
        """Where each of these rows is among ``self.rows``, or ``None``."""
        return [self._places.get(row) for row in _tuples(rows)]

    def positions(self, point):
        pairs = zip(self.values.items(), self.points[point].tolist(), strict=True)
        person = self.own | {name: values[place] for (name, values), place in pairs}
        return {column.name: position(column, person[column.name]) for column in self.columns}

    @cached_property
    def _places(self):
        return {row: place for place, row in enumerate(_tuples(self.rows))}


@dataclass
class BruteForce:
    """One question about a grid, on whose rows the model has given ``accepted``."""

    grid: Grid
    accepted: np.ndarray
    rules: list
    max_changes: int | None
    distance: str
    objectives: tuple
    or_better: bool = False

    def fault(self, answer):
        """What is wrong with an answer, if anything."""
        grid = self.grid
        if (answer.status == "already_met") != self.accepted[0]:
            return "wrong about the person"
        found = grid.places(answer.rows)
        if any(point is None or not self._is_valid(point) for point in found):
            return "invalid row"
        is_claimed = answer.dependable or answer.least_proved or answer.status == "complete"
        if self.or_better and is_claimed and not self._are_options[found].all():
            return "undependable row"
        if answer.status in ("complete", "impossible"):
            is_right = sorted(found) == sorted(self.pareto_set)
            if not is_right or bool(found) != (answer.status == "complete"):
                return f"false {answer.status}"
        true = [each[k] for each, k in zip(grid.distances, grid.points[found].T, strict=True)]
        is_near = np.allclose(answer.distances, np.column_stack(true).astype(float), 1e-12, 0)
        if not is_near:
            return "wrong distance"
        if not answer.least_bound <= self.least_effort * (1 + 1e-9):
            return "false bound"
        # Options are put in order by efforts that are rounded to 40 bits.
        first = self.least_effort_of(found[:1])
        if answer.least_proved and not (found and first <= self.least_effort * (1 + 2**-38)):
            return "false least"
        return None

    def summary_fault(self, row):
        """What is wrong with a person's row of a cohort, if anything."""
        if row.error or (row.status == "already_met") != self.accepted[0]:
            return row.error or "wrong about the person"
        is_right = (row.options, row.status == "complete") == (
            len(self.pareto_set),
            row.options > 0,
        )
        if row.status in ("complete", "impossible") and not is_right:
            return f"false {row.status}"
        if row.least_bound > self.least_effort * (1 + 1e-9):
            return "false bound"
        if row.least_proved and not math.isclose(row.least_effort, self.least_effort, rel_tol=1e-9):
            return "false least"
        return None

    def range_fault(self, answer, option):
        """What is wrong with an option's ranges, and at which points of the grid."""
        grid, ranges = self.grid, answer.ranges(option)
        (start,) = grid.places(answer.rows.loc[[option]])
        is_kept = [name not in ranges.index for name in grid.values]
        inside = (grid.points == grid.points[start])[:, is_kept].all(axis=1)
        within = {
            name: grid.rows[name].between(each.low, each.high).fillna(False).to_numpy(bool)
            & (grid.points[:, [*grid.values].index(name)] != 0)
            for name, each in ranges.iterrows()
        }
        box = np.flatnonzero(np.all([inside, *within.values()], axis=0))
        if start not in box:
            return "range without its option", [start]
        is_bad = self._are_refused if answer.dependable else ~self._are_valid
        failing = (point for point in box if is_bad[point])
        if answer.dependable and not (ranges["proved"] & ranges["to_limit"]).all():
            return "short range", [start]
        if ranges["proved"].all() and (point := next(failing, None)) is not None:
            return "false range", [point]
        for name, each in ranges.iterrows():
            others = [inside, *(marks for other, marks in within.items() if other != name)]
            place, values = [*grid.values].index(name), grid.values[name]
            if values[0] is None:  # a missing value is filled in from the median outward
                continue
            side = 1 if values[grid.points[start, place]] > values[0] else -1
            end = max(side * values[k] for k in grid.points[box, place])
            beyond = [side * value for value in values[1:] if side * value > end]
            if each.to_limit and beyond:
                return "false limit", [start]
            is_next = np.array([side * value == min(beyond, default=None) for value in values])
            slab = np.flatnonzero(np.all([*others, is_next[grid.points[:, place]]], axis=0))
            is_barred = grid.limits[place].column.hole is not None
            if beyond and each.proved and not is_barred and all(map(self._is_valid, slab)):
                return "short range", slab
        return None, []

    @cached_property
    def least_effort(self):
        """Infinite if there is no option. The least is never dominated."""
        return self.least_effort_of(sorted(self.pareto_set))

    @cached_property
    def pareto_set(self):
        grid = self.grid
        valid = np.flatnonzero(self._are_options)
        if self.distance == "each":
            pairs = zip(grid.distances, grid.points[valid].T, strict=True)
            costs = [_ranks(distances)[places] for distances, places in pairs]
        else:
            costs = [_ranks(self._totals(valid))]
        if "changes" in self.objectives:
            costs.append(np.count_nonzero(grid.points[valid], axis=1))
        if "gower" in self.objectives:
            costs.append(_ranks([_closeness(grid.columns, grid.positions(k)) for k in valid]))
        costs, kept = np.column_stack(costs), []
        left = np.argsort(costs.sum(axis=1))  # a row's dominators come before it
        while len(left):
            kept.append(left[0])
            best, others = costs[left[0]], costs[left[1:]]
            left = left[1:][~((best <= others).all(axis=1) & (best < others).any(axis=1))]
        return set(valid[kept].tolist())

    @cached_property
    def _shares(self):
        """What each value adds to a total, as a whole number of units; and the units in 1."""
        power = 2 if self.distance == "euclidean" else 1
        pairs = zip(self.grid.distances, self.grid.limits, strict=True)
        shares = [(each * (limits.cost / limits.span)) ** power for each, limits in pairs]
        unit = math.lcm(*(share.denominator for each in shares for share in each))
        return [np.array([int(share * unit) for share in each], object) for each in shares], unit

    def _totals(self, points):
        """Each point's weighted effort, or the square of its euclidean one, in those units."""
        pairs = zip(self._shares[0], self.grid.points[points].T, strict=True)
        return sum(shares[places] for shares, places in pairs)

    def least_effort_of(self, points):
        total = Fraction(min(self._totals(points)), self._shares[1]) if len(points) else math.inf
        return math.sqrt(total) if self.distance == "euclidean" else float(total)

    def _is_valid(self, point):
        return self._are_valid[point]

    @cached_property
    def _are_options(self):
        """The valid points or, under ``or_better``, those with no refused one further on."""
        options = self._are_valid.copy()
        if self.or_better:
            grid, refused = self.grid, self.grid.points[self._are_refused]
            pairs = zip(grid.limits, grid.values.values(), refused.T, strict=True)
            reaches = [limits.further(values)[:, places] for limits, values, places in pairs]
            for point in np.flatnonzero(options):
                marks = [each[k] for each, k in zip(reaches, grid.points[point], strict=True)]
                options[point] = not np.all(marks, axis=0).any()
        return options

    def list_further(self, point):
        """The points that must be accepted too for this one to be dependable."""
        grid = self.grid
        pairs = zip(
            grid.limits, grid.values.values(), grid.points[point], grid.points.T, strict=True
        )
        marks = [limits.further(values)[own, places] for limits, values, own, places in pairs]
        return np.flatnonzero(np.all(marks, axis=0)).tolist()

    @cached_property
    def _are_refused(self):
        return self._allowed_among(~self.accepted)

    @cached_property
    def _are_valid(self):
        return self._allowed_among(self.accepted)

    def _allowed_among(self, marks):
        changes = np.count_nonzero(self.grid.points, axis=1)
        valid = marks & self.grid.exist & (changes <= (self.max_changes or math.inf))
        for point in np.flatnonzero(valid) if self.rules else ():
            after = self.grid.positions(point)
            valid[point] = all(holds(self._before, after) for holds in self.rules)
        return valid

    @cached_property
    def _before(self):
        return self.grid.positions(0)


def _closeness(columns, person):
    """The mean Gower distance to the five nearest rows, to 12 decimals."""
    totals = 0
    for column in columns:
        ours, known = person[column.name], column.known
        span = position(column, known[-1]) - position(column, known[0])
        apart = {}
        for place in set(column.places):
            theirs = None if place < 0 else position(column, column.levels[place])
            is_measured = column.is_ordered and None not in (ours, theirs)
            size = Fraction(abs(ours - theirs), span) if is_measured else int(ours != theirs)
            apart[place] = Fraction(min(size, 1))
        totals += np.array([apart[place] for place in column.places])
    return round(sum(sorted(totals)[:5]) / 5 / len(columns), 12)


def _wide_enough(column, values):
    """Integers widen where they cannot hold a value."""
    known = [value for value in values if value is not None]
    if column.unit is None or column.dtype.kind == "f":
        return column.dtype
    is_nullable = column.dtype == "Int64"
    if any(value.denominator > 1 for value in known):
        return pd.Float64Dtype() if is_nullable else np.dtype(float)
    return np.dtype(int) if column.dtype == "uint8" and min(known) < 0 else column.dtype


def _ranks(fractions):
    unit = math.lcm(*{each.denominator for each in fractions})
    whole = [each.numerator * (unit // each.denominator) for each in fractions]
    return np.unique(np.array(whole, dtype=object), return_inverse=True)[1]


def _tuples(rows):
    columns = [[None if pd.isna(x) else x for x in rows[name].tolist()] for name in rows]
    return list(zip(*columns, strict=True))
