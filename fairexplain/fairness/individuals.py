"""Individual fairness in an audit: each person's consistency, and each attribute's."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.policy import name_intersection
from fairexplain.datasets.variants import Variants
from fairexplain.fairness.consistency import CELLS, cells
from fairexplain.fairness.evidence import Evidence, analysis


@analysis
def people(evidence: Evidence) -> pd.DataFrame:
    """Each person's decision, correctness and consistency, indexed as the data is."""
    sample = evidence.sample
    table = pd.DataFrame({"favored": sample.decisions})
    if sample.has_band:
        table["referred"] = sample.referred
    correct = sample.decisions == sample.outcomes
    if sample.has("outcomes"):
        table["correct"] = pd.arrays.BooleanArray(correct, mask=~sample.known)
    if sample.has("agreement"):
        table["consistency"] = sample.agreement
        if sample.has("outcomes"):
            codes = np.argmax([*cells(correct, sample.agreement == 1).values()], axis=0)
            table["cell"] = pd.Categorical.from_codes(np.where(sample.known, codes, -1), [*CELLS])
    return table.set_axis(evidence.frame.index)


def matrix(evidence: Evidence) -> dict[str, float] | None:
    """Shares of the people with a known outcome, by correctness and strict consistency."""
    if "cell" not in people(evidence):
        return None
    cell, sample = people(evidence)["cell"], evidence.decided
    return {name: sample.mean((cell == name).to_numpy(), sample.known) for name in CELLS}


@analysis
def attributes(evidence: Evidence) -> pd.DataFrame | None:
    """Consistency with each attribute changed alone and, last, with all changed at once."""
    if evidence.varied is None:
        return None
    decisions, variants = evidence.varied
    rows = []
    for tried in _alone_and_together(variants):
        shares = evidence.sample.agreement if tried is variants else decisions.agreement(tried)
        rows.append(
            {
                "attribute": name_intersection(tried.columns),
                "consistency": evidence.decided.mean(shares),
                "strict_consistency": evidence.decided.mean(shares == 1),
                "changed": (shares < 1).sum(),
                "by_construction": decisions.by_construction(tried) or "",
                "tried": _in_words(tried),
            }
        )
    return pd.DataFrame(rows)


def _alone_and_together(variants: Variants) -> list[Variants]:
    if len(variants.columns) == 1:
        return [variants]
    alone = [
        Variants((name,), (levels,), weights=(1 / len(levels),) * len(levels))
        for name, levels in zip(variants.columns, variants.values, strict=True)
    ]
    return [*alone, variants]


def _in_words(variants: Variants) -> str:
    if variants.drawn:
        return f"A draw of {len(variants)} of {math.prod(map(len, variants.values)):,} combinations"
    if len(variants.columns) > 1:
        return f"All {len(variants)} combinations"
    return "; ".join(map(spelling, variants.values[0]))
