"""The lowest impact ratio: a group's selection rate over that of its reference group."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.metrics.inference import Moments, ratio_interval
from fairexplain.metrics.intervals import LEVEL, Interval
from fairexplain.metrics.metric import Metric, Sample


def rate_ratios(rates: np.ndarray, people: np.ndarray, reference: int | None) -> np.ndarray:
    """For ``rates`` with the groups along the last axis. NaN for a group too small to judge.

    With no ``reference``, it is the group with the highest rate.
    """
    compared = np.where(mark_compared(people), rates, np.nan)
    base = np.fmax.reduce(compared, axis=-1) if reference is None else rates[..., reference]
    return compared / np.where(base > 0, base, np.nan)[..., None]


def group_sizes(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """The people who count: nobody with a weight of 0 does."""
    return np.bincount(codes, sample.person_weights > 0, count)


def reference_among(rates: np.ndarray, people: np.ndarray, stated: int | None) -> int:
    """By default, the group with the highest rate of those that are not small."""
    return (
        int(np.where(mark_compared(people), np.nan_to_num(rates), -1).argmax())
        if stated is None
        else stated
    )


def group_ratios(sample: Sample) -> list[np.ndarray]:
    """For each grouping, each group's ratio."""
    ratios = []
    for codes, reference in zip_longest(sample.groupings, sample.references):
        size, weights = 1 + max(codes.max(), reference or 0), sample.person_weights
        favored, totals = (
            np.bincount(codes, w, size) for w in (weights * sample.decisions, weights)
        )
        rates = favored / np.where(totals > 0, totals, np.nan)
        ratios.append(rate_ratios(rates, group_sizes(sample, codes, size), reference))
    return ratios


def lowest(ratios: list[np.ndarray]) -> np.ndarray:
    """Over the groups of every grouping. A reference group counts too, so it is at most 1."""
    return np.min([np.fmin.reduce(each, axis=-1) for each in ratios], axis=0).clip(max=1)


def _interval(sample: Sample, _: np.random.Generator) -> Interval:
    """The least bounds of all the ratios that it could be, widened to hold together."""
    pairs = []
    for codes, reference in zip(sample.groupings, sample.references, strict=True):
        size = 1 + max(codes.max(), reference or 0)
        rates = Moments.of(sample.decisions, sample.person_weights, codes, size)
        compared = np.flatnonzero(mark_compared(group_sizes(sample, codes, size)))
        others, bases = np.meshgrid(compared, compared if reference is None else [reference])
        pairs.append((rates[others[others != bases]], rates[bases[others != bases]]))
    if not (count := sum(len(rate.mean) for rate, _ in pairs)):
        return 0.0, 1.0
    ends = np.hstack([ratio_interval(*pair, 1 - (1 - LEVEL) / count) for pair in pairs])
    low, high = np.fmin.reduce(ends, axis=1, initial=1)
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
)
