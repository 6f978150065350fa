"""The options of a table of people, in arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import scalars_in
from fairexplain.datasets.codebook import Codebook
from fairexplain.recourse.grid import Grids
from fairexplain.recourse.sentences import list_changes, sentence


@dataclass(frozen=True, eq=False)
class Options:
    """Person by person, from the least effort to the most."""

    grids: Grids
    #: For each option: whose it is, and its point.
    people: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, grids: Grids, found: Mapping[int, np.ndarray]) -> Options:
        people = np.repeat([*found], [len(points) for points in found.values()])
        points = np.concatenate([*found.values()])
        order = grids.order(people, points)
        return cls(grids, people[order], points[order])

    @cached_property
    def firsts(self) -> np.ndarray:
        """The position of each person's least effort."""
        return np.flatnonzero(np.diff(self.people, prepend=-1))

    @cached_property
    def efforts(self) -> np.ndarray:
        return self.grids.efforts(self.people, self.points)

    @cached_property
    def changed(self) -> np.ndarray:
        """Whether each option changes each variable."""
        return self.points != self.grids.own[self.people]

    def sentences(
        self, chosen: np.ndarray, kinds: Mapping[str, str], codebook: Codebook
    ) -> list[str]:
        """Some of the options in words."""
        people, pairs = self.people[chosen], []
        for axes, indices in zip(self.grids.axes, self.points[chosen].T, strict=True):
            before, after = (axes.values(people, at) for at in (axes.own[people], indices))
            pairs.append(zip(scalars_in(before), scalars_in(after), strict=True))
        names, sentences = [axes.name for axes in self.grids.axes], []
        for values, marks in zip(
            zip(*pairs, strict=True), self.changed[chosen].tolist(), strict=True
        ):
            moved = {n: pair for n, pair, mark in zip(names, values, marks, strict=True) if mark}
            sentences.append(sentence(list_changes(moved, kinds, codebook)))
        return sentences
