"""Partial dependence by group: each group's mean score, were everyone to have a given value."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.derived import derived_in, moved_by, recompute_derived
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.drivers import drivers, group_means
from fairexplain.fairness.evidence import Evidence, analysis

#: How many people are drawn from each group.
DRAWN = 150
MOST_COLUMNS, _MOST_VALUES = 8, 11


@analysis
def dependence(evidence: Evidence) -> pd.DataFrame | None:
    """Each group's partial dependence on the columns that carry the largest gaps.

    For a model without scores, the curves are of the selection rate before any knock-out.
    """
    means, gaps = group_means(evidence), drivers(evidence)
    if means is None or gaps is None or evidence.asked is None:
        return None
    asked, members = evidence.asked[0].by_score, evidence.members(DRAWN, scored=True)
    places, drawn = np.unique(np.concatenate([*members.values()]), return_inverse=True)
    sizes = gaps["contribution"].abs().groupby(gaps["column"]).max().reindex(means.values.columns)
    found, derived = [], derived_in(evidence.frame, evidence.codebook)
    for name in sizes.sort_values(ascending=False, kind="stable").index[:MOST_COLUMNS]:
        values = _grid(without_codes(asked.frame[[name]], evidence.codebook)[name])
        if not len(values):
            continue
        rows = evidence.frame.iloc[np.tile(places, len(values))].copy(deep=False)
        rows[name] = values.astype(rows[name].dtype).array.repeat(len(places))
        rows = recompute_derived(rows, moved_by(derived, [name]))
        answers = Decisions(asked.model, rows.reset_index(drop=True), asked.favorable)
        scores = answers.favored if answers.scores is None else answers.scores.merit
        curves = scores.reshape(len(values), -1)[:, drawn].reshape(-1, len(members), DRAWN).mean(2)
        for group, curve in zip(members, curves.T, strict=True):
            found += [(*group, name, *point) for point in zip(values.tolist(), curve, strict=True)]
    table = pd.DataFrame(
        found, columns=["attribute", "group", "column", "value", "score"], dtype=object
    )
    return table.astype({"score": float})


def _grid(values: pd.Series) -> pd.Series:
    """Values that occur, in order: a number's from its 2nd to its 98th percentile."""
    known: Any = values.dropna()
    if kind_of(known) == "numeric" and known.nunique() > _MOST_VALUES:
        ranks = np.linspace(0.02, 0.98, _MOST_VALUES) * (len(known) - 1)
        return known.sort_values().iloc[ranks.round().astype(int)].drop_duplicates()
    common = known[known.isin(known.value_counts().index[:_MOST_VALUES])]
    return common.drop_duplicates().sort_values(key=None if known.dtype != object else _as_text)


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype(str)
