"""Tables of look-ups as decision diagrams: trees in which equal branches are one shared branch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.boosters import code_table

#: A model whose look-ups would unfold into more nodes than this is a black box.
MOST_NODES = 5_000_000


class Fork(NamedTuple):
    """A node of a ``TreeSum``. A child is a place in its diagram, or ``~k`` for the exit ``k``."""

    feature: int
    left: int
    right: int
    threshold: float = 0.0
    missing_goes_left: bool = True
    code_set: int = -1


FORK = np.dtype([*zip(Fork._fields, (int, int, int, float, bool, int), strict=True)])
LEAF = Fork(-1, 0, 0)


class Diagrams:
    """Builds one diagram after another, each from its exits up. They share their sets of codes."""

    def __init__(self) -> None:
        self._code_sets: dict[tuple[int, ...], int] = {}
        self._forks: dict[Fork, int] = {}

    def add(self, fork: Fork) -> int:
        """The node that decides as this fork does."""
        if fork.left == fork.right:
            return fork.left
        return self._forks.setdefault(fork, len(self._forks))

    def code_set(self, codes: Sequence[int]) -> int:
        return self._code_sets.setdefault(tuple(sorted(codes)), len(self._code_sets))

    def branch_by_number(
        self, feature: int, thresholds: Sequence[float], children: Sequence[int]
    ) -> int:
        """A node with one child more than it has thresholds. A missing number gets the first."""
        if not thresholds:
            return children[0]
        middle = len(thresholds) // 2
        left = self.branch_by_number(feature, thresholds[:middle], children[: middle + 1])
        right = self.branch_by_number(feature, thresholds[middle + 1 :], children[middle + 1 :])
        return self.add(Fork(feature, left, right, thresholds[middle]))

    def branch_by_code(
        self, feature: int, codes_by_child: Mapping[int, Sequence[int]], otherwise: int
    ) -> int:
        """A node that sends each list of codes to its child, and all other codes ``otherwise``."""

        def halve(children: list[int]) -> int:
            if len(children) == 1:
                return children[0]
            left, right = children[: len(children) // 2], children[len(children) // 2 :]
            codes = self.code_set([code for child in left for code in codes_by_child[child]])
            return self.add(Fork(feature, halve(left), halve(right), code_set=codes))

        return halve([*(child for child in codes_by_child if child != otherwise), otherwise])

    def finish(self, root: int) -> np.ndarray:
        """The forks that were added since the last diagram, with the root first. It has one."""
        forks = np.array([*reversed(self._forks)] or [Fork(0, root, root)], FORK)
        for children in (forks["left"], forks["right"]):
            children[:] = np.where(children < 0, children, len(forks) - 1 - children)
        self._forks = {}
        return forks

    def as_sum(
        self,
        nodes: np.ndarray,
        values: np.ndarray,
        roots: np.ndarray,
        base: np.ndarray,
        inputs: int,
        dtype: type[np.floating],
    ) -> TreeSum:
        """The sum of trees whose ``nodes`` have places among themselves for children."""
        fields: dict[str, Any] = {name: nodes[name].copy() for name in Fork._fields}
        codes = code_table([*self._code_sets])
        return TreeSum(inputs, dtype, base, roots, value=values, left_codes=codes, **fields)
