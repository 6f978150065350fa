"""Fronts, floors and the recommended candidate, over a table of candidates."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.pareto import ROUNDING, knee, merge_ties, non_dominated
from fairexplain.search.scoring import SCORES
from fairexplain.search.spec import Spec


def candidate_table(rows: Sequence[Mapping[str, Any]], spec: Spec) -> pd.DataFrame:
    """Stored candidates, with the second objective as ``fairness`` and what their rules imply.

    Scores that differ only by rounding are equal here, so whatever sorts the table can be exact.
    """
    second, leading = spec.metrics[1], spec.main_scores[:2]
    numbers = dict.fromkeys([*leading, *spec.own_scores, *SCORES, "threshold", "blend"], float)
    dtypes = {"candidate": int, "trial": int, "model": str, **numbers, "trivial": bool}
    table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
    scores = [name for name in numbers if name not in ("threshold", "blend")]
    table[scores] = merge_ties(table[scores])
    table.insert(5, "fairness", second.gain(table[second.name]))
    if spec.weighs_recourse:
        table["recourse"] = spec.objectives["recourse"].gain(table["locked_out"])
    if spec.recourse is not None:
        table["unsettled"] = table["unsettled"].astype(int)
    full_blend = table["blend"] == 1
    return table.assign(
        by_construction=full_blend, reads_sensitive=~full_blend & (spec.proxy is None)
    )


def rank(candidates: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Mark the excluded candidates, and the front and the knee over all and for each model."""
    below = (candidates[list(spec.objectives)] + ROUNDING < list(spec.floors)).any(axis=1)
    table = candidates.assign(excluded=below | candidates["trivial"])
    table[["on_front", "knee"]] = _front_and_knee(table, spec)
    if spec.weighs_recourse:
        table["plain_knee"] = table.index == _find_plain_knee(_eligible(table), spec)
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
        return _most_accurate(ranked[~ranked["trivial"]], spec, at_least)
    if not ranked["knee"].any():
        raise FairexplainError(_explain_unmet_floors(ranked, spec))
    return int(ranked.loc[ranked["knee"], "candidate"].iloc[0])


def find_nearest_to_floors(candidates: pd.DataFrame, spec: Spec) -> pd.Series | None:
    """The candidate with the least total shortfall, or ``None`` if all are trivially fair."""
    useful = candidates[~candidates["trivial"]]
    if useful.empty:
        return None
    shortfalls = (list(spec.floors) - useful[list(spec.objectives)]).clip(lower=0).sum(axis=1)
    order = useful.assign(shortfall=-shortfalls).sort_values(["shortfall", *spec.axes])
    return useful.loc[order.index[-1]]


def suggest_floors(ranked: pd.DataFrame, spec: Spec) -> tuple[float, ...] | None:
    """Where there is no knee, the floors lowered to the whole percent that admits the nearest.

    ``None`` if there is a knee, or if no floors would give one.
    """
    nearest = None if ranked["knee"].any() else find_nearest_to_floors(ranked, spec)
    if nearest is None:
        return None
    return tuple(
        floor if score + ROUNDING >= floor else math.floor(100 * (score + ROUNDING)) / 100
        for floor, score in zip(spec.floors, nearest[list(spec.objectives)], strict=True)
    )


def describe_floors(floors: Sequence[float]) -> str:
    """Such as "70% and 62.5%"."""
    *others, last = (f"{100 * floor:g}%" for floor in floors)
    return f"{', '.join(others)} and {last}"


def _explain_unmet_floors(ranked: pd.DataFrame, spec: Spec) -> str:
    nearest, lowered = find_nearest_to_floors(ranked, spec), suggest_floors(ranked, spec)
    if nearest is None or lowered is None:
        return (
            "Every candidate is trivially fair: it gives nearly everyone the same decision. No "
            "floor admits such a model, so search longer, or with other models."
        )
    (first, second), (accuracy, fairness) = spec.metrics, spec.axes
    best = ranked.loc[~ranked["trivial"], list(spec.objectives)].max()
    third = ""
    if spec.weighs_recourse and spec.floors[2] > 0:
        third = (
            f"The third floor allows {1 - spec.floors[2]:.1%} of a group to be locked out. The "
            f"least reached is {1 - best['recourse']:.1%}, and that candidate has "
            f"{nearest['locked_out']:.1%}. "
        )
    return (
        f"Nothing meets the floors of {spec.floors[0]:.1%} {first.noun} and "
        f"{spec.floors[1]:.1%} on the second objective, {second.gain_label}, without being "
        f"trivially fair. The best reached {best[accuracy]:.2%} on the first and "
        f"{best[fairness]:.2%} on the second. Candidate {nearest['candidate']} comes nearest to "
        f"both, with {nearest[accuracy]:.2%} and {nearest[fairness]:.2%}. {third}Lower the floors "
        f"to {describe_floors(lowered)}, search longer, or choose one yourself."
    )


def _most_accurate(useful: pd.DataFrame, spec: Spec, at_least: float) -> int:
    if not (isinstance(at_least, Real) and 0 <= at_least <= 1):
        raise FairexplainError(f"Consistency runs from 0 to 1, and {at_least!r} is outside that.")
    enough = useful[useful["consistency"] >= at_least - ROUNDING]
    if enough.empty:
        highest = f" The highest is {useful['consistency'].max():.2%}." if len(useful) else ""
        raise FairexplainError(
            f"No candidate reaches a consistency of {at_least:.2%} without being trivially fair."
            f"{highest} Ask for less, or search longer."
        )
    order = [spec.axes[0], "consistency", "blend"]
    return int(enough.sort_values(order, ascending=False, kind="stable")["candidate"].iloc[0])


def _front_and_knee(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    on_front = non_dominated(table[list(spec.objectives)], maximize=True)
    eligible = _eligible(table)
    chosen = _find_plain_knee(eligible, spec)
    if chosen is not None and spec.weighs_recourse:
        point = eligible.loc[chosen]
        errors = point[["standard_error", "fairness_error"]].to_numpy(float)
        least = point[spec.axes].to_numpy(float) - errors - ROUNDING
        near = eligible[(eligible[spec.axes] >= least).all(axis=1)]
        chosen = near.sort_values([*spec.objectives][::-1], ascending=False, kind="stable").index[0]
    return pd.DataFrame({"on_front": on_front, "knee": table.index == chosen}, index=table.index)


def _eligible(table: pd.DataFrame) -> pd.DataFrame:
    """Of candidates that score alike, the most blended comes first and so wins."""
    return table[~table["excluded"]].sort_values("blend", ascending=False, kind="stable")


def _find_plain_knee(eligible: pd.DataFrame, spec: Spec) -> Any:
    """The label of the knee on the first two objectives, or ``None`` if no row is eligible."""
    if eligible.empty:
        return None
    point = eligible.iloc[knee(eligible[spec.axes])]
    if spec.space != "wide":
        return point.name
    # These fronts are nearly flat, and scaling them magnifies noise in accuracy. So take the
    # fairest candidate whose accuracy cannot be told from the geometric knee's.
    least = point[spec.axes[0]] - point["standard_error"] - ROUNDING
    near = eligible[eligible[spec.axes[0]] >= least]
    return near.sort_values(spec.axes[::-1], ascending=False, kind="stable").index[0]
