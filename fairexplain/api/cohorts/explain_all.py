"""``fairexplain.explain_all``: who has a way out, and who has none."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.cohorts.batches import explain_in_batches
from fairexplain.api.cohorts.cohort import Cohort, KeptCohort, UnkeptCohort, open_cohort
from fairexplain.api.cohorts.of_record import cohort_for, run_settings
from fairexplain.api.cohorts.plan import Plan, plan_to_bytes
from fairexplain.api.cohorts.progress import CohortProgress
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.progress_bar import progress_bar
from fairexplain.api.options.arguments import dataset_of, people_of, request_of, several
from fairexplain.api.options.checks import checks_of
from fairexplain.api.records.arguments import takes_record
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import asked_by
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named
from fairexplain.datasets.policy import Groups, Policy
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.models.base import bare
from fairexplain.recourse.actions import Action
from fairexplain.recourse.cohorts.findings import Findings, Question
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.request import Distance, Extra, Interval, Method, Request
from fairexplain.recourse.rules import Rule
from fairexplain.workspace import cohorts
from fairexplain.workspace.store import Workspace


@takes_record
def explain_all(
    model: Any,
    people: Dataset | pd.DataFrame | None = None,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    sensitive: Sequence[str] | None = None,
    others: Sequence[Any] | Mapping[str, Any] = (),
    must_hold: bool = False,
    keep: bool = False,
    wait: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    target: str | None = None,
    tolerance: float | None = None,
    free_sensitive: bool = False,
    rules: Sequence[Rule] = (),
    max_changes: int | None = None,
    distance: Distance = "each",
    costs: Mapping[str, float] | None = None,
    objectives: Sequence[Extra] = (),
    method: Method = "auto",
    population: int = Request.population,
    generations: int = Request.generations,
    partitions: int | None = None,
    seconds: float = Request.seconds,
    seed: int = Request.seed,
    max_options: int = Request.max_options,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    weights: str | None = None,
) -> Cohort:
    """Explain each of ``people`` as :func:`fairexplain.explain` would, and compare the groups.

    The arguments not listed here are those of ``explain``, and apply to each person.
    ``bands``, ``reference`` and ``weights`` are as for :func:`fairexplain.audit`.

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
        workers: By default, one a core. A few seconds' work starts no process.
        scheduler: The address of a dask scheduler to run on.
        progress: Show a progress bar while waiting.
    """
    executor = Executor(workers, scheduler)
    known = dataset_of(data, model, target=target)
    record = model if isinstance(model, Record) else None
    if people is None and record is None:
        raise FairexplainError("Give the people to explain, one row each.")
    frame = people_of(record.people if record and people is None else people, known)
    stated = [] if sensitive is None else [column_named(n, frame) for n in several(sensitive)]
    # An attribute that the model never saw may be a column of the people alone.
    known = dataset_of(known, sensitive=[name for name in stated if name in known.frame])
    names = [name for name in known.sensitive if name in frame] if sensitive is None else stated
    request = request_of(
        known,
        actionable=actionable,
        free_sensitive=free_sensitive,
        desired=desired,
        tolerance=tolerance,
        rules=rules,
        max_changes=max_changes,
        distance=distance,
        costs=costs,
        objectives=objectives,
        method=method,
        population=population,
        generations=generations,
        partitions=partitions,
        seconds=seconds,
        seed=seed,
        max_options=max_options,
    )
    checks = checks_of(model, known, names, others, must_hold)
    grouped = tuple(dict.fromkeys(names))
    policy = Policy.of(frame, bands, reference, weights)
    question = Question(bare(model), known, request, checks)
    plan = Plan(question, frame.copy(deep=False), grouped, policy)
    groups = plan.checked_groups()
    if wait and not keep:
        return run_unkept(plan, groups, executor, progress=progress)
    if record and people is None and others is None:
        asked = record.changed(**asked_by(request), **asdict(policy), must_hold=must_hold)
        cohort = cohort_for(asked, run_settings(asked.changed(sensitive=grouped)))
    else:
        cohort = _kept(plan, groups)
    if not cohort.progress.is_active:
        cohort.resume(workers=workers, scheduler=scheduler, wait=wait, progress=progress)
    while wait and cohort.progress.is_active:  # the same run was begun elsewhere
        time.sleep(0.2)
    return cohort


def _kept(plan: Plan, groups: Groups) -> KeptCohort:
    """With its own copy of the model and the people."""
    request, checks = plan.question.request, plan.question.checks
    if not all(isinstance(name, str) for name in (*request.names, *plan.sensitive)):
        raise FairexplainError(
            "A kept cohort needs column names that are text. Give `data=fairexplain.load(frame)`."
        )
    content, entries = plan_to_bytes(plan), plan.question.data._codebook
    about = {"request": request.to_json(), "checks": checks.words, "hold": checks.required}
    about |= {"policy": {"weights": plan.policy.weights}, "codebook": entries}
    with Workspace.open().write() as db:
        name = f"{plan.question.data.name}, from Python"
        key = cohorts.create(db, groups, name=name, about=about, content=content)
    return open_cohort(key)


def run_unkept(plan: Plan, groups: Groups, executor: Executor, *, progress: bool = False) -> Cohort:
    """The same work as a job's, but with nothing about the people reaching the disk."""
    labels, began = groups.labels, time.monotonic()
    batches: list[Findings] = []
    done = failed = 0

    def look() -> CohortProgress:
        seconds, fraction = time.monotonic() - began, done / (len(labels) or 1)
        return CohortProgress("running", "", seconds, fraction, done, failed, len(labels))

    with progress_bar("Cohort", look) if progress else contextlib.nullcontext():
        for batch in explain_in_batches(plan, np.arange(len(labels)), executor):
            batches.append(batch)
            done, failed = done + len(batch.people), failed + batch.failed
    found = Findings.joined(batches)
    if failed and failed == done:
        raise FairexplainError(f"The search failed for everyone. {found.people['error'].iloc[0]}")
    return UnkeptCohort(
        plan, Results(groups, found, plan.question.request, plan.question.data.codebook)
    )
