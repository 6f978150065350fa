"""Binned columns as sums of trees, so that a long range of amounts is never listed value by value.

A look-up in one column's cells is a tree on that column's position among them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import ignore_warnings
from fairexplain.models.binning import read_bins, sample_rows
from fairexplain.models.decision import DecisionRule
from fairexplain.models.forms import Form, Layers, TreeSum
from fairexplain.models.points import Bins, PointsTable
from fairexplain.models.structure.columns import Opaque, Outputs, Shape, bent


@dataclass(frozen=True, eq=False)
class Binned:
    """A form, with the encoding of the rows that its bins are given."""

    encode: Callable[[Any], np.ndarray]
    outputs: Outputs
    form: Form


def read_table(table: PointsTable, inputs: Outputs) -> Binned:
    """A table of points, whose characteristics read these inputs."""
    bins, points = table.bins, [np.array(each.points, float) for each in table.characteristics]

    def encode(rows: pd.DataFrame) -> np.ndarray:
        positions = _locate(bins, rows)
        for each, own, x in zip(bins, points, positions.T, strict=True):
            if np.isnan(own[each.find_cells(x)]).any():
                raise Opaque(f"its table has no bin for some values of {each.column}")
        return positions

    values = [np.nan_to_num(each)[:, None] for each in points]
    form = _sum_of_look_ups(bins, values, np.array([table.base]))
    return Binned(encode, _positions(bins, inputs), form)


def between_totals(rule: DecisionRule, decimals: int | None) -> float:
    """A cut-off that decides as the rule does, and that no total of so many decimals ties with."""
    if decimals is None:
        return rule.threshold
    unit = 10**decimals
    nearest = round(rule.threshold * unit)
    is_approved = bool(rule.approves(np.array(nearest / unit)))
    is_lower = is_approved == (rule.favorable_side == "above")
    return (nearest + (-0.5 if is_lower else 0.5)) / unit


def read_binned(process: Any, inputs: Outputs, after: Binned) -> Binned | None:
    """A model that starts with a ``BinningProcess``, which is given these ``inputs``.

    ``after`` is the rest of it, and encodes what that process gives. One value from each cell is
    put through both, and from then on a row's features are looked up. ``None`` if that fails.
    """
    by_place = read_bins(process) or {}
    bins, inputs = list(by_place.values()), [inputs[place] for place in by_place]
    places = {each.column: place for place, each in enumerate(inputs)}
    if not bins or len(places) < len(bins):
        return None
    try:
        with ignore_warnings():
            features = after.encode(process.transform(sample_rows(bins)))
    except Exception:  # a later step may refuse a cell that nobody was in when it was fitted
        return None
    sources, form = np.array([places[each.column] for each in after.outputs]), after.form
    precision = form.dtype if isinstance(form, TreeSum) else np.float64

    def locate(rows: Any) -> np.ndarray:
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=process.variable_names)
        return _locate(bins, rows)

    def look_up(positions: np.ndarray) -> np.ndarray:
        cells = [each.find_cells(x) for each, x in zip(bins, positions.T, strict=True)]
        return features[np.array(cells)[sources].T, np.arange(len(sources))]

    def encode_both(rows: Any) -> np.ndarray:
        positions = locate(rows)
        # Rounded here as the trees would, since the positions beside them must not be.
        return np.hstack([look_up(positions).astype(precision), positions])

    if isinstance(form, Layers):
        # Sums in single precision round by more than a sum of trees allows for.
        is_double = features.dtype == form.weights[0].dtype == np.float64
        if len(form.weights) > 1 or not is_double or not np.isfinite(features).all():
            return Binned(lambda rows: look_up(locate(rows)), after.outputs, form)
        values = [
            features[: each.size, sources == place] @ form.weights[0][sources == place]
            for place, each in enumerate(bins)
        ]
        trees = _sum_of_look_ups(bins, values, np.array(form.biases[0], dtype=float))
        return Binned(locate, _positions(bins, inputs), trees)
    positions = _positions(bins, inputs)
    stepped = [positions[source] for source in sources]
    return Binned(encode_both, stepped + positions, _with_cell_borders(form, bins))


def _locate(bins: Sequence[Bins], rows: pd.DataFrame) -> np.ndarray:
    return np.column_stack([each.locate(rows[each.column]) for each in bins])


def _positions(bins: Sequence[Bins], inputs: Outputs) -> Outputs:
    """What each column's position is to a solver: a level's follows no order."""
    pairs = zip(bins, inputs, strict=True)
    return [bent([x], Shape.ANY if each.levels else Shape.AFFINE)[0] for each, x in pairs]


def _sum_of_look_ups(
    bins: Sequence[Bins], values: Sequence[np.ndarray], base: np.ndarray
) -> TreeSum:
    """One balanced tree for each column. Its ``values`` have a row a cell, and a column a score."""
    #: The feature, threshold, left child and right child of each node.
    nodes: list[tuple[int, float, int, int]] = []
    leaves: dict[int, np.ndarray] = {}

    def grow(feature: int, ends: np.ndarray, first: int, last: int) -> int:
        """Add the tree of the cells from ``first`` to ``last``, and give its root."""
        root = len(nodes)
        nodes.append((-1, 0.0, root, root))
        if first == last:
            leaves[root] = values[feature][first]
            return root
        # The cell of missing values is split off first, where every number goes left.
        middle = last - 1 if last == len(ends) else (first + last) // 2
        left, right = grow(feature, ends, first, middle), grow(feature, ends, middle + 1, last)
        nodes[root] = feature, ends[middle], left, right
        return root

    roots = []
    for feature, each in enumerate(bins):
        ends = np.append(np.nextafter(each.starts, -np.inf), np.inf)
        roots.append(grow(feature, ends, 0, each.size - 1))
    features, thresholds, lefts, rights = map(np.array, zip(*nodes, strict=True))
    value = np.zeros((len(nodes), len(base)))
    value[list(leaves)] = list(leaves.values())
    return TreeSum(
        inputs=len(bins),
        dtype=np.float64,
        base=base,
        roots=np.array(roots),
        feature=features,
        threshold=thresholds,
        missing_goes_left=np.zeros(len(nodes), dtype=bool),
        left=lefts,
        right=rights,
        value=value,
        code_set=np.full(len(nodes), -1),
        left_codes=np.zeros((0, 1), dtype=bool),
    )


def _with_cell_borders(form: TreeSum, bins: Sequence[Bins]) -> TreeSum:
    """The same sum, with each column's position as a further input.

    A bin's value may rise and fall along the column. So trees that add nothing split the
    positions at each border, and show a solver the only places where those values change.
    """
    nothing = [np.zeros((each.size, form.outputs)) for each in bins]
    borders, count = _sum_of_look_ups(bins, nothing, form.base), len(form.feature)
    further = vars(borders) | {
        "feature": np.where(borders.feature < 0, -1, borders.feature + form.inputs),
        **{name: getattr(borders, name) + count for name in ("roots", "left", "right")},
    }
    names = [
        "roots",
        "feature",
        "threshold",
        "missing_goes_left",
        "left",
        "right",
        "value",
        "code_set",
    ]
    joined: dict[str, Any] = {n: np.concatenate([getattr(form, n), further[n]]) for n in names}
    stepped = tuple(range(form.inputs))
    return replace(
        form, inputs=form.inputs + len(bins), dtype=np.float64, stepped=stepped, **joined
    )
