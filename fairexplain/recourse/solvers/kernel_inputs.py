"""A grid's surfaces, as the arrays that the compiled kernel takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.kernel.compiling import dtype_of
from fairexplain.recourse.kernel.networks import Network
from fairexplain.recourse.kernel.traversal import Condition
from fairexplain.recourse.kernel.trees import AXIS
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.derived import DerivedAxis
from fairexplain.recourse.surfaces.folds import Folds
from fairexplain.recourse.surfaces.smooth import Additive, AxisDeltas, Layered
from fairexplain.recourse.surfaces.trees import Trees

_UNREAD = AxisDeltas(None, np.empty((1, 0)))


class Conditions(NamedTuple):
    """One surface for each of the kernel's conditions, and what else it must know of each."""

    surfaces: Sequence[Surface]
    sources: Sequence[int]
    #: For a fold's score, where its knots start and end in ``curves``; and else two zeros.
    knots: Sequence[tuple[int, int]]
    #: For a sum of folds, their number; and else 0.
    folds: Sequence[int]
    curves: np.ndarray

    def records(self, roundings: Sequence[float]) -> np.ndarray:
        """The kernel's array, given what its own rounding adds to each tolerance."""
        records = []
        for place, surface in enumerate(self.surfaces):
            tolerance, knots = surface.tolerance + roundings[place], self.knots[place]
            fixed = self.sources[place], not isinstance(surface, Trees), *knots, self.folds[place]
            floor = -np.inf if knots[1] else -tolerance
            records.append((tolerance, *fixed, 0.0, np.inf, -np.inf, floor, -1))
        return np.array(records, dtype_of(Condition))


def unfold(sources: Sequence[Sequence[Surface]]) -> Conditions:
    """The surfaces of each model or rule, with those of folds as their scores and their sum."""
    rows: list[tuple[Surface, int, tuple[int, int], int]] = []
    tables = [np.empty((0, 3))]
    for source, surface in ((k, each) for k, own in enumerate(sources) for each in own):
        inner = surface.inner if isinstance(surface, OverDerived) else surface
        if not isinstance(inner, Folds):
            rows.append((surface, source, (0, 0), 0))
            continue
        *scores, total = (
            replace(surface, inner=each) if isinstance(surface, OverDerived) else each
            for each in (*inner.scores, inner.total)
        )
        for score, table in zip(scores, inner.tables, strict=True):
            first = sum(map(len, tables))
            rows.append((score, source, (first, first + len(table)), 0))
            tables.append(table)
        rows.append((total, source, (0, 0), len(scores)))
    surfaces, places, knots, folds = zip(*rows, strict=True)
    return Conditions(surfaces, places, knots, folds, np.ascontiguousarray(np.vstack(tables)))


def in_one_space(surfaces: Sequence[Surface], free: int) -> tuple[list[Surface], list[DerivedAxis]]:
    """The derived axes of all surfaces, and each surface over the free axes and all of those."""
    over = [each for each in surfaces if isinstance(each, OverDerived)]
    derived = list(dict.fromkeys(axis for each in over for axis in each.axes))

    def lifted(surface: Any) -> Surface:
        before, count = 0, 0
        if isinstance(surface, OverDerived):
            before, count, surface = (
                derived.index(surface.axes[0]),
                len(surface.axes),
                surface.inner,
            )

        def padded(own: Sequence[Any], unread: Any) -> list[Any]:
            after = len(derived) - before - count
            return [*own[:free], *[unread] * before, *own[free:], *[unread] * after]

        if isinstance(surface, Trees):
            nodes = surface.nodes.copy()
            nodes[nodes[:, AXIS] >= free, AXIS] += before
            return replace(surface, nodes=nodes)
        if isinstance(surface, Additive):
            gains, terms = padded(surface.gains, _UNREAD), padded(surface.terms, 0)
            return replace(surface, gains=gains, terms=terms)
        return replace(surface, deltas=padded(surface.deltas, _UNREAD))

    return [*map(lifted, surfaces)] if derived else [*surfaces], derived


def network_of(surface: Additive | Layered, condition: int, slots: Slots) -> Network:
    deltas: Sequence[AxisDeltas]
    if isinstance(surface, Additive):
        pairs = zip(surface.gains, surface.terms, strict=True)
        deltas = [AxisDeltas(g.axis, g.rows[:, None]) if terms else _UNREAD for g, terms in pairs]
        layers = [np.ones((sum(each.rows.shape[1] for each in deltas), 1))]
        biases, shares = np.array([[surface.own]]), np.ones(1)
    elif surface.networks[0].activation == "relu":
        deltas, layers, shares = surface.deltas, [*surface.networks[0].weights], surface.weights
        biases = np.array([np.concatenate(each.biases) for each in surface.networks])
    else:
        raise Opaque
    is_listed = np.array([each.axis is None and each.rows.size > 0 for each in deltas], dtype=bool)
    tables = [
        (each.rows[slots.orders[k]] if k in slots.orders and is_listed[k] else each.rows).ravel()
        for k, each in enumerate(deltas)
    ]
    return Network(
        condition,
        inputs_at=np.cumsum([0, *(each.rows.shape[1] for each in deltas)]),
        table_at=np.cumsum([0, *map(len, tables)]),
        is_listed=is_listed,
        table=np.concatenate([np.empty(0), *tables]),
        widths=np.array([len(layers[0]), *(layer.shape[1] for layer in layers)]),
        weights=np.concatenate([layer.ravel() for layer in layers]),
        biases=biases.astype(float),
        shares=shares.astype(float),
    )
