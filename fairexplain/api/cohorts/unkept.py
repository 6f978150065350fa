"""Cohorts of which nothing reaches the disk: of everyone, or of as many as a minute's work does."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairexplain.api.cohorts.batches import explain_in_batches
from fairexplain.api.cohorts.cohort import Cohort, CohortProgress, UnkeptCohort, asked_in_words
from fairexplain.api.cohorts.plan import Plan, plan_of
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.progress_bar import progress_bar
from fairexplain.case.case import Case
from fairexplain.case.settings import Affects
from fairexplain.datasets.policy import Groups
from fairexplain.errors import FairexplainError
from fairexplain.recourse.cohorts.batch import Examined, Explanations
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.cohorts.schedule import Schedule
from fairexplain.recourse.request import WORK_A_SECOND

#: What the report and the Population page spend on a model that has no finished run.
SURVEY_WORK = 60 * WORK_A_SECOND

OnProgress = Callable[[CohortProgress], object]


@dataclass(eq=False, repr=False)
class Survey(UnkeptCohort):
    """Recourse for all of a case's people or, if they take too much work, for a random sample."""

    #: What it was asked, of whom.
    in_words: str
    #: The settings that it was made with, as plain values.
    recorded: dict[str, Any]

    @property
    def sampled_from(self) -> int | None:
        """If its people are a sample, how many they were drawn from."""
        return self._results.sampled_from


def survey(case: Case, on_progress: OnProgress | None = None) -> Survey:
    """Explain the case's people in a seeded order, until all are done or the work is spent."""
    plan = plan_of(case)
    question, groups = plan.question, plan.checked_groups()
    found = _examine(plan, Executor(), most_work=SURVEY_WORK, on_progress=on_progress)
    asked = asked_in_words(case.settings, question.checks.words, question.checks.margin_note)
    if case.settings.actionable == case.as_recorded({}).settings.actionable:
        asked += " These are the dataset's usual variables and limits."
    sampled_from = len(plan.people) if len(found) < len(plan.people) else None
    if sampled_from:
        asked += f" This is a random sample of {len(found):,} of {sampled_from:,} people."
        drawn = found.positions
        groups = groups.among(drawn)
        plan, found = replace(plan, people=plan.people.iloc[drawn]), found.renumbered()
    results = Results(groups, found, question.request, question.data.codebook, sampled_from)
    return Survey(plan, results, asked, case.recorded(Affects.COHORT))


def run_unkept(
    plan: Plan,
    groups: Groups,
    executor: Executor,
    *,
    progress: bool = False,
    on_progress: OnProgress | None = None,
) -> Cohort:
    """The same work as a job's, for everyone in the plan."""
    found = _examine(plan, executor, with_bar=progress, on_progress=on_progress)
    question = plan.question
    return UnkeptCohort(plan, Results(groups, found, question.request, question.data.codebook))


def _examine(
    plan: Plan,
    executor: Executor,
    *,
    most_work: float = math.inf,
    with_bar: bool = False,
    on_progress: OnProgress | None = None,
) -> Examined:
    total, began = len(plan.people), time.monotonic()
    done = failed = work = 0

    def look() -> CohortProgress:
        fraction = min(max(done / (total or 1), work / most_work), 1.0)
        seconds = time.monotonic() - began
        return CohortProgress("running", "", seconds, fraction, done, failed, total)

    def count(batches: Iterator[Explanations]) -> Iterator[Explanations]:
        nonlocal done, failed, work
        for batch in batches:
            work += batch.work
            # The batch that spends the last of the work is more often a dear one, so a sample
            # that kept it would hold too many hard cases.
            if work > most_work and 0 < done < total - len(batch.people):
                return
            done, failed = done + len(batch.people), failed + batch.failed
            if on_progress is not None:
                on_progress(look())
            yield batch

    schedule = Schedule(np.arange(total), plan.question.request.seed)
    with (
        progress_bar("Cohort", look) if with_bar else nullcontext(),
        closing(explain_in_batches(plan, schedule, executor)) as batches,
    ):
        found = Examined.of(count(batches))
    if failed and failed == done:
        raise FairexplainError(f"The search failed for everyone. {found.refused['error'].iloc[0]}")
    return found
