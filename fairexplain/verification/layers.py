"""How far one column can move a linear model or a network.

Between two people, the margin moves by their first layer's difference times some slope that lies
between them. Intervals for those slopes give the bound, which for a linear model is exact.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from fairexplain.concurrency import cached_property
from fairexplain.models.forms import Layers
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.verification.cells import Cells, Optimum
from fairexplain.verification.margins import Margins

#: The rounding of a sum, as a share of the size of its terms.
_ROUNDING = 1e-12
_UNBOUNDED = 1e100
#: A network is tried at every combination of cells, if that takes no more sums than this.
_MOST_SUMS = 2**24
_STARTS, _SWEEPS, _TRIED_A_COLUMN = 8, 4, 64

Interval = tuple[np.ndarray, np.ndarray]


class LayerSolver:
    """Bounds and searches for layers, over their columns' cells."""

    def __init__(self, margins: Margins, cells: dict[Any, Cells]) -> None:
        assert isinstance(margins.form, Layers)
        if not all(np.isfinite(each.features).all() for each in cells.values()):
            raise Opaque("it turns some values within the ranges into no number")
        self._form, self._features, self._cells = margins.form, margins.features, cells
        self._weights = {
            n: self._form.weights[0][k].astype(float) for n, k in self._features.items()
        }
        #: For each column, what each cell adds to the first layer's sums.
        self._sums = {name: each.features @ self._weights[name] for name, each in cells.items()}
        self._is_linear = len(self._form.weights) == 1
        size = sum(np.ptp(each, axis=0) for each in self._sums.values())
        for weights in self._form.weights[1:]:
            size = size @ np.abs(weights)
        # A linear model's columns are compared one at a time, so others add no rounding.
        self.tolerance = 0.0 if self._is_linear else _ROUNDING * float(np.max(size))
        #: The work of scoring one row.
        self.row_work = sum(each.size for each in self._form.weights) // 8

    def estimate_profile(self, column: Any) -> int:
        """The work of one person's profile."""
        return self.row_work + len(self._cells[column]) * self._finishing_work

    def has_all_extremes(self, column: Any) -> bool:
        """Whether each person's margin is at its lowest and its highest in one of the cells."""
        cells = self._cells[column]
        is_one_way = cells.shape == Shape.MONOTONE and cells.features.shape[1] == 1
        return cells.is_complete or (
            self._is_linear and (is_one_way or cells.shape == Shape.AFFINE)
        )

    def profile(self, direction: np.ndarray, column: Any, x: np.ndarray) -> np.ndarray:
        """How much each cell of the column raises each encoded person's margin."""
        own = x[:, self._features[column]] @ self._weights[column]
        if self._is_linear:
            return self._sums[column] @ direction - (own @ direction)[:, None]
        sums = x @ self._form.weights[0] + self._form.biases[0]
        moved = [self._form.finish(sums - own + each) @ direction for each in self._sums[column]]
        return (moved - self._form.finish(sums) @ direction).T

    def find_rise(self, direction: np.ndarray, column: Any, work: int) -> Optimum:
        """The most that the margin can rise between any two cells."""
        found, is_exhaustive = self._search(direction, column, None, work)
        cells, (low, high) = self._cells[column], self._bound_slopes(direction)
        if is_exhaustive:
            return found
        if not cells.is_complete and cells.shape == Shape.ANY:
            return replace(found, bound=math.inf)
        moves = self._sums[column]
        if not cells.is_complete and cells.shape == Shape.MONOTONE:
            low, high = _multiply(self._weights[column], (low, high))
            bound = np.ptp(cells.features, axis=0) @ np.maximum(-low, high)
        else:
            bound = np.ptp(moves @ (low + high) / 2) + np.ptp(moves, axis=0) @ (high - low) / 2
        return replace(found, bound=max(found.rise, float(bound)))

    def find_drop(self, direction: np.ndarray, column: Any, sign: int, work: int) -> Optimum:
        """The most that the margin can fall from one cell to the next."""
        cells = self._cells[column]
        steps = cells.steps(sign)
        if not len(steps):
            return Optimum(0.0)
        found, is_exhaustive = self._search(-direction, column, steps, work)
        if is_exhaustive:
            return found
        if not cells.is_complete and cells.shape == Shape.ANY:
            return replace(found, bound=math.inf)
        slopes, moves = self._bound_slopes(-direction), self._sums[column]
        if not cells.is_complete and cells.shape == Shape.MONOTONE:
            low, high = _multiply(self._weights[column], slopes)
            moves = cells.features[steps[:, 1]] - cells.features[steps[:, 0]]
            rises = np.maximum(moves * low, moves * high).clip(0).sum(axis=1)
        else:
            rises = _multiply(moves[steps[:, 1]] - moves[steps[:, 0]], slopes)[1]
        return replace(found, bound=max(found.rise, float(rises.max())))

    def _search(
        self, direction: np.ndarray, column: Any, steps: np.ndarray | None, work: int
    ) -> tuple[Optimum, bool]:
        """The best pair that is found, and whether nobody was left out."""
        others = {name: sums for name, sums in self._sums.items() if name != column}
        own, sizes = self._sums[column], [len(each) for each in others.values()]
        is_small = math.prod(sizes) * own.size <= min(_MOST_SUMS, work)
        is_exhaustive = False
        if self._is_linear or not others:
            points = np.array([sizes], dtype=int) // 2
        elif is_small:
            points = np.column_stack(np.unravel_index(np.arange(math.prod(sizes)), sizes))
            is_exhaustive = all(each.is_complete for each in self._cells.values())
        else:
            points = self._climb(direction, own, [*others.values()], steps, work)
        rest = self._add_up(points, [*others.values()])
        rises, before, after = self._compare(direction, rest, own, steps)
        best = rises.argmax()
        shared = dict(zip(others, points[best].tolist(), strict=True))
        rise = max(0.0, float(rises[best]))
        return Optimum(rise, rise, shared, int(before[best]), int(after[best])), is_exhaustive

    def _add_up(self, points: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
        rest = np.tile(self._form.biases[0].astype(float), (len(points), 1))
        for sums, cells in zip(others, points.T, strict=True):
            rest += sums[cells]
        return rest

    def _compare(
        self, direction: np.ndarray, rest: np.ndarray, own: np.ndarray, steps: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row of other columns' sums: the highest rise, and its two cells."""
        if self._is_linear:
            rest = np.zeros_like(rest)
        margins = self._form.finish(rest[:, None] + own) @ direction
        if steps is None:
            return np.ptp(margins, axis=1), margins.argmin(axis=1), margins.argmax(axis=1)
        rises = margins[:, steps[:, 1]] - margins[:, steps[:, 0]]
        before, after = steps[rises.argmax(axis=1)].T
        return rises.max(axis=1), before, after

    def _climb(
        self,
        direction: np.ndarray,
        own: np.ndarray,
        others: list[np.ndarray],
        steps: np.ndarray | None,
        work: int,
    ) -> np.ndarray:
        """From a few random people, move one column at a time to its best cell."""
        random = np.random.default_rng(0)
        points = np.column_stack([random.integers(len(each), size=_STARTS) for each in others])
        for point in points:
            for place in list(range(len(others))) * _SWEEPS:
                rest, sums = self._add_up(point[None], others), others[place]
                _, before, after = self._compare(direction, rest, own, steps)
                spaced = np.linspace(0, len(sums) - 1, min(len(sums), _TRIED_A_COLUMN))
                tried = np.append(point[place], spaced.round().astype(int))
                rest = rest + sums[tried] - sums[point[place]]
                pair = own[[before[0], after[0]]]
                rises = self._compare(direction, rest, pair, np.array([[0, 1]]))[0]
                point[place] = tried[rises.argmax()]
                work -= self._finishing_work * (len(own) + 2 * len(tried))
                if work <= 0:
                    return points
        return points

    @cached_property
    def _finishing_work(self) -> int:
        """The work of taking one row from the first layer's sums to its score."""
        first, *later = self._form.weights
        return sum(each.size for each in later) // 8 + 4 * first.shape[1]

    @cached_property
    def _activation_slopes(self) -> list[Interval]:
        """For each hidden layer, the least and the most slope of each unit's activation."""
        low, high = (self._form.biases[0].astype(float) for _ in range(2))
        for name, cells in self._cells.items():
            if cells.is_complete or cells.shape == Shape.AFFINE:
                least, most = self._sums[name].min(axis=0), self._sums[name].max(axis=0)
            elif cells.shape == Shape.MONOTONE:
                ends = cells.features.min(axis=0), cells.features.max(axis=0)
                least, most = _multiply(self._weights[name].T, ends)
            else:
                least, most = -_UNBOUNDED, _UNBOUNDED
            low, high = low + least, high + most
        slopes = []
        for weights, bias in zip(self._form.weights[1:], self._form.biases[1:], strict=True):
            slopes.append(_bound_activation(self._form.activation, low, high))
            least, most = _multiply(
                weights.T, (self._form.activate(low), self._form.activate(high))
            )
            low, high = least + bias, most + bias
        return slopes

    def _bound_slopes(self, direction: np.ndarray) -> Interval:
        """The least and the most slope of the margin in each of the first layer's sums."""
        low, high = direction, direction
        layers = zip(self._form.weights[1:], self._activation_slopes, strict=True)
        for weights, (flattest, steepest) in reversed([*layers]):
            low, high = _multiply(weights, (low, high))
            low = np.minimum(low * flattest, low * steepest)
            high = np.maximum(high * flattest, high * steepest)
        return low, high


def _multiply(matrix: np.ndarray, vector: Interval) -> Interval:
    (low, high), plus, minus = vector, matrix.clip(min=0), matrix.clip(max=0)
    return plus @ low + minus @ high, plus @ high + minus @ low


def _bound_activation(activation: str, low: np.ndarray, high: np.ndarray) -> Interval:
    """The least and the most slope of an activation between these inputs."""
    if activation == "relu":
        return (low >= 0).astype(float), (high > 0).astype(float)
    stretch = 2.0 if activation == "tanh" else 1.0
    distances = np.array([np.maximum(-low, high), np.maximum(low, -high).clip(0)])
    flattest, steepest = stretch**2 * expit(stretch * distances) * expit(-stretch * distances)
    return flattest, steepest
