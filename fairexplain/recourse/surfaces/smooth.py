"""The surfaces of linear models and of networks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairexplain.models.forms import Layers
from fairexplain.models.scorers import Network
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.conditions import Condition
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import MOST_STEPS, Axis, StepAxis
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.encoded import ALWAYS_LISTED, LARGEST, LEAST_NOISE, Encoded
from fairexplain.recourse.surfaces.tracks import Track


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


class _Moved(NamedTuple):
    """The encoded features that one axis of one person moves."""

    outputs: np.ndarray
    deltas: AxisDeltas
    #: The largest size that each of them takes.
    largest: np.ndarray


class SmoothSurfaces:
    """The surfaces of a table of people. ``bent`` are the places of the axes to list whole."""

    def __init__(
        self,
        structure: Structure,
        conditions: Sequence[Condition],
        tracks: Sequence[Track],
        bent: Collection[int],
    ) -> None:
        assert isinstance(structure.form, Layers)
        self._form, self._conditions = structure.form, conditions
        most_listed = [2 * MOST_STEPS if each.place in bent else ALWAYS_LISTED for each in tracks]
        self._encoded = Encoded(structure, tracks, most_listed)
        #: For each axis, the places of its tracks.
        self._tracks: dict[int, list[int]] = {}
        for number, track in enumerate(tracks):
            self._tracks.setdefault(track.place, []).append(number)
        self._layers = [_toward(self._form, condition) for condition in conditions]
        self._sizes = [
            (np.abs(weights), np.abs(bias))
            for weights, bias in zip(self._form.weights, self._form.biases, strict=True)
        ]

    def of(self, person: int, _: Slots) -> list[Additive | Layered]:
        moved = [self._moved(person, tracks) for tracks in self._tracks.values()]
        base = self._encoded.base[person]
        errors, noise = self._rounding(base, moved)
        surfaces = []
        for condition, layers in zip(self._conditions, self._layers, strict=True):
            tolerance = float(errors @ np.abs(condition.direction) + noise * condition.leverage)
            tolerance += condition.doubt
            surfaces.append(self._surface(base, moved, condition, layers, tolerance))
        return surfaces

    def _moved(self, person: int, tracks: Sequence[int]) -> _Moved:
        encoded, axis = self._encoded, self._encoded.tracks[tracks[0]].axes[person]
        stops = [encoded.stops[k].on_path(encoded.tracks[k].paths[person]) for k in tracks]
        rows = np.concatenate([features for _, features in stops], axis=1, dtype=float)
        outputs = np.concatenate([encoded.outputs[k] for k in tracks])
        return _Moved(outputs, _deltas(axis, stops[0][0], rows), np.abs(rows).max(axis=0))

    def _surface(
        self,
        base: np.ndarray,
        moved: Sequence[_Moved],
        condition: Condition,
        layers: Layers,
        tolerance: float,
    ) -> Additive | Layered:
        weights, biases, shares = layers.weights, layers.biases, self._encoded.weights
        starts = base @ weights[0] + biases[0]
        if len(weights) == 1:
            gains = [AxisDeltas(each.axis, each.rows @ weights[0][k, 0]) for k, each, _ in moved]
            is_used = self._form.weights[0][:, condition.direction != 0] != 0
            terms = [int(is_used[k[each.rows.any(axis=0)]].sum()) for k, each, _ in moved]
            return Additive(float(shares @ starts[:, 0]), gains, terms, tolerance)
        first = weights[0][np.concatenate([each.outputs for each in moved])]
        networks = [
            Network((first, *weights[1:]), (start, *biases[1:]), layers.activation)
            for start in starts
        ]
        return Layered([each.deltas for each in moved], networks, shares, tolerance)

    def _rounding(self, base: np.ndarray, moved: Sequence[_Moved]) -> tuple[np.ndarray, float]:
        """How far rounding can put each of the model's scores from ours, and its relative error."""
        largest = np.abs(base).max(axis=0).astype(float)
        guessed = np.zeros_like(largest)
        for outputs, deltas, sizes in moved:
            largest[outputs] = sizes
            if deltas.axis is not None:
                # Values between the samples were rounded twice: as numbers, and once encoded.
                steps = float(deltas.axis.largest / deltas.axis.step)
                guessed[outputs] = sizes + np.abs(deltas.rows[0]) * steps
        # Activations stretch nothing, and give at most their input's size plus one.
        for weights, bias in self._sizes:
            largest, guessed = (largest + 1) @ weights + bias, guessed @ weights
            if not largest.max() < LARGEST:  # or else NaN, which the model would refuse
                raise Opaque("its sums come near the end of what floats can hold")
        precision = np.result_type(base, self._form.weights[0], np.float32)
        noise = max(16 * float(np.finfo(precision).eps), LEAST_NOISE)
        return noise * largest + 4 * self._encoded.noise * guessed, noise


def _toward(form: Layers, condition: Condition) -> Layers:
    """The same layers, with the condition's margin as their one output."""
    *weights, last = (np.asarray(layer, dtype=float) for layer in form.weights)
    *biases, bias = (np.asarray(each, dtype=float) for each in form.biases)
    direction = condition.direction[:, None]
    return Layers(
        (*weights, last @ direction), (*biases, bias @ direction - condition.level), form.activation
    )


def _deltas(axis: Axis, indices: np.ndarray, rows: np.ndarray) -> AxisDeltas:
    if len(indices) == axis.size or not isinstance(axis, StepAxis):
        return AxisDeltas(None, rows - rows[axis.own])
    return AxisDeltas(axis, (rows[-1:] - rows[:1]) / axis.width)
