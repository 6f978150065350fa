"""A cohort's sections: who has a way out, what helps, and whether the advice holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.estimated import method_in_words
from fairexplain.plots.cohort import effort_chart, feasibility_chart, score_chart
from fairexplain.present.answer import status_label
from fairexplain.present.blocks import (
    Block,
    Chart,
    Choice,
    Figures,
    KeyFigure,
    Notes,
    Points,
    Row,
    Section,
    Table,
    mapped,
)
from fairexplain.present.csv import with_named_rows
from fairexplain.present.tables import group_headings, labeled
from fairexplain.present.terms import HEADINGS, Heading
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.groups import FEASIBILITY, FEWEST_COMPARED
from fairexplain.recourse.cohorts.results import EVERYONE, Results
from fairexplain.recourse.sentences import joined

_FORMATS = (
    dict.fromkeys(wording.SHARES, ".1%")
    | dict.fromkeys(wording.EFFORTS, ".3g")
    | {"way_out_ratio": ".2f", "effort_smd": ".2f"}
)
_HEADINGS = {
    name: Heading(
        label, _FORMATS.get(name, ""), wording.MEANINGS.get(name), name.endswith("p_value")
    )
    for name, label in wording.LABELS.items()
}
#: A page lists no more of the refused than this. The download has everyone.
_MOST_LISTED = 20_000
_GROUP = ["attribute", "group"]
_TRIED_AGAIN = {
    "holds_variants": "with the sensitive values changed",
    "holds_models": "under the other models",
}
_Table = partial(Table, headings=_HEADINGS)


def sections(results: Results) -> list[Section]:
    """A cohort's sections, the headline first. None of them holds a person's row."""
    parts = {"Groups": _groups, "What helps": _what_helps, "Does the advice hold?": _holding}
    parts = {"Headline": _headline, **(parts if results.summary["refused"] else {})}
    return [Section(title, partial(_shown, blocks, results)) for title, blocks in parts.items()]


def people_chart(results: Results) -> Iterator[Block]:
    refused, request = results.refused, results.request
    if refused["score"].notna().any():
        is_share = request.tolerance is None and not isinstance(request.desired, tuple)
        title = "Score against the number of options"
        yield Chart(title, partial(score_chart, refused, is_share=is_share), title)


def people_table(results: Results) -> Table:
    people = with_named_rows(results.people, "person")
    refused = people[results.is_refused][:_MOST_LISTED]
    groups = group_headings(results.labels, results.label)
    proved, bound = refused["least_proved"], refused["least_bound"]
    shown = refused.assign(
        status=[*map(status_label, refused["status"], proved)],
        # Rounded down, and only where it says more than the status and the effort do.
        least_bound=(np.floor(1000 * bound) / 1000).where(
            ~proved & bound.between(0.001, np.inf, "left")
        ),
    )
    first = [*groups, "status", "options", "least_effort", "least_bound"]
    rest = shown.columns.drop([*first, "least_proved", "advice"])
    shown = shown[[*first, *rest, "advice"]]  # the widest goes last
    shown = shown.mask(shown.eq("")).dropna(axis=1, how="all")
    note = _upper_bounds(results)
    found = {"least_effort": Heading("Least effort found", ".3g")} if note else {}
    if len(refused) < len(results.refused):
        note = f"These are the first {len(refused):,} of {len(results.refused):,}. {note}".rstrip()
    named = partial(Table, name="recourse-people", button="Download everyone")
    return named("The refused", shown, people, note, headings=_HEADINGS | groups | found)


def comparison_table(models: pd.DataFrame) -> Table:
    """``Comparison.models`` as text, with one column a model and one row a measure."""
    headings, rows, unproved = HEADINGS | _HEADINGS, {}, models["least_unproved"].any()
    for name in models.columns.intersection(list(headings), sort=False).drop("model"):
        if unproved if name == "least_unproved" else models[name].notna().any():
            rows[headings[name].label] = _cells(models, name, headings[name])
    shown = pd.DataFrame(rows, index=models["model"].tolist()).T.rename_axis("Measure")
    note = (
        "On validation rows, because nothing is chosen on test rows. A gap is the widest between "
        "two groups, with its 95% interval. Each candidate refuses different people."
    )
    note += " An effort that is not proved to be the least is an upper bound." if unproved else ""
    title = "Candidates compared on validation rows"
    return Table(title, shown, models, note, name="candidates-compared", headings={})


def _shown(blocks: Callable[[Results], Iterable[Block]], results: Results) -> Iterator[Block]:
    """Build a section's blocks under the user's labels, and mark each title of a sample as one."""

    def worded(block: Block) -> Block:
        if isinstance(block, Table):
            wide = None if block.wide is None else labeled(block.wide, results.label)
            block = replace(
                block, shown=labeled(block.shown, results.label), wide=wide, whole=block.csv
            )
        if results.sampled_from and isinstance(block, Table | Chart | Figures):
            return replace(block, title=f"{block.title} (a sample of {len(results.labels):,})")
        return block

    return mapped(worded, blocks(results))


def _headline(results: Results) -> Iterator[Block]:
    summary = results.summary
    yield wording.headline(results)
    if not summary["refused"]:
        yield Notes(wording.notes(results))
        return
    done, so_far = len(results.examined), " so far" if results.pending else ""
    figures = [_figure(summary, "refused", f"of {done:,} people{so_far}")]
    figures += [
        _figure(summary, kind, _span(summary, kind, f"{kind}_low", f"{kind}_high"))
        for kind in FEASIBILITY
    ]
    if pd.notna(summary["effort_median"]):
        middle = f"half need {_span(summary, 'effort_median', 'effort_q1', 'effort_q3')}"
        if unproved := summary["least_unproved"]:
            middle += f"; {unproved:,} unproved"
        figures.append(_figure(summary, "effort_median", middle))
    yield Figures(
        "The refused and their ways out",
        figures,
        note="Shares are of the refused, with 95% intervals.",
    )
    is_flagged = results.gaps["clear"][results.gaps["measure"] != "unknown"].any()
    conclusions = wording.conclusions(results)
    yield Notes(conclusions, warnings=True) if is_flagged else Points(conclusions)
    if cautions := wording.cautions(results):
        yield Notes([" ".join(cautions)])
    yield Notes(wording.small_print(results), label="About these figures")


def _groups(results: Results) -> Iterator[Block]:
    whole = _with_everyone(results)
    refused = whole[whole["refused"] > 0]
    on_paper = refused["attribute"].isin(["", *results.attributes])
    with_a_gap = results.gaps["attribute"][results.gaps["clear"]]  # the page opens on one of them
    if attributes := {results.label(n): n for n in (*with_a_gap, *results.groups["attribute"])}:
        yield Choice(
            {"Groups by": attributes},
            partial(_charts, refused, labeled(refused[on_paper], results.label)),
            controls_last=True,
        )
    else:
        yield "There is no sensitive attribute, so no groups are compared."
    if results.policy.estimated:
        yield method_in_words(results.policy.estimated, results.codebook)
    kinds = [kind for kind in FEASIBILITY if kind != "unknown" or results.summary["unknown"]]
    shares = refused[[*_GROUP, "refused"]].assign(
        **{kind: _cells(refused, kind, _HEADINGS[kind]) for kind in kinds}
    )
    more = "" if on_paper.all() else "The CSV has the intersections too."
    title = "Shares of the refused, with 95% intervals"
    yield _Table(
        title,
        shares[on_paper],
        whole,
        more,
        wide=shares,
        name="recourse-groups",
        button="Download the groups",
    )
    if pd.notna(results.summary["effort_median"]):
        columns = [*_GROUP, "effort_q1", "effort_median", "effort_q3", "effort_p95", "effort_mean"]
        columns += ["least_unproved"] if results.summary["least_unproved"] else []
        effort = refused.loc[on_paper, columns].dropna(subset="effort_mean")
        note = f"{wording.MEANINGS['effort_median']} {_upper_bounds(results)}".rstrip()
        yield _Table("The least effort", effort, whole, note, blank="-")
    alone = refused[refused["attribute"].isin(results.attributes)]
    if results.summary["way_out"] and len(alone):
        tests = alone.filter(regex="^(attribute|group)$|_(reference|ratio|smd|p_value)$")
        note = (
            "Against the reference group or, with none stated, whichever fares best. Fisher's and "
            "Welch's tests are adjusted by Holm's method."
        )
        if results.policy.estimated:
            note += " An estimated group has Wald's tests."
        yield _Table("Tests of recourse", tests, note=note, name="recourse-tests", blank="-")
    gaps = results.gaps
    if not results.summary["unknown"]:  # the other shares then say no more than this one
        gaps = gaps[~gaps["measure"].isin(["way_out", "unknown"])]
    shown = gaps[gaps["attribute"].isin(results.attributes) | gaps["clear"]]
    if len(shown):
        shown, wide = (wording.gaps_in_words(labeled(t, results.label)) for t in (shown, gaps))
        note = (
            f"A gap leaves out groups of under {FEWEST_COMPARED} people to compare, and those "
            f"under {SMALL_GROUP} if two larger ones remain. {_upper_bounds(results)}"
        ).rstrip()
        yield _Table("Gaps in recourse", shown, results.gaps, note, wide=wide, name="recourse-gaps")


def _charts(groups: pd.DataFrame, on_paper: pd.DataFrame, attribute: str) -> Iterator[Block]:
    rows = groups[groups["attribute"] == attribute]
    labels = {kind: wording.LABELS[kind] for kind in FEASIBILITY}
    feasibility = Chart(
        "Who has a way out",
        partial(feasibility_chart, rows),
        "Each group's shares with a way out, with none, and unknown",
        static=("feasibility", {"groups": on_paper.to_dict("records"), "labels": labels}),
    )
    effort = Chart(
        "The least effort, for those who do",
        partial(effort_chart, rows),
        "The distribution of the least effort in each group",
        "Boxes span the middle half of a group, and whiskers its 5th to its 95th percentile. "
        f"{wording.upper_bounds(rows['least_unproved'].sum())}".rstrip(),
    )
    yield (
        feasibility
        if "estimated" in rows and rows["estimated"].any()
        else Row([[feasibility], [effort]])
    )


def _what_helps(results: Results) -> Iterator[Block]:
    def among(group: list[Any]) -> Iterator[Block]:
        groups = results.groups
        own = groups["least_unproved"][(groups[_GROUP] == group).all(axis=1)]
        unproved = own.sum() if len(own) else results.summary["least_unproved"]
        helped = f"{wording.MEANINGS['helped']} {wording.upper_bounds(unproved)}".rstrip()
        for title, name, note in (
            ("The actions that help the most people", "actions", helped),
            ("The variables that open a way", "openers", "Shares of the refused."),
        ):
            table = getattr(results, name)
            shown = table[(table[_GROUP] == group).all(axis=1)].drop(columns=_GROUP)
            if len(shown):
                note += " The CSV has every group's own."
                yield _Table(title, shown, table, note, name=f"recourse-{name}")

    if not results.summary["way_out"]:
        yield "No option was found for anyone, so there is nothing that helps."
        return
    everyone, *groups = results.openers[_GROUP].drop_duplicates().to_numpy().tolist()
    options = {
        EVERYONE: everyone,
        **{f"{results.label(group[0])}: {group[1]}": group for group in groups},
    }
    yield Choice({"Among": options}, among)


def _holding(results: Results) -> Iterator[Block]:
    measured = [n for n in ("holds_variants", "holds_models") if pd.notna(results.summary[n])]
    if not measured:
        yield "Whether advice holds needs options, and a sensitive attribute or other models."
        return
    table = _with_everyone(results)[[*_GROUP, "refused", *measured]].dropna()
    if (results.summary[measured] == 1).all():
        tried = joined([_TRIED_AGAIN[name] for name in measured])
        yield f"Every option that was tried again still works {tried}."
        return
    shown = table[table["attribute"].isin(["", *results.attributes])]
    note = "The share of a person's options that still work, averaged over people."
    yield _Table("Does the advice hold?", shown, table, note, wide=table, name="advice-holds")


def _upper_bounds(results: Results) -> str:
    return wording.upper_bounds(results.summary["least_unproved"])


def _with_everyone(results: Results) -> pd.DataFrame:
    everyone = pd.DataFrame([{"attribute": "", "group": EVERYONE, **results.summary}])
    everyone = everyone.drop(columns="referred")
    return pd.concat(
        [everyone, results.groups] if len(results.groups) else [everyone], ignore_index=True
    )


def _cells(table: pd.DataFrame, name: str, heading: Heading) -> list[str]:
    """A column as text, with its interval if the table has one."""
    rows = table.filter([name, f"{name}_low", f"{name}_high"]).astype(object).to_numpy()
    write = heading.with_interval if f"{name}_low" in table else heading.text
    return ["" if pd.isna(row[0]) else write(*row) for row in rows]


def _figure(summary: pd.Series, name: str, detail: str) -> KeyFigure:
    heading = _HEADINGS[name]
    return KeyFigure(heading.label, heading.text(summary[name]), detail, heading.meaning)


def _span(summary: pd.Series, like: str, *ends: str) -> str:
    return " to ".join(_HEADINGS[like].text(summary[end]) for end in ends)
