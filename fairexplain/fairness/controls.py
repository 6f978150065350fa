"""The gap after controls: the odds of a refusal in each group, given the legitimate columns.

Each attribute has one logistic regression of refusals on its groups and the controls. Someone who
is referred counts as not refused.
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, log_expit, ndtr

from fairexplain.concurrency import ignore_warnings
from fairexplain.datasets.codebook import is_code
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.fairness.impact import adjusted as adjust_p_values
from fairexplain.fairness.impact import reference_of
from fairexplain.metrics.intervals import LEVEL

#: Beyond this many people, the regression is fitted on a seeded sample.
MOST_ROWS = 200_000
#: A control's rarer levels count as one, and an attribute's smaller groups are left out.
MOST_LEVELS = 100

NO_CONTROLS = "It needs the columns that you call legitimate."
_ONE_DECISION = "It needs people who are refused, and people who are not."
_READS_ONLY_CONTROLS = (
    "The decision reads nothing but the legitimate columns, so they explain it wholly, and no gap "
    "is left to measure."
)
_SEPARATED = (
    "The legitimate columns explain every decision, so no gap is left to measure. That does not "
    "show that the columns themselves are free of bias."
)
#: A coefficient with a larger standard error has no finite estimate.
_LARGEST_ERROR = 25.0
#: A column adds nothing if the earlier ones leave less than this share of its length.
_DEPENDENT = 1e-7
_COLUMNS = ["odds_ratio", "odds_ratio_low", "odds_ratio_high", "p_value"]


@dataclass(frozen=True, eq=False)
class _People:
    """Those whom a regression is fitted on."""

    #: Their positions in the audit.
    rows: np.ndarray
    controls: np.ndarray
    refused: np.ndarray
    #: With a mean of 1.
    weights: np.ndarray

    def among(self, kept: np.ndarray) -> _People:
        weights = self.weights[kept] / self.weights[kept].mean()
        return _People(self.rows[kept], self.controls[kept], self.refused[kept], weights)


@dataclass(frozen=True, eq=False)
class _Regression:
    """A logistic regression. A column that the earlier ones determine has NaN for its figures."""

    coefficients: np.ndarray
    errors: np.ndarray
    deviance: float
    #: Whether it tells every refusal from every other decision.
    separates: bool


@analysis
def why_no_adjusted_odds(evidence: Evidence) -> str | None:
    """The reason that there is no gap after controls, or ``None`` if there is one."""
    if not evidence.legitimate:
        return NO_CONTROLS
    if not evidence.sensitive:
        return evidence.leaves_out("adjusted")[0]
    if evidence.asked is not None and not evidence.is_random:
        read = {*evidence.asked[0].features, *evidence.knockout_columns}
        if read <= set(evidence.legitimate):
            return _READS_ONLY_CONTROLS
    people = _draw_people(evidence)
    if people.refused.all() or not people.refused.any():
        return _ONE_DECISION
    if _follows_a_short_rule(people) or _regress(people.controls, people).separates:
        return _SEPARATED
    return None


@analysis
def adjusted(evidence: Evidence) -> pd.DataFrame | None:
    """Each group's odds of a refusal over its reference group's, with and without the controls.

    The ratio is infinite, or 0, where the group and the controls together settle the decision. It
    is NaN where the controls give the group away, or its people are too few.
    """
    if why_no_adjusted_odds(evidence):
        return None
    return by_attribute({name: _compare_odds(evidence, name) for name in evidence.sensitive})


def _compare_odds(evidence: Evidence, attribute: str) -> pd.DataFrame:
    grouping, people = evidence.groupings[attribute], _draw_people(evidence)
    base, count = reference_of(grouping, evidence.decided), len(grouping.names)
    sizes = np.bincount(grouping.codes[people.rows], minlength=count)
    largest = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
    others = np.sort(largest[(largest != base) & (sizes[largest] > 0)])
    people = people.among(np.isin(grouping.codes[people.rows], [base, *others]))
    codes = grouping.codes[people.rows]

    refused, spared = (
        np.bincount(codes, people.weights * marked, count)
        for marked in (people.refused, ~people.refused)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        raw = (refused / spared) / (refused[base] / spared[base])
    figures = np.full((count, len(_COLUMNS)), np.nan)
    if len(others) and people.refused.any() and not people.refused.all():
        figures[others] = _estimate_odds_ratios(people, codes[:, None] == others)
    table = pd.DataFrame(
        {
            "group": grouping.names,
            "people": sizes,
            "small": (sizes < SMALL_GROUP) | (sizes[base] < SMALL_GROUP),
            "reference": grouping.names[base],
            "raw_odds_ratio": raw,
            **dict(zip(_COLUMNS, figures.T, strict=True)),
        }
    )
    table["p_value"] = adjust_p_values(table["p_value"].to_numpy(), grouping, base)
    return table.iloc[others]


def _estimate_odds_ratios(people: _People, members: np.ndarray) -> np.ndarray:
    """One row of ``_COLUMNS`` for each column of ``members``, which marks a group's people."""
    design = np.column_stack([people.controls, members])
    fitted, z = _regress(design, people), NormalDist().inv_cdf((1 + LEVEL) / 2)
    rows = np.full((members.shape[1], len(_COLUMNS)), np.nan)
    for row, place in enumerate(range(people.controls.shape[1], design.shape[1])):
        log_odds, error = fitted.coefficients[place], fitted.errors[place]
        if np.isnan(log_odds):
            continue
        if error < _LARGEST_ERROR and not fitted.separates:
            ratios = np.exp([log_odds, log_odds - z * error, log_odds + z * error])
            rows[row] = *ratios, 2 * ndtr(-abs(log_odds) / error)
            continue
        # Wald's test fails where the estimate runs off, and that of the likelihood ratio does not.
        gain = _regress(np.delete(design, place, axis=1), people).deviance - fitted.deviance
        if gain > 0.001:
            effective_share = 1 / np.mean(people.weights**2)
            p_value = chdtrc(1, gain * effective_share)
            rows[row] = (np.inf if log_odds > 0 else 0), np.nan, np.nan, p_value
    return rows


def _regress(columns: np.ndarray, people: _People) -> _Regression:
    from sklearn.linear_model import LogisticRegression

    design = np.column_stack([np.ones(len(columns)), columns])
    kept = _mark_independent(design)
    design, weights = design[:, kept], people.weights
    estimator = LogisticRegression(
        C=1e14, fit_intercept=False, solver="newton-cholesky", tol=1e-11, max_iter=100
    )
    with ignore_warnings():  # an estimate that runs off is recognized by its standard error
        found = estimator.fit(design, people.refused, sample_weight=weights).coef_[0]
    log_odds = design @ found
    chances, margins = expit(log_odds), np.where(people.refused, log_odds, -log_odds)

    information = design.T @ (design * (weights * chances * expit(-log_odds))[:, None])
    covariance = np.linalg.inv(information + 1e-10 * np.eye(len(information)))
    variances = np.diag(covariance)
    if np.ptp(weights):  # sample weights need the sandwich estimate, which a run-off would shrink
        influence = (design * (weights * (people.refused - chances))[:, None]) @ covariance
        variances = np.where(variances < _LARGEST_ERROR**2, (influence**2).sum(axis=0), np.inf)
    coefficients, errors = np.full((2, len(kept)), np.nan)
    coefficients[kept], errors[kept] = found, np.sqrt(np.abs(variances))
    deviance = -2 * float(weights @ log_expit(margins))
    return _Regression(coefficients[1:], errors[1:], deviance, bool((margins > 0).all()))


def _mark_independent(design: np.ndarray) -> np.ndarray:
    """Mark each column that is no linear combination of those before it."""
    # These are as long as the design's columns, and at the same angles, in fewer rows.
    columns = np.asarray(np.linalg.qr(design, mode="r"))
    basis, marks = np.empty((len(columns), 0)), np.zeros(design.shape[1], dtype=bool)
    for place, column in enumerate(columns.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)  # a second pass removes the first one's rounding
        marks[place] = np.linalg.norm(rest) > _DEPENDENT * np.linalg.norm(column)
        if marks[place]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return marks


def _follows_a_short_rule(people: _People) -> bool:
    """Whether a few conditions on the controls give every decision, which no line may do."""
    from sklearn.tree import DecisionTreeClassifier

    # With ten people of the rarer decision for each leaf, a tree cannot fit them by chance.
    leaves = min(32, int(min(people.refused.sum(), (~people.refused).sum())) // 10)
    if leaves < 2:
        return False
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    tree.fit(people.controls, people.refused)
    return bool((tree.predict(people.controls) == people.refused).all())


@analysis
def _draw_people(evidence: Evidence) -> _People:
    sample = evidence.decided
    rows = np.flatnonzero(sample.person_weights > 0)
    if len(rows) > MOST_ROWS:
        rows = np.random.default_rng(evidence.seed).choice(rows, MOST_ROWS, replace=False)
    controls = np.column_stack([_encode(evidence, name, rows) for name in evidence.legitimate])
    weights = sample.person_weights[rows]
    return _People(rows, controls.astype(float), sample.refused[rows], weights / weights.mean())


def _encode(evidence: Evidence, name: str, rows: np.ndarray) -> np.ndarray:
    """A number is one term. Each level, each special code and a missing value has its own."""
    values = evidence.frame[name].iloc[rows]
    if kind_of(values) != "numeric":
        return _mark_levels(values)
    numbers = values.to_numpy(float, na_value=np.nan)
    is_amount = np.isfinite(numbers) & ~is_code(values, evidence.codebook).to_numpy(bool)
    standardized = np.zeros(len(numbers))
    if is_amount.any():
        amounts = numbers[is_amount]
        standardized[is_amount] = (amounts - amounts.mean()) / (amounts.std() or 1)
    if is_amount.all():
        return standardized
    return np.column_stack([standardized, is_amount, _mark_levels(np.where(is_amount, 0, numbers))])


def _mark_levels(values: pd.Series | np.ndarray) -> np.ndarray:
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]
    return codes[:, None] == commonest
