"""How far one column can move a sum of trees.

Each tree that reads the column becomes a *difference tree*, of its value for one person less that
for another who differs in that column alone. All other trees cancel.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.verification import kernel
from fairexplain.verification.cells import Cells, Optimum
from fairexplain.verification.margins import Margins

#: Sums that differ by less than this share of the leaves' sizes are equal.
_ROUNDING = 1e-12
_ANY_PAIR = (-1, -1)
#: A loose bound is tightened over groups of trees, at first of this size.
_FIRST_GROUP = 8
_FEW_LEAVES, _MOST_LEAVES = 2**12, 2**18
#: The work that one search costs before it starts, and that for each leaf it makes room for.
_WORK_A_SEARCH, _WORK_A_LEAF = 100_000, 50
_WORK_A_CELL = 10


@dataclass(frozen=True, eq=False)
class _Pairing:
    """The trees for two people who differ in one column."""

    splits: kernel.Splits
    #: The same, in which any test on a column with incomplete cells can go either way.
    relaxed: kernel.Splits | None
    #: The nodes that test the column.
    nodes: np.ndarray


class TreeSolver:
    """Bounds and searches for a sum of trees, over its columns' cells."""

    def __init__(self, margins: Margins, cells: dict[Any, Cells]) -> None:
        assert isinstance(margins.form, TreeSum)
        kernel.load_verifier()
        self._form, self._features, self._cells = margins.form, margins.features, cells
        self._names, self._trees = [*cells], margins.form.laid_out(kernel.Trees)
        self._roots = margins.form.roots.astype(np.int64)
        self._pairings: dict[Any, _Pairing] = {}
        self._read_tests()
        leaves = np.where(self._form.feature < 0, np.abs(self._form.value).max(axis=1), 0)
        self.tolerance = _ROUNDING * float(np.maximum.reduceat(leaves, self._roots).sum())
        #: The work of scoring one row.
        self.row_work = 2 * int(np.log2(np.diff(self._roots, append=len(leaves))).sum())

    def estimate_profile(self, column: Any) -> int:
        """The work of one person's profile."""
        return self.row_work + _WORK_A_CELL * len(self._cells[column])

    def has_all_extremes(self, column: Any) -> bool:
        """Whether each person's margin is at its lowest and its highest in one of the cells."""
        return self._cells[column].is_complete

    def profile(self, direction: np.ndarray, column: Any, x: np.ndarray) -> np.ndarray:
        """How much each cell of the column raises each encoded person's margin."""
        pairing, count = self._pair(column), len(self._cells[column])
        tests, own_rows = np.unique(self._test[pairing.nodes], return_inverse=True)
        rows = np.full(len(self._test), -1)
        rows[pairing.nodes] = own_rows
        sides = np.ascontiguousarray(_unpack(self._meets[2 * tests])[:, :count])
        turns = np.where(np.diff(sides, axis=1, append=sides[:, -1:]), np.arange(count) + 1, count)
        run_ends = np.minimum.accumulate(turns[:, ::-1], axis=1)[:, ::-1].copy()
        values, steps = self._weigh(direction), np.zeros((len(x), count + 1))
        roots = self._find_roots(column, values)
        kernel.add_profiles(self._trees, values, roots, rows, sides, run_ends, x, steps)
        return steps[:, :-1].cumsum(axis=1)

    def find_rise(self, direction: np.ndarray, column: Any, work: int) -> Optimum:
        """The most that the margin can rise between any two cells."""
        values = self._weigh(direction)
        roots = self._find_roots(column, values)
        found, spent = self._search(column, values, roots, _ANY_PAIR, work // 2)
        bound, size = found.bound, _FIRST_GROUP
        # A search that is cut short leaves a loose bound. Groups of trees can each be settled.
        while bound > found.rise + self.tolerance and size < len(roots) and spent < work:
            groups, total = np.array_split(roots, -(-len(roots) // size)), 0.0
            for done, group in enumerate(groups):
                share = (work - spent) // (len(groups) - done)
                part, more = self._search(column, values, group, _ANY_PAIR, share)
                total, spent = total + part.bound, spent + more
            bound, size = min(bound, max(total, found.rise)), size * 3 // 2
        return replace(found, bound=bound)

    def find_drop(self, direction: np.ndarray, column: Any, sign: int, work: int) -> Optimum:
        """The most that the margin can fall from one cell to the next, as a rise of its negative.

        Only the trees that tell the two cells apart take part, and those are mostly few.
        """
        cells, nodes = self._cells[column], self._pair(column).nodes
        values, steps = self._weigh(-direction), cells.steps(sign)
        sides = _unpack(self._meets[2 * self._test[nodes]]).T
        trees = self._roots.searchsorted(nodes, "right") - 1
        best, bound = Optimum(0.0), 0.0 if cells.is_complete else np.inf
        once_found = work // 16  # any fall rules a proof out, and a larger one is only clearer
        for done, (before, after) in enumerate(steps.tolist()):
            if work <= 0:
                return replace(best, bound=np.inf)
            roots = self._roots[np.unique(trees[sides[before] != sides[after]])]
            share = max(work // (len(steps) - done), work // 8)
            found, spent = self._search(column, values, roots, (before, after), share, best.rise)
            bound, work = max(bound, found.bound), work - spent
            if found.shared is not None:
                best, work = found, min(work, once_found)
        return replace(best, bound=bound)

    def _weigh(self, direction: np.ndarray) -> np.ndarray:
        return np.where(self._form.feature < 0, self._form.value.astype(float) @ direction, 0.0)

    def _find_roots(self, column: Any, values: np.ndarray) -> np.ndarray:
        """The trees that read the column and add to this margin."""
        adds = np.logical_or.reduceat(values != 0, self._roots)
        return self._roots[adds & self._pair(column).splits.reads[self._roots]]

    def _search(
        self,
        column: Any,
        values: np.ndarray,
        roots: np.ndarray,
        pair: tuple[int, int],
        work: int,
        floor: float = 0.0,
    ) -> tuple[Optimum, int]:
        """The highest rise above ``floor``, and the work that it took."""
        pairing = self._pair(column)
        share = work if pairing.relaxed is None else work // 2
        rise, bound, literals, spent = self._maximize(
            pairing.splits, values, roots, pair, share, floor
        )
        if pairing.relaxed is not None:
            _, bound, _, more = self._maximize(pairing.relaxed, values, roots, pair, share, rise)
            spent += more
        if rise <= floor:
            return Optimum(bound), spent
        allowed = np.full((len(self._names) + 1, self._meets.shape[1]), -1)
        np.bitwise_and.at(
            allowed, pairing.splits.variable[literals // 2], pairing.splits.cells[literals]
        )
        *chosen, after = (
            self._choose_cell(name, own)
            for name, own in zip([*self._names, column], _unpack(allowed), strict=True)
        )
        shared = dict(zip(self._names, chosen, strict=True))
        before, after = pair if pair[0] >= 0 else (shared[column], after)
        return Optimum(bound, rise, shared, before, after), spent

    def _maximize(
        self,
        splits: kernel.Splits,
        values: np.ndarray,
        roots: np.ndarray,
        pair: tuple[int, int],
        work: int,
        floor: float,
    ) -> tuple[float, float, np.ndarray, int]:
        for room in (_FEW_LEAVES, _MOST_LEAVES):
            *arrays, fits = kernel.subtract_trees(
                splits, values, roots, self._form.depth, *pair, room
            )
            if fits:
                leaves = kernel.Leaves(*arrays)
                rise, bound, literals, spent = kernel.maximize(
                    leaves, splits.variable, splits.cells, floor, self.tolerance, work
                )
                return rise, bound, literals, spent + _WORK_A_SEARCH
        spans = np.maximum.reduceat(values, self._roots) - np.minimum.reduceat(values, self._roots)
        bound = float(spans[np.isin(self._roots, roots)].sum())
        return floor, max(floor, bound), roots[:0], _WORK_A_LEAF * _MOST_LEAVES

    def _choose_cell(self, name: Any, is_allowed: np.ndarray) -> int:
        """The allowed cell that is nearest to the middle one, since that is the most lifelike."""
        cells = self._cells[name]
        places = np.flatnonzero(is_allowed[: len(cells)])
        return int(places[np.abs(places - len(cells.variable.ordered) // 2).argmin()])

    def _read_tests(self) -> None:
        """Turn each split into a test of cells. Equal splits share a test."""
        form, trees = self._form, self._trees
        width = max((len(each) + 63) // 64 for each in self._cells.values())
        self._test = np.full(len(form.feature), -1)
        meets, variables, count = [], [], 0
        for variable, (name, cells) in enumerate(self._cells.items()):
            for feature, values in zip(self._features[name], cells.features.T, strict=True):
                nodes = np.flatnonzero(form.feature == feature)
                if not len(nodes):
                    continue
                fields = trees.threshold, trees.missing_goes_left, trees.code_set
                keys = np.column_stack([each[nodes] for each in fields])
                _, firsts, same = np.unique(keys, axis=0, return_index=True, return_inverse=True)
                sides = kernel.find_sides(trees, nodes[firsts], values.copy())
                meets.append(_pack(np.stack([sides, ~sides], 1).reshape(-1, len(cells)), width))
                variables.append(np.full(len(firsts), variable))
                self._test[nodes], count = count + same.ravel(), count + len(firsts)
        self._meets, self._variable = np.vstack(meets), np.concatenate(variables)

    def _pair(self, column: Any) -> _Pairing:
        if column not in self._pairings:
            self._pairings[column] = self._make_pairing(column)
        return self._pairings[column]

    def _make_pairing(self, column: Any) -> _Pairing:
        trees, count = self._trees, len(self._variable)
        is_own = self._variable == self._names.index(column)
        if self._cells[column].is_complete:  # a test that all the cells pass alike is no test
            is_own &= self._meets.any(axis=1).reshape(-1, 2).all(axis=1)
        own, is_inner = np.flatnonzero(is_own), self._test >= 0
        reads = is_inner & is_own[self._test]
        nodes, inner = np.flatnonzero(reads), np.flatnonzero(is_inner)
        for _ in range(self._form.depth):
            reads[inner] |= reads[trees.left[inner]] | reads[trees.right[inner]]
        twin = np.arange(count + len(own))
        twin[own] = count + np.arange(len(own))
        variable = np.append(self._variable, np.full(len(own), len(self._names)))
        meets = np.vstack([self._meets, self._meets[np.repeat(is_own, 2)]])
        splits = kernel.Splits(trees.left, trees.right, self._test, reads, twin, variable, meets)
        is_open = ~np.array([self._cells[name].is_complete for name in (*self._names, column)])
        free = np.flatnonzero(is_open[variable])
        if not len(free):
            return _Pairing(splits, None, nodes)
        variable, meets = variable.copy(), meets.copy()
        variable[free] = len(is_open) + np.arange(len(free))
        meets[2 * free], meets[2 * free + 1] = 1, 2
        return _Pairing(splits, splits._replace(variable=variable, cells=meets), nodes)


def _pack(flags: np.ndarray, width: int) -> np.ndarray:
    """Rows of flags as rows of so many words."""
    packed = np.zeros((len(flags), 8 * width), np.uint8)
    packed[:, : (flags.shape[1] + 7) // 8] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<i8").astype(np.int64)


def _unpack(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.astype("<i8").view(np.uint8), axis=1, bitorder="little").view(bool)
