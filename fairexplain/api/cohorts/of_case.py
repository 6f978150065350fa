"""The kept cohorts of a case: making one, and telling which are out of date."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from fairexplain.api.advice import for_advice
from fairexplain.api.catalog import time_in_words
from fairexplain.api.cohorts.cohort import KeptCohort, list_cohorts
from fairexplain.api.cohorts.plan import Plan, plan_of
from fairexplain.case.case import Case
from fairexplain.case.checks import require_forward
from fairexplain.case.opening import workspace_of
from fairexplain.case.question import peer_models, peers_of
from fairexplain.case.settings import REQUEST, Affects, Settings
from fairexplain.present.names import disambiguate
from fairexplain.recourse.cohorts.groups import is_refused
from fairexplain.workspace import cohorts


def cohort_for(case: Case, *, with_letters: bool = False) -> KeptCohort:
    """The case's cohort with its settings, which is made if there is none, but not started."""
    require_forward(case)
    workspace, peers = workspace_of(case), peers_of(case)
    plan = plan_of(case, peer_models(case, peers))
    groups = plan.checked_groups()
    about = described(case, plan) | {"peers": peers, "has_letters": with_letters}
    owner: dict[str, Any] = {"model": case.id}
    if case.search is not None:
        owner = {"study": case.search.id, "candidate": case.candidate}
    with workspace.write() as db:  # one transaction, so that a double click makes one cohort
        for stored in cohorts.listed(db, case.owner):
            is_alike = all(stored.about[name] == about[name] for name in ("peers", "has_letters"))
            if is_alike and stored.candidate == case.candidate:
                results = Affects.COHORT | Affects.LETTERS
                if not case.changed_since(stored.about["settings"], results):
                    return KeptCohort(workspace, stored)
        key = cohorts.create(db, groups, name=case.title, about=about, **owner)
        return KeptCohort(workspace, cohorts.get(db, key))


def described(case: Case, plan: Plan) -> dict[str, Any]:
    """What a cohort keeps of the case that it is made from."""
    return {
        "settings": case.recorded(Affects.COHORT | Affects.LETTERS | Affects.WORDING),
        "rule": case.rule_in_words,
        "checks": plan.question.checks.words,
        "peers": [],
        "has_letters": False,
    }


def ensure_started(cohort: KeptCohort, **where: Any) -> None:
    """Run it in the background, unless it is running or finished."""
    progress = cohort.progress
    if not progress.is_active and progress.status != "finished":
        cohort.resume(wait=False, **where)


def cohorts_of(case: Case) -> list[KeptCohort]:
    """The newest first."""
    return [c for c in list_cohorts(case.owner) if c.stored.candidate == case.candidate]


def current_cohort(case: Case) -> KeptCohort | None:
    """The newest cohort that has the case's settings, a finished one before any other."""
    alike = [cohort for cohort in cohorts_of(case) if not why_out_of_date(case, cohort)]
    finished = (cohort for cohort in alike if cohort.status == "finished")
    return next(finished, alike[0] if alike else None)


def why_out_of_date(case: Case, cohort: KeptCohort) -> str:
    """A sentence, or nothing if the cohort has the case's settings."""
    changed = case.changed_since(cohort.recorded, Affects.COHORT)
    if not changed:
        return ""
    advised = for_advice(case) if cohort.has_letters else None
    if advised is not None and not advised.changed_since(cohort.recorded, Affects.COHORT):
        return f"This run was made for letters, and differs from the model's settings in {changed}."
    return f"Out of date: this run differs from the model's settings in {changed}."


def has_limits_of(case: Case, cohort: KeptCohort) -> bool:
    """Whether ``update(cohort=...)`` would leave the case's settings as they are."""
    names, then = (*REQUEST, "must_hold"), Settings.model_validate(cohort.recorded)
    return then.plain_values(names) == case.settings.plain_values(names)


def refused_rows(case: Case, cohort: KeptCohort) -> pd.Index | None:
    """The row number of each person whom it refuses. ``None`` if its holdout has been replaced."""
    then = case.as_recorded(cohort.recorded)
    if not case.has_rows_of(cohort.recorded) or then.holdout is not case.holdout:
        return None
    return then.people_rows[is_refused(cohort.people).to_numpy()]


def scored_by(case: Case, cohort: KeptCohort) -> Case | None:
    """The case as it was for this cohort, if the cohort's scores are those that its rule cuts."""
    then = case.as_recorded(cohort.recorded)
    desired = then.favorable_decision if then.settings.desired is None else then.settings.desired
    return then if then.require_model().is_scored_by_rule(desired) else None


def run_labels(runs: Iterable[KeptCohort]) -> dict[str, str]:
    """Words that tell cohorts apart, by their ids."""
    names, traits = {}, {}
    for cohort in runs:
        parts = [time_in_words(cohort.stored.created)]
        if rows := cohort.recorded.get("rows"):
            parts.append(f"{rows} rows")
        if cohort.has_letters:
            parts.append("with letters")
        if cohort.recorded["must_hold"]:
            parts.append("only advice that holds")
        names[cohort.id] = ", ".join(parts)
        traits[cohort.id] = [cohort.name, cohort.in_words]
    return disambiguate(names, traits)
