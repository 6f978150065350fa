"""A study's insights as sections: what each trial tried, what mattered, and whether to go on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import pandas as pd

from fairexplain.plots.growth import growth_chart
from fairexplain.plots.landscape import landscape_chart
from fairexplain.plots.parallel import parallel_chart
from fairexplain.plots.ranking import ranking_chart
from fairexplain.present.blocks import Block, Chart, Choice, Facts, Row, Section, Table
from fairexplain.present.study import MODEL_LABELS
from fairexplain.present.terms import HEADINGS, Heading
from fairexplain.search.insights.importance import LEAST_TO_RANK, WEAKLY_EXPLAINED
from fairexplain.search.insights.insights import Insights
from fairexplain.search.insights.landscape import LEAST_TO_MAP, landscape
from fairexplain.search.spec import LOSSES


def sections(insights: Callable[[], Insights]) -> list[Section]:
    """The sections on a study's trials, which are read only once a section is shown."""

    def shown(blocks: Callable[[Insights], Iterable[Block]]) -> Iterable[Block]:
        found = insights()
        if not found.models:
            return ["No trial has given a model yet."]
        return blocks(found)

    def by_model(
        blocks: Callable[[Insights, str], Iterator[Block]], found: Insights
    ) -> list[Block]:
        models = {MODEL_LABELS[model]: model for model in found.models}
        return [Choice({"Model": models}, partial(blocks, found))]

    each = {"Trials": _trials, "What mattered": _importance, "Landscape": _landscape}
    return [
        *(
            Section(title, partial(shown, partial(by_model, blocks)))
            for title, blocks in each.items()
        ),
        Section("Search on?", partial(shown, _growth)),
    ]


def comparison_table(
    knees: pd.DataFrame, names: Mapping[str, str], varied: Mapping[str, str]
) -> Table:
    """Show the ``knees`` of several studies, as ``compare_studies`` gives them.

    By each study's id, ``names`` has its label and ``varied`` those of the columns that it varies.
    """
    knees = knees.assign(study=knees["id"].map(names))
    second = [] if (knees["objective"] == "Consistency").all() else ["objective", "fairness"]
    hidden = {"id", "candidate", "accuracy", "objective", "fairness"} - {*second}
    shown = knees.assign(varied=knees["id"].map(varied)).drop(columns=list(hidden))
    headings = {"objective": Heading("Second objective"), "fairness": Heading("Its score", ".2%")}
    return Table(
        "Each model's knee",
        shown[sorted(shown, key=lambda name: name in ("varied", "space"))],
        knees,
        "On each study's own validation rows. Studies with other data or another seed are scored "
        "on other people, so a difference within a standard error or two is noise.",
        name="knees",
        headings=HEADINGS | headings,
    )


def _trials(insights: Insights, model: str) -> Iterator[Block]:
    tried = insights.tried(model)
    unblended = " with no blend, since a blend would hide what the hyperparameters do"
    yield Chart(
        "",
        partial(parallel_chart, tried, model),
        "Each trial's hyperparameters and scores",
        "Each line is a trial: one fit, with one set of hyperparameters. It is scored by its most "
        f"accurate candidate{unblended if insights.spec.blend else ''}. It is bold if any of its "
        "candidates is on this model's front.",
        csv=(tried.table, "trials"),
    )


def _importance(insights: Insights, model: str) -> Iterator[Block]:
    if len(insights.tried(model)) < LEAST_TO_RANK:
        yield f"This needs at least {LEAST_TO_RANK} finished trials of this model."
        return
    table = insights.importance(model)

    def cell(objective: str) -> Block:
        rows = table[table["objective"] == objective]
        if rows.empty:
            return Facts({objective: "Every trial scored the same."})
        shares = rows.set_index("hyperparameter")["importance"]
        explained = rows["explained"].iloc[0]
        doubt = ", so this order is mostly noise" if explained < WEAKLY_EXPLAINED else ""
        return Chart(
            objective,
            partial(ranking_chart, shares, title="Share of the effect", number_format=".0%"),
            f"Each hyperparameter's effect on {objective}",
            f"Together they predict {explained:.0%} of its variation{doubt}.",
            csv=(rows, f"importance {objective}"),
        )

    yield Row([[cell(objective)] for objective in insights.tried(model).scores])


def _landscape(insights: Insights, model: str) -> Iterator[Block]:
    if len(insights.tried(model)) < LEAST_TO_MAP:
        yield f"A landscape needs at least {LEAST_TO_MAP} finished trials of this model."
        return
    mapped, cells = insights.map(model), list[list[Block]]()
    for loss, metric in zip(LOSSES, insights.spec.objectives.values(), strict=False):
        label = f"1 minus {metric.noun}" if metric.higher_is_better else metric.label
        draw = partial(landscape_chart, mapped, landscape(mapped, loss), loss, label)
        alt = f"{label} over a map of the tried hyperparameters"
        cells.append([Chart(label, draw, alt, csv=None if cells else (mapped, "map"))])
    yield Row(cells)
    yield (
        "Trials with like hyperparameters lie close together (multidimensional scaling), and the "
        "directions mean nothing. Lighter is better. Between the trials, the color is a guess."
    )


def _growth(insights: Insights) -> Iterator[Block]:
    yield insights.advice
    yield Chart(
        "",
        partial(growth_chart, insights.growth),
        "Hypervolume over the study's running time",
        "Hypervolume is the space under the front, from 0 for a guess to 1 for a model that is "
        "perfect on every objective. A curve that has gone flat has little more to give.",
        csv=(insights.growth, "hypervolume"),
    )
