"""Drivers: which columns carry each group's gap in mean score, and what each is worth to AUC.

They explain the score alone. What a knock-out adds to a gap is in ``knockouts``.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import references
from fairexplain.metrics import METRICS
from fairexplain.models.attribution.shapley import Shapley, background_of
from fairexplain.models.structure.fidelity import sample_of

_FEWEST_SHUFFLED, _MOST_SHUFFLED = 1000, 20_000
#: What one audit may spend: nodes visited for exact values, or else rows given to the model.
_MOST_NODES, _MOST_ROWS = 250_000_000, 400_000
_FEWEST_DRAWN, _MOST_DRAWN = 120, 2400
_CELLS_AT_ONCE = 4_000_000
#: Sums of the same terms in another order tie once they are rounded to this many decimals.
_DECIMALS = 10


@dataclass(frozen=True, eq=False)
class GroupMeans:
    #: The mean Shapley value of each column, by attribute and group.
    values: pd.DataFrame
    scale: str
    #: How many were drawn from each group, unless everyone's values are exact.
    drawn: int | None


@analysis
def _shapley(evidence: Evidence) -> Shapley:
    assert evidence.asked is not None
    decisions = evidence.asked[0].by_score
    columns = [name for name in decisions.features if name in decisions.frame]
    return Shapley(decisions.model, decisions.favorable, columns, background_of(decisions.frame))


@analysis
def group_means(evidence: Evidence) -> GroupMeans | None:
    if not (
        evidence.varied and evidence.sensitive and evidence.inputs and evidence.is_scored.any()
    ):
        return None
    frame, weights, shapley = (
        _scored_rows(evidence),
        evidence.decided.person_weights,
        _shapley(evidence),
    )
    members, drawn = evidence.members(scored=True), None
    among_scored = evidence.is_scored.cumsum() - 1

    def means(values: np.ndarray) -> np.ndarray:
        """Each group's mean, of values for those who are scored."""
        return np.array(
            [np.average(values[among_scored[own]], 0, weights[own]) for own in members.values()]
        )

    is_affordable = shapley.is_exact and shapley.cost * len(frame) <= _MOST_NODES
    values = shapley.exact(frame) if is_affordable else None
    if values is not None:
        found = means(values)
    else:
        drawn, found = _estimated(evidence, shapley, len(members))
        # What the draw leaves of a group's true mean score is shared by the columns that matter.
        missed, sizes = (
            means(_own_scores(evidence, shapley)) - found.sum(axis=1),
            np.abs(found).sum(axis=0),
        )
        found += np.outer(missed - missed.mean(), sizes / (sizes.sum() or 1))
    index = pd.MultiIndex.from_tuples(members, names=["attribute", "group"])
    return GroupMeans(pd.DataFrame(found, index, shapley.columns), shapley.scale, drawn)


@analysis
def drivers(evidence: Evidence) -> pd.DataFrame | None:
    """A column's mean Shapley value in a group, less that in the reference group.

    Each group's rows come in order, from the column that lowers its score most.
    """
    means = group_means(evidence)
    if means is None:
        return None
    rows, lost = [], _auc_lost(evidence)
    for (attribute, group), own in means.values.iterrows():
        base = attribute, references(evidence)[attribute]
        if group != base[1] and base in means.values.index:
            gaps = (own - means.values.loc[base]).sort_values(kind="stable")
            rows += [(attribute, group, name, gap, lost[name]) for name, gap in gaps.items()]
    return pd.DataFrame(rows, columns=["attribute", "group", "column", "contribution", "auc_lost"])


def _scored_rows(evidence: Evidence) -> pd.DataFrame:
    assert evidence.asked is not None
    return evidence.asked[0].by_score.frame


def _own_scores(evidence: Evidence, shapley: Shapley) -> np.ndarray:
    """The scored people's scores on the Shapley values' scale, if possible from earlier answers."""
    if evidence.scores is None:
        if evidence.knocked_out is not None:
            return evidence.knocked_out.by_score[evidence.is_scored]
        return evidence.decided.decisions.astype(float)
    rows, scores = (
        _scored_rows(evidence),
        shapley.rescale(evidence.scores.merit[evidence.is_scored]),
    )
    # A rule may cut another number, such as the chance of a third class.
    is_same = np.allclose(sample_of(scores), shapley.scores(sample_of(rows)), atol=1e-5)
    return scores if is_same else shapley.scores(rows)


def _estimated(evidence: Evidence, shapley: Shapley, groups: int) -> tuple[int, np.ndarray]:
    """Estimate each group's mean Shapley values on a sample, and give the sample's size first.

    Every group takes the same walks, so most of their error cancels in a difference.
    """
    size = _MOST_NODES // shapley.cost // groups
    is_exact = shapley.is_exact and size >= _FEWEST_DRAWN
    if not is_exact:
        size = _MOST_ROWS // (2 * (len(shapley.columns) + 1) * groups)
    size = int(np.clip(size, _FEWEST_DRAWN, _MOST_DRAWN))
    people = evidence.frame.iloc[np.concatenate([*evidence.members(size, scored=True).values()])]
    walks = np.tile(np.arange(size), groups)
    values = shapley.exact(people) if is_exact else shapley.along(people, walks)
    if values is None:  # they did not add up, and ``shapley`` is no longer exact
        return _estimated(evidence, shapley, groups)
    return size, values.reshape(groups, size, -1).mean(axis=1)


@analysis
def count_shuffled(evidence: Evidence) -> int:
    """Among how many people the columns are shuffled. A wide black box gets fewer."""
    shapley, most = _shapley(evidence), _MOST_SHUFFLED
    if not shapley.can_swap:
        most = int(np.clip(_MOST_ROWS // len(shapley.columns), _FEWEST_SHUFFLED, most))
    return min(most, int((evidence.decided.known & evidence.is_scored).sum()))


def _auc_lost(evidence: Evidence) -> dict[str, float]:
    """The AUC that is lost when each column is shuffled among the people, with no new fit."""
    sample, auc, shapley = evidence.scored, METRICS["auc"], _shapley(evidence)
    if not (auc.applies_to(sample) and sample.has_score_and_outcome.any()):
        return dict.fromkeys(shapley.columns, np.nan)
    random, count = np.random.default_rng(evidence.seed), count_shuffled(evidence)
    order = random.permutation(np.flatnonzero(sample.has_score_and_outcome))
    places = order[_balance_outcomes(sample.outcomes[order], count)]
    rows, sample = evidence.frame.iloc[places], sample.among(places)
    donors = evidence.frame.iloc[order[:count]].copy(deep=False)
    for name in shapley.columns:
        donors[name] = donors[name].array.take(random.permutation(count))
    score = _read_shuffled if shapley.can_swap else _ask_shuffled
    whole, *shuffled = (
        auc.compute(replace(sample, scores=scores)) for scores in score(shapley, rows, donors)
    )
    return dict(zip(shapley.columns, whole - np.array(shuffled), strict=True))


def _balance_outcomes(outcomes: np.ndarray, count: int) -> np.ndarray:
    """The first ``count`` positions, with as many of the rarer outcome as there is room for.

    An AUC does not depend on the mix of outcomes, and its error is mostly that of the rarer one.
    """
    rank_in_outcome = np.where(outcomes, outcomes.cumsum(), (~outcomes).cumsum())
    return np.sort(np.argsort(rank_in_outcome, kind="stable")[:count])


def _read_shuffled(
    shapley: Shapley, rows: pd.DataFrame, donors: pd.DataFrame
) -> Iterator[np.ndarray]:
    """The rows' own scores, and then those with each column in turn taken from the donors."""
    own, changes = shapley.swap_effects(rows, donors)
    yield own.round(_DECIMALS)
    for change in changes.T:
        yield (own + change).round(_DECIMALS)


def _ask_shuffled(
    shapley: Shapley, rows: pd.DataFrame, donors: pd.DataFrame
) -> Iterator[np.ndarray]:
    """As ``_read_shuffled``, by asking the model about the rows that each column changes."""
    assert shapley.wanted is not None
    own = np.asarray(shapley.model.merit_for(shapley.wanted, rows), dtype=float)
    yield own
    # Several columns share a call, since a wide pipeline takes long over even one row.
    both = pd.concat([rows, donors])
    together = max(1, _CELLS_AT_ONCE // rows.size)
    for start in range(0, len(shapley.columns), together):
        names = shapley.columns[start : start + together]
        codes = np.array([pd.factorize(both[name])[0] for name in names])
        turn, person = np.nonzero(np.not_equal(*np.split(codes, 2, axis=1)))
        changed, scores = rows.iloc[person].reset_index(drop=True), np.tile(own, (len(names), 1))
        for place, name in enumerate(names):
            changed[name] = both[name].array.take(person + len(rows) * (turn == place))
        if len(changed):
            scores[turn, person] = shapley.model.merit_for(shapley.wanted, changed)
        yield from scores
