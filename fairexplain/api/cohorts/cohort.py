"""A cohort: recourse for many people, in memory or kept in the workspace."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import pandas as pd

from fairexplain.api.cohorts.plan import Plan, stored_plan
from fairexplain.api.deletion import delete_cohort
from fairexplain.api.explain import Answer
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.progress import Progress, standing
from fairexplain.api.jobs.resumable import Resumable
from fairexplain.case.settings import Settings
from fairexplain.concurrency import cached_property
from fairexplain.errors import FairexplainError, require_type
from fairexplain.present import cohort as present
from fairexplain.present import html
from fairexplain.present.blocks import Section
from fairexplain.recourse.cohorts.batch import Examined
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.cohorts.wording import notes, settings_in_words
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.store import Connection, Workspace

_NOT_RECORDED = (
    "Its settings were not recorded in full, since an earlier version made it. Its limits are as "
    "stated here."
)
_ANSWERED_ANEW = (
    "The run's table has efforts by an earlier version's definition. These are by the present one, "
    "so they can differ from it, and another option can be the easiest."
)


@dataclass(frozen=True)
class CohortProgress(Progress):
    people_done: int
    people_failed: int
    people_total: int

    def _counted(self) -> tuple[str, int]:
        return f"{self.people_done:,} of {self.people_total:,} people", self.people_failed


def stored_progress(db: Connection, stored: cohorts.StoredCohort) -> CohortProgress:
    (done, failed), history = cohorts.counts(db, stored.id), jobs.history(db, stored.id)
    to_search = stored.people - stored.copied
    fraction = (done - stored.copied) / to_search if to_search else 1.0
    seconds = sum(job.seconds for job in history)
    status, error = standing(history, fraction)
    return CohortProgress(status, error, seconds, fraction, done, failed, stored.people)


class Cohort(ABC):
    """A population run: everyone's options, compared by group. Shares are of the refused people.

    Get one from :func:`fairexplain.explain_all`.
    """

    @property
    def people(self) -> pd.DataFrame:
        """One row a person, indexed as the people were: status, options, least_effort and more.

        Their groups come last, in a column such as ``age_group`` for each known attribute.
        """
        return self._results.people

    @property
    def summary(self) -> pd.Series:
        """The figures of ``groups`` for everyone together, and how many are ``referred``."""
        return self._results.summary

    @property
    def groups(self) -> pd.DataFrame:
        """One row a group of each attribute, and then one row an intersection."""
        return self._results.groups

    @property
    def gaps(self) -> pd.DataFrame:
        """For each attribute and measure, the highest group less the lowest, with an interval."""
        return self._results.gaps

    @property
    def openers(self) -> pd.DataFrame:
        """How often each variable is part of an option: for everyone, and for each group."""
        return self._results.openers

    @property
    def actions(self) -> pd.DataFrame:
        """The few actions that help the most people: for everyone, and then for each group."""
        return self._results.actions

    @property
    def notes(self) -> list[str]:
        """Cautions about the figures, a sentence each."""
        return [*notes(self._results), *filter(None, [self._margin_note])]

    def answer(self, position: int) -> Answer:
        """All the options of the person at this position, which are searched for again."""
        people = self._plan.people
        if not (isinstance(position, Integral) and 0 <= position < len(people)):
            raise FairexplainError(
                f"There is no person at {position!r}. Give a position from 0 to {len(people) - 1}."
            )
        found = self._plan.adviser.explain(people.iloc[[position]])
        if self._has_earlier_efforts:
            found = replace(found, notes=(*found.notes, _ANSWERED_ANEW))
        return Answer.of(found, self._plan.question.adviser)

    def holds(self, answer: Answer) -> pd.DataFrame:
        """Whether each option works with other sensitive values, and under every other model."""
        require_type(answer, Answer, "Give a person's answer, such as cohort.answer(0)")
        return self._plan.adviser.holds(answer.rows)

    def sections(self) -> list[Section]:
        return present.sections(self._results)

    def _repr_html_(self) -> str:
        return html.notebook("Recourse", self.sections()[:2])

    @property
    def _has_earlier_efforts(self) -> bool:
        return False

    @property
    def _margin_note(self) -> str:
        return self._plan.question.checks.margin_note

    @property
    @abstractmethod
    def _plan(self) -> Plan: ...

    @property
    @abstractmethod
    def _results(self) -> Results: ...


@dataclass(eq=False, repr=False)
class UnkeptCohort(Cohort):
    _asked: Plan
    _found: Results

    def __repr__(self) -> str:
        return f"Cohort({len(self._asked.people):,} people)"

    @property
    def _plan(self) -> Plan:
        return self._asked

    @property
    def _results(self) -> Results:
        return self._found


class KeptCohort(Cohort, Resumable):
    """A population run that is stored as a job. Its tables cover the people who are done so far."""

    def __init__(self, workspace: Workspace, stored: cohorts.StoredCohort) -> None:
        super().__init__(workspace, stored.id)
        self.name, self.stored = stored.name, stored
        self._read: Results | None = None
        self._read_at: object = None

    def __repr__(self) -> str:
        return f"Cohort({self.id!r})"

    @property
    def progress(self) -> CohortProgress:
        with self._workspace.read() as db:
            return stored_progress(db, cohorts.get(db, self.id))

    @property
    def in_words(self) -> str:
        """What it was asked, of whom, and under which rule."""
        return self.described_under(self._settings)

    def described_under(self, settings: Settings) -> str:
        """The same, in the labels of these settings, which must otherwise be its own."""
        about = self.stored.about
        asked = asked_in_words(settings, about["checks"], self._margin_note)
        return f"{about['rule']} {asked}" if "rule" in about else f"{asked} {_NOT_RECORDED}"

    @property
    def recorded(self) -> dict[str, Any]:
        """The settings that it was made with, as plain values."""
        return self.stored.about["settings"]

    @property
    def has_letters(self) -> bool:
        """Whether it also holds the ways for everyone's letter."""
        return self.stored.about["has_letters"]

    def resume(
        self,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        wait: bool = True,
        progress: bool = False,
    ) -> None:
        """Go on with the people who are not done, by default with as many workers as before.

        One that an earlier version began starts again, so as not to mix two definitions of effort.
        What it had found is kept, as another cohort.
        """
        executor = Executor(workers, scheduler)
        with self._workspace.write() as db:
            stored = cohorts.get(db, self.id)
            if stored.has_earlier_efforts and cohorts.counts(db, self.id)[0] < stored.people:
                cohorts.start_again(db, self.id)
            job = executor.job(db, "cohort", self.id, background=not wait)
            self.stored = cohorts.get(db, self.id)
        self._begin(job, with_bar=progress)

    def delete(self) -> None:
        """Stop and delete the cohort, with all that it holds about its people."""
        delete_cohort(self._workspace, self.id)
        self._workspace.scrub()

    @cached_property
    def _settings(self) -> Settings:
        return Settings.model_validate(self.recorded)

    @cached_property
    def _plan(self) -> Plan:
        return stored_plan(self._workspace, self.stored)

    @property
    def _has_earlier_efforts(self) -> bool:
        return self.stored.has_earlier_efforts

    @property
    def _margin_note(self) -> str:
        return self.stored.about.get("margin", {}).get("note", "")

    @property
    def _results(self) -> Results:
        with self._workspace.read() as db:
            # It may have been deleted, or started again.
            stored = self.stored = cohorts.get(db, self.id)
            state = cohorts.counts(db, self.id), stored.has_earlier_efforts
            if self._read is None or self._read_at != state:
                self._read = Results(
                    cohorts.groups(db, self.id),
                    Examined.of(cohorts.batches(db, self.id)),
                    self._settings.request,
                    self._settings,
                    efforts_are_sums=stored.about.get("efforts_are_sums", False),
                    has_earlier_efforts=stored.has_earlier_efforts,
                )
                self._read_at = state
        return self._read


def asked_in_words(settings: Settings, checks: Sequence[str], margin_note: str = "") -> str:
    """What a cohort with these settings asks. ``checks`` are where its options are tried again."""
    asked = settings_in_words(
        settings.request,
        settings,
        weights=settings.weights,
        checks=checks,
        must_hold=settings.must_hold,
    )
    asked = f"{asked} {margin_note}".rstrip()
    return f"The people of the {settings.rows} rows. {asked}" if settings.rows else asked


def results_of(cohort: Cohort) -> Results:
    """For pages and reports, which need more than a cohort's public tables."""
    return cohort._results


def open_cohort(cohort: str) -> KeptCohort:
    """The stored population run with this id."""
    workspace = Workspace.open()
    with workspace.read() as db:
        return KeptCohort(workspace, cohorts.get(db, cohort))


def list_cohorts(owner: str | None = None) -> list[KeptCohort]:
    """Every stored population run, or those of one study or saved model. The newest first."""
    workspace = Workspace.open()
    with workspace.read() as db:
        return [KeptCohort(workspace, stored) for stored in cohorts.listed(db, owner)]
