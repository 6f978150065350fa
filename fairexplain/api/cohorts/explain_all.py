"""``fairexplain.explain_all``: who has a way out, and who has none."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fairexplain.api.cohorts.cohort import (
    Cohort,
    KeptCohort,
    open_cohort,
)
from fairexplain.api.cohorts.of_case import cohort_for, described
from fairexplain.api.cohorts.plan import Plan, plan_of, plan_to_bytes
from fairexplain.api.cohorts.unkept import run_unkept
from fairexplain.api.jobs.executor import Executor
from fairexplain.case.budget import allow_for_deadline, convert_seconds
from fairexplain.case.case import Case
from fairexplain.case.resolve import resolve, saved_case, with_sensitive
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.loading import Source
from fairexplain.datasets.policy import Groups
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.recourse.actions import Action
from fairexplain.recourse.request import Distance, Extra, Interval, Method
from fairexplain.recourse.rules import Rule
from fairexplain.workspace import cohorts
from fairexplain.workspace.store import Workspace


def explain_all(
    model: Any,
    people: Source | None = None,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    sensitive: Sequence[str] | None = None,
    others: Sequence[Any] | Mapping[str, Any] | None = None,
    must_hold: bool | None = None,
    survival: float | None = None,
    training_rows: bool | None = None,
    keep: bool = False,
    wait: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    target: str | None = None,
    tolerance: float | None = None,
    free_sensitive: bool | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    or_better: bool | None = None,
    distance: Distance | None = None,
    costs: Mapping[str, float] | None = None,
    objectives: Sequence[Extra] | None = None,
    method: Method | None = None,
    population: int | None = None,
    generations: int | None = None,
    partitions: int | None = None,
    work: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    max_options: int | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    weights: str | None = None,
    identifier: str | None = None,
    allow_reversed: bool | None = None,
) -> Cohort:
    """Explain each of ``people`` as :func:`fairexplain.explain` would, and compare the groups.

    The arguments not listed here are those of ``explain``, and apply to each person.
    ``bands``, ``reference``, ``weights`` and ``identifier`` are as for :func:`fairexplain.audit`.

    Args:
        people: One row a person. Those who have the outcome already are set aside. By default,
            those of a saved model, whose dashboard pages then list the cohort if it is kept.
        sensitive: The columns to group by, and to change in checking whether advice holds. By
            default, those that the Dataset or the model names.
        others: Further models, or a dict of them by name, under which to check the advice.
        must_hold: Look only for options that also work with the sensitive values changed, and
            under all of ``others``.
        keep: Store the model, the people and the results in the workspace, as a job that can be
            stopped and resumed. Otherwise nothing is written to disk.
        wait: If false, keep the cohort, and leave its job to a background process.
        seconds: A deadline for each person. A kept cohort has none, so that it is the same on any
            machine: there, each second stands for 100,000 of ``work``.
        workers: By default, one a core. A few seconds' work starts no process.
        scheduler: The address of a dask scheduler to run on.
        progress: Show a progress bar while waiting.
    """
    arguments, is_kept = dict(locals()), keep or not wait
    if is_kept:
        arguments, seconds = convert_seconds(arguments), None
    case = resolve(model, arguments, data=data, people=people)
    case = allow_for_deadline(case, seconds, work)
    case = with_sensitive(case, None, free=free_sensitive)
    executor = Executor(workers, scheduler)
    if people is None and saved_case(model) is None:
        raise FairexplainError("Give the people to explain, one row each.")
    if sensitive is not None:
        known = case.settings.attributes_in(case.people)
        require_known(case.settings.sensitive, known, "sensitive column of the people")
    if is_kept and case.id and people is None and others is None:
        cohort = cohort_for(case)
    else:
        plan = plan_of(case, others, seconds=seconds)
        groups = plan.checked_groups()
        if not is_kept:
            return run_unkept(plan, groups, executor, progress=progress)
        cohort = _kept(case, plan, groups)
    if not cohort.progress.is_active:
        cohort.resume(workers=workers, scheduler=scheduler, wait=wait, progress=progress)
    if wait:
        wait_for(cohort)
    return cohort


def wait_for(cohort: KeptCohort) -> None:
    """Return once its job has ended. The same run may have been begun elsewhere."""
    while cohort.progress.is_active:
        time.sleep(0.2)


def _kept(case: Case, plan: Plan, groups: Groups) -> KeptCohort:
    """A cohort with its own copy of the model and the people."""
    request = plan.question.request
    if not all(isinstance(name, str) for name in (*request.names, *plan.sensitive)):
        raise FairexplainError(
            "A kept cohort needs column names that are text. Give `data=fairexplain.load(frame)`."
        )
    content, about = plan_to_bytes(plan), described(case, plan)
    with Workspace.open().write() as db:
        name = f"{plan.question.data.name}, from Python"
        key = cohorts.create(db, groups, name=name, about=about, content=content)
    return open_cohort(key)
