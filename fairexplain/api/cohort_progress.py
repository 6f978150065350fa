"""How far a cohort has come."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.api.progress import duration
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.store import Connection


@dataclass(frozen=True)
class CohortProgress:
    #: queued, running, finished, stopped, interrupted or failed.
    status: str
    people_done: int
    people_failed: int
    people_total: int
    seconds: float
    #: Why the job failed.
    error: str = ""

    @property
    def is_active(self) -> bool:
        return self.status in jobs.ACTIVE

    @property
    def fraction(self) -> float:
        return self.people_done / self.people_total if self.people_total else 1.0

    @property
    def words(self) -> str:
        parts = [
            f"{self.people_done:,} of {self.people_total:,} people in {duration(self.seconds)}"
        ]
        if self.people_failed:
            parts.append(f"{self.people_failed:,} failed")
        if self.status == "queued":
            parts.append("waiting to start")
        if self.status == "running" and 0.02 < self.fraction < 1:  # before that, it is start-up
            parts.append(f"about {duration(self.seconds * (1 / self.fraction - 1))} left")
        return ", ".join(parts)

    @property
    def bar(self) -> tuple[float, str]:
        return self.fraction, self.words


def stored_progress(db: Connection, record: cohorts.CohortRecord) -> CohortProgress:
    (done, failed), history = cohorts.counts(db, record.id), jobs.history(db, record.id)
    status = history[-1].status if history else "stopped"
    if done == record.people and status not in jobs.ACTIVE:
        status = "finished"
    error = history[-1].error if status == "failed" else ""
    seconds = sum(job.seconds for job in history)
    return CohortProgress(status, done, failed, record.people, seconds, error)
