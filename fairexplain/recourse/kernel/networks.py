"""Bounds on a ReLU network in a box. A linear model is a network with one layer.

Zonotopes carry the box forward, to bound what each neuron receives. With those, a linear bound is
passed backward from the output to the inputs (CROWN, Zhang et al. 2018).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, STRIDE, Space, cost, distance, nearest
from fairexplain.recourse.kernel.compiling import (
    Flags,
    Floats,
    FloatTable,
    Ints,
    allocating,
    compiled,
)

#: The first rows of a zonotope. One generator follows for each input that varies in the box.
_CORNER, _CENTER = 0, 1


class Network(NamedTuple):
    """A weighted sum of networks that differ only in their first biases."""

    condition: int
    #: Where each axis's inputs start, and where its values start in ``table``.
    inputs_at: Ints
    table_at: Ints
    #: For each axis, whether ``table`` has its inputs for each slot, or what one step adds to them.
    is_listed: Flags
    table: Floats
    #: The number of inputs, then each layer's width. The last is 1.
    widths: Ints
    #: The layers' matrices, flat and in order, and their absolute values.
    weights: Floats
    sizes: Floats
    #: One row a network, with the biases of all its layers; and each network's weight.
    biases: FloatTable
    shares: Floats


@allocating
def linear_bound(
    space: Space, network: Network, box: np.ndarray, corner: np.ndarray
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The output at the corner, and a constant and slopes that bound it from above in the box.

    Last comes how far each input may sway the output.
    """
    count = network.widths[0]
    given, radius, rows = np.zeros((2 + count, count)), np.empty(count), 2
    for axis in range(len(corner)):
        low, high = box[LOW, axis], box[HIGH, axis]
        for k in range(network.inputs_at[axis], network.inputs_at[axis + 1]):
            given[_CORNER, k] = least = most = _input(space, network, axis, k, corner[axis])
            for slot in range(low, high + 1, 1 if network.is_listed[axis] else max(high - low, 1)):
                value = _input(space, network, axis, k, slot)
                least, most = min(least, value), max(most, value)
            given[_CENTER, k], radius[k] = (least + most) / 2, (most - least) / 2
            given[rows, k] = radius[k]
            rows += least < most
    output, constant, slopes, sway = 0.0, 0.0, np.zeros(count), np.zeros(count)
    for version in range(len(network.shares)):
        biases, share = network.biases[version], network.shares[version]
        at_corner, ranges = _forward(network, biases, given[:rows])
        own_constant, own_slopes, own_sway = _backward(network, biases, ranges)
        output, constant = output + share * at_corner, constant + share * own_constant
        for k in range(count):
            slopes[k] += share * own_slopes[k]
            sway[k] += share * own_sway[k] * radius[k]
    return output, constant, slopes, sway


@allocating
def trim(
    space: Space,
    network: Network,
    slopes: np.ndarray,
    needed: float,
    box: np.ndarray,
    slack: float,
    spare_changes: int,
) -> bool:
    """Whether the slopes may add up to ``needed``. Drops slots at which they cannot."""
    axes = box.shape[1]
    tops, gains, ratios = np.empty(axes), np.empty(axes), np.zeros(axes)
    room = -needed
    for axis in range(axes):
        low, high = box[LOW, axis], box[HIGH, axis]
        corner = nearest(space, axis, low, high)
        start = tops[axis] = _term(space, network, slopes, axis, corner)
        # Along steps, the gain is at its best at an end, and for its effort beside the corner.
        for k in range(high - low + 1 if network.is_listed[axis] else 4):
            slot = low + k if network.is_listed[axis] else (low, corner - 1, corner + 1, high)[k]
            slot = min(max(slot, low), high)
            term = _term(space, network, slopes, axis, slot)
            if term > start:
                more = cost(space, axis, slot) - cost(space, axis, corner)
                more -= 1e-14 * cost(space, axis, slot)  # what rounding may have added
                ratio = (term - start) / more if more > 0 else np.inf
                tops[axis], ratios[axis] = max(tops[axis], term), max(ratios[axis], ratio)
        gains[axis] = tops[axis] - start
        room += tops[axis]
    if room < max(
        _lost_to_effort(gains, ratios, slack), _lost_to_cap(space, box, gains, spare_changes)
    ):
        return False
    for axis in range(axes):
        for side, inward in ((LOW, 1), (HIGH, -1)):
            short = tops[axis] - room - _term(space, network, slopes, axis, box[side, axis])
            if short > 0 and not network.is_listed[axis]:
                rise = abs(_slope(network, slopes, axis)) * space.steps[axis, STRIDE]
                # The person's own value may lie between two round ones.
                width = room / rise + (space.steps[axis, STRIDE] > 1)
                width = min(width, float(box[HIGH, axis] - box[LOW, axis]))
                box[side, axis] = box[1 - side, axis] - inward * int(width)
            while short > 0 and network.is_listed[axis]:
                box[side, axis] += inward
                short = tops[axis] - room - _term(space, network, slopes, axis, box[side, axis])
    return True


@compiled
def axis_to_halve(network: Network, box: np.ndarray, sway: np.ndarray) -> int:
    """Of the axes that the network reads and the box leaves open, the one of most sway; or -1."""
    chosen, most = -1, -1.0
    for axis in range(box.shape[1]):
        total, first, stop = 0.0, network.inputs_at[axis], network.inputs_at[axis + 1]
        for k in range(first, stop):
            total += sway[k]
        if first < stop and box[LOW, axis] < box[HIGH, axis] and total > most:
            chosen, most = axis, total
    return chosen


@compiled
def _lost_to_effort(gains: np.ndarray, ratios: np.ndarray, slack: float) -> float:
    """How much of the gains the slack cannot pay for, as in a fractional knapsack."""
    lost = 0.0
    for price in ratios:
        if 0 < price < np.inf and slack < np.inf:
            total = 0.0
            for axis in range(len(gains)):
                total += gains[axis] * (price / max(ratios[axis], price))
            lost = max(lost, total * (1 - 1e-9) - price * slack)
    return lost


@compiled
def _lost_to_cap(space: Space, box: np.ndarray, gains: np.ndarray, spare_changes: int) -> float:
    """The gains of the unchanged axes that are not among the best ``spare_changes`` of them."""
    lost = 0.0
    for axis in range(space.free if spare_changes < space.free else 0):
        better = 0
        for other in range(space.free):
            is_better = (gains[other], other) > (gains[axis], axis)
            better += is_better and box[LOW, other] <= space.own[other] <= box[HIGH, other]
        if better >= spare_changes and box[LOW, axis] <= space.own[axis] <= box[HIGH, axis]:
            lost += gains[axis]
    return lost


@compiled
def _input(space: Space, network: Network, axis: int, k: int, slot: int) -> float:
    at = network.table_at[axis] + k - network.inputs_at[axis]
    if network.is_listed[axis]:
        return network.table[at + slot * (network.inputs_at[axis + 1] - network.inputs_at[axis])]
    steps = distance(space, axis, slot)
    return network.table[at] * (steps if slot > space.own[axis] else -steps)


@compiled
def _term(space: Space, network: Network, slopes: np.ndarray, axis: int, slot: int) -> float:
    total = 0.0
    for k in range(network.inputs_at[axis], network.inputs_at[axis + 1]):
        total += slopes[k] * _input(space, network, axis, k, slot)
    return total


@compiled
def _slope(network: Network, slopes: np.ndarray, axis: int) -> float:
    """What one step along a stepped axis adds to the bound."""
    total, first = 0.0, network.inputs_at[axis]
    for k in range(first, network.inputs_at[axis + 1]):
        total += slopes[k] * network.table[network.table_at[axis] + k - first]
    return total


@allocating
def _layer(network: Network, flat: np.ndarray, layer: int) -> np.ndarray:
    start = 0
    for earlier in range(layer):
        start += network.widths[earlier] * network.widths[earlier + 1]
    sources, width = network.widths[layer], network.widths[layer + 1]
    return flat[start : start + sources * width].reshape(sources, width)


@allocating
def _forward(network: Network, biases: np.ndarray, given: np.ndarray) -> tuple[float, np.ndarray]:
    """The output at the corner, and two rows: the least and the most that each neuron receives."""
    ranges, error, done = np.empty((2, len(biases))), np.zeros(given.shape[1]), 0
    for layer in range(len(network.widths) - 1):
        given = np.dot(given, _layer(network, network.weights, layer))
        error = np.dot(error, _layer(network, network.sizes, layer))
        for neuron in range(len(error)):
            output = given[_CORNER, neuron] + biases[done]
            center, reach = given[_CENTER, neuron] + biases[done], error[neuron]
            for row in range(_CENTER + 1, len(given)):
                reach += abs(given[row, neuron])
            low, high = center - reach, center + reach
            ranges[0, done], ranges[1, done] = low, high
            done += 1
            slope = 0.0 if high <= 0 else 1.0 if low >= 0 else high / (high - low)
            lift = -slope * min(low, 0.0) / 2
            given[_CORNER, neuron] = max(output, 0.0)
            given[_CENTER, neuron] = slope * center + lift
            error[neuron] = slope * error[neuron] + lift
            for row in range(_CENTER + 1, len(given)):
                given[row, neuron] *= slope
    return output, ranges


@allocating
def _backward(
    network: Network, biases: np.ndarray, ranges: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """A bound's constant and slopes, and how much the output may move for a unit of each input."""
    factors, sizes = np.ones(1), np.ones(1)
    constant, left = biases[-1], len(biases) - 1
    for layer in range(len(network.widths) - 2, 0, -1):
        factors = np.dot(_layer(network, network.weights, layer), factors)
        sizes, left = np.zeros(len(factors)), left - len(factors)
        for neuron in range(len(factors)):
            low, high, factor = ranges[0, left + neuron], ranges[1, left + neuron], factors[neuron]
            sizes[neuron] = abs(factor) * (high > 0)
            if low < 0 < high and factor > 0:  # from above, the chord
                factor *= high / (high - low)
                constant -= factor * low
            elif high < -low:  # from below, the flat side or the rising one, whichever is longer
                factor = 0.0
            factors[neuron] = factor
            constant += factor * biases[left + neuron]
    slopes = np.dot(_layer(network, network.weights, 0), factors)
    return constant, slopes, np.dot(_layer(network, network.sizes, 0), sizes)
