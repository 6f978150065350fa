"""An audit's checks, the weightiest first. Each reads its figures and its words from one table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.table import counted
from fairexplain.errors import listing
from fairexplain.fairness.changes import measure_changes, measure_shifts
from fairexplain.fairness.comparisons import Comparison, beside_references, compare_groups
from fairexplain.fairness.controls import adjusted, why_no_adjusted_odds
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Check, Measurement, tabulate_findings
from fairexplain.fairness.groups import (
    RARE_REFUSALS,
    displaced_references,
    doubtful_estimates,
    groups,
    impact,
    mark_unseen_refusals,
    wrong_refusals,
)
from fairexplain.fairness.proxies import MOST_ROWS, proxies
from fairexplain.fairness.slices import slices
from fairexplain.fairness.soundness import calibration_p
from fairexplain.fairness.stability import LEVEL_BY_PERIOD, missing_inputs, score_shift, stability
from fairexplain.fairness.summary import FITTED_ON_THESE, measured, summary
from fairexplain.fairness.verified import influences, monotonicities
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.inference import standardized_difference
from fairexplain.metrics.intervals import effective_size, wilson
from fairexplain.verification.results import Influence, Monotonicity, find_sample

Measurements = Iterable[Measurement] | str
_Reader = Callable[[Evidence], Measurements]
_NO_OUTCOMES = "It needs true outcomes of both kinds."
_UNSEEN = "Few or none of the refused have an outcome"
_ONLY_APPROVED = f"{_UNSEEN}, so that is true of the approved alone."
_NEEDS_MODEL = "It needs a model that can be asked again, and answers the same."
_NO_SCORES = "It needs scores, and there are only decisions."


def findings(evidence: Evidence) -> pd.DataFrame:
    """Run every check, and give one row for each, the flagged and inconclusive ones first."""
    return tabulate_findings(
        check.finding(evidence, evidence.criteria) for check in order_checks(evidence)
    )


def order_checks(evidence: Evidence) -> list[Check[Evidence]]:
    """The checks, led by that on refusals where those are rare."""
    if find_leading_refusals(evidence) is None:
        return CHECKS
    return sorted(CHECKS, key=lambda check: check.name != "adverse_ratio")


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
    return (
        f'By {evidence.label(row.attribute)}, {row.selection_rate:.1%} of "{row.group}" get the '
        f'favorable decision, against {base.selection_rate:.1%} of "{base.group}": a ratio of '
        f"{row.selection_rate / base.selection_rate:.2f}."
    )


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


def _of_known_groups(part: str, least: int = 1) -> Callable[[_Reader], _Reader]:
    """For a check that needs so many known attributes. It says why it leaves out estimated ones."""

    def with_reason(read: _Reader, evidence: Evidence) -> Measurements:
        if not evidence.estimated:
            return read(evidence)
        (reason,) = evidence.leaves_out(part)
        is_swap = part == "consistency" and evidence.varied is not None
        if len(evidence.sensitive) < least and not is_swap:
            return reason
        found = read(evidence)
        if isinstance(found, str):
            return f"{found} {reason}"
        return [replace(each, words=f"{each.words} {reason}") for each in found]

    return lambda read: partial(with_reason, read)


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


def _impact(evidence: Evidence) -> Measurements:
    return _ratios(evidence, impact(evidence))


def _adverse_ratios(evidence: Evidence) -> Measurements:
    if not evidence.decided.mean(evidence.decided.refused):
        return "Nobody is refused."

    def measure(pair: Comparison) -> Measurement:
        words = refusals_in_words(evidence, pair.row, pair.base)
        return pair.measurement(_refusal_ratio(pair.row, pair.base), words)

    table = _counted(impact(evidence))
    table = table.assign(selection_rate=1 - table["refusal_rate"], p_value=table["adverse_p_value"])
    found = compare_groups(evidence, table, "adverse_ratio", measure)
    return found + _displaced(evidence, evidence.attributes) or "Everyone is in one group."


@_of_known_groups("adjusted")
def _adjusted_odds(evidence: Evidence) -> Measurements:
    table = adjusted(evidence)
    if table is None:
        return str(why_no_adjusted_odds(evidence))
    found = []
    for row in table.itertuples():
        by = f"By {evidence.label(row.attribute)}"
        if not np.isnan(row.odds_ratio):
            ratio, words = _odds_in_words(row, row.attribute in evidence.groups.reference)
            p_value = row.p_value * len(evidence.sensitive)
            found.append(Measurement(ratio, p_value, f"{by}, {words}", row.small))
        elif not row.small:
            why = f'{by}, the effect of "{row.group}" cannot be told from that of the controls.'
            found.append(Measurement.unknown(why))
    return found + _displaced(evidence, evidence.sensitive) or "No two groups can be compared."


def _odds_in_words(row: Any, has_stated_reference: bool) -> tuple[float, str]:
    """The odds ratio to judge, and its sentence.

    The most favored group may be the worse off after controls, and then it is the one to judge.
    """
    worse, better = row.group, row.reference
    ratios = np.array([row.odds_ratio, row.odds_ratio_low, row.odds_ratio_high, row.raw_odds_ratio])
    if row.odds_ratio < 1 and not has_stated_reference:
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


def _significance(evidence: Evidence) -> Measurements:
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


@_of_known_groups("intersections", least=2)
def _intersections(evidence: Evidence) -> Measurements:
    if len(evidence.sensitive) < 2:
        return "There is only one attribute."
    table = groups(evidence)
    table = table[~table["attribute"].isin(evidence.attributes)]
    if not table["is_reference"].any():
        why = f"No intersection has {SMALL_GROUP} people, so there is nothing to compare with."
        return [Measurement.unknown(why)]
    return _ratios(evidence, table)


@_of_known_groups("consistency")
def _consistency(evidence: Evidence) -> Measurements:
    if evidence.by_construction:
        return "No sensitive value can change a decision, so it is 100% by construction."
    value = measured(evidence, "consistency")
    if value is None:
        return _NEEDS_MODEL
    # A decision that turns is no matter of chance.
    return [
        Measurement(
            value, 0, f"{value:.1%} of decisions stay the same under other sensitive values."
        )
    ]


@_of_known_groups("influence")
def _influence(evidence: Evidence) -> Measurements:
    found = influences(evidence)
    if found is None:
        return _NEEDS_MODEL
    if all(each.has_no_effect for each in found):
        return "No sensitive value can move the score or change a decision."
    share = _measure_affected(evidence, found, np.ones(len(evidence.frame), dtype=bool))
    worst = max(found, key=lambda each: each.share)
    names = " or ".join(evidence.label(each.attribute) for each in found)
    words = f"{share.words} of these people are decided otherwise at some other value of {names}"
    if share.figure and len(found) > 1:
        words += f", and {worst.share:.1%} by {evidence.label(worst.attribute)} alone"
    words += f".{_sample_in_words(found, share)}"
    measurements = [replace(share, words=words)]
    if not all(each.has_all_values for each in found):
        measurements.append(Measurement.unknown(f"{words} Not every value could be settled."))
    return measurements


def _monotonicity(evidence: Evidence) -> Measurements:
    found = monotonicities(evidence)
    if found is None:
        return _NEEDS_MODEL
    if not found:
        return (
            "It needs a direction, such as that more income is better, for a column that is read."
        )
    columns = counted(len(found), "column")
    if all(each.status == "proved" for each in found):
        return [Measurement(0.0, 0, f"It is proved not to hurt, in {columns} with a direction.")]
    share = _measure_affected(evidence, found, evidence.decided.decisions)
    if math.isnan(share.figure):
        return "Nobody who was examined gets the favorable decision."
    worst = max(found, key=lambda each: each.share)
    violated = sum(each.status == "violated" for each in found)
    words = f"{share.words} of the approved would lose that by doing better"
    if share.figure and len(found) > 1:
        words += f", and {worst.share:.1%} in {evidence.label(worst.column)} alone"
    words += f". It is shown to hurt in {violated} of {columns} with a direction."
    words += _sample_in_words(found, share)
    measurements = [replace(share, words=words)]
    if any(each.status == "unknown" or not each.has_all_values for each in found):
        measurements.append(Measurement.unknown(f"{words} Not every column could be settled."))
    return measurements


def _measure_affected(
    evidence: Evidence, found: Sequence[Influence | Monotonicity], among: np.ndarray
) -> Measurement:
    """The share of the marked people whom any result affects. A sample's has its interval."""
    sample = find_sample(found)
    ends: tuple[float, ...] = ()
    among = among if sample is None else among & sample
    share = evidence.decided.mean(np.any([each.affected for each in found], axis=0), among)
    words = f"{share:.1%}"
    if sample is not None and not math.isnan(share):
        size = effective_size(evidence.decided.person_weights[among])
        words, ends = f"About {words}", tuple(map(float, wilson(share * size, size)))
    if not all(each.has_all_values for each in found):
        words = f"At least {words.lower()}"
    return Measurement(share, 0, words, ends=ends)


def _sample_in_words(found: Sequence[Influence | Monotonicity], share: Measurement) -> str:
    sample = find_sample(found)
    if sample is None:
        return ""
    low, high = share.ends
    return f" A sample of {sample.sum():,} people puts the share at {low:.1%} to {high:.1%}."


def _sees_only_approved(evidence: Evidence) -> bool:
    everyone = np.zeros(len(evidence.frame), dtype=int)
    return bool(mark_unseen_refusals(evidence.decided, everyone, 1)[0])


def _of_everyone(evidence: Evidence, found: list[Measurement]) -> list[Measurement]:
    """Errors among the approved can flag a check, but cannot pass it for the refused."""
    if found and _sees_only_approved(evidence):
        return [*found, Measurement.unknown(f"{found[0].words} {_ONLY_APPROVED}")]
    return found


def _refusals(evidence: Evidence) -> Measurements:
    table = wrong_refusals(evidence)
    if table is None:
        return "It needs people with the favorable outcome."
    if _sees_only_approved(evidence):
        return f"{_UNSEEN}, so wrong refusals cannot be seen."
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


def _scores(evidence: Evidence) -> Measurements:
    if "score_smd" not in impact(evidence):
        return _NO_SCORES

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


@_of_known_groups("proxies")
def _proxies(evidence: Evidence) -> Measurements:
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


def _has_few_outcomes(evidence: Evidence) -> bool:
    return bool(evidence.decided.known.sum() < SMALL_GROUP)


def _auc(evidence: Evidence) -> Measurements:
    if "auc" not in summary(evidence).index:
        return _NO_OUTCOMES if evidence.scored.has("scores") else _NO_SCORES
    known, (_, low, high) = evidence.scored.with_score_and_outcome, summary(evidence).loc["auc"]
    auc, error = delong(placements(known), known)
    words = (
        f"The AUC is {auc:.3f} ({low:.3f} to {high:.3f}), and KS {measured(evidence, 'ks'):.3f}."
    )
    p_value = 2 * ndtr((auc - evidence.criteria["auc"]) / (error or 1e-9))
    return [Measurement(auc, p_value, words, _has_few_outcomes(evidence))]


def _stability(evidence: Evidence) -> Measurements:
    table, by_period = stability(evidence), measure_shifts(evidence)
    if table is None:
        return by_period or "It needs earlier rows as a baseline, or several periods."
    level = 1 if evidence.periods is None else 1 - LEVEL_BY_PERIOD

    def measured(name: str, psi: float, p_value: float, more: str = "") -> Measurement:
        words = f"Since the baseline, the index of {name} is {psi:.3f}.{more}"
        return Measurement(psi, 2 * p_value / level, words)  # the score is a second family of tests

    shift = score_shift(evidence)
    of_score = f" The score's own is {shift[0]:.3f}." if shift else ""
    found = [measured("the score", *shift)] if shift else []
    for row in table.itertuples():
        new = f" {row.new:.1%} of people have a new value in it." if row.new >= 0.01 else ""
        found.append(measured(evidence.label(row.column), row.psi, row.p_value, new + of_score))
    if lacking := [evidence.label(name) for name in missing_inputs(evidence)]:
        why = f"The baseline lacks {listing(lacking)}, so not all that decides can be compared."
        found.append(Measurement.unknown(why))
    return found + by_period or "The baseline has none of these columns."


def _calibration(evidence: Evidence) -> Measurements:
    error = measured(evidence, "calibration_error")
    if error is None:
        return "It needs true outcomes, and scores that are probabilities."
    known = evidence.scored.with_score_and_outcome
    given, seen = known.mean(known.scores), known.mean(known.outcomes)
    words = (
        f"The probabilities lie {100 * error:.1f} points from the observed rates. Their mean is "
        f"{given:.1%}, and {seen:.1%} had the favorable outcome."
    )
    p_value = calibration_p(known)
    return _of_everyone(evidence, [Measurement(error, p_value, words, _has_few_outcomes(evidence))])


def _slices(evidence: Evidence) -> Measurements:
    table = slices(evidence)
    if table is None or "accuracy" not in summary(evidence).index:
        return "It needs true outcomes."
    overall = f"{1 - summary(evidence).loc['accuracy', 'value']:.1%}"
    if evidence.decided.known.sum() < 2 * SMALL_GROUP:
        return []
    found = [
        Measurement(
            row.lift,
            row.p_value,
            f"Where {row.rule} ({row.people:,} people), {row.error_rate:.1%} of decisions are "
            f"wrong, against {overall} overall.",
        )
        for row in table.itertuples()
    ] or [Measurement(1.0, 1.0, f"No slice is confirmed to err more than the overall {overall}.")]
    return _of_everyone(evidence, found)


def _fitted_on_these(evidence: Evidence) -> str | None:
    return FITTED_ON_THESE if evidence.is_training_data else None


def _ranking_in_doubt(evidence: Evidence) -> str | None:
    """The AUC within the approved is another figure than that of everyone, and mostly lower."""
    return _fitted_on_these(evidence) or (_ONLY_APPROVED if _sees_only_approved(evidence) else None)


CHECKS: list[Check[Evidence]] = [
    Check("impact_ratio", "Impact ratio", "impact_ratio", "impact", _impact),
    Check("adverse_ratio", "Ratio of refusals", "adverse_ratio", "impact", _adverse_ratios),
    Check("adjusted_odds", "Gap after controls", "odds_ratio", "adjusted", _adjusted_odds),
    Check("significance", "Test of equal rates", "significance", "impact", _significance),
    Check(
        "intersections", "Impact on intersections", "impact_ratio", "intersections", _intersections
    ),
    Check("consistency", "Consistency", "consistency", "consistency", _consistency),
    Check("influence", "Any other sensitive value", "decided_otherwise", "consistency", _influence),
    Check("monotone", "Doing better", "hurt", "monotone", _monotonicity),
    Check(
        "wrong_refusals",
        "Wrong refusals",
        "refusal_gap",
        "wrong-refusals",
        _refusals,
        _fitted_on_these,
    ),
    Check("score_smd", "Gap in mean score", "score_smd", "impact", _scores),
    Check("proxies", "Proxies", "proxy_strength", "proxies", _proxies),
    Check("auc", "Ranking power", "auc", "soundness", _auc, _ranking_in_doubt),
    Check("change", "Change over time", "change", "periods", measure_changes),
    Check("stability", "Stability", "psi", "stability", _stability),
    Check(
        "calibration",
        "Calibration",
        "calibration_error",
        "soundness",
        _calibration,
        _fitted_on_these,
    ),
    Check("slices", "Slices with more errors", "slice_lift", "slices", _slices, _fitted_on_these),
]
