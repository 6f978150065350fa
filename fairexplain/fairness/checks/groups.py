"""The checks that compare groups: their rates, wrong refusals, scores and proxies."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.pooling import AND_SMALLER
from fairexplain.fairness.checks.common import (
    NO_SCORES,
    UNSEEN,
    Measurements,
    only_known_groups,
    sees_only_approved,
)
from fairexplain.fairness.comparisons import Comparison, beside_references, compare_groups
from fairexplain.fairness.controls import adjusted, why_no_adjusted_odds
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.groups import (
    RARE_REFUSALS,
    displaced_references,
    doubtful_estimates,
    groups,
    impact,
    wrong_refusals,
)
from fairexplain.fairness.proxies import MOST_ROWS, proxies
from fairexplain.metrics.inference import standardized_difference
from fairexplain.metrics.intervals import effective_size


def find_leading_refusals(evidence: Evidence) -> tuple[Any, Any] | None:
    """The rows of the group with the highest ratio of refusals, and of its reference group.

    It is ``None`` unless that reference is seldom refused. Where it is, an impact ratio is near 1
    even for a group that is refused several times as often.
    """
    pairs = [pair for pair in beside_references(_counted(impact(evidence))) if pair[0].refusal_rate]
    worst = max(pairs, key=lambda pair: (not pair[0].small, _refusal_ratio(*pair)), default=None)
    return worst if worst and worst[1].refusal_rate < RARE_REFUSALS else None


def p_in_words(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def impact_in_words(evidence: Evidence, row: Any, base: Any) -> str:
    said = (
        f'By {evidence.label(row.attribute)}, {row.selection_rate:.1%} of "{row.group}" get the '
        f'favorable decision, against {base.selection_rate:.1%} of "{base.group}": a ratio of '
        f"{row.selection_rate / base.selection_rate:.2f}."
    )
    if any(str(each.group).endswith(AND_SMALLER) for each in (row, base)):
        said += " Pooling moves this ratio, so the audit's may be lower."
    return said


def refusals_in_words(evidence: Evidence, row: Any, base: Any) -> str:
    said = (
        f'By {evidence.label(row.attribute)}, {row.refusal_rate:.1%} of "{row.group}" are refused'
    )
    if not base.refusal_rate:
        return f'{said}, and nobody in "{base.group}" is.'
    ratio = _refusal_ratio(row, base)
    return f'{said}, against {base.refusal_rate:.1%} of "{base.group}": {ratio:.2f} times as often.'


def _refusal_ratio(row: Any, base: Any) -> float:
    if not base.refusal_rate:
        return math.inf if row.refusal_rate else 1.0
    return float(row.refusal_rate / base.refusal_rate)


def _counted(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table of impact tests, without groups in which every weight is 0."""
    return table.dropna(subset="selection_rate")


def _displaced(evidence: Evidence, names: Iterable[str]) -> list[Measurement]:
    """The comparison that the policy asks for cannot be made, so it cannot be passed."""
    said = displaced_references(evidence) | doubtful_estimates(evidence)
    return [Measurement.unknown(said[name]) for name in names if name in said]


def _ratios(evidence: Evidence, table: pd.DataFrame) -> Measurements:
    if not evidence.decided.mean(evidence.decided.decisions):
        return "Nobody gets the favorable decision."

    def measure(pair: Comparison) -> Measurement:
        row, base = pair.row, pair.base
        if not base.selection_rate:
            why = f'By {evidence.label(row.attribute)}, nobody in "{base.group}" is favored'
            return Measurement.unknown(f"{why}, so there is no ratio to that group.")
        ratio = row.selection_rate / base.selection_rate
        return pair.measurement(ratio, impact_in_words(evidence, row, base))

    found = compare_groups(evidence, _counted(table), "impact_ratio", measure)
    found += _displaced(evidence, table["attribute"].unique())
    return found or "Everyone is in one group."


def measure_impact(evidence: Evidence) -> Measurements:
    return _ratios(evidence, impact(evidence))


def measure_adverse_ratios(evidence: Evidence) -> Measurements:
    if not evidence.decided.mean(evidence.decided.refused):
        return "Nobody is refused."

    def measure(pair: Comparison) -> Measurement:
        words = refusals_in_words(evidence, pair.row, pair.base)
        return pair.measurement(_refusal_ratio(pair.row, pair.base), words)

    table = _counted(impact(evidence))
    table = table.assign(selection_rate=1 - table["refusal_rate"], p_value=table["adverse_p_value"])
    found = compare_groups(evidence, table, "adverse_ratio", measure)
    return found + _displaced(evidence, evidence.attributes) or "Everyone is in one group."


@only_known_groups("adjusted")
def measure_adjusted_odds(evidence: Evidence) -> Measurements:
    table = adjusted(evidence)
    if table is None:
        return str(why_no_adjusted_odds(evidence))
    found = []
    for row in table.itertuples():
        by = f"By {evidence.label(row.attribute)}"
        if not np.isnan(row.odds_ratio):
            grouping = evidence.groupings[row.attribute]
            is_fixed = bool(grouping.stated) or row.group in grouping.names[grouping.is_passed_over]
            ratio, words = _odds_in_words(row, is_fixed)
            p_value = row.p_value * len(evidence.sensitive)
            found.append(Measurement(ratio, p_value, f"{by}, {words}", row.small))
        elif not row.small:
            why = f'{by}, the effect of "{row.group}" cannot be told from that of the controls.'
            found.append(Measurement.unknown(why))
    return found + _displaced(evidence, evidence.sensitive) or "No two groups can be compared."


def _odds_in_words(row: Any, is_reference_fixed: bool) -> tuple[float, str]:
    """The odds ratio to judge, and its sentence.

    The most favored group may be the worse off after controls, and then it is the one to judge.
    """
    worse, better = row.group, row.reference
    ratios = np.array([row.odds_ratio, row.odds_ratio_low, row.odds_ratio_high, row.raw_odds_ratio])
    if row.odds_ratio < 1 and not is_reference_fixed:
        with np.errstate(divide="ignore"):
            worse, better, ratios = better, worse, 1 / ratios[[0, 2, 1, 3]]
    ratio, low, high, raw = ratios
    if np.isnan(low):
        worse, better = (worse, better) if ratio else (better, worse)
        return ratio, (
            f'wherever the decision differs between people with the same controls, "{worse}" are '
            f'refused and "{better}" are not. So the odds ratio has no bound.'
        )
    return ratio, (
        f'given the controls, the odds of a refusal for "{worse}" are {ratio:.2f} times those for '
        f'"{better}" ({low:.2f} to {high:.2f}). Without the controls, they are {raw:.2f} times.'
    )


def measure_significance(evidence: Evidence) -> Measurements:
    def measure(pair: Comparison) -> Measurement:
        row, base = pair.row, pair.base
        by = f'By {evidence.label(row.attribute)}, "{row.group}" are favored'
        if row.selection_rate >= base.selection_rate:
            return pair.measurement(1.0, f'{by} no less often than "{base.group}".')
        p_value, overall = min(1.0, pair.p_value * pair.attributes), ""
        if pair.attributes > 1 and p_value >= 0.001 and pair.p_value < 1:
            overall = f", or {p_value:.2g} over the {pair.attributes} attributes"
        words = f'{by} less often than "{base.group}": {p_in_words(pair.p_value)}{overall}.'
        return pair.measurement(p_value, words)

    found = compare_groups(evidence, _counted(impact(evidence)), "significance", measure)
    return found + _displaced(evidence, evidence.attributes) or "No two groups can be compared."


@only_known_groups("intersections", least=2)
def measure_intersections(evidence: Evidence) -> Measurements:
    if len(evidence.sensitive) < 2:
        return "There is only one attribute."
    table = groups(evidence)
    table = table[~table["attribute"].isin(evidence.attributes)]
    if not table["is_reference"].any():
        why = f"No intersection has {SMALL_GROUP} people, so there is nothing to compare with."
        return [Measurement.unknown(why)]
    return _ratios(evidence, table)


def measure_wrong_refusals(evidence: Evidence) -> Measurements:
    table = wrong_refusals(evidence)
    if table is None:
        return "It needs people with the favorable outcome."
    if sees_only_approved(evidence):
        return f"{UNSEEN}, so wrong refusals cannot be seen."
    refused = "refused or referred" if evidence.decided.has_band else "refused"

    def measure(pair: Comparison) -> Measurement:
        row, base = pair.row, pair.base
        by = f"By {evidence.label(row.attribute)}"
        gap = row.false_negative_rate - base.false_negative_rate
        if np.isnan(gap):
            group = row.group if np.isnan(row.false_negative_rate) else base.group
            why = f'{by}, the known outcomes in "{group}" cannot show its wrong refusals.'
            return Measurement.unknown(why)
        words = (
            f"{by}, of those with the favorable outcome {row.false_negative_rate:.1%} are "
            f'{refused} in "{row.group}", and {base.false_negative_rate:.1%} in "{base.group}".'
        )
        scaled = row.scaled_rate - base.scaled_rate
        if abs(scaled - gap) < 0.0005:
            scaled = gap
        else:
            words += (
                f" The gap is {100 * gap:.1f} points, or {100 * scaled:.1f} if people with no "
                "outcome are like the others who got their decision."
            )
        return pair.measurement(gap, words, (scaled,))

    rates = impact(evidence).set_index(["attribute", "group"])["selection_rate"]
    is_weightless = table.set_index(["attribute", "group"]).index.isin(rates.index[rates.isna()])
    table = table[~is_weightless].assign(selection_rate=1 - table["false_negative_rate"])
    found = compare_groups(evidence, table, "refusal_gap", measure)
    return _displaced(evidence, evidence.attributes) + found or "Everyone is in one group."


def measure_score_gaps(evidence: Evidence) -> Measurements:
    if "score_smd" not in impact(evidence):
        return NO_SCORES

    def measure(pair: Comparison) -> Measurement:
        row, base, gap = pair.row, pair.base, float(standardized_difference(*pair.values))
        by = f"By {evidence.label(row.attribute)}"
        if np.isnan(gap):
            why = f'{by}, scores differ between "{row.group}" and "{base.group}"'
            return Measurement.unknown(f"{why}, but have no spread to measure that in.")
        words = (
            f'{by}, the mean score of "{row.group}" is {abs(gap):.2f} standard deviations '
            f'{"worse" if gap < 0 else "better"} than that of "{base.group}".'
        )
        return pair.measurement(-gap, words)

    table = _counted(impact(evidence))
    found = compare_groups(evidence, table, "score_smd", measure, by_score=True)
    return _displaced(evidence, evidence.attributes) + found or "Everyone is in one group."


@only_known_groups("proxies")
def measure_proxies(evidence: Evidence) -> Measurements:
    table, people, found = proxies(evidence), len(evidence.frame), []
    assert table is not None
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
        if np.isnan(strength):
            words = f"There are too few people to tell what gives {evidence.label(attribute)} away."
        p_value = ndtr(-strength / error) * len(evidence.sensitive)
        found.append(Measurement(strength, p_value, words, people < 2 * SMALL_GROUP))
    return found or "It needs two groups, and another input."
