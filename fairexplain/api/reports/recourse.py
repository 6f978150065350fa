"""The report's section on recourse: from a population run, or else from a survey of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fairexplain.api.cohorts.cohort import KeptCohort, results_of
from fairexplain.api.cohorts.of_case import cohorts_of, current_cohort
from fairexplain.api.cohorts.unkept import Survey, survey
from fairexplain.api.reports.pooled import pooled_results
from fairexplain.api.reports.privacy import by_person, error_in_words
from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision, question_of
from fairexplain.case.refits import ROWS_SEEN, UNSEEN, make_refits
from fairexplain.datasets.disclosure import FEWEST_PEOPLE
from fairexplain.datasets.pooling import PooledGroups
from fairexplain.errors import FairexplainError, Question
from fairexplain.present import cohort as present
from fairexplain.present.blocks import Block, Figures, KeyFigure
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.survival import measure_survival
from fairexplain.workspace.faults import StorageError

_REMEDY = "Explain everyone on the Population page, or with `fairexplain population`."


@dataclass(frozen=True, eq=False)
class Recourse:
    #: The results, or the reason that there are none.
    found: Results | str
    #: What was asked, of whom.
    asked: str = ""
    cohort: KeptCohort | None = None
    is_sample: bool = False
    #: Where ``survival`` is set, what was measured of it.
    survival: Sequence[Block] = ()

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
            yield from self.survival


def finished_cohort(case: Case) -> KeptCohort | None:
    """The cohort that a report shows: a finished one with the case's settings."""
    cohort = None if case.model is None else current_cohort(for_real_decision(case))
    return cohort if cohort and cohort.status == "finished" else None


def recourse_of(case: Case, surveyed: Callable[[Case], Survey] = survey) -> Recourse:
    if case.model is None:
        return Recourse("It needs a model that can be asked again.")
    case = for_real_decision(case)
    recourse = _examined(case, surveyed)
    if case.settings.survival is None or recourse.results is None:
        return recourse
    return replace(recourse, survival=_measured_survival(case))


def _measured_survival(case: Case) -> list[Block]:
    try:
        found = measure_survival(question_of(case), case.people, make_refits(case, UNSEEN))
    except (StorageError, Question):
        raise
    except FairexplainError as error:
        return [f"Survival has not been measured. {error_in_words(case, error)}"]
    if min(len(found.plain), len(found.lasting)) < FEWEST_PEOPLE:
        return [f"Under {FEWEST_PEOPLE} people have advice: too few to measure what survives."]
    plain, lasting = found.plain_shares, found.lasting_shares
    effort = found.lasting.extra_effort(found.plain)
    figures = [
        KeyFigure(
            "Advice that survives",
            f"{lasting.mean():.1%}",
            f"from {lasting.min():.0%} to {lasting.max():.0%} by refit; "
            f"{case.settings.survival:.0%} was asked",
        ),
        KeyFigure("Without the margin", f"{plain.mean():.1%}", "of the advice survives"),
        KeyFigure("Extra effort", f"{effort:,.1%}", "for the median person"),
        KeyFigure(
            "With a way that lasts",
            f"{len(found.lasting) / found.people:.1%}",
            f"{len(found.plain) / found.people:.1%} have one without the margin",
        ),
    ]
    note = (
        f"Measured on the least effort found for {found.people:,} refused people, each counted "
        f"once, under {len(lasting)} refits that had no part in the advice or its margin. A refit "
        f"is the model's own recipe on {ROWS_SEEN:.0%} of its training rows, at the same approval "
        "rate. A model with new data or another recipe may accept less."
    )
    return [Figures("Does the advice survive a refit?", figures, note=note)]


def _examined(case: Case, surveyed: Callable[[Case], Survey]) -> Recourse:
    cohort = finished_cohort(case)
    if cohort is not None:
        results = replace(results_of(cohort), codebook=case.data.codebook)
        return _pooled(case, results, cohort.described_under(case.settings), cohort)
    try:
        found = surveyed(case)
    except (StorageError, Question):
        raise
    except FairexplainError as error:
        return Recourse(f"Recourse has not been examined. {error_in_words(case, error)}")
    asked, is_sample = found.in_words, found.sampled_from is not None
    if is_sample:
        asked += f" All of them would take more than about a minute. {_REMEDY}"
    finished = [run for run in cohorts_of(case) if run.status == "finished"]
    if any(not run.stored.has_earlier_efforts for run in finished):
        asked += " The model's finished runs are out of date: they have other settings."
    elif finished:
        asked += " The model's finished runs are out of date: an earlier version made them."
    return replace(_pooled(case, results_of(found), asked), is_sample=is_sample)


def _pooled(case: Case, results: Results, asked: str, cohort: KeptCohort | None = None) -> Recourse:
    if 0 < results.summary["refused"] < FEWEST_PEOPLE:
        few = f"Under {FEWEST_PEOPLE} of the people examined are refused: too few for a figure."
        return Recourse(few, asked, cohort)
    persons, people = results.labels.index, case.people
    if people.index.is_unique:  # or else it names the persons already
        persons = by_person(case, people).index[people.index.get_indexer(persons)]
    return Recourse(pooled_results(results, persons), asked, cohort)
