"""Drivers: which columns carry each group's gap in mean score, and what each is worth to AUC."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import references
from fairexplain.metrics import METRICS
from fairexplain.models.attribution.shapley import Shapley, background_of

#: The most people whose rows are shuffled.
MOST_SHUFFLED = 20_000
#: What one audit may spend: nodes visited for exact values, or else rows given to the model.
_MOST_NODES, _MOST_ROWS = 250_000_000, 400_000
_FEWEST_DRAWN, _MOST_DRAWN = 120, 2400


@dataclass(frozen=True, eq=False)
class GroupMeans:
    #: The mean Shapley value of each column, by attribute and group.
    values: pd.DataFrame
    scale: str
    #: How many were drawn from each group, unless everyone's values are exact.
    drawn: int | None


@analysis
def group_means(evidence: Evidence) -> GroupMeans | None:
    if evidence.varied is None or not evidence.inputs:
        return None
    decisions, frame, weights = evidence.varied[0], evidence.frame, evidence.decided.person_weights
    columns = [name for name in decisions.features if name in frame]
    shapley = Shapley(decisions.model, decisions.favorable, columns, background_of(frame))
    members, drawn = evidence.members(), None

    def means(values: np.ndarray) -> np.ndarray:
        return np.array([np.average(values[own], 0, weights[own]) for own in members.values()])

    is_affordable = shapley.is_exact and shapley.cost * len(frame) <= _MOST_NODES
    values = shapley.exact(frame) if is_affordable else None
    if values is not None:
        found = means(values)
    else:
        drawn, found = _estimated(evidence, shapley, len(members))
        # What the draw leaves of a group's true mean score is shared by the columns that matter.
        missed, sizes = means(shapley.scores(frame)) - found.sum(axis=1), np.abs(found).sum(axis=0)
        found += np.outer(missed - missed.mean(), sizes / (sizes.sum() or 1))
    index = pd.MultiIndex.from_tuples(members, names=["attribute", "group"])
    return GroupMeans(pd.DataFrame(found, index, columns), shapley.scale, drawn)


@analysis
def drivers(evidence: Evidence) -> pd.DataFrame | None:
    """A column's mean Shapley value in a group, less that in the reference group.

    Each group's rows come in order, from the column that lowers its score most.
    """
    means = group_means(evidence)
    if means is None:
        return None
    rows, lost = [], _auc_lost(evidence, list(means.values))
    for (attribute, group), own in means.values.iterrows():
        base = attribute, references(evidence)[attribute]
        if group != base[1] and base in means.values.index:
            gaps = (own - means.values.loc[base]).sort_values(kind="stable")
            rows += [(attribute, group, name, gap, lost[name]) for name, gap in gaps.items()]
    return pd.DataFrame(rows, columns=["attribute", "group", "column", "contribution", "auc_lost"])


def _estimated(evidence: Evidence, shapley: Shapley, groups: int) -> tuple[int, np.ndarray]:
    """Estimate each group's mean Shapley values on a sample, and give the sample's size first.

    Every group takes the same walks, so most of their error cancels in a difference.
    """
    size = _MOST_NODES // shapley.cost // groups
    is_exact = shapley.is_exact and size >= _FEWEST_DRAWN
    if not is_exact:
        size = _MOST_ROWS // (2 * (len(shapley.columns) + 1) * groups)
    size = int(np.clip(size, _FEWEST_DRAWN, _MOST_DRAWN))
    people = evidence.frame.iloc[np.concatenate([*evidence.members(size).values()])]
    walks = np.tile(np.arange(size), groups)
    values = shapley.exact(people) if is_exact else shapley.along(people, walks)
    if values is None:  # they did not add up, and ``shapley`` is no longer exact
        return _estimated(evidence, shapley, groups)
    return size, values.reshape(groups, size, -1).mean(axis=1)


def _auc_lost(evidence: Evidence, columns: list[str]) -> dict[str, float]:
    """The AUC that is lost when each column is shuffled among the people, with no new fit."""
    sample, auc = evidence.scored, METRICS["auc"]
    if evidence.asked is None or not auc.applies_to(sample):
        return dict.fromkeys(columns, np.nan)
    random = np.random.default_rng(evidence.seed)
    places = random.permutation(np.flatnonzero(sample.known))[:MOST_SHUFFLED]
    rows, sample, asked = evidence.frame.iloc[places], sample.among(places), evidence.asked[0]
    whole, lost = auc.compute(sample), {}
    for name in columns:
        shuffled = rows.copy(deep=False)
        shuffled[name] = rows[name].array.take(random.permutation(len(rows)))
        scores = asked.model.merit_for(asked.favorable, shuffled)
        lost[name] = whole - auc.compute(replace(sample, scores=np.asarray(scores)))
    return lost
