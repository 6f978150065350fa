"""The report's section on recourse: from a population run, or else from a sample of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairexplain.api.cohorts.cohort import KeptCohort, asked_in_words, results_of
from fairexplain.api.cohorts.explain_all import run_unkept
from fairexplain.api.cohorts.of_case import cohorts_of, current_cohort
from fairexplain.api.cohorts.plan import plan_of, sample_of
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.reports.pooled import pooled_results
from fairexplain.api.reports.privacy import by_person, error_in_words
from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision
from fairexplain.datasets.disclosure import FEWEST_PEOPLE
from fairexplain.datasets.pooling import PooledGroups
from fairexplain.errors import FairexplainError, Question
from fairexplain.present import cohort as present
from fairexplain.present.blocks import Block
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.robustness import accepts
from fairexplain.workspace.faults import StorageError

#: Without a finished run, the report draws enough people to explain about this many refusals.
MOST_SAMPLED = 200
_REMEDY = "Explain everyone on the Population page, or with `fairexplain population`."


@dataclass(frozen=True, eq=False)
class Recourse:
    #: The results, or the reason that there are none.
    found: Results | str
    #: What was asked, of whom.
    asked: str = ""
    cohort: KeptCohort | None = None

    @property
    def results(self) -> Results | None:
        return None if isinstance(self.found, str) else self.found

    def blocks(self) -> Iterator[Block]:
        if isinstance(self.found, str):
            yield f"{self.found} {self.asked or _REMEDY}"
        else:
            yield self.asked
            if isinstance(self.found.policy, PooledGroups):
                yield f"Groups with under {FEWEST_PEOPLE} refused people are pooled."
            yield from (b for section in present.sections(self.found) for b in section.blocks())


def finished_cohort(case: Case) -> KeptCohort | None:
    """The cohort that a report shows: a finished one with the case's settings."""
    cohort = None if case.model is None else current_cohort(for_real_decision(case))
    return cohort if cohort and cohort.status == "finished" else None


def recourse_of(case: Case) -> Recourse:
    if case.model is None:
        return Recourse("It needs a model that can be asked again.")
    case = for_real_decision(case)
    if (cohort := finished_cohort(case)) is not None:
        results = replace(results_of(cohort), codebook=case.data.codebook)
        return _pooled(case, results, cohort.described_under(case.settings), cohort)
    try:
        whole = plan_of(case)
        refused = 1 - accepts(whole.question.adviser().explainer, whole.people).mean()
        size = int(np.ceil(MOST_SAMPLED / max(refused, 0.01) / 10) * 10)
        results = results_of(run_unkept(*sample_of(whole, size), Executor()))
    except (StorageError, Question):
        raise
    except FairexplainError as error:
        return Recourse(f"Recourse has not been examined. {error_in_words(case, error)}")
    asked = asked_in_words(case.settings, whole.question.checks.words)
    if case.settings.actionable == case.as_recorded({}).settings.actionable:
        asked += " These are the dataset's usual variables and limits."
    if len(whole.people) > size:
        asked += f" This is a random sample of {size:,} of {len(whole.people):,} people. {_REMEDY}"
        results = replace(results, sampled_from=len(whole.people))
    if any(run.status == "finished" for run in cohorts_of(case)):
        asked += " The model's finished runs are out of date: they have other settings."
    return _pooled(case, results, asked)


def _pooled(case: Case, results: Results, asked: str, cohort: KeptCohort | None = None) -> Recourse:
    if 0 < results.summary["refused"] < FEWEST_PEOPLE:
        few = f"Under {FEWEST_PEOPLE} of the people examined are refused: too few for a figure."
        return Recourse(few, asked, cohort)
    persons, people = results.labels.index, case.people
    if people.index.is_unique:  # or else it names the persons already
        persons = by_person(case, people).index[people.index.get_indexer(persons)]
    return Recourse(pooled_results(results, persons), asked, cohort)
