"""Each column's cells: values that stand for all those which the model treats alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Shape
from fairexplain.verification.domain import Domain, Variable, side_by_side
from fairexplain.verification.margins import Margins

#: A column that the encoding bends is listed up to this many values.
_MOST_LISTED = 50_000
_MOST_ENCODED = 50_000_000
_MOST_CELLS = 2048
#: So many values of a long range start the search for its cells, or stand for it in a network.
_SAMPLED_FOR_TREES, _SAMPLED_FOR_LAYERS = 512, 64
_MOST_REFINEMENTS = 48
#: The rank of a missing feature, which is next to no other rank.
_MISSING = -1e9


@dataclass(frozen=True, eq=False)
class Cells:
    """One value for each cell of a column, and the features that it is encoded as."""

    variable: Variable
    #: One row for each of the variable's ``values``.
    features: np.ndarray
    #: Whether every value of the column is treated like one of these.
    is_complete: bool
    #: The least regular way in which a feature follows the column's range.
    shape: Shape

    def __len__(self) -> int:
        return len(self.features)

    def steps(self, sign: int) -> np.ndarray:
        """Each pair of neighboring cells, as the column rises or, for a ``sign`` of -1, falls."""
        lower = np.arange(len(self.variable.ordered) - 1)
        return np.column_stack([lower, lower + 1][::sign])


@dataclass(frozen=True)
class Optimum:
    """What a search found for the rise of a margin between two people who differ in one column."""

    #: No two people have a higher rise.
    bound: float
    #: The highest rise that was found, the cells that its two people share, and their own two.
    rise: float = 0.0
    shared: dict[Any, int] | None = None
    before: int = 0
    after: int = 0


def find_cells(margins: Margins, domain: Domain) -> dict[Any, Cells]:
    """The cells of every column that the margins read."""
    form = margins.form
    thresholds = _list_thresholds(form) if isinstance(form, TreeSum) else None
    sampled = _SAMPLED_FOR_LAYERS if thresholds is None else _SAMPLED_FOR_TREES
    most_listed = min(_MOST_LISTED, _MOST_ENCODED // form.inputs)
    variables, shapes = {}, {}
    for name, places in margins.features.items():
        read = [k for k in places if thresholds is None or k in thresholds]
        if not read:
            continue
        is_coded = thresholds is not None and any(thresholds[k] is None for k in read)
        shapes[name] = Shape.ANY if is_coded else max(margins.outputs[k].shape for k in read)
        variable = domain[name].listing(most_listed) if shapes[name] == Shape.ANY else domain[name]
        variables[name] = variable if variable.is_listed else variable.thinned(sampled)
    if thresholds is not None:
        return _part_ranges(margins, domain, variables, shapes, thresholds)
    features = _encode(margins, domain, variables)
    return {n: Cells(each, features[n], each.is_listed, shapes[n]) for n, each in variables.items()}


def _encode(
    margins: Margins, domain: Domain, variables: dict[Any, Variable]
) -> dict[Any, np.ndarray]:
    if not variables:
        return {}
    x = margins.encode(side_by_side([*variables.values()], domain))
    return {
        name: x[: len(each.ordered) + len(each.others), margins.features[name]]
        for name, each in variables.items()
    }


def _list_thresholds(form: TreeSum) -> dict[int, np.ndarray | None]:
    """For each feature that is read, the thresholds that mark cells, or ``None`` for a category."""
    thresholds: dict[int, np.ndarray | None] = {}
    for feature in np.unique(form.feature[form.feature >= 0]).tolist():
        is_own = (form.feature == feature) & (feature not in form.stepped)
        is_coded = (form.code_set[is_own] >= 0).any()
        thresholds[feature] = None if is_coded else np.unique(form.threshold[is_own].astype(float))
    return thresholds


def _part_ranges(
    margins: Margins,
    domain: Domain,
    variables: dict[Any, Variable],
    shapes: dict[Any, Shape],
    thresholds: dict[int, np.ndarray | None],
) -> dict[Any, Cells]:
    """Add values to each long range, until no two neighbors can have a cell between them."""
    cells: dict[Any, Cells] = {}
    for remaining in reversed(range(_MOST_REFINEMENTS)):
        unsettled = {}
        for name, features in _encode(margins, domain, variables).items():
            variable, size = variables[name], len(variables[name].ordered)
            ranks = _rank(features[:size], margins.features[name], thresholds)
            crossed = np.abs(np.diff(ranks, axis=0)).sum(axis=1)
            firsts = np.flatnonzero(np.append(size > 0, crossed > 0))
            is_complete = variable.is_listed
            if not is_complete and shapes[name] != Shape.ANY and variable.is_divisible:
                gaps = np.flatnonzero(crossed > 1)
                more = variable.between(variable.numbers[gaps], variable.numbers[gaps + 1])
                is_complete = not len(more)
                if len(more) and remaining and len(firsts) <= _MOST_CELLS:
                    ends = np.unique([0, size - 1, *firsts, *(firsts[1:] - 1)])
                    unsettled[name] = variable.keeping(ends).adding(more)
                    continue
            if len(firsts) > _MOST_CELLS:
                firsts, is_complete = firsts[:: len(firsts) // _MOST_CELLS + 1], False
            rows = np.concatenate([firsts, np.arange(size, len(features))])
            cells[name] = Cells(variable.keeping(firsts), features[rows], is_complete, shapes[name])
        variables = unsettled
    return {name: cells[name] for name in shapes}


def _rank(
    features: np.ndarray, places: np.ndarray, thresholds: dict[int, np.ndarray | None]
) -> np.ndarray:
    """For each feature that is read, how many thresholds lie below it, or its category."""
    ranks = []
    for values, place in zip(features.T, places.tolist(), strict=True):
        if place in thresholds:
            own = thresholds[place]
            rank = values.clip(-1e8, 1e8) if own is None else own.searchsorted(values)
            ranks.append(np.where(np.isnan(values), _MISSING, rank))
    return np.column_stack(ranks)
