"""Two models on the same people: the differences in their figures, with paired intervals."""

from __future__ import annotations

from itertools import product, zip_longest

import numpy as np
import pandas as pd

from fairexplain.metrics import METRICS
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.estimates import draw_means
from fairexplain.metrics.impact_ratio import estimated_ratios, group_count, lowest, rate_ratios
from fairexplain.metrics.intervals import LEVEL, RESAMPLES, Z, effective_size
from fairexplain.metrics.metric import Sample

PAIRED = ("impact_ratio", "auc", "balanced_accuracy", "selection_rate")


def paired_differences(first: Sample, second: Sample, seed: int = 0) -> pd.DataFrame:
    """Each shared metric of ``second`` less that of ``first``, with its 95% interval.

    AUC has DeLong's. The others have percentile intervals, from resampling people with both of
    their decisions. The rates of estimated groups are drawn from their joint sampling error.
    """
    metrics = [
        m for m in map(METRICS.__getitem__, PAIRED) if all(map(m.applies_to, (first, second)))
    ]
    changes = {metric.name: metric.compute(second) - metric.compute(first) for metric in metrics}
    table = pd.DataFrame({"difference": changes, "low": np.nan, "high": np.nan})
    table = table.dropna(subset="difference").rename_axis("metric")
    if "auc" in table.index:
        in_both = first.has_score_and_outcome & second.has_score_and_outcome
        one, other = first.among(in_both), second.among(in_both)
        change, error = delong(placements(other) - placements(one), one)
        table.loc["auc"] = change, max(-1, change - Z * error), min(1, change + Z * error)
    kinds, shares = _kinds(first, second)
    people = round(effective_size(first.person_weights))
    generator = np.random.default_rng(seed)
    drawn = generator.multinomial(people, shares / shares.sum(), RESAMPLES)
    estimated = _draw_estimated_ratios(first, second, generator)
    before, after = (
        _resampled(first, kinds[:, k], kinds[:, 2:], drawn, estimated[k]) for k in (0, 1)
    )
    for name in table.index.intersection(list(before)):
        ends = np.nanquantile(after[name] - before[name], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        table.loc[name, ["low", "high"]] = ends
    return table


def _kinds(first: Sample, second: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of both decisions, the outcome and the groups, with their effective counts.

    In a small group, the two models may have differed in one direction only, by luck. So each group
    gets half a person more for each direction, as in Agresti and Min's interval. Their -1 keeps
    them out of every other group and outcome. An unknown outcome is 2.
    """
    outcomes, weights = np.where(first.known, first.outcomes, 2), first.person_weights
    traits = np.column_stack([first.decisions, second.decisions, outcomes, *first.groupings])
    kinds, places = np.unique(traits, axis=0, return_inverse=True)
    people = np.bincount(places, weights) * effective_size(weights) / weights.sum()
    added = []
    for place in range(2, traits.shape[1]):
        for level, decisions in product(np.unique(traits[:, place]), ((0, 1), (1, 0))):
            added.append([*decisions, *np.where(np.arange(2, traits.shape[1]) == place, level, -1)])
    return np.vstack([kinds, added]), np.append(people, np.full(len(added), 0.5))


def _draw_estimated_ratios(
    first: Sample, second: Sample, generator: np.random.Generator
) -> list[list[np.ndarray]]:
    """For each of the two, each estimated attribute's ratios in every resample."""
    ratios: list[list[np.ndarray]] = [[], []]
    for groups in first.estimated:
        pair = [first.estimate(groups, each.decisions) for each in (first, second)]
        for own, rates in zip(ratios, draw_means(pair, generator, RESAMPLES), strict=True):
            own.append(estimated_ratios(rates, groups, pair[0]))
    return ratios


def _resampled(
    sample: Sample,
    decisions: np.ndarray,
    traits: np.ndarray,
    drawn: np.ndarray,
    estimated: list[np.ndarray],
) -> dict[str, np.ndarray]:
    """Each metric in each resample. ``traits`` are each kind's outcome, and then its groups."""

    def rates(codes: np.ndarray, size: int) -> np.ndarray:
        members = codes[:, None] == np.arange(size)
        people = drawn @ members.astype(float)
        return (
            drawn @ (members * decisions[:, None].astype(float)) / np.where(people, people, np.nan)
        )

    ratios = [*estimated]
    for codes, whole, reference in zip_longest(traits.T[1:], sample.groupings, sample.references):
        size = group_count(whole, reference)
        ratios.append(rate_ratios(rates(codes, size), sample, whole, reference))
    false_positives, true_positives = rates(traits[:, 0], 2).T
    return {
        "impact_ratio": lowest(ratios),
        "balanced_accuracy": (true_positives + 1 - false_positives) / 2,
        "selection_rate": rates(traits[:, 0].clip(max=0), 1)[:, 0],
    }
