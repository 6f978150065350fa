"""Bounds on a surface's margin in every cell of a slice of the grid, from which a map is proved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fairexplain.models.scorers import Network
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.folds import Folds
from fairexplain.recourse.surfaces.smooth import Additive, AxisDeltas, Layered

#: A network is first bounded in blocks of this many cells a side, which settles most of them.
_BLOCK = 8
_BOXES_AT_ONCE = 2048
#: More than the relative error of our own sums, which add the same terms in another order.
_ROUNDING = 1e-10

#: The least and the greatest value in each cell.
Bounds = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Slice:
    """The points of a grid that differ from ``point`` only along the axes at ``places``."""

    grid: Grid
    point: np.ndarray
    places: tuple[int, ...]
    #: For each of those axes, the slots at which a new cell must start.
    breaks: Sequence[np.ndarray]

    @property
    def sizes(self) -> list[int]:
        return [self.grid.axes[place].size for place in self.places]

    def points(self, slots: Sequence[np.ndarray]) -> np.ndarray:
        """The points with these slots, which are one array for each of the slice's axes."""
        whole = np.repeat(self.grid.slots.of(self.point[None]), len(slots[0]), axis=0)
        whole[:, self.places] = np.column_stack(slots)
        return self.grid.slots.points(whole)


def last_slots(starts: np.ndarray, size: int) -> np.ndarray:
    """The last slot of each cell on an axis of this size, given the first of each."""
    return np.append(starts[1:], size) - 1


class Enclosure(NamedTuple):
    """What is known of one surface in a slice."""

    #: For each axis of the slice, the slots at which the margin may jump.
    jumps: Sequence[np.ndarray]
    #: Whether the margin is constant between those.
    is_stepwise: bool
    #: Takes the first slot of each cell along each axis. Each jump must be among those.
    bounds: Callable[[Sequence[np.ndarray]], Bounds]


def enclose(surface: Surface, plane: Slice) -> Enclosure:
    """Raises ``Opaque`` for a surface that has no bounds in this slice."""
    no_jumps = [np.zeros(1, np.int64)] * len(plane.places)
    match surface:
        case OverDerived(inner, axes):
            moving = {plane.grid.axes[place].name for place in plane.places}
            if any(moving.intersection(each.derived.inputs) for each in axes):
                raise Opaque("a column is computed from several variables")
            fixed = [each.slots(plane.point[None])[0] for each in axes]
            return enclose(inner, replace(plane, point=np.append(plane.point, fixed)))
        case Additive():
            return Enclosure(no_jumps, False, partial(_bound_sum, surface, plane))
        case Layered():
            if any(each.activation not in ("relu", "identity") for each in surface.networks):
                raise Opaque("its neurons have no bounds")
            return Enclosure(no_jumps, False, partial(_bound_networks, surface, plane))
        case Folds():
            parts = [enclose(each, plane) for each in surface.scores]
            is_stepwise = all(part.is_stepwise for part in parts)
            return Enclosure(join_jumps(parts), is_stepwise, partial(_bound_folds, surface, parts))
    leaves = _find_leaves(surface, plane)
    jumps = [np.unique(np.append(firsts, 0)) for firsts in leaves.firsts.T]
    return Enclosure(jumps, True, partial(_add_leaves, leaves))


def join_jumps(enclosures: Sequence[Enclosure]) -> list[np.ndarray]:
    along_axes = zip(*(each.jumps for each in enclosures), strict=True)
    return [np.unique(np.concatenate(jumps)) for jumps in along_axes]


class _Leaves(NamedTuple):
    """The leaves that a slice reaches, each with the box of slots that leads to it."""

    firsts: np.ndarray
    lasts: np.ndarray
    values: np.ndarray
    constant: float


def _find_leaves(trees: Any, plane: Slice) -> _Leaves:
    """Walk down all the trees at once, into both sides of each fork that parts the slice."""
    places, nodes = list(plane.places), np.asarray(trees.roots, dtype=np.int64)
    firsts = np.repeat(trees.slots.of(plane.point[None]), len(nodes), axis=0)
    lasts = firsts.copy()
    firsts[:, places], lasts[:, places] = 0, np.array(plane.sizes) - 1
    found = [(firsts[:0], lasts[:0], nodes[:0])]
    while len(nodes):
        is_leaf = trees.nodes[nodes, 0] < 0
        found.append((firsts[is_leaf], lasts[is_leaf], nodes[is_leaf]))
        firsts, lasts = firsts[~is_leaf], lasts[~is_leaf]
        axes, cuts, lefts, rights = trees.nodes[nodes[~is_leaf]].T
        forks, left_lasts, right_firsts = np.arange(len(axes)), lasts.copy(), firsts.copy()
        left_lasts[forks, axes] = np.minimum(lasts[forks, axes], cuts)
        right_firsts[forks, axes] = np.maximum(firsts[forks, axes], cuts + 1)
        firsts, lasts = np.vstack([firsts, right_firsts]), np.vstack([left_lasts, lasts])
        is_reached = (firsts <= lasts).all(axis=1)
        firsts, lasts = firsts[is_reached], lasts[is_reached]
        nodes = np.concatenate([lefts, rights])[is_reached]
    firsts, lasts, nodes = map(np.concatenate, zip(*found, strict=True))
    return _Leaves(firsts[:, places], lasts[:, places], trees.values[nodes], trees.constant)


def _add_leaves(leaves: _Leaves, starts: Sequence[np.ndarray]) -> Bounds:
    """Add each leaf's value to the cells of its box: mark its corners, and take running sums."""
    ends = [
        (np.searchsorted(cells, firsts), np.searchsorted(cells, lasts, side="right"))
        for cells, firsts, lasts in zip(starts, leaves.firsts.T, leaves.lasts.T, strict=True)
    ]
    sums = np.zeros([len(cells) + 1 for cells in starts])
    for sides in product((0, 1), repeat=len(starts)):
        corner = tuple(end[side] for end, side in zip(ends, sides, strict=True))
        np.add.at(sums, corner, (-1) ** sum(sides) * leaves.values)
    for axis in range(len(starts)):
        sums.cumsum(axis, out=sums)
    margins = leaves.constant + sums[(slice(-1),) * len(starts)]
    error = _ROUNDING * np.abs(leaves.values).sum()
    return margins - error, margins + error


def _bound_folds(folds: Folds, parts: Sequence[Enclosure], starts: Sequence[np.ndarray]) -> Bounds:
    return folds.margins_between([part.bounds(starts) for part in parts])


def _bound_deltas(deltas: AxisDeltas, plane: Slice, place: int, starts: np.ndarray) -> Bounds:
    """The least and the greatest change in each cell along one axis."""
    if deltas.axis is None:
        rows = deltas.rows[plane.grid.slots.orders.get(place, slice(None))]
        return np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    first, last = deltas.at(starts), deltas.at(last_slots(starts, deltas.axis.size))
    return np.minimum(first, last), np.maximum(first, last)


def _bound_sum(surface: Additive, plane: Slice, starts: Sequence[np.ndarray]) -> Bounds:
    fixed = surface.own + sum(
        gains.at(plane.point[[place]])[0]
        for place, gains in enumerate(surface.gains)
        if place not in plane.places
    )
    gains = [
        _bound_deltas(surface.gains[place], plane, place, cells)
        for place, cells in zip(plane.places, starts, strict=True)
    ]
    least, most = (fixed + reduce(np.add.outer, ends) for ends in zip(*gains, strict=True))
    return least, most


def _bound_networks(surface: Layered, plane: Slice, starts: Sequence[np.ndarray]) -> Bounds:
    blocks = [cells[::_BLOCK] for cells in starts]
    every_block = np.indices([len(each) for each in blocks])
    block_of_cell = np.ix_(*(np.arange(len(cells)) // _BLOCK for cells in starts))
    least, most = (
        bound.reshape(every_block.shape[1:])[block_of_cell]
        for bound in _bound_boxes(surface, plane, blocks, [*map(np.ravel, every_block)])
    )
    unsettled = np.nonzero((least <= surface.tolerance) & (most >= -surface.tolerance))
    least[unsettled], most[unsettled] = _bound_boxes(surface, plane, starts, unsettled)
    return least, most


def _bound_boxes(
    surface: Layered, plane: Slice, starts: Sequence[np.ndarray], chosen: Sequence[np.ndarray]
) -> Bounds:
    """Bounds in some cells, whose numbers along each axis are in ``chosen``."""
    count, lows, highs = len(chosen[0]), [], []
    for place, deltas in enumerate(surface.deltas):
        if place in plane.places:
            axis = plane.places.index(place)
            low, high = (b[chosen[axis]] for b in _bound_deltas(deltas, plane, place, starts[axis]))
        else:
            low = high = deltas.at(np.full(count, plane.point[place]))
        lows.append(low)
        highs.append(high)
    low, high, (middle, reach) = np.hstack(lows), np.hstack(highs), np.zeros((2, count))
    for start in range(0, count, _BOXES_AT_ONCE):
        part = slice(start, start + _BOXES_AT_ONCE)
        for share, network in zip(surface.weights, surface.networks, strict=True):
            center, radius = _propagate(network, low[part], high[part])
            middle[part] += share * center
            reach[part] += abs(share) * radius
    return middle - reach, middle + reach


def _propagate(network: Network, low: np.ndarray, high: np.ndarray) -> Bounds:
    """The center and the radius of an interval that holds the output in each box of inputs.

    Each neuron is kept as an affine function of the inputs, give or take an error. A ReLU whose
    input has both signs in a box is replaced by the middle of the two lines that enclose it.
    """
    moving = np.flatnonzero((high > low).any(axis=0))
    center = (low + high) / 2 @ network.weights[0] + network.biases[0]
    slopes = ((high - low) / 2).T[moving, :, None] * network.weights[0][moving, None]
    error = np.zeros_like(center)
    for weights, bias in zip(network.weights[1:], network.biases[1:], strict=True):
        if network.activation == "relu":
            radius = np.abs(slopes).sum(axis=0) + error
            above, below = np.maximum(center + radius, 0), np.maximum(radius - center, 0)
            gain = above / np.maximum(above + below, np.finfo(float).tiny)
            gap = gain * below / 2
            center, slopes, error = gain * center + gap, gain * slopes, gain * error + gap
        center, slopes, error = center @ weights + bias, slopes @ weights, error @ np.abs(weights)
    return center[:, 0], np.abs(slopes[:, :, 0]).sum(axis=0) + error[:, 0]
