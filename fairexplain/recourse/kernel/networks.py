"""Bounds on a ReLU network in a box. A linear model is a network with one layer.

The box is carried forward as a base, plus at most one *edge* from each group, plus an error. That
bounds what each neuron receives. With those ranges, a linear bound is passed backward from the
output to the inputs (CROWN, Zhang et al. 2018). Neurons that are off in the whole box are skipped.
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
    vectorized,
)

#: The rows of what a layer gives. One follows for each edge.
_ERROR, _CORNER, _BASE, _FIRST_EDGE = range(4)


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
    #: The layers' matrices, flat and in order.
    weights: Floats
    #: One row a network, with the biases of all its layers; and each network's weight.
    biases: FloatTable
    shares: Floats


class _Pass(NamedTuple):
    """Scratch space for one pass through the layers, and back."""

    #: What the inputs give, and in turn what the layers give.
    inputs: np.ndarray
    outputs: np.ndarray
    #: For each edge, whether it is the last of its group.
    ends_group: np.ndarray
    #: Two rows: the least and the most that each neuron receives.
    ranges: np.ndarray
    #: Two rows of one number a neuron of a layer, and the neurons of a layer that may be on.
    spare: np.ndarray
    live: np.ndarray


@allocating
def linear_bound(
    space: Space, network: Network, box: np.ndarray, corner: np.ndarray
) -> tuple[float, float, np.ndarray, np.ndarray, float, float]:
    """The output at the corner, and a constant and slopes that bound it from above in the box.

    Then come how far each input may sway the output, and the output's least and most.
    """
    count, widest = network.widths[0], 1
    for width in network.widths:
        widest = max(widest, width)
    scratch = _Pass(
        np.zeros((_FIRST_EDGE + count, count)),
        np.empty((2, _FIRST_EDGE + count, widest)),
        np.empty(_FIRST_EDGE + count, np.bool_),
        np.empty((2, network.biases.shape[1])),
        np.empty((2, widest)),
        np.empty(widest, np.int64),
    )
    slopes, sway, spans = np.zeros(count), np.zeros(count), np.empty(count)
    rows = _lay_out(space, network, box, corner, scratch, spans)
    output, constant, least, most = 0.0, 0.0, 0.0, 0.0
    for version, share in enumerate(network.shares):
        output += share * _forward(network, version, scratch, rows)
        least, most = least + share * scratch.ranges[0, -1], most + share * scratch.ranges[1, -1]
        constant += _backward(network, version, scratch, spans, slopes, sway)
    return output, constant, slopes, sway, least, most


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


@compiled
def _lay_out(
    space: Space,
    network: Network,
    box: np.ndarray,
    corner: np.ndarray,
    scratch: _Pass,
    spans: np.ndarray,
) -> int:
    """Write the box as the inputs' rows, and each input's span in it. Gives the number of rows.

    An axis is one group, with an edge from its lowest slot to each other one. Where that would
    take more edges than it has inputs, each input is a group of one edge.
    """
    given, rows = scratch.inputs, _FIRST_EDGE
    for axis in range(len(corner)):
        first, stop = network.inputs_at[axis], network.inputs_at[axis + 1]
        low, high = box[LOW, axis], box[HIGH, axis]
        stride = 1 if network.is_listed[axis] else max(high - low, 1)
        edges = (high - low) // stride
        is_one_group = edges <= stop - first
        for k in range(first, stop):
            given[_CORNER, k] = _input(space, network, axis, k, corner[axis])
            given[_BASE, k] = least = most = _input(space, network, axis, k, low)
            for edge in range(edges):
                value = _input(space, network, axis, k, low + stride * (edge + 1))
                least, most = min(least, value), max(most, value)
                if is_one_group:
                    given[rows + edge, k] = value - given[_BASE, k]
                    scratch.ends_group[rows + edge] = edge == edges - 1
            spans[k] = most - least
            if least < most and not is_one_group:
                given[_BASE, k], given[rows, k], scratch.ends_group[rows] = least, spans[k], True
                rows += 1
        rows += edges * is_one_group
    return rows


@vectorized
def _multiply(
    given: np.ndarray, weights: np.ndarray, live: np.ndarray, result: np.ndarray, width: int
) -> None:
    """One row times a flat matrix, whose rows other than the ``live`` ones count for nothing."""
    for neuron in range(width):
        result[neuron] = 0.0
    # Four at a time spare most of the writes.
    for place in range(0, len(live) - 3, 4):
        a, b, c, d = live[place], live[place + 1], live[place + 2], live[place + 3]
        xa, xb, xc, xd = given[a], given[b], given[c], given[d]
        if xa or xb or xc or xd:
            wa, wb = weights[a * width :], weights[b * width :]
            wc, wd = weights[c * width :], weights[d * width :]
            for n in range(width):
                result[n] += xa * wa[n] + xb * wb[n] + xc * wc[n] + xd * wd[n]
    for source in live[len(live) - len(live) % 4 :]:
        x, row = given[source], weights[source * width :]
        for neuron in range(width if x else 0):
            result[neuron] += x * row[neuron]


@vectorized
def _dot(weights: np.ndarray, factors: np.ndarray) -> float:
    total = 0.0
    for place in range(len(factors)):
        total += weights[place] * factors[place]
    return total


@vectorized
def _dot_of_sizes(weights: np.ndarray, factors: np.ndarray) -> float:
    total = 0.0
    for place in range(len(factors)):
        total += abs(weights[place]) * factors[place]
    return total


@compiled
def _find_ranges(
    received: np.ndarray, rows: int, scratch: _Pass, low: np.ndarray, high: np.ndarray
) -> None:
    least, most, width = scratch.spare[0], scratch.spare[1], len(low)
    for neuron in range(width):
        low[neuron] = received[_BASE, neuron] - received[_ERROR, neuron]
        high[neuron] = received[_BASE, neuron] + received[_ERROR, neuron]
        least[neuron] = most[neuron] = 0.0
    for row in range(_FIRST_EDGE, rows):
        edge = received[row]
        for neuron in range(width):
            least[neuron] = min(least[neuron], edge[neuron])
            most[neuron] = max(most[neuron], edge[neuron])
        for neuron in range(width if scratch.ends_group[row] else 0):
            low[neuron], high[neuron] = low[neuron] + least[neuron], high[neuron] + most[neuron]
            least[neuron] = most[neuron] = 0.0


@compiled
def _activate(
    received: np.ndarray, rows: int, low: np.ndarray, high: np.ndarray, live: np.ndarray
) -> int:
    """Pass the rows through the ReLUs. Lists those that may be on, and gives their number."""
    count = 0
    for neuron in range(len(low)):
        live[count] = neuron
        count += high[neuron] > 0
    for neuron in live[:count]:
        if low[neuron] < 0:  # it lies in a band along its chord
            slope = high[neuron] / (high[neuron] - low[neuron])
            lift = -slope * low[neuron] / 2
            received[_CORNER, neuron] = max(received[_CORNER, neuron], 0.0)
            received[_BASE, neuron] = slope * received[_BASE, neuron] + lift
            received[_ERROR, neuron] = slope * received[_ERROR, neuron] + lift
            for row in range(_FIRST_EDGE, rows):
                received[row, neuron] *= slope
    return count


@compiled
def _forward(network: Network, version: int, scratch: _Pass, rows: int) -> float:
    """Find each neuron's range. Gives the output at the corner."""
    given, weights, count, done = scratch.inputs, network.weights, network.widths[0], 0
    for k in range(count):
        scratch.live[k] = k
    for layer in range(len(network.widths) - 1):
        sources, width = network.widths[layer], network.widths[layer + 1]
        received, live = scratch.outputs[layer % 2], scratch.live[:count]
        biases = network.biases[version, done : done + width]
        for row in range(_CORNER, rows):
            _multiply(given[row], weights, live, received[row], width)
        for neuron in range(width):
            received[_ERROR, neuron] = 0.0
            received[_CORNER, neuron] += biases[neuron]
            received[_BASE, neuron] += biases[neuron]
        for source in live:
            error, row_of_weights = given[_ERROR, source], weights[source * width :]
            for neuron in range(width if error else 0):
                received[_ERROR, neuron] += error * abs(row_of_weights[neuron])
        output = received[_CORNER, 0]
        low, high = scratch.ranges[0, done : done + width], scratch.ranges[1, done : done + width]
        _find_ranges(received, rows, scratch, low, high)
        count = _activate(received, rows, low, high, scratch.live)
        given, weights, done = received, weights[sources * width :], done + width
    return output


@compiled
def _backward(
    network: Network,
    version: int,
    scratch: _Pass,
    spans: np.ndarray,
    slopes: np.ndarray,
    sway: np.ndarray,
) -> float:
    """Add one version's share of the slopes and of the sway, and give its share of the constant."""
    biases, ranges, widths = network.biases[version], scratch.ranges, network.widths
    factors, sizes = scratch.outputs[1, 0, :1], scratch.spare[0, :1]
    factors[0] = sizes[0] = network.shares[version]
    constant, left, end = factors[0] * biases[-1], len(biases) - 1, len(network.weights)
    for layer in range(len(widths) - 2, 0, -1):
        later, width = factors, widths[layer]
        factors, sizes = scratch.outputs[0, layer % 2, :width], scratch.spare[0, :width]
        left, end = left - width, end - width * len(later)
        for neuron in range(width):
            low, high = ranges[0, left + neuron], ranges[1, left + neuron]
            factor = _dot(network.weights[end + neuron * len(later) :], later) if high > 0 else 0.0
            sizes[neuron] = abs(factor)
            if low < 0 < high and factor > 0:  # from above, the chord
                factor *= high / (high - low)
                constant -= factor * low
            elif high < -low:  # from below, the flat side or the rising one, whichever is longer
                factor = 0.0
            factors[neuron] = factor
            constant += factor * biases[left + neuron]
    for k in range(widths[0]):
        weights = network.weights[k * widths[1] :]
        slopes[k] += _dot(weights, factors)
        sway[k] += spans[k] * _dot_of_sizes(weights, sizes) if spans[k] else 0.0
    return constant
