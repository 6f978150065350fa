"""A study's front and its candidates, in words and tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.families.family import Choice
from fairexplain.present.blocks import Block, Figures, KeyFigure, Table
from fairexplain.present.terms import HEADINGS
from fairexplain.search.kinds import MODEL_LABELS
from fairexplain.search.ranking import recommended
from fairexplain.search.spec import Spec

#: With fewer, the optimizer has not left its initial design.
_FEW_TRIALS = 5


def candidate_labels(candidates: pd.DataFrame) -> dict[int, str]:
    return {n: f"{MODEL_LABELS[model]}, candidate {n}" for n, model in candidates["model"].items()}


def models_in_words(spec: Spec) -> str:
    return " + ".join(MODEL_LABELS[model] for model in spec.models)


def budget_in_words(spec: Spec) -> str:
    trials = {spec.trials_of(model) for model in spec.models}
    counts = sorted(count for count in trials if count)
    limits = []
    if counts:
        noun = "trial" if counts == [1] else "trials"
        limits.append(f"{' or '.join(map(str, counts))} {noun} for each model")
    if spec.seconds:
        limits.append(f"{spec.seconds:.0f} s")
    return " or ".join(limits)


def lifted_budget(spec: Spec, added: str) -> list[str]:
    """A warning if adding "trials" or "seconds" lifts a limit on the other."""
    if added == "trials":
        limit, until = spec.changed(trials=None, trials_by_model=None), "trials are done"
    else:
        limit, until = spec.changed(seconds=None), "time is spent"
    words = budget_in_words(limit)
    if not words:
        return []
    return [f"This lifts the limit of {words}. The search runs until the {until}."]


def traits_of(spec: Spec) -> list[str]:
    """What may set a study apart from another of its name, the most telling first."""
    split = spec.split_time or spec.split_group
    return [
        f"for {spec.metrics[1].noun}",
        f"swapping {' and '.join(spec.proxy)}" if spec.proxy else "",
        f"{spec.space} space",
        models_in_words(spec),
        f"seed {spec.seed}",
        budget_in_words(spec),
        "with blends" if spec.blend else "no blends",
        f"{spec.folds} folds" if spec.folds else "",
        f"split by {split}" if split else "",
    ]


def few_trials(candidates: pd.DataFrame, spec: Spec) -> list[str]:
    """A warning if a model has no result, or a time budget has starved it."""
    models = candidates.drop_duplicates("trial")["model"]
    counts = models.value_counts().reindex(spec.models, fill_value=0)
    few = counts[counts < (1 if spec.seconds is None else _FEW_TRIALS)]
    return [
        f"{MODEL_LABELS[model]} has {count} of the {len(models):,} finished trials, which is too "
        "few to judge it by. Add trials for each model, under Studies."
        for model, count in few.items()
    ]


def purpose_of(spec: Spec | None) -> str:
    second = "fairness" if spec is None else spec.metrics[1].noun
    return f"Choose a model on two objectives: balanced accuracy, and {second}."


def in_a_sentence(candidate: pd.Series, spec: Spec) -> str:
    """The finding of a search: ``candidate`` is its knee."""
    first, second = (f"{m.noun} {HEADINGS[m.name].text(candidate[m.name])}" for m in spec.metrics)
    name = candidate_labels(pd.DataFrame([candidate]))[candidate.name]
    return f"{name}, is the recommended compromise, with {first} and {second}."


def overview(candidates: pd.DataFrame, spec: Spec) -> Iterator[Block]:
    if candidates.empty:
        yield "No trial has given a model."
        return
    front = candidates[candidates["on_front"]].sort_values(spec.axes[0])
    shown = front[["candidate", "model", *spec.main_scores, "threshold", "blend", "knee"]]
    yield Table("The front, on validation rows", shown.replace({"model": MODEL_LABELS}), candidates)
    if spec.published:
        yield published_table(candidates, spec)
    try:
        yield f"The knee is candidate {recommended(candidates, spec)}."
    except FairexplainError as nothing:
        yield str(nothing)


def model_fronts(candidates: pd.DataFrame, spec: Spec) -> Table:
    rows = candidates[candidates["on_model_front"]].sort_values(spec.axes[0], ascending=False)
    scores = dict.fromkeys([*spec.main_scores, "accuracy", "demographic_parity_gap"])
    marks = ["threshold", "blend", "on_front", "model_knee", "trivial"]
    shown = rows[["candidate", "model", *scores, *marks]].replace({"model": MODEL_LABELS})
    note = "Those that no other of their model beats on both objectives."
    return Table(
        "Each model's front",
        shown,
        candidates,
        note,
        name="trade-offs",
        button="Download every candidate",
    )


def published_table(candidates: pd.DataFrame, spec: Spec) -> Table:
    """Show a preset's published knees, beside ours and our best at the same consistency."""

    def point(scores: Any) -> str:
        return " / ".join(f"{each:.2%}" for each in scores) if len(scores) else "None"

    rows, scores = [], ["balanced_accuracy", "consistency"]
    for model, published in spec.published.items():
        own = candidates[(candidates["model"] == model) & ~candidates["trivial"]]
        there = own[own["consistency"] >= published[1]].nlargest(1, scores)
        ours = (each[scores].to_numpy().ravel() for each in (own[own["model_knee"]], there))
        rows.append((MODEL_LABELS[model], point(published), *map(point, ours)))
    columns = ["model", "Published knee", "This study's knee", "Its best at that consistency"]
    note = "Balanced accuracy / consistency. This study's are on its validation rows."
    return Table("Beside the paper", pd.DataFrame(rows, columns=columns), note=note)


def scores_of(spec: Spec) -> list[str]:
    """The metrics to show of one candidate, the most important first."""
    third = "affected_consistency" if spec.proxy else "strict_consistency"
    return list(dict.fromkeys([*spec.main_scores, third, "accuracy", "demographic_parity_gap"]))[:5]


def candidate_figures(candidate: pd.Series, test: pd.Series | None, spec: Spec) -> Figures:
    """A candidate's scores on validation rows and, once it has been chosen, on ``test`` rows."""
    items = []
    for name, heading in ((name, HEADINGS[name]) for name in scores_of(spec)):
        tested = "" if test is None else f"test {heading.text(test[name])}"
        items.append(
            KeyFigure(heading.label, heading.text(candidate[name]), tested, heading.meaning)
        )
    return Figures("Scores", items, note="Scores on validation rows.")


def cautions(candidate: pd.Series, spec: Spec) -> list[str]:
    """What a reader must know to take the candidate's consistency for what it is."""
    said = {
        "trivial": "It is trivially fair: nearly everyone gets the same decision.",
        "by_construction": "Its consistency is 100% by construction: it averages each person's "
        "score over all sensitive values. It may still discriminate through proxies, which are "
        "other columns that give those values away. The audit measures that.",
        "reads_sensitive": "It reads sensitive attributes when it decides, which many lenders and "
        "employers are not allowed to do.",
    }
    notes = [sentence for column, sentence in said.items() if candidate[column]]
    if candidate["knee"] and spec.space == "wide":
        notes.append(
            "It is recommended as the highest of the candidates whose accuracy is within noise "
            "(one standard error) of the point where the front bends most."
        )
    return notes


def holdout_table(validation: pd.Series, test: pd.Series, spec: Spec) -> pd.DataFrame:
    names = scores_of(spec)
    table = pd.DataFrame({"Validation": validation[names], "Test": test[names]}, dtype=float)
    return table.rename(index=lambda name: HEADINGS[name].label).rename_axis("Measure")


def hyperparameter_table(candidate: pd.Series, trials: pd.DataFrame, spec: Spec) -> Table:
    params = trials.loc[candidate["trial"], "hyperparameters"]
    rows = [
        (each.label, each.words[params[name]] if isinstance(each, Choice) else params[name])
        for name, each in spec.space_of(candidate["model"]).items()
    ]
    rows += [("Threshold", candidate["threshold"]), ("Blend", candidate["blend"])]
    shown = pd.DataFrame(rows, columns=["Setting", "Value"], dtype=object).astype(str)
    return Table("Hyperparameters and decision rule", shown)


def looks_table(looks: pd.DataFrame, spec: Spec) -> Table:
    seen = looks["candidate"].nunique()
    warning = (
        f"Test scores of {seen} candidates were seen. A choice made after a look is partly fitted "
        "to the test rows, so its test scores may be too high."
    )
    listed = looks[["time", "candidate", "reason", *spec.main_scores]]
    listed = listed.assign(time=looks["time"].dt.strftime("%Y-%m-%d %H:%M UTC"))
    return Table("Every look at the test scores", listed, looks, warning if seen > 1 else "")
