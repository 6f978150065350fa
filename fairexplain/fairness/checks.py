"""An audit's checks, the weightiest first. Each reads its figures and its words from one table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Check, Measurement, tabulate_findings
from fairexplain.fairness.groups import groups, impact, wrong_refusals
from fairexplain.fairness.pairs import FEW_REFUSED, pair_rates
from fairexplain.fairness.proxies import MOST_ROWS, proxies
from fairexplain.fairness.slices import slices
from fairexplain.fairness.soundness import calibration_p
from fairexplain.fairness.stability import score_shift, stability
from fairexplain.fairness.summary import measured, summary
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.intervals import effective_size

Measurements = Iterable[Measurement] | str
_NO_OUTCOMES = "It needs true outcomes of both kinds."
_NO_SCORES = "It needs scores, and there are only decisions."


def findings(evidence: Evidence) -> pd.DataFrame:
    """Run every check, and give one row for each, the flagged ones first."""
    return tabulate_findings(check.finding(evidence, evidence.criteria) for check in CHECKS)


def p_in_words(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def beside_references(table: pd.DataFrame) -> Iterator[tuple[Any, Any, int]]:
    """Each row of a table of impact tests, that of its reference, and the number of attributes."""
    each = table.groupby("attribute", sort=False)
    for _, own in each:
        for base in own[own["is_reference"]].itertuples():
            yield from ((row, base, len(each)) for row in own[~own["is_reference"]].itertuples())


def impact_in_words(evidence: Evidence, row: Any, base: Any) -> str:
    return (
        f'By {evidence.label(row.attribute)}, {row.selection_rate:.1%} of "{row.group}" get the '
        f'favorable decision, against {base.selection_rate:.1%} of "{base.group}": a ratio of '
        f"{row.impact_ratio:.2f} ({row.impact_ratio_low:.2f} to {row.impact_ratio_high:.2f})."
    )


def ratios(evidence: Evidence, table: pd.DataFrame | None = None) -> list[Measurement]:
    return [
        Measurement(
            row.impact_ratio, row.p_value * tests, impact_in_words(evidence, row, base), row.small
        )
        for row, base, tests in beside_references(impact(evidence) if table is None else table)
    ]


def _impact(evidence: Evidence) -> Measurements:
    if not evidence.decided.mean(evidence.decided.decisions):
        return "Nobody gets the favorable decision."
    return ratios(evidence) or "Everyone is in one group."


def _significance(evidence: Evidence) -> Measurements:
    found = []
    for row, base, tests in beside_references(impact(evidence)):
        if row.selection_rate < base.selection_rate:
            p_value = min(1.0, row.p_value * tests)
            overall = ""
            if tests > 1 and p_value >= 0.001:
                overall = f", or {p_value:.2g} over the {tests} attributes"
            words = (
                f'By {evidence.label(row.attribute)}, "{row.group}" are favored less often than '
                f'"{base.group}": {p_in_words(row.p_value)}{overall}.'
            )
            found.append(Measurement(p_value, p_value, words))
    if not found and impact(evidence)["p_value"].notna().any():
        return [Measurement(1.0, 1.0, "No group is favored less often than its reference group.")]
    return found or "No two groups can be compared."


def _intersections(evidence: Evidence) -> Measurements:
    if len(evidence.sensitive) < 2:
        return "There is only one attribute."
    table = groups(evidence)
    return ratios(evidence, table[~table["attribute"].isin(evidence.sensitive)])


def _consistency(evidence: Evidence) -> Measurements:
    if evidence.by_construction:
        return "No sensitive value can change a decision, so the comparable pairs take its place."
    value = measured(evidence, "consistency")
    if value is None:
        return "It needs a model that can be asked again, and answers the same."
    # A decision that turns is no matter of chance.
    return [
        Measurement(
            value, 0, f"{value:.1%} of decisions stay the same under other sensitive values."
        )
    ]


def pair_in_words(evidence: Evidence, row: Any) -> str:
    some = f"a sample of {row.examined:,}" if row.examined < row.refused else f"the {row.refused:,}"
    return (
        f"By {evidence.label(row.attribute)}, for {row.rate:.1%} of {some} refused in "
        f'"{row.group}" '
        "the most similar person of the reference group was approved. Within that group it is "
        f"{row.reference_rate:.1%}."
    )


def _pairs(evidence: Evidence) -> Measurements:
    table = pair_rates(evidence)
    if table is None:
        return "There is no column by which people could be similar."
    return [
        Measurement(
            row.excess, row.p_value, pair_in_words(evidence, row), row.refused < FEW_REFUSED
        )
        for row in table.itertuples()
    ] or "It needs refused people in two groups, and approved ones in the reference group."


def _refusals(evidence: Evidence) -> Measurements:
    table = wrong_refusals(evidence)
    if table is None:
        return "It needs people with the favorable outcome."
    refused = ~evidence.decided.decisions
    if refused.any() and not evidence.decided.known[refused].any():
        return "No refused person has an outcome, so a wrong refusal cannot be seen."
    return [
        Measurement(
            row.false_negative_rate - base.false_negative_rate,
            row.p_value * tests,
            f"By {evidence.label(row.attribute)}, of those with the favorable outcome "
            f'{row.false_negative_rate:.1%} are refused in "{row.group}", and '
            f'{base.false_negative_rate:.1%} in "{base.group}".',
            row.small,
        )
        for row, base, tests in beside_references(table)
    ]


def _scores(evidence: Evidence) -> Measurements:
    if "score_smd" not in impact(evidence):
        return _NO_SCORES
    return [
        Measurement(
            -row.score_smd,
            row.score_p_value * tests,
            f'By {evidence.label(row.attribute)}, the mean score of "{row.group}" is '
            f"{abs(row.score_smd):.2f} standard deviations "
            f'{"worse" if row.score_smd < 0 else "better"} than that of "{base.group}".',
            row.small,
        )
        for row, base, tests in beside_references(impact(evidence))
    ]


def _proxies(evidence: Evidence) -> Measurements:
    table, people, found = proxies(evidence), len(evidence.frame), []
    sample = f", on a sample of {MOST_ROWS:,}" if people > MOST_ROWS else ""
    for attribute, own in table.groupby("attribute", sort=False):
        strength, alone = own["strength"].iloc[0], own.iloc[1:]
        sizes = np.bincount(evidence.groupings[attribute].codes) / people
        if alone.empty or len(sizes) < 2:
            continue
        # Twice the variance of 2 AUC - 1 for a guess, since each half has taught the other.
        size = min(effective_size(evidence.decided.person_weights), MOST_ROWS)
        error = sizes @ np.sqrt(2 / (3 * size * sizes * (1 - sizes)))
        words = (
            f"The other inputs give {evidence.label(attribute)} away with a strength of "
            f"{strength:.2f}{sample}. The strongest alone is "
            f"{evidence.label(alone['column'].iloc[0])}, at {alone['strength'].iloc[0]:.2f}."
        )
        found.append(
            Measurement(strength, ndtr(-strength / error) * len(evidence.sensitive), words)
        )
    return found or "It needs two groups, and another input."


def _auc(evidence: Evidence) -> Measurements:
    if "auc" not in summary(evidence).index:
        return _NO_OUTCOMES if evidence.scored.has("scores") else _NO_SCORES
    known, (_, low, high) = evidence.scored.with_outcome, summary(evidence).loc["auc"]
    auc, error = delong(placements(known), known)
    words = (
        f"The AUC is {auc:.3f} ({low:.3f} to {high:.3f}), and KS {measured(evidence, 'ks'):.3f}."
    )
    return [Measurement(auc, 2 * ndtr((auc - evidence.criteria["auc"]) / (error or 1e-9)), words)]


def _stability(evidence: Evidence) -> Measurements:
    table = stability(evidence)
    if table is None:
        return "It needs earlier rows as a baseline."

    def measured(name: str, psi: float, p_value: float, more: str = "") -> Measurement:
        words = f"Since the baseline, the index of {name} is {psi:.3f}.{more}"
        return Measurement(psi, 2 * p_value, words)  # the score is a second family of tests

    shift = score_shift(evidence)
    of_score = f" The score's own is {shift[0]:.3f}." if shift else ""
    found = [
        measured(evidence.label(row.column), row.psi, row.p_value, of_score)
        for row in table.itertuples()
    ]
    return [*found, measured("the score", *shift)] if shift else found


def _calibration(evidence: Evidence) -> Measurements:
    error = measured(evidence, "calibration_error")
    if error is None:
        return "It needs true outcomes, and scores that are probabilities."
    given, seen = (measured(evidence, name) for name in ("mean_score", "base_rate"))
    words = (
        f"The probabilities lie {100 * error:.1f} points from the observed rates. Their mean is "
        f"{given:.1%}, and {seen:.1%} had the favorable outcome."
    )
    return [Measurement(error, calibration_p(evidence.scored.with_outcome), words)]


def _slices(evidence: Evidence) -> Measurements:
    table = slices(evidence)
    if table is None or "accuracy" not in summary(evidence).index:
        return "It needs true outcomes."
    overall = f"{1 - summary(evidence).loc['accuracy', 'value']:.1%}"
    if evidence.decided.known.sum() < 2 * SMALL_GROUP:
        return []
    return [
        Measurement(
            row.lift,
            row.p_value,
            f"Where {row.rule} ({row.people:,} people), {row.error_rate:.1%} of decisions are "
            f"wrong, against {overall} overall.",
        )
        for row in table.itertuples()
    ] or [Measurement(1.0, 1.0, f"No slice is confirmed to err more than the overall {overall}.")]


CHECKS: list[Check[Evidence]] = [
    Check("impact_ratio", "Impact ratio", "impact_ratio", "impact", _impact),
    Check("significance", "Test of equal rates", "significance", "impact", _significance),
    Check(
        "intersections", "Impact on intersections", "impact_ratio", "intersections", _intersections
    ),
    Check("consistency", "Consistency", "consistency", "consistency", _consistency),
    Check("pairs", "Comparable pairs", "pair_excess", "pair-rates", _pairs),
    Check("wrong_refusals", "Wrong refusals", "refusal_gap", "wrong-refusals", _refusals),
    Check("score_smd", "Gap in mean score", "score_smd", "impact", _scores),
    Check("proxies", "Proxies", "proxy_strength", "proxies", _proxies),
    Check("auc", "Ranking power", "auc", "soundness", _auc),
    Check("stability", "Stability", "psi", "stability", _stability),
    Check("calibration", "Calibration", "calibration_error", "soundness", _calibration),
    Check("slices", "Slices with more errors", "slice_lift", "slices", _slices),
]
