"""Which group each group is compared with, for a finding.

That is its reference group. But the most favored group may be too loosely measured to prove
anything, so unless the policy names the reference, a miss that is beyond chance against a larger
group counts too. The p-values allow for that, since they are adjusted for every pair of groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import Grouping, is_mixture
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.metrics.inference import Moments, fisher_p, least_fisher_p, welch_p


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
    found, attributes = [], table.groupby("attribute", sort=False)
    for name, own in attributes:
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
    for place in np.argsort(-values.mean, kind="stable").tolist():
        name, size = names[place], values.size[place]
        if name in allowed and not is_mixture(name) and size > largest:
            rivals.append(place)
            largest = size
    return np.array([place for place in rivals if not table["is_reference"].iloc[place]], dtype=int)
