"""The surface of a sum of trees: what is left of them once the frozen features are fixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.conditions import Condition
from fairexplain.recourse.kernel.freezing import Features, Splits, freeze
from fairexplain.recourse.kernel.trees import AXIS, CUT, sums_at
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.cells import Thresholds, cells_of
from fairexplain.recourse.surfaces.encoded import LARGEST, LEAST_NOISE, Encoded

_ROUNDINGS_IN_A_LINK = 16
_FIRST_ROOM, _MOST_NODES = 2**16, 2**24
_PREPARED: WeakKeyDictionary[TreeSum, tuple[Splits, Thresholds]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Trees:
    """``constant`` plus one leaf's value from each tree. The kernel's ``Forest`` has the layout."""

    slots: Slots
    nodes: np.ndarray
    values: np.ndarray
    roots: np.ndarray
    constant: float
    tolerance: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        return self.constant + sums_at(self.nodes, self.values, self.roots, self.slots.of(points))

    def __neg__(self) -> Trees:
        return replace(self, values=-self.values, constant=-self.constant)


def trees_of(form: TreeSum, encoded: Encoded, conditions: Sequence[Condition]) -> list[Trees]:
    (splits, thresholds), slots = _prepared(form), Slots(encoded.grid.axes)
    cells = cells_of(encoded, slots, thresholds, form.dtype)
    nodes, roots, shares = _frozen(splits, _features(form, encoded, cells))
    # A tree's nodes end with its root.
    starts, is_leaf = np.append(0, roots[:-1] + 1), nodes[:, AXIS] < 0
    scores = np.zeros((len(nodes), form.outputs))
    scores[is_leaf] = form.value[nodes[is_leaf, CUT]]
    if not np.abs(scores).max() < LARGEST:
        raise Opaque("its leaves hold numbers near the end of what floats can hold")
    scores *= np.repeat(shares, roots + 1 - starts)[:, None]
    sizes = np.maximum.reduceat(np.abs(scores), starts)
    precision = float(np.finfo(form.sum_dtype).eps)
    surfaces = []
    for condition in conditions:
        direction = condition.direction
        own_sizes = sizes @ np.abs(direction)
        # A sum of n terms errs by at most n roundings of the terms' total size.
        size = np.abs(form.base) @ np.abs(direction) + own_sizes.sum()
        link = max(_ROUNDINGS_IN_A_LINK * precision, LEAST_NOISE)
        tolerance = (len(roots) + 2) * precision * size + link * (size + condition.leverage)
        constant = float(form.base @ direction - condition.level)
        used = roots[own_sizes > 0]
        surfaces.append(Trees(slots, nodes, scores @ direction, used, constant, float(tolerance)))
    return surfaces


def thresholds_of(form: TreeSum) -> Thresholds:
    return _prepared(form)[1]


def _prepared(form: TreeSum) -> tuple[Splits, Thresholds]:
    if form not in _PREPARED:
        _PREPARED[form] = form.laid_out(Splits), _thresholds(form)
    return _PREPARED[form]


def _frozen(splits: Splits, features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = _FIRST_ROOM
    while True:
        roots, shares = freeze(splits, features, nodes := np.zeros((room, 4), np.int64))
        if len(roots):
            return nodes[: roots[-1] + 1], roots, shares
        if (room := 4 * room) > _MOST_NODES:
            raise Opaque("too much of its trees depends on the actionable variables")


def _thresholds(form: TreeSum) -> Thresholds:
    forks = np.flatnonzero(form.feature >= 0)
    forks = forks[np.argsort(form.feature[forks], kind="stable")]
    parts = np.split(forks, np.searchsorted(form.feature[forks], np.arange(1, form.inputs)))
    return [None if (form.code_set[k] >= 0).any() else np.unique(form.threshold[k]) for k in parts]


def _features(
    form: TreeSum, encoded: Encoded, cells: Sequence[tuple[np.ndarray, np.ndarray]]
) -> Features:
    axis, is_monotone = np.full(form.inputs, -1), np.zeros(form.inputs, dtype=bool)
    values, first_slots = [np.empty(0)] * form.inputs, [np.empty(0, np.int64)] * form.inputs
    for place, (starts, table) in enumerate(cells):
        outputs, rises = encoded.outputs[place], np.diff(table, axis=0, prepend=table[:1])
        axis[outputs] = place
        is_monotone[outputs] = (rises >= 0).all(axis=0) | (rises <= 0).all(axis=0)
        for output, x in zip(outputs.tolist(), table.T, strict=True):
            values[output], first_slots[output] = x, starts
    versions = np.array(encoded.base.astype(form.dtype), dtype=float, order="C")
    return Features(
        versions,
        encoded.weights.astype(float),
        (versions != versions[0]).any(axis=0),
        axis,
        np.cumsum([0, *map(len, values)]),
        is_monotone,
        np.concatenate(values),
        np.concatenate(first_slots),
    )
