"""How each sensitive group fares, and the gaps between groups."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP, judged
from fairexplain.datasets.schema import Level
from fairexplain.fairness.rates import Confusion

_CALIBRATION_BINS = 10
_Metric = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True, eq=False)
class Cases:
    """What is known of each audited person. True stands for the favorable outcome."""

    favored: np.ndarray
    #: False where the outcome is not known.
    truth: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, favored: np.ndarray, outcomes: pd.Series | None, favorable: Level | None) -> Cases:
        if outcomes is None:
            return cls(favored, *np.zeros((2, len(favored)), dtype=bool))
        return cls(favored, outcomes.isin([favorable]).to_numpy(), outcomes.notna().to_numpy())

    def confusion(self, groups: np.ndarray) -> Confusion:
        """Of the people whose outcome is known."""
        return Confusion.of(self.truth[self.known], self.favored[self.known], groups[self.known])

    def selection(self, groups: np.ndarray) -> Confusion:
        """Of everyone. Only what ignores the outcome may be read from it."""
        return Confusion.of(self.truth, self.favored, groups)


def groupings(labels: pd.DataFrame) -> dict[str, pd.Categorical]:
    """The groups of each attribute and then, if there are several, their intersections."""
    each = {name: pd.Categorical(labels[name]) for name in labels}
    if len(each) == 1:
        return each
    codes = np.column_stack([groups.codes for groups in each.values()])
    _, first, crossed = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    names = pd.Series([" & ".join(row) for row in labels.iloc[first].to_numpy()])
    repeat = names.groupby(names).cumcount()  # levels that hold an "&" can spell the same name
    names = names.where(repeat == 0, names + " (" + (repeat + 1).astype(str) + ")")
    return each | {joined(list(each)): pd.Categorical.from_codes(crossed, names)}


def joined(names: list[str] | tuple[str, ...]) -> str:
    return " & ".join(map(str, names))


def group_table(
    groups: pd.Categorical, cases: Cases, score: np.ndarray | None, agreement: np.ndarray | None
) -> pd.DataFrame:
    """One row a group. A rate with nobody to measure it on is NaN, and never 0."""
    from fairlearn.metrics import selection_rate

    codes, known = groups.codes.astype(int), cases.known
    people = np.bincount(codes)
    table = pd.DataFrame({"group": groups.categories, "people": people})
    table["small"] = people < SMALL_GROUP
    table["favored"] = np.bincount(codes[cases.favored], minlength=len(people))
    table = table.join(_by_group({"selection_rate": selection_rate}, cases, cases.favored, codes))
    highest = table["selection_rate"][judged(people)].max()
    table["impact_ratio"] = table["selection_rate"] / (highest or np.nan)
    if agreement is not None:
        table["consistency"] = pd.Series(agreement).groupby(codes).mean()
        table["strict_consistency"] = pd.Series(agreement == 1).groupby(codes).mean()
    if known.any():
        table["with_outcome"] = np.bincount(codes[known], minlength=len(people))
        table = table.join(_by_group(_error_rates(), cases, cases.favored, codes, known))
        errors = table["false_positive_rate"] + table["false_negative_rate"]
        table["balanced_accuracy"] = 1 - errors / 2
        if score is not None:
            table = table.join(_by_group(_score_metrics(), cases, score, codes, known))
    return table


def gaps(groups: pd.Categorical, cases: Cases) -> dict[str, float]:
    """How far apart the groups' rates lie, with the number of groups compared and left out."""
    codes = groups.codes.astype(int)
    people = np.bincount(codes)
    compared = judged(people)
    rates = (np.bincount(codes, cases.favored) / people)[compared]
    found = {"demographic_parity_gap": cases.selection(codes).demographic_parity_gap}
    if cases.known.any():
        found["equalized_odds_gap"] = cases.confusion(codes).equalized_odds_gap
    return found | {
        "lowest_impact_ratio": float(rates.min() / rates.max()) if rates.any() else np.nan,
        "compared": int(compared.sum()),
        "left_out": int((~compared).sum()),
    }


def calibration_table(groups: pd.Categorical, cases: Cases, score: np.ndarray) -> pd.DataFrame:
    """For each group and tenth of the probability scale: the mean score and the observed rate."""
    people = pd.DataFrame({"group": groups, "score": score, "truth": cases.truth})[cases.known]
    bins = people.groupby(["group", _bins(people["score"].to_numpy())], observed=True)
    table = bins.agg(
        people=("score", "size"), mean_score=("score", "mean"), base_rate=("truth", "mean")
    )
    return table.droplevel(1).reset_index().astype({"group": str})


def _by_group(
    metrics: Mapping[str, _Metric],
    cases: Cases,
    predicted: np.ndarray,
    codes: np.ndarray,
    among: np.ndarray | slice = slice(None),
) -> pd.DataFrame:
    """Not fairlearn's MetricFrame, which loops over rows in Python and so is slow on large data."""
    truth, values = cases.truth[among].astype(int), predicted[among] * 1
    members = pd.Series(truth).groupby(codes[among]).indices
    measured = {
        name: {group: metric(truth[rows], values[rows]) for group, rows in members.items()}
        for name, metric in metrics.items()
    }
    return pd.DataFrame(measured, dtype=float)


def _error_rates() -> dict[str, _Metric]:
    from fairlearn.metrics import false_negative_rate, false_positive_rate

    return {
        "base_rate": lambda truth, _: float(np.mean(truth)),
        "accuracy": lambda truth, favored: float(np.mean(truth == favored)),
        "false_positive_rate": _given({0}, lambda *rows: false_positive_rate(*rows, pos_label=1)),
        "false_negative_rate": _given({1}, lambda *rows: false_negative_rate(*rows, pos_label=1)),
    }


def _score_metrics() -> dict[str, _Metric]:
    from fairlearn.metrics import mean_prediction
    from sklearn.metrics import roc_auc_score

    return {
        "auc": _given({0, 1}, roc_auc_score),
        "mean_score": mean_prediction,
        "calibration_error": _calibration_error,
    }


def _given(outcomes: set[int], metric: _Metric) -> _Metric:
    """``metric`` where all of ``outcomes`` occur. Elsewhere the libraries would answer 0."""

    def guarded(truth: np.ndarray, other: np.ndarray) -> float:
        return metric(truth, other) if outcomes <= set(np.unique(truth)) else np.nan

    return guarded


def _calibration_error(truth: np.ndarray, score: np.ndarray) -> float:
    """The mean over people of |mean score - observed rate| in their tenth of the scale."""
    return float(np.abs(np.bincount(_bins(score), score - truth)).sum() / len(score))


def _bins(score: np.ndarray) -> np.ndarray:
    return np.clip((score * _CALIBRATION_BINS).astype(int), 0, _CALIBRATION_BINS - 1)
