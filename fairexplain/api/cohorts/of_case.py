"""The kept cohorts of a case: making one, and telling which are out of date."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from fairexplain.api.advice import for_advice
from fairexplain.api.catalog import time_in_words
from fairexplain.api.cohorts.cohort import KeptCohort, list_cohorts, results_of
from fairexplain.api.cohorts.plan import Plan, plan_of
from fairexplain.api.cohorts.unkept import Survey
from fairexplain.case.case import Case
from fairexplain.case.checks import require_forward
from fairexplain.case.opening import workspace_of
from fairexplain.case.question import peer_models, peers_of
from fairexplain.case.settings import SEARCHING, Affects, Settings
from fairexplain.datasets.table import counted
from fairexplain.present.names import disambiguate
from fairexplain.recourse.cohorts.wording import limits_in_words
from fairexplain.recourse.sentences import joined
from fairexplain.workspace import cohorts

#: A run's name lists its variables if it has no more than this.
_MOST_NAMED = 3


def cohort_for(case: Case, *, with_letters: bool = False) -> KeptCohort:
    """The case's cohort with its settings, which is made if there is none, but not started.

    One for letters takes over whoever needs no search: those who are not refused, and those who
    have no option of any kind, by the proof of a finished cohort that did not ask for "or better".
    """
    require_forward(case)
    workspace, peers = workspace_of(case), peers_of(case)
    plan = plan_of(case, peer_models(case, peers))
    groups = plan.checked_groups()
    about = described(case, plan) | {"peers": peers, "has_letters": with_letters}
    owner: dict[str, Any] = {"model": case.id}
    if case.search is not None:
        owner = {"study": case.search.id, "candidate": case.candidate}
    source = current_cohort(case.asking(or_better=False)) if with_letters else None
    copied = None
    if source is not None and source.status == "finished":
        copied = results_of(source).examined.without_options()
    with workspace.write() as db:  # one transaction, so that a double click makes one cohort
        for stored in cohorts.listed(db, case.owner):
            if stored.about["peers"] != peers or not _asks_the_same(stored, case):
                continue
            has_letters = stored.about["has_letters"]
            is_finished = cohorts.counts(db, stored.id)[0] == stored.people
            if has_letters == with_letters or (has_letters and is_finished):
                return KeptCohort(workspace, stored)
        about["copied"] = 0 if copied is None else len(copied.people)
        key = cohorts.create(db, groups, name=case.title, about=about, **owner)
        if copied is not None and about["copied"]:
            cohorts.add_batch(db, key, copied)
        return KeptCohort(workspace, cohorts.get(db, key))


def letters_cohort(case: Case) -> KeptCohort | None:
    """The cohort that has the case's settings and the ways for its letters, if there is one."""
    alike = (cohort for cohort in cohorts_of(case) if _asks_the_same(cohort.stored, case))
    return next((cohort for cohort in alike if cohort.has_letters), None)


def _asks_the_same(stored: cohorts.StoredCohort, case: Case) -> bool:
    """Whether this cohort of the case's owner has the case's settings, labels included."""
    if stored.candidate != case.candidate or stored.has_earlier_efforts:
        return False
    return not case.changed_since(stored.about["settings"], Affects.COHORT | Affects.LETTERS)


def described(case: Case, plan: Plan) -> dict[str, Any]:
    """What a cohort keeps of the case that it is made from."""
    about: dict[str, Any] = {
        "settings": case.recorded(Affects.COHORT | Affects.LETTERS | Affects.WORDING),
        "rule": case.rule_in_words,
        "checks": plan.question.checks.words,
        "peers": [],
        "has_letters": False,
    }
    margin = plan.question.checks.margin
    if margin is not None:
        about["margin"] = {"refits": len(margin.refits), "level": margin.level, "note": margin.note}
    return about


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
    if cohort.stored.has_earlier_efforts:
        return "Out of date: an earlier version made this run, with another definition of effort."
    changed = case.changed_since(cohort.recorded, Affects.COHORT)
    if not changed:
        return ""
    advised = for_advice(case) if cohort.has_letters else None
    if advised is not None and not advised.changed_since(cohort.recorded, Affects.COHORT):
        return f"This run was made for letters, and differs from the model's settings in {changed}."
    return f"Out of date: since this run, there has been a change to {changed}."


def has_limits_of(case: Case, cohort: KeptCohort) -> bool:
    """Whether ``update(cohort=...)`` would leave the case's settings as they are."""
    names, then = SEARCHING, Settings.model_validate(cohort.recorded)
    return then.plain_values(names) == case.settings.plain_values(names)


def refused_rows(case: Case, cohort: KeptCohort | Survey) -> pd.Index | None:
    """The row number of each person whom it refuses. ``None`` if its holdout has been replaced."""
    then = case.as_recorded(cohort.recorded)
    if not case.has_rows_of(cohort.recorded) or then.holdout is not case.holdout:
        return None
    return then.people_rows[results_of(cohort).is_refused]


def scored_by(case: Case, cohort: KeptCohort | Survey) -> Case | None:
    """The case as it was for this cohort, if the cohort's scores are those that its rule cuts."""
    then = case.as_recorded(cohort.recorded)
    desired = then.favorable_decision if then.settings.desired is None else then.settings.desired
    return then if then.require_model().is_scored_by_rule(desired) else None


def run_labels(runs: Sequence[KeptCohort]) -> dict[str, str]:
    """By their ids, name one model's cohorts by their variables, and by what else differs."""
    asked = {run.id: Settings.model_validate(run.recorded) for run in runs}
    variables = [[action.name for action in each.actionable] for each in asked.values()]
    in_any = list(dict.fromkeys(chain(*variables)))
    in_all = [name for name in in_any if all(name in each for each in variables)]
    names, traits = {}, {}
    for run in runs:
        settings = asked[run.id]
        names[run.id] = ", ".join([_name_variables(settings, in_all), *_kinds_of_run(run)])
        limits = {
            action.name: f"{settings.label(action.name)} {words}"
            for action in settings.actionable
            if (words := limits_in_words(action, settings))
        }
        traits[run.id] = [
            *(limits.get(name, "") for name in in_any),
            *_other_traits(settings),
            run.stored.about.get("rule", "").removesuffix("."),
            time_in_words(run.stored.created),
        ]
    return disambiguate(names, traits)


def _name_variables(settings: Settings, shared: Collection[str]) -> str:
    """A few variables by their labels. Of many, only those that are not ``shared`` by all runs."""
    names = [action.name for action in settings.actionable]
    if len(names) <= _MOST_NAMED:
        return f"Changing {joined([*map(settings.label, names)])}"
    own = [settings.label(name) for name in names if name not in shared]
    return f"Changing {len(names)} variables" + (f", with {joined(own)}" if own else "")


def _kinds_of_run(run: KeptCohort) -> Iterator[str]:
    if rows := run.recorded.get("rows"):
        yield f"{rows} rows"
    if run.stored.has_earlier_efforts:
        yield "earlier version"
    if run.has_letters:
        yield "with letters"
    if run.recorded["must_hold"]:
        yield "only advice that holds"
    if survival := run.recorded.get("survival"):
        yield f"{survival:.0%} survival"


def _other_traits(settings: Settings) -> list[str]:
    """Settings in which two runs over the same variables may differ, each in words."""
    label, most = settings.label, settings.max_changes
    costs = [f"{label(name)} {cost:g}" for name, cost in settings.costs.items()]
    return [
        "dependable options" if settings.or_better else "",
        "" if most is None else f"at most {counted(most, 'change')}",
        counted(len(settings.rules), "rule") if settings.rules else "",
        f"costs of {joined(costs)}" if costs else "",
        f"by {joined([*map(label, settings.sensitive)])}" if settings.sensitive else "",
        f"weighted by {label(settings.weights)}" if settings.weights else "",
    ]
