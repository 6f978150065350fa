"""A study's front and its candidates, in words and tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pandas as pd

from fairexplain.models.families.family import Choice
from fairexplain.pareto import ROUNDING
from fairexplain.present.blocks import Block, Figures, KeyFigure, Table
from fairexplain.present.lockouts import describe_lockouts
from fairexplain.present.terms import HEADINGS
from fairexplain.recourse.sentences import joined
from fairexplain.search.kinds import MODEL_LABELS
from fairexplain.search.proxy import Proxy
from fairexplain.search.ranking import find_nearest_to_floors
from fairexplain.search.spec import Spec

#: With fewer, the optimizer has not left its initial design.
_FEW_TRIALS = 5
_FOUR_FIFTHS = 0.8
_PUBLISHED_SCORES = ["balanced_accuracy", "consistency"]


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
        "with recourse" if spec.recourse else "",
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
    """One warning for all the models that have no result, or that a time budget has starved."""
    models = candidates.drop_duplicates("trial")["model"]
    counts = models.value_counts().reindex(spec.models, fill_value=0)
    few = counts[counts < (1 if spec.seconds is None else _FEW_TRIALS)]
    if few.empty:
        return []
    named = joined([f"{MODEL_LABELS[model]} ({count})" for model, count in few.items()])
    return [f"Too few fits to judge by: {named}. Add budget under Studies."]


def purpose_of(spec: Spec | None) -> str:
    second = "fairness" if spec is None else spec.metrics[1].noun
    if spec is not None and spec.weighs_recourse:
        return f"Choose a model on balanced accuracy, {second}, and how many it locks out."
    return f"Choose a model on two objectives: balanced accuracy, and {second}."


def summarize_recommended(candidate: pd.Series, spec: Spec) -> str:
    """The recommended candidate's objectives, and its impact ratio only if that is low."""
    said = [f"{_describe_objectives(candidate, spec, is_recommended=True)}."]
    if _is_under_four_fifths(ratio := candidate["impact_ratio"]):
        said.append(
            f"It approves one group only {ratio:.3f} times as often as another. An impact ratio "
            "under 0.8 is the usual warning sign."
        )
    if spec.weighs_recourse:
        said.append(describe_lockouts(candidate))
    return " ".join(said)


def describe_candidate(
    candidate: pd.Series, spec: Spec, proxy: Proxy | None, *, is_recommended: bool
) -> str:
    """A candidate's objectives, beside the two figures that they can hide.

    ``proxy`` is the study's strongest, with its columns by their labels.
    """
    lockouts = f" {describe_lockouts(candidate)}" if spec.weighs_recourse else ""
    return (
        f"{_describe_objectives(candidate, spec, is_recommended=is_recommended)} on validation "
        f"rows; {_describe_impact(candidate)}, and {_describe_proxy(proxy)}.{lockouts}"
    )


def _describe_objectives(candidate: pd.Series, spec: Spec, *, is_recommended: bool) -> str:
    figures = [f"{m.noun} {HEADINGS[m.name].text(candidate[m.name])}" for m in spec.metrics]
    if spec.objective == "consistency" and candidate["by_construction"]:
        figures[1] += " (by construction)"
    name = candidate_labels(pd.DataFrame([candidate]))[candidate.name]
    role = "is the recommended compromise, with" if is_recommended else "has"
    return f"{name}, {role} {' and '.join(figures)}"


def _is_under_four_fifths(ratio: float) -> bool:
    return bool(ratio < _FOUR_FIFTHS - ROUNDING)


def _describe_impact(candidate: pd.Series) -> str:
    ratio, gap = candidate["impact_ratio"], candidate["demographic_parity_gap"]
    if pd.notna(ratio):
        text = f"its lowest impact ratio is {ratio:.3f}"
        return f"{text}, which is under four fifths" if _is_under_four_fifths(ratio) else text
    if gap > 0:  # a study from before ratios were stored
        return f"its groups' approval rates differ by up to {100 * gap:.1f} points"
    return "no impact ratio is given for it"


def _describe_proxy(proxy: Proxy | None) -> str:
    if proxy is None:
        return "it has no other input that could be a proxy"
    return (
        f"its strongest proxy is {proxy.column}, which predicts {proxy.attribute} with a "
        f"strength of {proxy.strength:.2f} out of 1"
    )


def overview(candidates: pd.DataFrame, spec: Spec, recommendation: str) -> Iterator[Block]:
    """The front, and then ``recommendation``. If all of it is excluded, the table says so."""
    front = candidates[candidates["on_front"]].sort_values(spec.axes[0])
    title, usable = "The front, on validation rows", front[~front["excluded"]]
    columns = ["candidate", "model", *listed_scores(spec), "threshold", "blend", "knee"]
    if usable.empty:
        title, usable = "The best candidates on validation rows, which are all excluded", front
        columns[-1] = "trivial"
    yield Table(title, usable[columns].replace({"model": MODEL_LABELS}), candidates)
    if spec.published:
        yield published_table(candidates, spec)
    yield recommendation


def model_fronts(candidates: pd.DataFrame, spec: Spec, every: pd.DataFrame | None = None) -> Table:
    """Each model's front. If ``candidates`` are filtered, ``every`` has them all, for the file."""
    rows = candidates[candidates["on_model_front"]].sort_values(spec.axes[0], ascending=False)
    rows = rows.assign(on_front=rows["on_front"] & ~rows["excluded"])
    scores = dict.fromkeys([*listed_scores(spec), "accuracy", "demographic_parity_gap"])
    marks = ["threshold", "blend", "on_front", "model_knee", "excluded", "trivial"]
    shown = rows[["candidate", "model", *scores, *marks]].replace({"model": MODEL_LABELS})
    note = (
        "Those that no other of their model beats on every objective. An excluded one is under a "
        "floor or trivially fair, and is left off the combined front."
    )
    return Table(
        "Each model's front",
        shown,
        candidates if every is None else every,
        note,
        name="trade-offs",
        button="Download every candidate",
    )


def published_table(candidates: pd.DataFrame, spec: Spec) -> Table:
    """Show a preset's published knees, beside ours and our best at the same consistency."""
    rows = []
    for each in spec.comparisons:
        own = candidates[candidates["model"] == each.model]
        label = MODEL_LABELS[each.model] + (", if swapped" if each.is_swapped else "")
        ours = _describe_knee(own, spec), _describe_best(own, each.least_consistency)
        rows.append((label, _point([each.accuracy, each.consistency]), *ours))
    columns = ["model", "Published knee", "This study's knee", "Its best at that consistency"]
    note = "Balanced accuracy / consistency. This study's are on its validation rows."
    return Table("Beside the paper", pd.DataFrame(rows, columns=columns), note=note)


def _describe_knee(own: pd.DataFrame, spec: Spec) -> str:
    """The knee of one model's candidates, or why they have none."""
    if own["model_knee"].any():
        return _point(own.loc[own["model_knee"], _PUBLISHED_SCORES].iloc[0])
    nearest = find_nearest_to_floors(own, spec)
    if nearest is None:
        return _explain_no_candidate(own)
    return f"Under the floors; nearest {_point(nearest[_PUBLISHED_SCORES])}"


def _describe_best(own: pd.DataFrame, consistency: float) -> str:
    """The most accurate of one model's candidates with that consistency, or the nearest to it."""
    useful = own.loc[~own["trivial"], _PUBLISHED_SCORES]
    if useful.empty:
        return _explain_no_candidate(own)
    enough = useful[useful["consistency"] >= consistency - ROUNDING]
    if enough.empty:
        return f"Not reached; nearest {_point(useful.nlargest(1, _PUBLISHED_SCORES[::-1]).iloc[0])}"
    return _point(enough.nlargest(1, _PUBLISHED_SCORES).iloc[0])


def _explain_no_candidate(own: pd.DataFrame) -> str:
    return "No trial finished" if own.empty else "All are trivially fair"


def _point(scores: Iterable[float]) -> str:
    return " / ".join(f"{each:.2%}" for each in scores)


def listed_scores(spec: Spec) -> list[str]:
    """The scores for a table of candidates: the main ones, and those that explain them."""
    beside = ["approval_rate", "unsettled"] if spec.weighs_recourse else []
    return [*spec.main_scores, *beside]


def scores_of(spec: Spec) -> list[str]:
    """The metrics to show of one candidate, the most important first."""
    third = "affected_consistency" if spec.proxy else "strict_consistency"
    shares = [name for name in listed_scores(spec) if name != "unsettled"]
    return list(dict.fromkeys([*shares, third, "accuracy", "demographic_parity_gap"]))[:5]


def candidate_figures(candidate: pd.Series, test: pd.Series | None, spec: Spec) -> Figures:
    """A candidate's scores on validation rows and, once it has been chosen, on ``test`` rows."""
    items = []
    for name, heading in ((name, HEADINGS[name]) for name in scores_of(spec)):
        tested = "" if test is None else f"test {heading.text(test[name])}"
        items.append(
            KeyFigure(heading.label, heading.text(candidate[name]), tested, heading.meaning)
        )
    note = "Scores on validation rows."
    if len(spec.sensitive) > 1 and any(name.endswith("_gap") for name in scores_of(spec)):
        note += " A gap is the widest over all attributes and their intersections."
    return Figures("Scores", items, note=note)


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
    if candidate["knee"] and spec.weighs_recourse:
        notes.append(
            "It is recommended as the one that locks out the fewest, of the candidates within "
            "noise (one standard error on both scores) of the knee of the first two objectives."
        )
    elif candidate["knee"] and spec.space == "wide":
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
    listed = looks[["time", "candidate", "reason", *listed_scores(spec)]]
    listed = listed.assign(time=looks["time"].dt.strftime("%Y-%m-%d %H:%M UTC"))
    return Table("Every look at the test scores", listed, looks, warning if seen > 1 else "")
