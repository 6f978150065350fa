"""A grid's surfaces, as the arrays that the compiled kernel takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.kernel.networks import Network
from fairexplain.recourse.kernel.trees import AXIS
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.derived import DerivedAxis
from fairexplain.recourse.surfaces.smooth import Additive, AxisDeltas, Layered
from fairexplain.recourse.surfaces.trees import Trees

_UNREAD = AxisDeltas(None, np.empty((1, 0)))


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
