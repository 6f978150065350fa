"""Models side by side, on the recourse that they leave to the same people."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairexplain.api.audit import audit
from fairexplain.api.cohorts.cohort import Cohort, KeptCohort, list_cohorts, results_of
from fairexplain.api.cohorts.of_case import cohort_for
from fairexplain.api.studies.study import Study
from fairexplain.case.opening import candidate_case
from fairexplain.case.settings import Affects, Settings, affecting
from fairexplain.errors import FairexplainError, listing
from fairexplain.present.study import candidate_labels
from fairexplain.recourse.cohorts.batch import NOT_REFUSED
from fairexplain.recourse.cohorts.groups import FEASIBILITY

_FIGURES = ["refused", *FEASIBILITY, "effort_median", "holds_variants", "holds_models"]
_GAPS = ("way_out", "no_way", "effort_mean")


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several models' population runs. Make one with :func:`fairexplain.compare_cohorts`."""

    #: One row a model: its figures for everyone, and its widest gaps with their intervals.
    models: pd.DataFrame
    #: Each model's ``groups``, one below the other.
    groups: pd.DataFrame
    #: Who has an option under which model: the status of everyone whom any of them refuses.
    people: pd.DataFrame
    #: Cautions about the figures, a sentence each.
    notes: list[str] = field(default_factory=list)


def compare_cohorts(cohorts: Mapping[str, Cohort]) -> Comparison:
    """Compare models, given a population run for each by name, all over the same people."""
    each = list(cohorts.values()) if isinstance(cohorts, Mapping) else []
    if not each or not all(isinstance(cohort, Cohort) for cohort in each):
        raise FairexplainError("Give a dict with each model's name and its cohort.")
    index = each[0].people.index
    if not all(cohort.people.index.equals(index) for cohort in each):
        raise FairexplainError(
            "The cohorts are of different people. Explain the same rows in each."
        )
    statuses = {name: cohort.people["status"].to_numpy() for name, cohort in cohorts.items()}
    people = pd.DataFrame(statuses, index=index)
    groups = pd.concat({name: cohort.groups for name, cohort in cohorts.items()}, names=["model"])
    groups = groups.reset_index(level=0).reset_index(drop=True)
    models = pd.DataFrame([{"model": name, **_figures(cohort)} for name, cohort in cohorts.items()])
    earlier = [name for name, cohort in cohorts.items() if results_of(cohort).has_earlier_efforts]
    notes = []
    if 0 < len(earlier) < len(cohorts):
        models, groups = _without_efforts(models, earlier), _without_efforts(groups, earlier)
        notes.append(
            f"The efforts of {listing(earlier)} are left out, since an earlier version measured "
            "them by another definition. Explain those people again to compare them."
        )
    is_refused = ~people.isin([*NOT_REFUSED, "pending"]).all(axis=1).to_numpy()
    return Comparison(models, groups, people[is_refused], notes)


def _without_efforts(table: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    efforts = table.filter(like="effort_")
    return table.assign(**efforts[~table["model"].isin(models)].reindex(table.index))


def compare_candidates(study: Study, cohorts: Mapping[int, Cohort]) -> Comparison:
    """The same for a study's candidates, with their validation scores in front."""
    labels = candidate_labels(study.candidates)
    found = compare_cohorts({labels[number]: cohort for number, cohort in cohorts.items()})
    scores = study.candidates.loc[list(cohorts), study.spec.main_scores[:2]].reset_index(drop=True)
    gaps = pd.DataFrame([_audited_gaps(study, number) for number in cohorts])
    models = pd.concat([found.models["model"], scores, gaps, found.models.iloc[:, 1:]], axis=1)
    return Comparison(models, found.groups, found.people, found.notes)


def counterparts(cohort: KeptCohort) -> dict[int, KeptCohort]:
    """By candidate, the study's cohorts that ask the same of the validation rows.

    Those that an earlier version made are left out, since they have another definition of effort.
    """
    if cohort.stored.study is None:
        return {}
    return {
        other.stored.candidate: other
        for other in reversed(list_cohorts(cohort.stored.study))
        if other.stored.candidate is not None and other.recorded.get("rows") == "validation"
        if _asked(other) == _asked(cohort) and not other.stored.has_earlier_efforts
    }


def counterpart_for(cohort: KeptCohort, study: Study, candidate: int) -> KeptCohort:
    """Candidates are compared on the validation rows: nothing is chosen on test rows."""
    case = candidate_case(study._search, candidate)
    return cohort_for(case.as_recorded(cohort.recorded | {"rows": "validation"}))


def _asked(cohort: KeptCohort) -> dict[str, Any]:
    """Its settings, without those that pick its rows or that all of a study's candidates share."""
    names = {*affecting(Affects.COHORT)} - {"rows", "target", "favorable", "identifier"}
    return Settings.model_validate(cohort.recorded).plain_values(names)


def _audited_gaps(study: Study, candidate: int) -> dict[str, float]:
    """From an audit, whose gaps have the intervals that the study's listing lacks."""
    case = candidate_case(study._search, candidate).as_recorded({"rows": "validation"})
    summary = audit(case).summary
    return {
        name + end: value
        for name, figure in summary.filter(like="_gap", axis=0).iterrows()
        for end, value in zip(("", "_low", "_high"), figure, strict=True)
    }


def _figures(cohort: Cohort) -> dict[str, Any]:
    row, gaps = cohort.summary[_FIGURES].to_dict(), cohort.gaps
    for measure in _GAPS:
        # Each bound is the largest over the attributes, as the gap is.
        widest = gaps.loc[gaps["measure"] == measure, ["gap", "low", "high"]].astype(float).max()
        names = [f"{measure}_gap{end}" for end in ("", "_low", "_high")]
        row |= dict(zip(names, widest, strict=True))
    return row | {"least_unproved": cohort.summary["least_unproved"]}
