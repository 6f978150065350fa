"""How far a cohort has come."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.api.jobs.progress import Progress, standing
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.store import Connection


@dataclass(frozen=True)
class CohortProgress(Progress):
    people_done: int
    people_failed: int
    people_total: int

    def _counted(self) -> tuple[str, int]:
        return f"{self.people_done:,} of {self.people_total:,} people", self.people_failed


def stored_progress(db: Connection, stored: cohorts.StoredCohort) -> CohortProgress:
    (done, failed), history = cohorts.counts(db, stored.id), jobs.history(db, stored.id)
    fraction = done / stored.people if stored.people else 1.0
    seconds = sum(job.seconds for job in history)
    status, error = standing(history, fraction)
    return CohortProgress(status, error, seconds, fraction, done, failed, stored.people)
