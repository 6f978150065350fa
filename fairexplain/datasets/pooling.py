"""Pooling small groups, for figures that are handed to people who may not see the rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, count_likely_people, count_people
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import POOL, Grouping, Groups

_EVERYONE = "Everyone, pooled"


@dataclass(frozen=True, eq=False)
class PooledGroups(Groups):
    """Groups of which none is small, in any attribute or among their intersections."""

    #: The intersections of the pooled attributes, pooled in their turn.
    intersections: dict[str, Grouping] = field(default_factory=dict)
    #: The attributes in which groups were pooled, and the intersections' name if theirs were.
    pooled: tuple[str, ...] = ()

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        return super().groupings | self.intersections


def pool_groups(
    groups: Groups,
    persons: pd.Index,
    rows: np.ndarray | None = None,
    among: np.ndarray | None = None,
    *,
    fill: bool = True,
) -> Groups:
    """Pool the small groups of each attribute, and then of the intersections.

    A pool that is still small takes in the next smallest group. With nothing to pool, the result is
    ``groups`` itself. If only intersections are pooled, it shares their ``labels``.

    Args:
        persons: Whom each row is of, as for ``count_people``.
        rows: The positions of the people who are measured, if not everyone's.
        among: Marks those whom the figures rest on, such as the refused. A large group with none
            of them has no figure, and stays as it is.
        fill: Without it, a pool takes in no other group and may stay small, so none may be shown.
    """
    if not (groups.attributes and len(groups.labels)):
        return groups
    is_shown = np.zeros(len(groups.labels), dtype=bool)
    is_shown[slice(None) if rows is None else rows] = True
    is_counted = is_shown if among is None else is_shown & among
    if len(groups.weights):
        is_counted = is_counted & (groups.weights > 0)
    people = persons, is_shown, is_counted
    labels, reference, pooled = groups.labels.copy(deep=False), dict(groups.reference), []
    for name in groups.labels:
        grouping = _pool(groups.groupings[name], *people, fill=fill)
        if grouping is not groups.groupings[name]:
            pooled.append(name)
            labels[name] = grouping.groups
            reference.pop(name, None)
            if grouping.stated:
                reference[name] = grouping.names[grouping.stated[0]]
    # Crossing the pooled attributes keeps a small group from being the difference of two figures.
    alone = replace(groups, labels=labels, reference=reference) if pooled else groups
    crossed = {name: each for name, each in alone.groupings.items() if name not in labels}
    intersections = {name: _pool(each, *people, fill=fill) for name, each in crossed.items()}
    pooled += [name for name in crossed if intersections[name] is not crossed[name]]
    estimated = {
        name: _pool_estimated(each, persons, is_counted, fill=fill)
        for name, each in groups.estimated.items()
    }
    if merged := [name for name in estimated if estimated[name] is not groups.estimated[name]]:
        alone = replace(groups, labels=labels)  # shared labels say that no attribute was pooled
    if not (pooled or merged):
        return groups
    return PooledGroups(
        alone.labels, reference, groups.weights, estimated, intersections, (*pooled, *merged)
    )


def without_empty_groups(groups: Groups) -> Groups:
    """A sample keeps the groups of all the people, and the name of an empty one may be rare."""
    labels = groups.labels.copy(deep=False)
    for name in labels:
        labels[name] = labels[name].cat.remove_unused_categories()
    stated = {
        n: group for n, group in groups.reference.items() if group in labels[n].cat.categories
    }
    return Groups(labels, stated, groups.weights, groups.estimated)


def _pool(
    grouping: Grouping, index: pd.Index, is_shown: np.ndarray, is_counted: np.ndarray, *, fill: bool
) -> Grouping:
    """Pool one grouping. The marks are of the rows that are shown, and that figures rest on."""
    codes, count = grouping.codes, len(grouping.names)
    people, counted = (count_people(codes, count, index, at) for at in (is_shown, is_counted))
    is_small = (people < FEWEST_PEOPLE) | ((counted > 0) & (counted < FEWEST_PEOPLE))
    is_small &= np.bincount(codes[is_shown], minlength=count) > 0
    if not is_small.any():
        return grouping
    # One person's rows may lie in several groups, so the pool is counted anew.
    size = count_people(is_small[codes].astype(int), 2, index, is_counted)[1]
    places, names, stated = _merge(grouping, is_small, counted, size, fill=fill)
    return Grouping(
        pd.Categorical.from_codes(places[codes], names, grouping.groups.ordered), stated
    )


def _pool_estimated(
    groups: EstimatedGroups, index: pd.Index, is_counted: np.ndarray, *, fill: bool
) -> EstimatedGroups:
    """As ``_pool``, by adding probabilities up."""
    counted = count_likely_people(groups.probabilities, index, is_counted)
    is_small = counted < FEWEST_PEOPLE
    if not is_small.any():
        return groups
    in_pool = groups.probabilities[:, is_small].sum(axis=1, keepdims=True)
    (size,) = count_likely_people(in_pool, index, is_counted)
    places, names, stated = _merge(groups, is_small, counted, size, fill=fill)
    merged = groups.probabilities @ (places[:, None] == np.arange(len(names)))
    return EstimatedGroups(pd.Index(names), merged, stated)


def _merge(
    grouping: Grouping | EstimatedGroups,
    is_small: np.ndarray,
    counted: np.ndarray,
    size: float,
    *,
    fill: bool,
) -> tuple[np.ndarray, list[str], tuple[int, ...]]:
    """Each group's new place, the new names and the stated references. ``size`` is the pool's."""
    in_pool, name = is_small.copy(), POOL
    others = np.flatnonzero(~is_small & (counted > 0))
    if fill and size < FEWEST_PEOPLE and len(others):
        nearest = others[counted[others].argmin()]
        in_pool[nearest], name = True, f"{grouping.names[nearest]} and smaller groups"
    kept = grouping.names[~in_pool].tolist()
    name = name if kept or not fill else _EVERYONE
    while name in kept:
        name += " (pool)"
    places = np.where(in_pool, len(kept), np.cumsum(~in_pool) - 1)
    stated = tuple(int(places[base]) for base in grouping.stated if not is_small[base])
    return places, [*kept, name], stated
