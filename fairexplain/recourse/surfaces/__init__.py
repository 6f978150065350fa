"""A model's structure, narrowed to each person's grid.

A table of people is encoded once. Each person's surfaces are then cut from those arrays.

A *surface* gives each point a margin for one condition of the goal. Above its ``tolerance`` the
condition surely holds, and below minus that it surely fails. In between lie exact ties and float
noise, and there the model's own ``predict`` decides.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.conditions import Condition, MeanCondition
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import Axes
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid, Grids
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.derived import DerivedAxis, moving_axes, shape_along_axis
from fairexplain.recourse.surfaces.derived_axes import DerivedAxes
from fairexplain.recourse.surfaces.encoded import MOST_LISTED, sampled_shape
from fairexplain.recourse.surfaces.folds import FoldSurfaces
from fairexplain.recourse.surfaces.smooth import SmoothSurfaces
from fairexplain.recourse.surfaces.tracks import Track


class Surface(Protocol):
    @property
    def tolerance(self) -> float: ...

    def margins(self, points: np.ndarray) -> np.ndarray: ...

    def __neg__(self) -> Self: ...


@dataclass(frozen=True, eq=False)
class OverDerived:
    """``inner`` has these further axes after the grid's own."""

    inner: Surface
    axes: tuple[DerivedAxis, ...]

    @property
    def tolerance(self) -> float:
        return self.inner.tolerance

    def margins(self, points: np.ndarray) -> np.ndarray:
        return self.inner.margins(np.column_stack([points, *(a.slots(points) for a in self.axes)]))

    def __neg__(self) -> OverDerived:
        return replace(self, inner=-self.inner)


#: Gives one person's surfaces, one for each condition. It may raise ``Opaque``.
SurfaceMaker: TypeAlias = Callable[[Grid], list[Surface]]


@dataclass(frozen=True)
class _Layout:
    """How the derived columns that a model reads move on someone's grid."""

    #: Those that follow one axis: the name, the place of that axis, and how it follows.
    followers: tuple[tuple[str, int, Shape], ...] = ()
    #: Those with an axis of their own: the name, and the dtype of that axis.
    with_axes: tuple[tuple[str, Any], ...] = ()


def read_surfaces(structure: Structure, goal: Goal, grids: Grids) -> list[SurfaceMaker | Opaque]:
    """For each person, what makes their surfaces, or the reason that their grid allows none."""
    conditions: Sequence[Condition] | MeanCondition
    try:
        if goal.label is None:
            conditions = structure.conditions_within(goal.low, goal.high)
        else:
            conditions = structure.conditions_for(goal.label)
    except Opaque as reason:
        return [reason] * len(grids)
    found: dict[int, SurfaceMaker | Opaque] = {}
    alike: dict[_Layout, dict[int, tuple[DerivedAxis, ...]]] = defaultdict(dict)
    if grids.derived:
        derived_axes = DerivedAxes(structure)
        for person in range(len(grids)):
            try:
                layout, axes = _lay_out(structure, grids[person], derived_axes)
                alike[layout][person] = axes
            except Opaque as reason:
                found[person] = reason
    else:
        alike[_Layout()] = dict.fromkeys(range(len(grids)), ())
    for layout, people in alike.items():
        found |= _read_together(structure, conditions, grids, layout, people)
    return [found[person] for person in range(len(grids))]


def _lay_out(
    structure: Structure, grid: Grid, derived_axes: DerivedAxes
) -> tuple[_Layout, tuple[DerivedAxis, ...]]:
    followers, axes = [], []
    for each in (each for each in grid.derived if len(structure.outputs_from(each.name))):
        shape, place = shape_along_axis(each, grid), moving_axes(each, grid)[0]
        is_short = grid.axes[place].size <= MOST_LISTED
        if shape is not None and (shape <= sampled_shape(structure) or is_short):
            followers.append((each.name, place, shape))
        else:
            axes.append(derived_axes.build(each, grid))
    with_axes = tuple((each.derived.name, each.axis.dtype) for each in axes)
    return _Layout(tuple(followers), with_axes), tuple(axes)


def _read_together(
    structure: Structure,
    conditions: Sequence[Condition] | MeanCondition,
    grids: Grids,
    layout: _Layout,
    people: dict[int, tuple[DerivedAxis, ...]],
) -> dict[int, SurfaceMaker | Opaque]:
    """If that fails, each half is read alone. So nobody is a black box for another's sake."""
    chosen = grids if len(people) == len(grids) else grids.take(np.array([*people]))
    tracks = _tracks(chosen, layout, [*people.values()])
    # A long axis is sampled only if all that it moves is regular enough.
    shapes = [
        (track.place, structure.outputs[k].shape)
        for track in tracks
        for k in structure.outputs_from(track.column)
    ]
    shapes += [(place, shape) for _, place, shape in layout.followers]
    bent = {place for place, shape in shapes if shape > sampled_shape(structure)}
    make: Any = SmoothSurfaces
    if isinstance(structure.form, TreeSum):
        from fairexplain.recourse.surfaces.trees import TreeSurfaces as make  # needs the kernel
    try:
        if isinstance(conditions, MeanCondition):
            surfaces = FoldSurfaces(make(structure, conditions.linear, tracks, bent), conditions)
        else:
            surfaces = make(structure, conditions, tracks, bent)
    except Opaque as reason:
        if len(people) == 1:
            return dict.fromkeys(people, reason)
        items, middle = [*people.items()], len(people) // 2
        read = partial(_read_together, structure, conditions, grids, layout)
        return read(dict(items[:middle])) | read(dict(items[middle:]))
    return {
        person: partial(_surfaces, surfaces.of, place, axes)
        for place, (person, axes) in enumerate(people.items())
    }


def _tracks(
    grids: Grids, layout: _Layout, derived_axes: Sequence[Sequence[DerivedAxis]]
) -> list[Track]:
    tracks = [Track(grids, place, axes) for place, axes in enumerate(grids.axes)]
    for place, own in enumerate(zip(*derived_axes, strict=True), start=len(tracks)):
        tracks.append(Track(grids, place, Axes([each.axis for each in own], np.arange(len(own)))))
    derived = {each.name: each for each in grids.derived}
    return tracks + [Track(grids, k, grids.axes[k], derived[n]) for n, k, _ in layout.followers]


def _surfaces(
    make: Callable[[int, Slots], Sequence[Surface]],
    person: int,
    axes: tuple[DerivedAxis, ...],
    grid: Grid,
) -> list[Surface]:
    if not axes:
        return list(make(person, grid.slots))
    slots = Slots([*grid.axes, *(each.axis for each in axes)])
    return [OverDerived(surface, axes) for surface in make(person, slots)]
