"""A cohort in words, for pages, the command line and reports."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.estimated import method_in_words
from fairexplain.recourse.actions import Action, is_number
from fairexplain.recourse.cohorts.explanations import MOST_CHECKED
from fairexplain.recourse.cohorts.groups import FEWEST_COMPARED
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import format_number, joined

SHARES = {
    "way_out": "Way out",
    "no_way": "No way, by proof",
    "unknown": "Unknown",
    "holds_variants": "Holds with sensitive values changed",
    "holds_models": "Holds under other models",
    "alone": "Enough alone",
    "in_least_effort": "In the least effort",
    "in_any": "In any option",
    "share": "Share of the refused",
    "cumulative_share": "With those above",
    "no_way_gap": "No-way gap",
    "way_out_gap": "Way-out gap",
}
EFFORTS = {
    "least_effort": "Least effort",
    "least_bound": "Effort is at least",
    "effort_smd": "Effort, standardized difference",
    "effort_p_value": "Its p-value",
    "way_out_ratio": "Ratio of ways out",
    "way_out_p_value": "Its p-value",
    "way_out_best": "Ratio, at best",
    "way_out_worst": "Ratio, at worst",
    "effort_best": "Difference, at best",
    "effort_worst": "Difference, at worst",
    "effort_mean": "Mean least effort",
    "effort_p5": "Effort, 5th percentile",
    "effort_q1": "Effort, lower quartile",
    "effort_median": "Median least effort",
    "effort_q3": "Effort, upper quartile",
    "effort_p95": "Effort, 95th percentile",
    "median_effort": "Median effort",
    "effort_mean_gap": "Effort gap",
    "score": "Score",
}
LABELS = {
    **SHARES,
    **EFFORTS,
    **{
        name: name.capitalize()
        for name in (
            *("attribute", "group", "people", "refused", "small", "status", "options", "error"),
            *("variable", "action", "model", "person", "referred"),
        )
    },
    "way_out_reference": "Against",
    "effort_reference": "Against",
    "knockouts": "Knocked out by",
    "advice": "Easiest option found",
    "least_proved": "Least effort proved",
    "least_unproved": "People with an unproved effort",
    "helped": "People helped",
}
MEANINGS = {
    "refused": "People who do not get the desired outcome, and are not referred. Every share is of "
    "them.",
    "way_out": "At least one allowed change was found that turns the decision.",
    "no_way": "It is proved that no allowed change turns the decision.",
    "unknown": "No option was found, and there is no proof that none exists.",
    "effort_median": "An option's effort is the sum, or if asked the Euclidean total, of its "
    "changes, each as a share of its variable's range in the data, times its relative cost if one "
    "is set. The range leaves out the lowest and the highest hundredth of the values. A change "
    "between unordered categories counts as 1. The least effort is that of a person's easiest "
    "option.",
    "least_bound": "By proof, no option takes less effort than this.",
    "least_unproved": "People with a way out for whom an easier option may exist. Their efforts "
    "are upper bounds.",
    "holds_variants": "The share of a person's options that work under every combination of the "
    "sensitive values, averaged over the people with a way out.",
    "holds_models": "The share of a person's options that all the other models accept too, "
    "averaged over the people with a way out.",
    "alone": "The share of the refused for whom changing this variable and no other is enough.",
    "in_least_effort": "The share of the refused whose easiest option changes this variable.",
    "in_any": "The share of the refused with any option that changes this variable.",
    "helped": "People with an option that makes these changes, or some of them, and no other. "
    "The amount differs from person to person.",
    "small": f"Fewer than {SMALL_GROUP} refused people, which is too few to judge by.",
}

EARLIER_EFFORTS = (
    "This run's efforts are by an earlier version's definition, in which a change is a share of "
    "its variable's whole range. That range now leaves out the lowest and the highest hundredth of "
    "the values, so they cannot be compared with a new run's."
)


def in_sample(results: Results, word: str) -> str:
    """The opening of a sentence that has a figure, and goes on from its first ``word``."""
    if results.sampled_from is None:
        return word.capitalize()
    return f"In a random sample of {len(results.labels):,} people, {word}"


def headline(results: Results) -> str:
    summary = results.summary
    count, referred = summary["referred"], ""
    if count:
        who = "person is" if count == 1 else "people are"
        referred = f" {count:,} {who} referred, and not counted as refused."
    if not summary["refused"]:
        return f"{in_sample(results, 'nobody')} who has been examined is refused.{referred}"
    way = "a dependable way" if results.request.or_better else "a way"
    return (
        f"{in_sample(results, 'of')} {summary['refused']:,} refused people, "
        f"{summary['way_out']:.1%} have {way} out, {summary['no_way']:.1%} are proved to have "
        f"none, and for {summary['unknown']:.1%} it is "
        f"unknown.{referred}"
    )


def conclusions(results: Results) -> list[str]:
    """Each gap whose interval excludes zero, or else one sentence saying that there is none."""
    gaps = results.gaps[results.gaps["measure"] != "unknown"]
    if gaps.empty:
        return [f"No two groups have {FEWEST_COMPARED} refused people each, so none are compared."]
    if not results.summary["unknown"]:  # the two shares then mirror each other
        gaps = gaps[gaps["measure"] != "way_out"]
    return [_gap_in_words(gap, results) for gap in gaps[gaps["clear"]].itertuples()] or [
        "No gap between groups stands out from chance. That does not show that there is none: "
        "the intervals say how large one could be."
    ]


def upper_bounds(unproved: int) -> str:
    """The caveat for a figure of effort that rests on ``unproved`` ones. It is empty for none."""
    if not unproved:
        return ""
    return (
        f"For {unproved:,} of the people with a way out the least effort is not proved, so their "
        "efforts are upper bounds."
    )


def notes(results: Results) -> list[str]:
    """What a reader must know to take the figures rightly."""
    return [*cautions(results), *small_print(results)]


def cautions(results: Results) -> list[str]:
    """The notes without which the headline's figures mislead."""
    errors, said = results.refused["error"][results.refused["error"] != ""], []
    if results.pending:
        total = len(results.labels)
        said.append(f"{results.pending:,} of {total:,} people are still to do, and are left out.")
    if len(errors):
        said.append(
            f"The search failed for {len(errors):,} of the people, who count as unknown. The first "
            f"error: {errors.iloc[0]}"
        )
    if unproved := results.summary["least_unproved"]:
        said.append(upper_bounds(unproved))
    if results.has_earlier_efforts:
        said.append(EARLIER_EFFORTS)
    if results.has_earlier_efforts and results.pending:
        said.append("Resuming starts it again, and keeps these results as a run of their own.")
    if results.efforts_are_sums:
        said.append("An earlier version stored these efforts as sums, not as Euclidean totals.")
    return said


def small_print(results: Results) -> list[str]:
    """The notes on how the tables are to be read."""
    people, groups, said = results.refused, results.groups, []
    if estimated := results.policy.estimated:
        said.append(method_in_words(estimated, results.codebook))
        said.append(
            "In an estimated group, that must hold of ways out and efforts too. Quantiles of "
            "effort, what helps and intersections need each person's group, and are not applicable."
        )
    if partial := (people["status"] == "partial").sum():
        said.append(
            f"For {partial:,} of the people more options may exist, so a variable or an action "
            "may help more people, and at less effort, than is shown."
        )
    if small := (groups["small"] & (groups["refused"] > 0)).sum():
        loose = ", or an estimate that is worth no more" if results.policy.estimated else ""
        said.append(
            f"{small} of {len(groups)} groups have from 1 to {SMALL_GROUP - 1} refused people"
            f"{loose}. Their figures are noisy, so gaps leave them out if two larger groups remain."
        )
    checked = people[["holds_variants", "holds_models"]].notna().any(axis=1)
    if (people["options"][checked] > MOST_CHECKED).any():
        said.append(f"Whether advice holds is checked on at most {MOST_CHECKED} options a person.")
    return said


def gaps_in_words(gaps: pd.DataFrame) -> pd.DataFrame:
    """Gaps as text, since one column holds both shares and efforts."""

    def row(gap: Any) -> dict[str, str]:
        shown = "{:.1%}".format if gap.measure in SHARES else "{:.3f}".format
        return {
            "Attribute": gap.attribute,
            "Measure": LABELS[gap.measure],
            "Highest": f"{gap.highest}: {shown(gap.highest_value)}" if gap.gap else "",
            "Lowest": f"{gap.lowest}: {shown(gap.lowest_value)}" if gap.gap else "",
            "Gap": shown(gap.gap),
            "95% interval": f"{shown(gap.low)} to {shown(gap.high)}",
            "Beyond chance": "Yes" if gap.clear else "No",
        }

    return pd.DataFrame([row(gap) for gap in gaps.itertuples()])


def settings_in_words(
    request: Request,
    codebook: Codebook,
    *,
    weights: str | None,
    checks: Sequence[str],
    must_hold: bool,
) -> str:
    """What a cohort was asked. ``checks`` are the cases in which its options were tried again."""
    said = []
    if isinstance(request.desired, tuple):
        ends = zip(("at least", "at most"), request.desired, strict=True)
        within = joined([f"{words} {end:,.10g}" for words, end in ends if end is not None])
        said.append(f"The desired prediction is {within}.")
    elif request.desired is not None:
        said.append(f"The desired outcome is {request.desired!r}.")
    said.append(request_in_words(request, codebook))
    if weights:
        said.append(f"Shares and efforts are weighted by {codebook.label(weights)}.")
    if checks:
        cases = " and ".join(checks)
        lead = "Only options count that also work" if must_hold else "Options are tried again"
        said.append(f"{lead} {cases}.")
    return " ".join(said)


def request_in_words(request: Request, codebook: Codebook) -> str:
    actions = [_action_in_words(a, codebook) for a in request.actions]
    said = [f"People may change {joined(actions)}."]
    if request.max_changes is not None:
        said.append(f"An option changes at most {request.max_changes} of them.")
    if request.or_better:
        said.append("Only dependable options count, which still work if the person goes further.")
    said += [f"Rule: {rule.renamed(codebook.label)}." for rule in request.rules]
    if costs := [
        f"{codebook.label(name)} {cost:g}" for name, cost in request.costs.items() if cost != 1
    ]:
        said.append(f"Relative costs: {joined(costs)}.")
    return " ".join(said)


def _action_in_words(action: Action, codebook: Codebook) -> str:
    label, limits = codebook.label(action.name), limits_in_words(action, codebook)
    return f"{label} ({limits})" if limits else label


def limits_in_words(action: Action, codebook: Codebook) -> str:
    def quoted(value: Any) -> Any:
        if isinstance(value, str):
            return f'"{codebook.level_name(action.name, value)}"'
        return format_number(value) if is_number(value) and math.isfinite(value) else value

    limits = {
        "only {}": None if action.direction == "either" else action.direction,
        "not below {}": quoted(action.low),
        "not above {}": quoted(action.high),
        "in steps of {}": action.step and quoted(action.step),
        "only to {}": action.allowed and " or ".join(str(quoted(v)) for v in action.allowed),
        "in the order {}": action.order and " < ".join(str(quoted(v)) for v in action.order),
        "with {} distances": action.distances and "stated",
    }
    stated = [words.format(value) for words, value in limits.items() if value is not None]
    return ", ".join(stated)


def _gap_in_words(gap: Any, results: Results) -> str:
    by = f"{in_sample(results, 'by')} {results.label(gap.attribute)}"
    highest, lowest = f'the group "{gap.highest}"', f'the group "{gap.lowest}"'
    if gap.measure == "effort_mean":
        return (
            f"{by}, those with a way out need {gap.highest_value:.3g} effort on "
            f"average in {highest}, and {gap.lowest_value:.3g} in {lowest} (95% interval of the "
            f"gap: {gap.low:.3g} to {gap.high:.3g})."
        )
    have = "have a way out" if gap.measure == "way_out" else "are proved to have no way out"
    return (
        f"{by}, {gap.highest_value:.1%} of the refused in {highest} {have}, against "
        f"{gap.lowest_value:.1%} in {lowest} (95% interval of the gap: {100 * gap.low:.1f} to "
        f"{100 * gap.high:.1f} points)."
    )
