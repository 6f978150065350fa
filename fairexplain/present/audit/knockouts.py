"""An audit's section on what each knock-out adds to a gap."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.datasets.condition_text import condition_in_words
from fairexplain.datasets.conditions import parse_condition
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import impact, references
from fairexplain.fairness.knockouts import knockouts
from fairexplain.fairness.summary import estimate_notes
from fairexplain.plots.series import Axis, Bars
from fairexplain.present import charts
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Choice, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import HEADINGS, Heading

_GROUP = ["attribute", "group"]
_HEADINGS = HEADINGS | {
    "knockout": Heading("Knock-out", "d"),
    "condition": Heading("Refuses where"),
    "refused": Heading("Refuses", ".1%", "The share of the group who meet its condition."),
    "turned_alone": Heading("Turns alone", ".1%", "The share who would be approved without it."),
    "contribution": Heading("Part of the gap", "+.1%"),
    "gap_without": Heading("Gap without it", "+.1%"),
    "impact_ratio_without": Heading("Ratio without it", ".2f"),
    "gap_by_score": Heading("Gap by the score", "+.1%"),
    "added": Heading("Added by knock-outs", "+.1%"),
    "gap": Heading("Whole gap", "+.1%"),
    "impact_ratio_by_score": Heading("Ratio by the score", ".2f"),
}
_GAPS = (
    "A gap is the group's share approved less that of its reference group, so below 0 is against "
    "the group. The score's gap and what the knock-outs add make the whole gap."
)
_PARTS = (
    "A knock-out turns alone those who would be approved without it. Someone whom the score would "
    "approve and several knock-outs refuse is shared equally among their parts."
)
_UNKNOWN = (
    " A dash is a figure that cannot be given, as where a knock-out refuses people who have no "
    "score or, in a report, only a few people."
)


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = knockouts(evidence)
    assert table is not None
    yield from estimate_notes(evidence)
    # In words, a level is in double quotes, by which a report finds a rare one.
    words = {
        c: condition_in_words(parse_condition(c), evidence.codebook) for c in table["condition"]
    }
    table = table.assign(condition=table["condition"].map(words))
    others = table[~table["is_reference"]]
    each = dict(iter(others.groupby(_GROUP, sort=False)))
    order = impact(evidence).sort_values(["small", "impact_ratio"], kind="stable")
    options = {
        f"{evidence.label(name)}: {group}": each[name, group]
        for name, group in zip(order["attribute"], order["group"], strict=True)
        if (name, group) in each and each[name, group]["contribution"].notna().any()
    }
    if options:
        yield Choice({"Knock-outs in the gap of": options}, partial(_one_group, evidence))
    rules = table[["knockout", "condition", "reason"]].drop_duplicates("knockout")
    yield Table("The knock-outs", rules, name="knockout-rules", headings=_HEADINGS)
    unknown = _UNKNOWN if table["contribution"].hasnans else ""
    show = partial(Table, headings=_HEADINGS, blank="-")
    if len(others):
        totals = labeled(_totals(others), evidence.label)
        yield show("With and without knock-outs", totals, note=_GAPS + unknown, name="score-gaps")
    figures = ["refused", "turned_alone", "contribution", "gap_without", "impact_ratio_without"]
    shown = labeled(table, evidence.label)[[*_GROUP, "knockout", *figures]]
    shown["group"] += table["is_reference"].map({True: " (reference)", False: ""})
    yield show("What each knock-out adds", shown, table, _PARTS + unknown, name="knockouts")


def _totals(table: pd.DataFrame) -> pd.DataFrame:
    """One row a group, with all the knock-outs together."""
    figures = ["gap_by_score", "gap", "impact_ratio_by_score", "impact_ratio"]
    totals = table.groupby(_GROUP, sort=False)[figures].first().reset_index()
    totals.insert(3, "added", totals["gap"] - totals["gap_by_score"])
    return totals


def _one_group(evidence: Evidence, rows: pd.DataFrame) -> Iterator[Block]:
    whole, known = _totals(rows).iloc[0], rows.dropna(subset="contribution")
    largest = known.loc[known["contribution"].abs().idxmax()]
    said = (
        f'By {evidence.label(whole["attribute"])}, the gap in approval between "{whole["group"]}" '
        f'and "{references(evidence)[whole["attribute"]]}" is {_points(whole["gap"])}.'
    )
    parts = {f"Knock-out {row.knockout}": row.contribution for row in known.itertuples()}
    if pd.notna(whole["added"]):
        said += (
            f" The score alone gives {_points(whole['gap_by_score'])}, and the knock-outs add "
            f"{_points(whole['added'])}."
        )
        parts = {"The score": whole["gap_by_score"]} | parts
    if len(known) > 1 and largest["contribution"]:
        said += (
            f" The largest part is that of knock-out {largest['knockout']}, where "
            f"{largest['condition']}, at {_points(largest['contribution'])}."
        )
    yield said
    bars = Bars([*parts], [*parts.values()], Axis("Part of the gap in approval", "+.1%"))
    yield charts.bars(f'What makes the gap of "{whole["group"]}"', bars)


def _points(share: float) -> str:
    return f"{100 * share:+.1f} points"


SECTION = AuditSection(
    "Drivers", 17, _blocks, [knockouts], lambda evidence: evidence.knocked_out is not None
)
