"""The surface of a model that is calibrated in several folds: a sum of curves of their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairexplain.models.scorers import Network
from fairexplain.models.structure.conditions import MeanCondition
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.smooth import Layered


@dataclass(frozen=True, eq=False)
class Folds:
    """Its margin is 0 wherever rounding could decide, so it needs no tolerance."""

    #: For each fold, the surface of its score and the table that ``MeanCondition`` has for it.
    scores: Sequence[Any]
    tables: Sequence[np.ndarray]
    #: The surface of the sum of those scores, by which the kernel bounds them together.
    total: Any
    tolerance: float = 0.0

    def margins(self, points: np.ndarray) -> np.ndarray:
        scores = [surface.margins(points) for surface in self.scores]
        least, most = self.margins_between([(each, each) for each in scores])
        return np.maximum(least, 0) + np.minimum(most, 0)

    def margins_between(
        self, scores: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest margin, given each fold's least and greatest score."""
        least, most = np.zeros((2, *scores[0][0].shape))
        for surface, table, (low, high) in zip(self.scores, self.tables, scores, strict=True):
            least += np.interp(low - surface.tolerance, table[:, 0], table[:, 1])
            most += np.interp(high + surface.tolerance, table[:, 0], table[:, 2])
        return least, most

    def __neg__(self) -> Folds:
        tables = [-table[::-1, [0, 2, 1]] for table in self.tables]
        return Folds([-each for each in self.scores], tables, -self.total)


class FoldSurfaces:
    """The surfaces of a table of people, from those of the condition's ``linear`` conditions."""

    def __init__(self, linear: Any, condition: MeanCondition) -> None:
        self._linear, self._tables = linear, condition.tables

    def of(self, person: int, slots: Slots) -> list[Folds]:
        *scores, total = self._linear.of(person, slots)
        if isinstance(total, Layered):
            scores = [*map(_own_neurons, scores)]
        elif hasattr(total, "roots"):
            scores = _own_nodes(scores)
        return [Folds(scores, self._tables, total)]


def _own_neurons(surface: Layered) -> Layered:
    """Without the other folds' neurons, from which nothing leads to this one's score."""
    (network,) = surface.networks
    weights, biases = [*network.weights], [*network.biases]
    for layer in range(len(weights) - 1, 0, -1):
        kept = np.count_nonzero(weights[layer], axis=1) > 0
        kept[0] |= not kept.any()
        weights[layer], weights[layer - 1] = weights[layer][kept], weights[layer - 1][:, kept]
        biases[layer - 1] = biases[layer - 1][kept]
    return replace(surface, networks=[Network(tuple(weights), tuple(biases), network.activation)])


def _own_nodes(surfaces: Sequence[Any]) -> list[Any]:
    """Each fold's trees without the others', which lie before and after them in one table."""
    from fairexplain.recourse.kernel.trees import LEFT  # compiled by now

    own, first = [], 0
    for trees in surfaces:
        end = trees.roots.max(initial=first - 1) + 1
        nodes = trees.nodes[first:end].copy()
        nodes[:, LEFT:] -= first
        own.append(
            replace(trees, nodes=nodes, values=trees.values[first:end], roots=trees.roots - first)
        )
        first = end
    return own
