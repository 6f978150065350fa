"""Tracks: the values that one column takes along one axis, for each person of a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array
from fairexplain.datasets.derived import Derived
from fairexplain.recourse.axes import Axes
from fairexplain.recourse.grid import Grids


@dataclass(frozen=True, eq=False)
class Track:
    """An axis's own column, or a derived column that follows the axis."""

    grids: Grids
    #: The place of the axis. Those of derived columns come after the grids' own.
    place: int
    axes: Axes
    follower: Derived | None = None

    @property
    def column(self) -> Any:
        return self.axes.name if self.follower is None else self.follower.name

    @cached_property
    def paths(self) -> np.ndarray:
        """For each person, the number of their path: people with the same values share one."""
        return self.axes.which if self.follower is None else np.arange(len(self.grids))

    @cached_property
    def people(self) -> np.ndarray:
        """For each path, one of its people."""
        people = np.empty(self.paths.max() + 1, dtype=int)
        people[self.paths] = np.arange(len(self.paths))
        return people

    def own_values(self, dtype: Any) -> Array:
        """Each person's own value, in the dtype that the track's values have."""
        own = self.grids.people.cells[self.column]
        return own if own.dtype == dtype else self.values(np.arange(len(own)), self.axes.own)

    def values(self, people: np.ndarray, indices: np.ndarray) -> Array:
        if self.follower is None:
            return self.axes.values(people, indices)
        points = self.grids.own[people]
        points[:, self.place] = indices
        return self.grids.derived_values(self.follower, people, points)


@dataclass(frozen=True, eq=False)
class Stops:
    """Some indices on each path of a track, end to end, and the encoded features at each."""

    #: Where each path starts, and then where the last one ends.
    starts: np.ndarray
    indices: np.ndarray
    #: For each stop, its row of ``features``. Stops with the same value share one.
    rows: np.ndarray
    features: np.ndarray

    @cached_property
    def paths(self) -> np.ndarray:
        """For each stop, its path."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def on_path(self, path: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices on one path, and one row of features for each."""
        part = slice(self.starts[path], self.starts[path + 1])
        return self.indices[part], self.features[self.rows[part]]


def starts_of(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], counts.cumsum()])
