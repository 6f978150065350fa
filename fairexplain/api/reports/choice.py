"""How a study's candidate came to be chosen: the method, the front, and each look at the test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.api.audit import Audit, audit
from fairexplain.api.reports.pooled import GAPS_BY_OUTCOME, pooled_evidence
from fairexplain.api.reports.privacy import label_study_groups
from fairexplain.api.studies.study import Study, candidate_in_words
from fairexplain.case.case import Case
from fairexplain.datasets.disclosure import compares_few
from fairexplain.datasets.groups import gap_groupings, group_codes
from fairexplain.metrics import METRICS
from fairexplain.present.blocks import Block, Chart, Facts, Points, Table
from fairexplain.present.charts import MOST_ON_FRONT, sample_evenly, static_front
from fairexplain.present.lockouts import describe_lockouts
from fairexplain.present.study import (
    MODEL_LABELS,
    cautions,
    hyperparameter_table,
    looks_table,
    scores_of,
)
from fairexplain.present.terms import HEADINGS, TERMS
from fairexplain.search.presets import PRESETS

_OPTIMIZERS = {"smac": "Bayesian optimization (SMAC with ParEGO)", "random": "Random search"}
_SPACES = {
    "wide": "hyperparameters, class weights and decision rules (the wide space)",
    "paper": "the published hyperparameters (the paper's space)",
}


def method(study: Study) -> Iterator[Block]:
    spec = study.spec
    varied = f"every combination of {' and '.join(spec.sensitive)} is tried for each person"
    for name, (one, other) in (spec.proxy or {}).items():
        varied = f"the model reads no sensitive column, and {one} and {other} in {name} are swapped"
    count, floors = "two", f"{spec.floors[1]:.0%} on the second"
    if spec.weighs_recourse:
        count, floors = "three", f"{floors}, or {spec.floors[2]:.0%} on the third"
    yield (
        f"Models and hyperparameters were searched for the trade-off between {count} objectives. A "
        "candidate is a fitted model with a decision rule. Consistency is how often a decision "
        f"stays the same when only the sensitive values change: {varied}."
    )
    if spec.weighs_recourse:
        yield " ".join([f"Locked out: {TERMS['locked_out']}", *study._recourse_notes])
    yield Facts(
        {
            "Objectives": "; ".join(metric.gain_label for metric in spec.objectives.values()),
            "Models": ", ".join(MODEL_LABELS[model] for model in spec.models),
            "Search": f"{_OPTIMIZERS[spec.optimizer]}, over {_SPACES[spec.space]}",
            **search_facts(study),
            "Floors": f"Candidates under {spec.floors[0]:.0%} on the first objective, or "
            f"{floors}, are excluded",
        }
    )


def search_facts(study: Study, *, is_own_split: bool = True) -> dict[str, str]:
    """How far any search came, and on which rows."""
    spec, progress = study.spec, study.progress
    sizes = [f"{len(study.rows(part)):,} {part}" for part in ("train", "validation", "test")]
    split = "stratified by outcome"
    if spec.split_time or spec.split_group:
        split = f"by {spec.split_time}, earliest first" if spec.split_time else "in whole groups"
        split += f", keeping each {spec.split_group} together" if spec.split_group else ""
    folds = f"{spec.folds} folds of the rows that are not test rows"
    return {
        "Progress": f"{progress.status.capitalize()}: {progress.words}",
        "Rows": ", ".join([*sizes, f"split {split}"] if is_own_split else sizes),
        "Candidates compared on": folds if spec.folds else "The validation rows",
    }


def without_thin_gaps(table: pd.DataFrame, study: Study, part: str) -> pd.DataFrame:
    """Blank a study's gaps and ratios if, on that part of its rows, they compare a few people.

    Its objective stays, since the front is made of it.
    """
    split = study._evaluator.split
    rows = split.rows(part) if part == "test" else split.scored()
    labels = label_study_groups(study).iloc[rows]
    truth, known = study._evaluator.truth[rows], study._evaluator.known[rows]
    everyone, outcomes = [np.ones(len(labels), dtype=bool)], [known & truth, known & ~truth]

    def is_thin(groupings: Iterable[np.ndarray], parts: list[np.ndarray]) -> bool:
        return any(compares_few(codes, labels.index, parts) for codes in groupings)

    thin, compared = [], gap_groupings(labels).values()
    if is_thin(compared, everyone):
        thin += [name for name in METRICS if name.endswith("_gap")]
    if is_thin(compared, outcomes):
        thin += GAPS_BY_OUTCOME
    if is_thin((group_codes(labels[[name]]) for name in labels), everyone):
        thin.append("impact_ratio")
    gaps = tuple(name for name in thin if name != study.spec.metrics[1].name)
    return table.assign(**{name: np.nan for name in table if name.startswith(gaps)})


def front(study: Study, candidate: int) -> Iterator[Block]:
    table, spec = without_thin_gaps(study.candidates, study, "validation"), study.spec
    usable = table[~table["excluded"] | (table.index == candidate)]
    best = usable[usable["on_front"]].sort_values([spec.axes[0], "knee"])
    best = best.drop_duplicates(list(spec.objectives), keep="last")
    yield (
        f"Of {len(table):,} candidates, {table['excluded'].sum():,} are under a floor or give "
        f"nearly everyone one decision. The front has {len(best):,} distinct points among the "
        "rest: no candidate beats them on every objective."
    )
    published = {f"Published: {MODEL_LABELS[m]}": point for m, point in spec.published.items()}
    names = [metric.name for metric in spec.objectives.values()]
    yield Chart(
        "Candidates, by validation scores",
        partial(study.plot, names[:2] if spec.weighs_recourse else None),
        "The candidates on both objectives",
        "Large dots are the front, and the square marks the candidate of this report."
        + "".join(f" {note}" for note in (PRESETS[spec.preset].notes if spec.preset else ())),
        static=static_front(usable[spec.axes], best.index, candidate, spec.metrics, published),
    )
    if spec.weighs_recourse:
        gains, metrics = [spec.axes[0], "recourse"], (spec.metrics[0], METRICS["locked_out"])
        yield Chart(
            "Candidates, by how many they lock out",
            study.plot,
            "The candidates on balanced accuracy and on how many they lock out",
            "The same front, with the third objective in place of the second.",
            static=static_front(usable[gains], best.index, candidate, metrics, {}),
        )
    spread = sample_evenly(best.index, MOST_ON_FRONT)
    listed = spread.union([candidate, *table.index[table["knee"]]]).unique()
    shown = table.loc[listed].sort_values(spec.axes[0], ascending=False)
    shown["model"] = shown["model"].map(MODEL_LABELS)
    columns = ["candidate", "model", *spec.main_scores, "accuracy", "reads_sensitive", "knee"]
    if spec.weighs_recourse:  # paper has no room for both
        columns[columns.index("accuracy")] = "approval_rate"
    shown = shown[columns].assign(**{"This report": shown.index == candidate})
    part = "" if len(spread) == len(best) else "An even sample. "
    yield Table("The front", shown, table, f"{part}The CSV holds every candidate.")


def chosen(study: Study, candidate: int) -> Iterator[Block]:
    row, looks = study.candidates.loc[candidate], study.looks
    own = looks[looks["candidate"] == candidate]
    facts = {
        "Candidate": f"{MODEL_LABELS[row['model']]} no. {candidate}, trial {row['trial']}",
        "Place": _describe_place(row),
        "Chosen": f"{own['time'].iloc[-1]:%Y-%m-%d %H:%M} UTC" if len(own) else "Not yet",
    }
    if len(own):
        reasons = [reason for reason in own["reason"] if reason.strip()]
        facts["Reason given"] = reasons[-1] if reasons else "None"
    if study.choice not in (None, candidate):
        facts["The study's latest choice"] = f"Candidate {study.choice}, and not this one"
    yield Facts(facts)
    table = without_thin_gaps(study.candidates, study, "validation")
    for number in dict.fromkeys([candidate, *table.index[table["knee"]]]):
        listed = table.loc[number]
        yield candidate_in_words(study, listed, is_recommended=listed["knee"])
    if not table["knee"].any():
        yield study.recommendation
    if notes := cautions(row, study.spec):
        yield Points(notes)
    yield hyperparameter_table(row, study.trials, study.spec)


def _describe_place(row: pd.Series) -> str:
    if row["knee"]:
        return "The knee, which is the recommended compromise"
    if row["excluded"]:
        return "Excluded: it is under a floor, or trivially fair"
    return f"{'On' if row['on_front'] else 'Not on'} the front, and not the knee"


def holdout(case: Case, study: Study, candidate: int) -> Iterator[Block]:
    """By the study's own attributes and variants, whatever the case's settings are."""
    looks = without_thin_gaps(study.looks, study, "test")
    row = without_thin_gaps(study.candidates, study, "validation").loc[candidate]
    if not case.is_chosen:
        yield (
            "This candidate has not been chosen, so its test rows are closed. Every figure here is "
            "from the validation rows, which flatter a candidate that was picked on them."
        )
    else:
        evidence = audit(case.as_recorded({"rows": "test"}))._evidence
        tested = Audit(pooled_evidence(evidence)).summary
        summary = tested.filter(scores_of(study.spec), axis=0).rename_axis("figure")
        headings = [HEADINGS[name] for name in summary.index]
        shown = {
            "Measure": [heading.label for heading in headings],
            "Validation": [
                HEADINGS[n].with_interval(row[n], np.nan, np.nan) for n in summary.index
            ],
            "Test, with its 95% interval": [
                h.with_interval(*figure)
                for h, figure in zip(headings, summary.to_numpy(), strict=True)
            ],
        }
        whole = summary.assign(validation=row[summary.index])
        note = "Intervals cover the draw of the test people, and not that of the training rows."
        if case.settings.knockouts or case.settings.refer is not None:
            note += (
                " These scores are of the candidate as it was listed, with no knock-out or band."
            )
        yield Table("Validation and test scores", pd.DataFrame(shown), whole, note)
        if study.spec.weighs_recourse:
            look = looks[looks["candidate"] == candidate].iloc[-1]
            yield f"On the test rows: {describe_lockouts(look)}"
    yield (
        looks_table(looks, study.spec) if len(looks) else "No look at the test scores is on record."
    )
