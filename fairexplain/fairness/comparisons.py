"""Which group each group is compared with, for a finding.

That is its reference group. But the most favored group may be too loosely measured to prove
anything, so unless the policy names the reference, a miss that is beyond chance against a larger
group counts too. The p-values allow for that, since they are adjusted for every pair of groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.criteria import CRITERIA
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.groups import wrong_refusal_groups
from fairexplain.metrics.estimates import Estimate, estimate_moments
from fairexplain.metrics.impact_ratio import estimated_references
from fairexplain.metrics.inference import (
    Moments,
    fisher_p,
    least_fisher_p,
    standardized_difference,
    welch_p,
)


@dataclass(frozen=True)
class Comparison:
    """A group against another of its attribute, each as its row in a table of impact tests."""

    row: Any
    base: Any
    #: Of the measure that they are compared by, the group's and then the base's.
    values: tuple[Moments, Moments]
    #: Adjusted for the attribute's groups.
    p_value: float
    #: How many attributes are tested.
    attributes: int

    def measurement(self, figure: float, words: str, ends: tuple[float, ...] = ()) -> Measurement:
        is_small = self.row.small or self.base.small
        return Measurement(figure, self.p_value * self.attributes, words, is_small, ends)


def beside_references(table: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    """Each row of a table of impact tests, with that of its reference group."""
    for _, own in table.groupby("attribute", sort=False):
        for base in own[own["is_reference"]].itertuples():
            yield from ((row, base) for row in own[~own["is_reference"]].itertuples())


def compare_groups(
    evidence: Evidence,
    table: pd.DataFrame,
    criterion: str,
    measure: Callable[[Comparison], Measurement],
    *,
    by_score: bool = False,
) -> list[Measurement]:
    """Measure each group of a table of impact tests, by its selection rate or its mean score."""
    test, least_p = (welch_p, welch_p) if by_score else (fisher_p, least_fisher_p)
    found: list[Measurement] = []
    attributes = table.groupby("attribute", sort=False)
    for name, own in attributes:
        if name in evidence.estimated:
            found += _compare_estimated(evidence, own, criterion, measure, len(attributes))
            continue
        grouping, rows = evidence.groupings[name], list(own.itertuples())
        values = _scores(evidence, grouping, own) if by_score else _rates(own)
        rivals, pairs = _rivals(grouping, own, values), comb(len(rows), 2)
        bounds = least_p(values[np.arange(len(rows))[:, None]], values[rivals])
        may_differ = bounds * pairs * len(attributes) <= evidence.criteria["significance"]
        for row, base in beside_references(own):
            place, its_base = own.index.get_loc(row.Index), own.index.get_loc(base.Index)
            p_value = row.score_p_value if by_score else row.p_value
            pair = values[place], values[its_base]
            measurement = measure(Comparison(row, base, pair, p_value, len(attributes)))
            for rival in rivals[may_differ[place]]:
                if measurement.is_flagged(criterion, evidence.criteria):
                    break
                pair = values[place], values[rival]
                p_value = pairs * float(test(*pair))
                other = measure(Comparison(row, rows[rival], pair, p_value, len(attributes)))
                if other.is_flagged(criterion, evidence.criteria):
                    measurement = other
            found.append(measurement)
    return found


def _compare_estimated(
    evidence: Evidence,
    table: pd.DataFrame,
    criterion: str,
    measure: Callable[[Comparison], Measurement],
    attributes: int,
) -> Iterator[Measurement]:
    """Measure each of one attribute's estimated groups.

    It is flagged by the regression's figure, if both methods find the gap beyond chance. It passes
    only if its whole interval does, since an estimate can be far looser than its people suggest.
    """
    each = wrong_refusal_groups(evidence) if criterion == "refusal_gap" else evidence.estimated
    groups, sample = each[table["attribute"].iloc[0]], evidence.scored
    rows = {groups.names.get_loc(row.group): row for row in table.itertuples()}
    values = {
        "adverse_ratio": sample.refused,
        "refusal_gap": np.where(sample.known & sample.outcomes, ~sample.decisions, np.nan),
        "score_smd": sample.scores,
    }.get(criterion, sample.decisions)
    found, moments = estimate_moments(groups, values, sample.weights)

    def against(place: int, base: int, p_value: float) -> Measurement:
        pair = moments[place], moments[base]
        measured = measure(Comparison(rows[place], rows[base], pair, p_value, attributes))
        if np.isnan(measured.figure):
            return measured
        measured = replace(measured, words=f"{measured.words} {ASSUMES}")
        if criterion == "significance":
            return measured
        low, high, words = _bounds(found, moments, criterion, place, base)
        is_missed = CRITERIA[criterion].is_missed(measured.figure, evidence.criteria[criterion])
        ends = measured.ends if is_missed or measured.is_small else (*measured.ends, low, high)
        return replace(measured, words=f"{measured.words} {words}", ends=ends)

    rivals = [base for base in estimated_references(groups, found) if base in rows]
    tested = "score_p_value" if criterion == "score_smd" else "p_value"
    for row, reference in beside_references(table):
        place, base = groups.names.get_loc(row.group), groups.names.get_loc(reference.group)
        tried = [against(place, base, getattr(row, tested))]
        tried += [
            against(place, rival, comb(len(rows), 2) * found.p_values(rival)[place])
            for rival in rivals
            if rival not in (place, base)
        ]
        yield next((m for m in tried if m.is_flagged(criterion, evidence.criteria)), tried[0])


def _bounds(
    found: Estimate, moments: Moments, criterion: str, place: int, base: int
) -> tuple[float, float, str]:
    """The interval of an estimated figure, on its criterion's scale, and a sentence with it."""
    if criterion.endswith("_ratio"):
        low, high = (each[place] for each in found.ratio_bounds(base))
        span = f"{low:.2f} to {high:.2f}" if np.isfinite(high) else "without bound"
        return low, high, f"The 95% interval is {span}."
    low, high = (each[place] for each in found.difference_bounds(base))
    if criterion == "refusal_gap":
        return low, high, f"The gap's 95% interval is {100 * low:.1f} to {100 * high:.1f} points."
    moved = replace(moments[place], mean=moments.mean[base] + np.array([high, low]))
    low, high = -standardized_difference(moved, moments[base])
    return low, high, f"The shortfall's 95% interval is {low:.2f} to {high:.2f}."


def _rates(table: pd.DataFrame) -> Moments:
    rates = table["selection_rate"].to_numpy(float)
    sizes = table.get("effective_size", table["people"]).to_numpy(float)
    return Moments(sizes, rates, rates * (1 - rates))


def _scores(evidence: Evidence, grouping: Grouping, table: pd.DataFrame) -> Moments:
    sample, names = evidence.scored, grouping.names
    scores = Moments.of(sample.scores, sample.person_weights, grouping.codes, len(names))
    return scores[names.get_indexer(table["group"])]


def _rivals(grouping: Grouping, table: pd.DataFrame, values: Moments) -> np.ndarray:
    """The places of the other groups that could be the reference, the best off first.

    One that is neither better off nor larger than another proves no more, and is left out.
    """
    names, rivals, largest = table["group"].tolist(), [], SMALL_GROUP - 0.5
    allowed = {*(grouping.names[[*grouping.stated]] if grouping.stated else names)}
    allowed -= {*grouping.names[grouping.is_passed_over]}
    for place in np.argsort(-values.mean, kind="stable").tolist():
        name, size = names[place], values.size[place]
        if name in allowed and size > largest:
            rivals.append(place)
            largest = size
    return np.array([place for place in rivals if not table["is_reference"].iloc[place]], dtype=int)
