"""Fronts, floors and the recommended candidate, over a table of candidates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.pareto import knee, non_dominated
from fairexplain.search.scoring import SCORES, fairness
from fairexplain.search.spec import Spec

OBJECTIVES = ["balanced_accuracy", "fairness"]
OBJECTIVE_LABELS = {
    "consistency": "Consistency",
    "demographic_parity": "Demographic parity (1 minus the gap)",
    "equalized_odds": "Equalized odds (1 minus the gap)",
}


def candidate_table(rows: Sequence[Mapping[str, Any]], spec: Spec) -> pd.DataFrame:
    """Stored candidates, with the second objective as ``fairness`` and what their rules imply."""
    numbers = dict.fromkeys([*SCORES, "threshold", "blend"], float)
    dtypes = {"candidate": int, "trial": int, "model": str, **numbers, "trivial": bool}
    table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
    table.insert(5, "fairness", fairness(table, spec.objective))
    full_blend = table["blend"] == 1
    return table.assign(
        by_construction=full_blend, reads_sensitive=~full_blend & (spec.proxy is None)
    )


def rank(candidates: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Mark the excluded candidates, and the front and the knee over all and for each model."""
    below = (candidates[OBJECTIVES] < list(spec.floors)).any(axis=1)
    table = candidates.assign(excluded=below | candidates["trivial"])
    table[["on_front", "knee"]] = _front_and_knee(table, spec)
    table[["on_model_front", "model_knee"]] = False
    for _, own in table.groupby("model"):
        marks = _front_and_knee(own, spec).to_numpy()
        table.loc[own.index, ["on_model_front", "model_knee"]] = marks
    return table


def recommended(ranked: pd.DataFrame, spec: Spec, at_least: float | None = None) -> int:
    """The knee or, given ``at_least``, the most accurate candidate with that consistency."""
    if ranked.empty:
        raise FairexplainError("No candidate is left to choose from. Loosen the filter.")
    if at_least is not None:
        return _most_accurate(ranked[~ranked["trivial"]], at_least)
    if not ranked["knee"].any():
        best = ranked.loc[ranked["balanced_accuracy"].idxmax()]
        raise FairexplainError(
            f"Nothing meets the floors of {spec.floors[0]:.1%} balanced accuracy and "
            f"{spec.floors[1]:.1%} {OBJECTIVE_LABELS[spec.objective].lower()} without being "
            f"trivially fair. The most accurate candidate has {best['balanced_accuracy']:.1%} and "
            f"{best['fairness']:.1%}. Lower the floors, search longer, or choose one yourself."
        )
    return int(ranked.loc[ranked["knee"], "candidate"].iloc[0])


def _most_accurate(useful: pd.DataFrame, at_least: float) -> int:
    if not (isinstance(at_least, Real) and 0 <= at_least <= 1):
        raise FairexplainError(f"Consistency runs from 0 to 1, and {at_least!r} is outside that.")
    enough = useful[useful["consistency"] >= at_least]
    if enough.empty:
        highest = f" The highest is {useful['consistency'].max():.2%}." if len(useful) else ""
        raise FairexplainError(
            f"No candidate reaches a consistency of {at_least:.2%} without being trivially fair."
            f"{highest} Ask for less, or search longer."
        )
    order = ["balanced_accuracy", "consistency", "blend"]
    return int(enough.sort_values(order, ascending=False, kind="stable")["candidate"].iloc[0])


def _front_and_knee(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    on_front = non_dominated(table[OBJECTIVES], maximize=True)
    # Of candidates that score alike, the most blended comes first and so wins.
    eligible = table[~table["excluded"]].sort_values("blend", ascending=False, kind="stable")
    chosen = None
    if len(eligible):
        point = eligible.iloc[knee(eligible[OBJECTIVES])]
        chosen = point.name
        if spec.space == "wide":
            # These fronts are nearly flat, and scaling them magnifies noise in accuracy. So take
            # the fairest candidate whose accuracy cannot be told from the geometric knee's.
            least = point["balanced_accuracy"] - point["standard_error"]
            near = eligible[eligible["balanced_accuracy"] >= least]
            chosen = near.sort_values(OBJECTIVES[::-1], ascending=False, kind="stable").index[0]
    return pd.DataFrame({"on_front": on_front, "knee": table.index == chosen}, index=table.index)
