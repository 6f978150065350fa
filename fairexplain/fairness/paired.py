"""Two models on the same people: the differences in their figures, with paired intervals."""

from __future__ import annotations

from itertools import product, zip_longest

import numpy as np
import pandas as pd

from fairexplain.metrics import METRICS
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.impact_ratio import lowest, rate_ratios
from fairexplain.metrics.intervals import LEVEL, RESAMPLES, Z
from fairexplain.metrics.metric import Sample

PAIRED = ("impact_ratio", "auc", "balanced_accuracy", "selection_rate")


def paired_differences(first: Sample, second: Sample, seed: int = 0) -> pd.DataFrame:
    """One row a metric: ``second`` less ``first``, with its 95% interval. Outcomes are all known.

    AUC has DeLong's. The others have percentile intervals, from resampling people with both of
    their decisions.
    """
    table = pd.DataFrame(
        index=pd.Index(PAIRED, name="metric"), columns=["low", "high"], dtype=float
    )
    change, error = delong(placements(second) - placements(first), first.outcomes)
    table.loc["auc"] = max(-1.0, change - Z * error), min(1.0, change + Z * error)
    kinds, shares = _kinds(first, second)
    people = len(first.decisions)
    drawn = np.random.default_rng(seed).multinomial(people, shares / shares.sum(), RESAMPLES)
    before, after = (_resampled(first, kinds[:, k], kinds[:, 2:], drawn) for k in (0, 1))
    for name in before:
        table.loc[name] = np.nanquantile(
            after[name] - before[name], [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        )
    changes = [METRICS[name].compute(second) - METRICS[name].compute(first) for name in PAIRED]
    return table.assign(difference=changes)[["difference", "low", "high"]]


def _kinds(first: Sample, second: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of both decisions, the outcome and the groups, with their counts.

    In a small group, the two models may have differed in one direction only, by luck. So each group
    gets half a person more for each direction, as in Agresti and Min's interval. Their -1 keeps
    them out of every other group and outcome.
    """
    traits = np.column_stack([first.decisions, second.decisions, first.outcomes, *first.groupings])
    kinds, people = np.unique(traits, axis=0, return_counts=True)
    added = []
    for place in range(2, traits.shape[1]):
        for level, decisions in product(np.unique(traits[:, place]), ((0, 1), (1, 0))):
            added.append([*decisions, *np.where(np.arange(2, traits.shape[1]) == place, level, -1)])
    return np.vstack([kinds, added]), np.append(people, np.full(len(added), 0.5))


def _resampled(
    sample: Sample, decisions: np.ndarray, traits: np.ndarray, drawn: np.ndarray
) -> dict[str, np.ndarray]:
    """Each metric in each resample. ``traits`` are each kind's outcome, and then its groups."""

    def rates(codes: np.ndarray, size: int) -> np.ndarray:
        members = codes[:, None] == np.arange(size)
        people = drawn @ members.astype(float)
        return (
            drawn @ (members * decisions[:, None].astype(float)) / np.where(people, people, np.nan)
        )

    ratios = []
    for codes, whole, reference in zip_longest(traits.T[1:], sample.groupings, sample.references):
        people = np.bincount(whole, minlength=1 + (reference or 0))
        ratios.append(rate_ratios(rates(codes, len(people)), people, reference))
    false_positives, true_positives = rates(traits[:, 0], 2).T
    return {
        "impact_ratio": lowest(ratios),
        "balanced_accuracy": (true_positives + 1 - false_positives) / 2,
        "selection_rate": rates(traits[:, 0].clip(max=0), 1)[:, 0],
    }
