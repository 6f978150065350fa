"""The surfaces of linear models and of networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairexplain.models.forms import Layers
from fairexplain.models.scorers import Network
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.conditions import Condition
from fairexplain.recourse.axes import StepAxis
from fairexplain.recourse.surfaces.encoded import LARGEST, LEAST_NOISE, Encoded


@dataclass(frozen=True, eq=False)
class AxisDeltas:
    """How features or the margin change from the person's own along one axis."""

    axis: StepAxis | None
    #: One row an index or, if ``axis`` is set, the one row that each step adds.
    rows: np.ndarray

    def at(self, indices: np.ndarray) -> np.ndarray:
        if self.axis is None:
            return self.rows[indices]
        return np.multiply.outer(self.axis.offsets(indices), self.rows[0])


@dataclass(frozen=True, eq=False)
class Additive:
    """A linear model's surface: the person's own margin, plus one gain for each axis."""

    own: float
    gains: Sequence[AxisDeltas]
    #: For each axis, how many of the products that the model adds up it can move.
    terms: Sequence[int]
    tolerance: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        gains = (each.at(i) for each, i in zip(self.gains, points.T, strict=True))
        return sum(gains, np.full(len(points), self.own))

    def __neg__(self) -> Additive:
        gains = [AxisDeltas(each.axis, -each.rows) for each in self.gains]
        return replace(self, own=-self.own, gains=gains)


@dataclass(frozen=True, eq=False)
class Layered:
    """A network with the frozen features folded into its first biases."""

    deltas: Sequence[AxisDeltas]
    #: One for each version of the person.
    networks: Sequence[Network]
    weights: np.ndarray
    tolerance: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        x = np.hstack([each.at(i) for each, i in zip(self.deltas, points.T, strict=True)])
        return self.weights @ np.array([network.decision_function(x) for network in self.networks])

    def __neg__(self) -> Layered:
        def negated(layers: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
            return *layers[:-1], -layers[-1]

        networks = [
            Network(negated(n.weights), negated(n.biases), n.activation) for n in self.networks
        ]
        return replace(self, networks=networks)


def smooth_of(form: Layers, encoded: Encoded, condition: Condition) -> Additive | Layered:
    weights = [layer.astype(float) for layer in form.weights]
    biases = [bias.astype(float) for bias in form.biases]
    weights[-1] = weights[-1] @ condition.direction[:, None]
    biases[-1] = biases[-1] @ condition.direction[:, None] - condition.level
    deltas = [_deltas(encoded, place) for place in range(len(encoded.outputs))]
    starts = encoded.base @ weights[0] + biases[0]
    tolerance = _tolerance(form, encoded, condition)
    if len(weights) == 1:
        pairs = zip(deltas, encoded.outputs, strict=True)
        gains = [AxisDeltas(each.axis, each.rows @ weights[0][k, 0]) for each, k in pairs]
        used = form.weights[0][:, condition.direction != 0]
        pairs = zip(deltas, encoded.outputs, strict=True)
        terms = [int((used[k][each.rows.any(axis=0)] != 0).sum()) for each, k in pairs]
        return Additive(float(encoded.weights @ starts[:, 0]), gains, terms, tolerance)
    layers = (weights[0][np.concatenate(encoded.outputs)], *weights[1:])
    networks = [Network(layers, (start, *biases[1:]), form.activation) for start in starts]
    return Layered(deltas, networks, encoded.weights, tolerance)


def _deltas(encoded: Encoded, place: int) -> AxisDeltas:
    axis, rows = encoded.grid.axes[place], encoded.tables[place].astype(float)
    if encoded.is_listed(place) or not isinstance(axis, StepAxis):
        return AxisDeltas(None, rows - rows[axis.own])
    first, last = axis.offsets(encoded.indices[place][[0, -1]])
    return AxisDeltas(axis, (rows[-1:] - rows[:1]) / (last - first))


def _tolerance(form: Layers, encoded: Encoded, condition: Condition) -> float:
    """A bound on how far rounding can put the model's own margin from ours."""
    largest = np.abs(encoded.base).max(axis=0).astype(float)
    guessed = np.zeros_like(largest)
    for place, outputs in enumerate(encoded.outputs):
        largest[outputs] = np.abs(encoded.tables[place]).max(axis=0)
        axis, deltas = encoded.grid.axes[place], _deltas(encoded, place)
        if deltas.axis is not None and isinstance(axis, StepAxis):
            # Values between the samples were rounded twice: as numbers, and once encoded.
            steps = float(axis.largest / axis.step)
            guessed[outputs] = largest[outputs] + np.abs(deltas.rows[0]) * steps
    # Activations stretch nothing, and give at most their input's size plus one.
    for layer, bias in zip(form.weights, form.biases, strict=True):
        largest, guessed = (largest + 1) @ np.abs(layer) + np.abs(bias), guessed @ np.abs(layer)
        if not largest.max() < LARGEST:  # or else NaN, which the model would refuse
            raise Opaque("its sums come near the end of what floats can hold")
    precision = np.result_type(encoded.base, form.weights[0], np.float32)
    noise = max(16 * float(np.finfo(precision).eps), LEAST_NOISE)
    errors = noise * largest + 4 * encoded.noise * guessed
    return float(errors @ np.abs(condition.direction) + noise * condition.leverage)
