"""How the model treats people: the audit, and the recourse that it leaves them."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from fairexplain.api.cohorts.cohort import notes_on
from fairexplain.exports.document import Block, Figure, Points, Table, with_interval
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.wording import LABELS
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.groups import FATES
from fairexplain.recourse.cohorts.results import EVERYONE, Results

_GROUP = ["attribute", "group"]
_RATES = ["selection_rate", "impact_ratio", "false_positive_rate", "false_negative_rate", "auc"]
_MORE_IN_CSV = "Intersections of groups are in the CSV."


def headline_figures(found: Audit) -> pd.Series:
    """Each figure of the audit's summary as text, with its interval."""
    said = {name: with_interval(*figure) for name, figure in found.summary.iterrows()}
    certain = [name for name in said if found.by_construction and name.endswith("consistency")]
    return pd.Series(said | dict.fromkeys(certain, "100% by construction"))


def audit(found: Audit, rows: str) -> Iterator[Block]:
    yield f"On {len(found.frame):,} {rows}, by {' and '.join(map(str, found.sensitive))}."
    if found.notes:
        yield Points(found.notes)
    summary = found.summary
    shown = {
        "measure": summary.index.map(LABELS),
        "value, with its 95% interval": headline_figures(found).to_numpy(),
    }
    note = "A gap is the widest difference between two groups, or intersections of groups."
    yield Table("Headline figures", pd.DataFrame(shown), summary, note)
    if found.matrix is not None:
        cells = pd.DataFrame([{LABELS[name]: f"{s:.1%}" for name, s in found.matrix.items()}])
        note = "Consistent here means that no variant of a person changes their decision."
        yield Table("People by correctness and consistency", cells, note=note)
    if found.attributes is not None:
        shown = found.attributes.drop(columns="by_construction")
        yield Table("Consistency by attribute", shown, found.attributes)
    groups = found.groups[found.groups["attribute"].isin(found.sensitive)]
    note = "The impact ratio is a group's selection rate over the highest of a large group."
    note += f" {_MORE_IN_CSV}" if len(groups) < len(found.groups) else ""
    yield Table("Groups", groups.filter([*_GROUP, "people", "small", *_RATES]), found.groups, note)
    yield Table("Gaps between groups", found.gaps)
    strongest = found.proxies.groupby("attribute").head(4).sort_values("attribute", kind="stable")
    yield Table(
        "Proxies",
        strongest.fillna({"column": "All other inputs together"}),
        found.proxies,
        "How well the model's other inputs give the attribute away: 0 is a guess, and 1 is always.",
    )


def recourse(results: Results, asked: str) -> Iterator[Block]:
    yield asked
    yield wording.headline(results)
    if not results.summary["refused"]:
        return
    yield Points([*wording.conclusions(results), *notes_on(results)])
    everyone = pd.DataFrame([{**dict.fromkeys(_GROUP, EVERYONE), **results.summary}])
    whole = pd.concat([everyone, results.groups] if len(results.groups) else [everyone])
    attributes = [EVERYONE, *results.labels]
    groups = whole[whole["attribute"].isin(attributes) & (whole["refused"] > 0)]
    groups = groups.reset_index(drop=True)
    groups.loc[0, "attribute"] = ""
    labels = {fate: wording.LABELS[fate] for fate in FATES}
    yield Figure(
        "Who has a way out", "fates", {"groups": groups.to_dict("records"), "labels": labels}
    )
    shares = {
        fate: list(map(with_interval, *(groups[fate + end] for end in ("", "_low", "_high"))))
        for fate in FATES
    }
    more = _MORE_IN_CSV if len(attributes) > 2 else ""
    shown = groups[[*_GROUP, "refused"]].assign(**shares)
    yield Table("Shares of the refused, with 95% intervals", shown, whole, more)
    if results.summary["way_out"]:
        effort = groups[[*_GROUP, "effort_q1", "effort_median", "effort_q3", "effort_p95"]].dropna()
        yield Table("The least effort", effort, whole, wording.MEANINGS["effort_median"])
    gaps = results.gaps
    if not results.summary["unknown"]:  # the other shares then say no more than this one
        gaps = gaps[~gaps["measure"].isin(["way_out", "unknown"])]
    if len(shown := gaps[gaps["attribute"].isin(attributes) | gaps["clear"]]):
        yield Table("Gaps in recourse", wording.gaps_in_words(shown), results.gaps)
    if results.summary["way_out"]:
        yield from _what_helps(results, groups)


def _what_helps(results: Results, groups: pd.DataFrame) -> Iterator[Block]:
    for title, table, note in (
        ("The actions that help the most people", results.actions, wording.MEANINGS["helped"]),
        ("The variables that open a way", results.openers, "Shares of the refused."),
    ):
        if len(shown := table[table["attribute"] == EVERYONE].drop(columns=_GROUP)):
            yield Table(title, shown, table, f"{note} Each group's own are in the CSV.")
    if measured := [n for n in ("holds_variants", "holds_models") if groups[n].notna().any()]:
        note = "The share of a person's options that still work, averaged over people."
        yield Table("Does the advice hold?", groups[[*_GROUP, *measured]].dropna(), note=note)
