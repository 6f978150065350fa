"""Exact nearest neighbors, in cells that are each searched by one product of matrices.

A k-d tree with small leaves is many times slower than comparing everyone, once the points fill
more than a few dimensions. With large cells the worst case costs no more than that, and correlated
columns still rule most cells out.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

_CELL_SIZE = 512
#: Cells are cut and bounded along this many principal axes.
_AXES = 12
_ROWS_FOR_AXES = 2000
#: Distances that agree to this many decimals are equal.
_DECIMALS = 5


class Neighbors:
    """The rows of ``points`` at the positions ``among``, arranged for searching."""

    def __init__(self, points: np.ndarray, among: np.ndarray) -> None:
        self._points, self._axes = points, _principal_axes(points[among[:_ROWS_FOR_AXES]])
        projected = points[among] @ self._axes
        cells = list(_split(projected, np.arange(len(among)))) if len(among) else []
        self._cells = [among[cell] for cell in cells]
        self._boxes = [(projected[cell].min(axis=0), projected[cell].max(axis=0)) for cell in cells]

    def find_nearest(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the rows at these positions, the position of the nearest, and its distance."""
        nearest, least = np.full(len(people), -1), np.full(len(people), np.inf)
        if not self._cells:
            return nearest, least
        own = self._points[people].astype(float)
        bounds, squares = self._bound_distances(own), (own**2).sum(axis=1)

        def search(cell: np.ndarray, is_asking: np.ndarray) -> None:
            asking, others = np.flatnonzero(is_asking), self._points[cell].astype(float)
            closeness = own[asking] @ others.T
            closeness -= (others**2).sum(axis=1) / 2
            best = closeness.argmax(axis=1)
            found = squares[asking] - 2 * closeness[np.arange(len(asking)), best]
            is_nearer = found < least[asking]
            nearest[asking[is_nearer]] = cell[best[is_nearer]]
            least[asking[is_nearer]] = found[is_nearer]

        # Each person's nearest cell comes first, so that what it holds rules out the others.
        first = bounds.argmin(axis=0)
        for place in np.unique(first):
            search(self._cells[place], first == place)
        for place, cell in enumerate(self._cells):
            search(cell, (bounds[place] < least) & (first != place))
        distance = np.linalg.norm(self._points[people] - self._points[nearest], axis=1)
        return nearest, distance.astype(float).round(_DECIMALS)

    def _bound_distances(self, rows: np.ndarray) -> np.ndarray:
        """One row a cell: the squared distance to its box, which none of its points is within."""
        projected = rows @ self._axes
        outside = (projected - projected.clip(low, high) for low, high in self._boxes)
        return np.array([np.einsum("ij,ij->i", each, each) for each in outside])


def _principal_axes(rows: np.ndarray) -> np.ndarray:
    """Orthonormal columns: the directions in which the rows vary most."""
    centered = rows - rows.sum(axis=0, dtype=float) / max(len(rows), 1)
    return np.linalg.eigh(centered.T @ centered).eigenvectors[:, -_AXES:]


def _split(projected: np.ndarray, cell: np.ndarray) -> Iterator[np.ndarray]:
    """Halve a cell along its widest axis, and so on until every part is small."""
    if len(cell) <= _CELL_SIZE:
        yield np.sort(cell)
        return
    widest = projected[cell[:: len(cell) // _CELL_SIZE]].var(axis=0).argmax()
    middle = len(cell) // 2
    order = np.argpartition(projected[cell, widest], middle)
    for half in np.split(cell[order], [middle]):
        yield from _split(projected, half)
