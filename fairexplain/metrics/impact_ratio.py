"""The lowest impact ratio: a group's selection rate over that of its reference group."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from math import comb
from typing import Any

import numpy as np

from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.datasets.policy import ReferenceChoice, mark_passed_over
from fairexplain.metrics.estimates import Estimate
from fairexplain.metrics.inference import Moments, ratio_interval
from fairexplain.metrics.intervals import LEVEL, Interval
from fairexplain.metrics.metric import Metric, Sample


def rate_ratios(
    rates: np.ndarray, sample: Sample, codes: np.ndarray, reference: ReferenceChoice | None
) -> np.ndarray:
    """For ``rates`` with the groups along the last axis. NaN for a group too small to judge.

    The base is the highest rate of the ``possible_references``.
    """
    count = rates.shape[-1]
    is_compared = mark_compared(group_sizes(sample, codes, count))
    possible = _references_under(reference, sample, codes, count)
    if sample.allows_small_reference:
        possible = np.array(_stated(reference) or np.flatnonzero(is_compared))
    return _over_highest(rates, is_compared, possible)


def group_count(codes: np.ndarray, reference: ReferenceChoice | None) -> int:
    """How many groups there are, with a stated reference that nobody here is in."""
    return 1 + max([codes.max(), *_stated(reference)])


def _stated(reference: ReferenceChoice | None) -> list[int]:
    return [] if reference is None or isinstance(reference, frozenset) else [reference]


def _references_under(
    choice: ReferenceChoice | None, sample: Sample, codes: np.ndarray, count: int
) -> np.ndarray:
    sizes = reference_sizes(sample, codes, count, _stated(choice))
    if isinstance(choice, frozenset):
        sizes[[place for place in choice if place < count]] = 0
    return possible_references(sizes, _stated(choice))


def group_sizes(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """The people who count: nobody with a weight of 0 does."""
    return np.bincount(codes, sample.weights > 0 if len(sample.weights) else None, count)


def effective_sizes(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """Kish's effective size of each group, in whole people."""
    if not len(sample.weights):
        return np.bincount(codes, minlength=count)
    total, squares = (np.bincount(codes, sample.weights**power, count) for power in (1, 2))
    return np.rint(total**2 / np.where(squares > 0, squares, 1)).astype(int)


def reference_sizes(
    sample: Sample, codes: np.ndarray, count: int, stated: Sequence[int]
) -> np.ndarray:
    """How large each group is as a reference: a stated one by its people, and others in effect."""
    sizes = effective_sizes(sample, codes, count)
    if len(stated):
        sizes[[*stated]] = group_sizes(sample, codes, count)[[*stated]]
    return sizes


def possible_references(people: np.ndarray, stated: Sequence[int]) -> np.ndarray:
    """The places of the groups that can be the reference: the stated ones, or else any.

    A small group cannot, unless all are small. Then a stated one stands, and otherwise those with
    half as many people as the largest.
    """
    is_stated, is_large = np.isin(np.arange(len(people)), stated), people >= SMALL_GROUP
    for allowed in (is_stated & is_large, is_large, is_stated & (people > 0)):
        if allowed.any():
            return np.flatnonzero(allowed)
    return np.flatnonzero(2 * people >= people.max())


def reference_among(rates: np.ndarray, people: np.ndarray, stated: Sequence[int]) -> int:
    """The group with the highest rate, of those that can be the reference."""
    possible = possible_references(people, stated)
    return int(possible[np.nan_to_num(rates[possible], nan=-np.inf).argmax()])


def selection_rates(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """Each group's weighted share of favorable decisions, or NaN if it has no weight."""
    weights = sample.weights if len(sample.weights) else None
    favored = np.bincount(codes, sample.person_weights * sample.decisions, count)
    totals = np.bincount(codes, weights, count)
    return favored / np.where(totals > 0, totals, np.nan)


def group_ratios(sample: Sample) -> list[np.ndarray]:
    """For each grouping and then each estimated attribute, each group's ratio."""
    ratios = []
    for codes, reference in zip_longest(sample.groupings, sample.references):
        rates = selection_rates(sample, codes, group_count(codes, reference))
        ratios.append(rate_ratios(rates, sample, codes, reference))
    for groups in sample.estimated:
        found = sample.estimate(groups, sample.decisions)
        ratios.append(estimated_ratios(found.means, groups, found))
    return ratios


def estimated_references(groups: EstimatedGroups, found: Estimate) -> np.ndarray:
    """As ``possible_references``, by how many people each estimate is worth."""
    return possible_references(_estimated_sizes(groups, found), groups.stated)


def estimated_reference(groups: EstimatedGroups, found: Estimate, sign: int = 1) -> int:
    """The group with the highest mean, or with a negative ``sign`` the lowest, that can be it."""
    return reference_among(sign * found.means, _estimated_sizes(groups, found), groups.stated)


def _estimated_sizes(groups: EstimatedGroups, found: Estimate) -> np.ndarray:
    # A group that is too loosely estimated to be the reference cannot stand in for another.
    people = groups.people * (found.sizes >= SMALL_GROUP)
    return found.sizes * ~mark_passed_over(groups.names, people, groups.stated)


def estimated_ratios(rates: np.ndarray, groups: EstimatedGroups, found: Estimate) -> np.ndarray:
    """As ``rate_ratios``."""
    possible = estimated_references(groups, found)
    return _over_highest(rates, mark_compared(found.sizes), possible)


def _over_highest(rates: np.ndarray, is_compared: np.ndarray, possible: np.ndarray) -> np.ndarray:
    base = np.fmax.reduce(rates[..., possible], axis=-1)
    return np.where(is_compared, rates, np.nan) / np.where(base > 0, base, np.nan)[..., None]


def lowest(ratios: list[np.ndarray]) -> np.ndarray:
    """Over the groups of every grouping. A reference group counts too, so it is at most 1."""
    return np.min([np.fmin.reduce(each, axis=-1) for each in ratios], axis=0).clip(max=1)


def _interval(sample: Sample, _: np.random.Generator) -> Interval:
    """The least bounds of all the ratios that it could be, widened to hold together."""
    pairs, count = [], 0
    for codes, reference in zip(sample.groupings, sample.references, strict=True):
        size = group_count(codes, reference)
        rates = Moments.of(sample.decisions, sample.person_weights, codes, size)
        people = group_sizes(sample, codes, size)
        possible = _references_under(reference, sample, codes, size)
        others, bases = np.meshgrid(np.flatnonzero(mark_compared(people)), possible)
        pairs.append((rates[others[others != bases]], rates[bases[others != bases]]))
        # Two groups that could each be the other's reference make one comparison.
        count += int((others != bases).sum()) - comb(len(possible), 2)
    estimated = []
    for groups in sample.estimated:
        found = sample.estimate(groups, sample.decisions)
        possible, places = estimated_references(groups, found), np.arange(len(groups.names))
        each = [(found, base, mark_compared(found.sizes) & (places != base)) for base in possible]
        count += sum(others.sum() for *_, others in each) - comb(len(possible), 2)
        estimated += each
    if count <= 0:
        return 0.0, 1.0
    ends: list[Any] = [ratio_interval(*pair, 1 - (1 - LEVEL) / count) for pair in pairs]
    ends += [
        np.array(each.ratio_bounds(base, count))[:, others] for each, base, others in estimated
    ]
    low, high = np.fmin.reduce(np.hstack(ends), axis=1, initial=1)
    return float(low), float(high)


METRIC = Metric(
    name="impact_ratio",
    label="Lowest impact ratio",
    definition="The lowest share of favorable decisions in a group, over that of its attribute's "
    "reference group, which by default has the highest. Groups under "
    f"{SMALL_GROUP} people are left out, as long as two others remain.",
    compute=lambda sample: float(lowest(group_ratios(sample))),
    needs=("references",),
    higher_is_better=True,
    format=".3f",
    order=65,
    interval=_interval,
    per_candidate=True,
)
