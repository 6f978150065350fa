"""A search for alternatives in words and tables. Each comparison carries the champion's caution."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd

from fairexplain.fairness.estimated import ASSUMES
from fairexplain.metrics import METRICS
from fairexplain.models.families.family import Params
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present.blocks import Block, Chart, Figures, KeyFigure, Notes, Status, Table
from fairexplain.present.challenger import differences_table
from fairexplain.present.charts import MOST_ON_FRONT, sample_evenly, static_front
from fairexplain.present.study import looks_table
from fairexplain.present.terms import HEADINGS, TERMS, Heading
from fairexplain.search.alternatives.confirmation import confirmation, confirmation_in_words
from fairexplain.search.alternatives.finding import Finding
from fairexplain.search.alternatives.levers import HYPERPARAMETERS, LANES
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.alternatives.tilting import Group
from fairexplain.search.spec import LOCKOUT_SCORES

_RATIO = METRICS["impact_ratio"]
_HEADINGS = HEADINGS | {
    "impact_ratio": Heading(_RATIO.label, _RATIO.format, _RATIO.definition),
    "approval_rate": Heading("Approval rate", ".1%", TERMS["selection_rate"]),
    "trained_with_sensitive": Heading("Attribute used in training", "", TERMS["tilt"]),
    "dropped": Heading("Dropped columns"),
    "within_tolerance": Heading("Within tolerance"),
    "knee": Heading("Recommended"),
}
_COMPARED = ("impact_ratio", "auc", "balanced_accuracy", "approval_rate")


def verdict(found: Finding, *, is_running: bool = False, is_brief: bool = False) -> Status:
    """The finding under a badge, which follows the test rows once they have been looked at."""
    words = found.summary if is_brief else found.words
    if found.confirmed is not None:
        if found.confirmed:
            return Status("Gain confirmed", words, "good")
        return Status("Not confirmed", words, "doubtful")
    so_far = " so far" if is_running else ""
    tone: Literal["partial", "doubtful"] = "partial" if found.status == "found" else "doubtful"
    return Status(f"{found.status.capitalize()}{so_far}", words, tone)


def overview(
    found: Finding,
    candidates: pd.DataFrame,
    champion: pd.Series,
    spec: AlternativesSpec,
    marked: int | None = None,
) -> Iterator[Block]:
    """The verdict, the chart and the front of a search for alternatives.

    ``marked`` is a candidate to show besides the front and the recommended one.
    """
    yield verdict(found)
    front = candidates[candidates["on_front"]].sort_values("auc").index
    square = found.candidate if marked is None else marked
    standing = {spec.champion.label: champion[["auc", "impact_ratio"]].tolist()}
    yield Chart(
        "Candidates and the champion, on validation rows",
        partial(alternatives_chart, candidates, champion, spec, marked),
        "The candidates and the champion, by AUC and lowest impact ratio",
        "Large dots are the front"
        + ("." if square is None else f", and the square is candidate {square}.")
        + f" {spec.champion.caution}",
        static=static_front(candidates[spec.axes], front, square, spec.metrics, standing),
    )
    yield front_table(candidates, champion, spec, marked, MOST_ON_FRONT)


def front_table(
    candidates: pd.DataFrame,
    champion: pd.Series,
    spec: AlternativesSpec,
    marked: int | None = None,
    most: int | None = None,
    label: Callable[[str], str] = str,
) -> Table:
    """The champion, then each lane's front: the untilted one matters even where it is behind."""
    fronts = candidates[candidates["on_model_front"]].sort_values("auc").groupby("model").groups
    shares = [sample_evenly(rows, most or len(rows)) for rows in fronts.values()]
    listed = [number for rows in shares for number in rows]
    is_listed = candidates["candidate"].isin([*listed, marked]) | candidates["knee"]
    rows = candidates[is_listed].sort_values(["model", "auc"], ascending=[True, False])
    names = [f"{n}, recommended" if best else str(n) for n, best in rows["knee"].items()]
    dropped = [", ".join(map(label, columns)) for columns in rows["dropped"]]
    rows = rows.assign(candidate=names, dropped=dropped)
    first = pd.DataFrame([{"candidate": spec.champion.label, **champion}])
    lockouts = LOCKOUT_SCORES if spec.recourse else ()
    columns = ["candidate", *_COMPARED, *lockouts, "trained_with_sensitive", "dropped"]
    shown = pd.concat([first, rows.astype({"trained_with_sensitive": object})])[columns]
    sample = "" if len(listed) == candidates["on_model_front"].sum() else "This is an even sample. "
    return Table(
        "The fronts, with and without tilting",
        shown.reset_index(drop=True),
        candidates.assign(dropped=candidates["dropped"].map(", ".join)),
        f"On validation rows. {sample}{spec.champion.caution}",
        name="alternatives",
        button="Download every candidate",
        headings=_HEADINGS,
    )


def figures(row: pd.Series, champion: pd.Series, spec: AlternativesSpec) -> Figures:
    names = [*_COMPARED, *(["locked_out"] if spec.recourse else [])]
    items = [
        KeyFigure(h.label, h.text(row[name]), f"champion {h.text(champion[name])}", h.meaning)
        for name, h in ((name, _HEADINGS[name]) for name in names)
    ]
    return Figures("Scores", items, note=f"On validation rows. {spec.champion.caution}")


def groups_table(
    rates: pd.DataFrame, spec: AlternativesSpec, label: Callable[[str], str] = str
) -> Table:
    """The champion's approval ``rates`` by group, as a table."""
    headings = _HEADINGS | {"impact_ratio": Heading("Impact ratio", ".3f")}
    note = f"On validation rows. {_groups_note(rates, spec, label)}"
    shown = rates.assign(attribute=rates["attribute"].map(label))
    return Table("The champion, by group", shown, rates, note, headings=headings)


def recipe(
    row: pd.Series,
    params: Params,
    tilts: Mapping[Group, float],
    constraints: Mapping[str, int],
    rule: str,
    spec: AlternativesSpec,
    label: Callable[[str], str],
) -> Iterator[Block]:
    yield Notes([training_note(row)])
    columns = spec.columns_of(params)
    rows: list[tuple[str, object]] = [
        ("Model", f"{LANES[row['model']]} (LightGBM)"),
        ("Decision", rule),
        ("Columns read", ", ".join(map(label, columns))),
        ("Columns dropped", ", ".join(map(label, row["dropped"])) or "None"),
        *(
            (f'Tilt toward {label(name)}: "{group}"', weight)
            for (name, group), weight in tilts.items()
        ),
    ]
    for way, words in (
        (1, "Fitted to be never worse with more"),
        (-1, "Fitted to be never better with more"),
    ):
        if constrained := [name for name in columns if constraints.get(name) == way]:
            rows.append((words, ", ".join(map(label, constrained))))
    rows += [(each.label, params[name]) for name, each in HYPERPARAMETERS.items()]
    shown = pd.DataFrame(rows, columns=["Setting", "Value"], dtype=object).astype(str)
    yield Table("How it was made", shown)


def training_note(row: pd.Series) -> str:
    blind = "It reads no sensitive column"
    if row["reads_sensitive"]:
        blind = "A knock-out reads a sensitive column. The score reads none"
    if row["trained_with_sensitive"]:
        return f"{blind}, but one was used in its training. {TERMS['tilt']}"
    return f"{blind}, and none was used in its training."


def confirmed(
    recorded: pd.Series,
    before: pd.DataFrame,
    after: pd.DataFrame,
    looks: pd.DataFrame,
    spec: AlternativesSpec,
    label: Callable[[str], str],
) -> Iterator[Block]:
    """A candidate beside the champion on the test rows.

    ``recorded`` is the look at them. ``before`` and ``after`` are both models' rates by group.
    """
    table = confirmation(recorded)
    yield confirmation_in_words(recorded, spec.champion)
    note = "The intervals are paired: both models decide about the same test people."
    names = spec.champion.label, "Candidate"
    yield differences_table("Beside the champion on test rows", table, names, note)
    both = before.merge(after, on=["attribute", "group", "people"], suffixes=("_champion", ""))
    headings = _HEADINGS | {
        "approval_rate_champion": Heading("Champion approves", ".1%"),
        "impact_ratio_champion": Heading("Champion's ratio", ".3f"),
        "approval_rate": Heading("Candidate approves", ".1%"),
        "impact_ratio": Heading("Candidate's ratio", ".3f"),
    }
    shown, note = (
        both.assign(attribute=both["attribute"].map(label)),
        _groups_note(both, spec, label),
    )
    yield Table("By group on test rows", shown, both, note, headings=headings)
    yield replace(looks_table(looks, spec), headings=_HEADINGS)


def _groups_note(rates: pd.DataFrame, spec: AlternativesSpec, label: Callable[[str], str]) -> str:
    bases = [f'"{group}" in {label(name)}' for name, group in spec.reference.items()]
    if len(bases) < len(spec.sensitive):
        bases.append("the highest rate elsewhere" if bases else "the highest rate")
    note = f"Ratios are to {', and to '.join(bases)}."
    if rates["impact_ratio"].hasnans:
        note += " A group with no ratio is too small to judge."
    if estimated := " and ".join(map(label, spec.champion.estimated)):
        note += f" The groups of {estimated} are estimated. {ASSUMES}"
    return note
