"""An audit's section on groups: tests of impact, their rates, and the gaps between them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.controls import MOST_ROWS, adjusted, why_no_adjusted_odds
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import gaps, groups, wrong_refusals
from fairexplain.fairness.summary import estimate_notes
from fairexplain.plots.groups import groups_chart
from fairexplain.plots.series import Axis, Bars
from fairexplain.present import charts
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Choice, Table
from fairexplain.present.tables import labeled, with_intervals
from fairexplain.present.terms import HEADINGS, TERMS, Heading
from fairexplain.recourse.sentences import joined

_MOST_BARS = 40
_GROUP = ["attribute", "group", "people"]
_RATIO = "impact_ratio", "impact_ratio_low", "impact_ratio_high"
_ADVERSE = "adverse_ratio", "adverse_ratio_low", "adverse_ratio_high"
_ODDS = "odds_ratio", "odds_ratio_low", "odds_ratio_high"
_RATES = ["false_positive_rate", "false_negative_rate", "balanced_accuracy", "auc", "ks"]
_DECISIONS = {
    "approved": Heading("Approved", ".1%", "The share with the favorable decision."),
    "referred": Heading("Referred", ".1%", "The share in the referral band, and not knocked out."),
    "refused": Heading("Refused", ".1%", "The share refused, by the score or by a knock-out."),
}
_HEADINGS = HEADINGS | _DECISIONS
_METHOD = (
    "A ratio has Koopman's 95% interval, and Fisher's exact test. The p-values are adjusted for an "
    "attribute's groups by Holm's method, and for every pair of them where the reference is just "
    f"the most favored. A small group has under {SMALL_GROUP} people, and a dash has nobody to "
    "measure it on or is the reference."
)


_OF_ESTIMATES = (
    " In an estimated group, the people are an expected number, a ratio has Fieller's interval and "
    "Wald's test, and the p-value is the larger of the two methods'. It is small if its estimate "
    f"is worth under {SMALL_GROUP} people whose group is known."
)


def measures_in(table: pd.DataFrame) -> list[str]:
    is_bound = ("_low", "_high", "p_value")
    return [n for n in table if n in _HEADINGS and _HEADINGS[n].format and not n.endswith(is_bound)]


def chart_of(evidence: Evidence, attribute: str, measure: str) -> list[Chart]:
    table, heading = groups(evidence), _HEADINGS[measure]
    own = table[table["attribute"] == attribute]
    shown = own.nlargest(_MOST_BARS, "people").sort_index()
    cut = f" These are the {len(shown)} largest groups." if len(shown) < len(own) else ""
    line = evidence.criteria["impact_ratio"] if measure == "impact_ratio" else None
    draw = partial(groups_chart, shown, measure, heading.label, heading.format, line)
    note = f"{heading.meaning} Beside each group is its number of people.{cut}"
    if attribute in evidence.estimated:
        note += f" These are estimated. {ASSUMES}"
    return [Chart("", draw, f"{heading.label} in each group", note)]


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = groups(evidence)
    is_alone = table["attribute"].isin(evidence.attributes)
    named = labeled(table, evidence.label)
    yield from _ratio_chart(named[is_alone], evidence.criteria["impact_ratio"])
    yield from estimate_notes(evidence)
    if evidence.decided.has_band:
        shares = named.loc[is_alone, [*_GROUP, *_DECISIONS]]
        note = "Only the approved count toward an impact ratio."
        title = "Approved, referred and refused"
        yield Table(title, shares, note=note, name="decisions", headings=_HEADINGS, blank="-")
    method = _METHOD if evidence.sensitive else "A dash is no figure, or the reference."
    if evidence.estimated:
        method += _OF_ESTIMATES
    if evidence.weights:
        method += " With weights, a group counts as its effective sample size."
    yield Table("Tests of impact", _tests(named[is_alone]), table, method, name="impact", blank="-")
    if not is_alone.all():
        unweighted = named[~is_alone].drop(columns="weighted_ratio", errors="ignore")
        crossed = _tests(unweighted).drop(columns="attribute")
        title = f"Intersections of {named.loc[~is_alone, 'attribute'].iloc[0]}"
        yield Table(title, crossed, table[~is_alone], name="intersections", blank="-")
    if len(evidence.attributes) > 1:
        yield from evidence.leaves_out("intersections")
    yield from _after_controls(evidence)
    controls = {
        "Groups of": {evidence.label(name): name for name in table["attribute"].unique()},
        "Measure": {_HEADINGS[name].label: name for name in measures_in(table)},
    }
    yield Choice(controls, partial(chart_of, evidence))
    note = "A gap is the widest difference between two groups."
    yield Table(
        "Gaps between groups",
        labeled(gaps(evidence), evidence.label),
        gaps(evidence),
        note,
        name="gaps",
    )
    shown = named[is_alone].filter([*_GROUP, "selection_rate", *_RATES])
    note = "The CSV has every measure"
    if not is_alone.all():
        note += ", and the intersections too"
    yield Table(
        "Groups", shown, table, f"{note}.", wide=named, name="groups", headings=_HEADINGS, blank="-"
    )
    refusals = wrong_refusals(evidence)
    if refusals is not None:
        shown = _marked(labeled(refusals, evidence.label))[
            [*_GROUP, "false_negative_rate", "p_value"]
        ]
        note = f"{TERMS['false_negative_rate']} Only those people are counted here."
        if evidence.decided.has_band:
            note += " The rate holds the referred as well as the refused."
        yield Table("Wrong refusals", shown, refusals, note, name="wrong-refusals", blank="-")


def _marked(table: pd.DataFrame) -> pd.DataFrame:
    marks = table[["is_reference", "small"]].set_axis(["reference", "small"], axis=1)
    said = [", ".join(marks.columns[row]) for row in marks.to_numpy()]
    return table.assign(
        group=[f"{g} ({s})" if s else g for g, s in zip(table["group"], said, strict=True)]
    )


def _tests(table: pd.DataFrame) -> pd.DataFrame:
    columns = [*_GROUP, "selection_rate", "impact_ratio", "weighted_ratio", "adverse_ratio"]
    columns += ["p_value", "score_smd"]
    return _with_ranges(_marked(table), _RATIO, _ADVERSE).filter(columns)


def _with_ranges(table: pd.DataFrame, *figures: tuple[str, str, str]) -> pd.DataFrame:
    """Write each figure's interval into its own cell. A figure is its column and its bounds'."""
    written = {}
    for columns in figures:
        texts = with_intervals(table, HEADINGS[columns[0]], *columns)
        written[columns[0]] = [text or None for text in texts]
    return table.assign(**written)


def _after_controls(evidence: Evidence) -> Iterator[Block]:
    if not evidence.legitimate:
        return
    yield from evidence.leaves_out("adjusted")
    if not evidence.sensitive:
        return
    table = adjusted(evidence)
    if table is None:
        yield f"There is no gap after controls. {why_no_adjusted_odds(evidence)}"
        return
    shown = _with_ranges(labeled(table, evidence.label), _ODDS)
    shown = shown[[*_GROUP, "reference", "raw_odds_ratio", "odds_ratio", "p_value"]]
    note = (
        f"The controls are {joined([*map(evidence.label, evidence.legitimate)])}. Each attribute "
        "has one logistic regression of refusals, with Wald's 95% intervals. A number enters as a "
        "straight line, and each level as a term of its own. A gap can come from a column that is "
        "not among the controls, and a control can itself carry bias."
    )
    if evidence.weights:
        note += " With weights, the intervals are the robust ones."
    if len(evidence.frame) > MOST_ROWS:
        note += f" It is fitted on a sample of {MOST_ROWS:,} people."
    yield Table("The gap after controls", shown, table, note, name="adjusted", blank="-")


def _ratio_chart(table: pd.DataFrame, threshold: float) -> Iterator[Chart]:
    rows = (
        table.dropna(subset=list(_RATIO))
        .query("not small and impact_ratio_high < inf")
        .nsmallest(_MOST_BARS, "impact_ratio")
    )
    rows = rows.sort_index()
    if len(rows):
        names = [f"{row.attribute}: {row.group}" for row in rows.itertuples()]
        axis = Axis("Impact ratio", ".2f", {"Threshold": threshold, "Reference": 1})
        ends = [*rows[list(_RATIO[1:])].itertuples(index=False, name=None)]
        note = "Each group that is not small, over its reference group, with a 95% interval."
        title = "Impact ratios, with an interval for each group alone"
        yield charts.bars(title, Bars(names, rows["impact_ratio"].tolist(), axis, ends), note)


SECTION = AuditSection("Groups", 10, _blocks, [groups, gaps, adjusted])
