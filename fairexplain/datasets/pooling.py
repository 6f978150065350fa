"""Pooling small groups, for figures that are handed to people who may not see the rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, count_likely_people, count_people
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import MISSING, SMALL_GROUP
from fairexplain.datasets.policy import POOL, Grouping, Groups

_EVERYONE = "Everyone, pooled"
#: Ends the name of a larger group that has taken the small ones in.
AND_SMALLER = " and smaller groups"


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


@dataclass(frozen=True, eq=False)
class _People:
    """For each row: whom it is of, whether it is shown, and whether figures rest on it."""

    index: pd.Index
    is_shown: np.ndarray
    is_counted: np.ndarray
    #: 0 for a row that is not shown.
    weights: np.ndarray
    approved: np.ndarray | None

    def approval_rates(self, add_up: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """``add_up`` sums a value of each row by group. Without decisions, every rate is 0."""
        approved = add_up(self.weights * (0 if self.approved is None else self.approved))
        total = add_up(self.weights)
        return np.divide(approved, total, out=np.zeros(len(total)), where=total > 0)


def pool_groups(
    groups: Groups,
    persons: pd.Index,
    rows: np.ndarray | None = None,
    among: np.ndarray | None = None,
    *,
    approved: np.ndarray | None = None,
    fill: bool = True,
) -> Groups:
    """Pool the small groups of each attribute, and then of the intersections.

    A pool that is still small takes in a larger group. With nothing to pool, the result is
    ``groups`` itself. If only intersections are pooled, it shares their ``labels``.

    Args:
        persons: Whom each row is of, as for ``count_people``.
        rows: The positions of the people who are measured, if not everyone's.
        among: Marks those whom the figures rest on, such as the refused. A large group with none
            of them has no figure, and stays as it is.
        approved: Marks the rows with the favorable decision. With it, a pool spares the groups that
            set the lowest ratio, if there is another to take in.
        fill: Without it, a pool takes in no other group and may stay small, so none may be shown.
    """
    if not (groups.attributes and len(groups.labels)):
        return groups
    is_shown = np.zeros(len(groups.labels), dtype=bool)
    is_shown[slice(None) if rows is None else rows] = True
    is_counted = is_shown if among is None else is_shown & among
    if len(groups.weights):
        is_counted = is_counted & (groups.weights > 0)
    weights = is_shown * (groups.weights if len(groups.weights) else 1.0)
    people = _People(persons, is_shown, is_counted, weights, approved)
    labels, reference, pooled = groups.labels.copy(deep=False), dict(groups.reference), []
    for name in groups.labels:
        grouping = _pool(groups.groupings[name], people, fill=fill)
        if grouping is not groups.groupings[name]:
            pooled.append(name)
            labels[name] = grouping.groups
            reference.pop(name, None)
            if grouping.stated:
                reference[name] = grouping.names[grouping.stated[0]]
    # Crossing the pooled attributes keeps a small group from being the difference of two figures.
    alone = replace(groups, labels=labels, reference=reference) if pooled else groups
    crossed = {name: each for name, each in alone.groupings.items() if name not in labels}
    intersections = {name: _pool(each, people, fill=fill) for name, each in crossed.items()}
    pooled += [name for name in crossed if intersections[name] is not crossed[name]]
    estimated = {
        name: _pool_estimated(each, people, fill=fill) for name, each in groups.estimated.items()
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


def _pool(grouping: Grouping, rows: _People, *, fill: bool) -> Grouping:
    """Pool the small groups of one attribute, or of the intersections."""
    index, is_shown, is_counted = rows.index, rows.is_shown, rows.is_counted
    codes, count = grouping.codes, len(grouping.names)
    people, counted = (count_people(codes, count, index, at) for at in (is_shown, is_counted))
    is_small = (people < FEWEST_PEOPLE) | ((counted > 0) & (counted < FEWEST_PEOPLE))
    is_small &= np.bincount(codes[is_shown], minlength=count) > 0
    if not is_small.any():
        return grouping
    # One person's rows may lie in several groups, so the pool is counted anew.
    size = count_people(is_small[codes].astype(int), 2, index, is_counted)[1]
    rates = rows.approval_rates(lambda values: np.bincount(codes, values, count))
    hosts = _rank_hosts(grouping, ~is_small & (counted > 0), people, rates)
    places, names, stated = _merge(grouping, is_small, hosts, size, fill=fill)
    return Grouping(
        pd.Categorical.from_codes(places[codes], names, grouping.groups.ordered), stated
    )


def _pool_estimated(groups: EstimatedGroups, rows: _People, *, fill: bool) -> EstimatedGroups:
    """As ``_pool``, by adding probabilities up."""
    index, is_counted = rows.index, rows.is_counted
    counted = count_likely_people(groups.probabilities, index, is_counted)
    is_small = counted < FEWEST_PEOPLE
    if not is_small.any():
        return groups
    in_pool = groups.probabilities[:, is_small].sum(axis=1, keepdims=True)
    (size,) = count_likely_people(in_pool, index, is_counted)
    rates = rows.approval_rates(lambda values: values @ groups.probabilities)
    people = count_likely_people(groups.probabilities, index, rows.is_shown)
    hosts = _rank_hosts(groups, ~is_small, people, rates)
    places, names, stated = _merge(groups, is_small, hosts, size, fill=fill)
    merged = groups.probabilities @ (places[:, None] == np.arange(len(names)))
    return EstimatedGroups(pd.Index(names), merged, stated)


def _rank_hosts(
    grouping: Grouping | EstimatedGroups,
    can_host: np.ndarray,
    people: np.ndarray,
    rates: np.ndarray,
) -> np.ndarray:
    """The groups that a pool could take in, the smallest first.

    Last come the references and the least and most favored, whose ratio a few more people would
    move. The small groups' own decisions play no part, since the choice would give them away.
    """
    sets_ratio = np.isin(np.arange(len(people)), grouping.stated)
    compared = can_host & (people >= SMALL_GROUP)
    if compared.sum() < 2:
        compared = can_host
    for among in (compared, compared & (grouping.names != MISSING)):
        if among.any():
            sets_ratio |= among & np.isin(rates, [rates[among].min(), rates[among].max()])
    order = np.lexsort((people, sets_ratio))
    return order[can_host[order]]


def _merge(
    grouping: Grouping | EstimatedGroups,
    is_small: np.ndarray,
    hosts: np.ndarray,
    size: float,
    *,
    fill: bool,
) -> tuple[np.ndarray, list[str], tuple[int, ...]]:
    """Each group's new place, the new names and the stated references. ``size`` is the pool's."""
    in_pool, name = is_small.copy(), POOL
    if fill and size < FEWEST_PEOPLE and len(hosts):
        in_pool[hosts[0]], name = True, f"{grouping.names[hosts[0]]}{AND_SMALLER}"
    kept = grouping.names[~in_pool].tolist()
    name = name if kept or not fill else _EVERYONE
    while name in kept:
        name += " (pool)"
    places = np.where(in_pool, len(kept), np.cumsum(~in_pool) - 1)
    stated = tuple(int(places[base]) for base in grouping.stated if not is_small[base])
    return places, [*kept, name], stated
