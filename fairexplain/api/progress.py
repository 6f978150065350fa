"""How far a study has come."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.workspace import jobs, studies
from fairexplain.workspace.store import Connection
from fairexplain.workspace.studies import StudyRecord


@dataclass(frozen=True)
class Progress:
    #: queued, running, finished, stopped, interrupted or failed.
    status: str
    trials_done: int
    trials_failed: int
    trials_total: int | None
    seconds: float
    #: The share that is spent of whichever budget will end first.
    fraction: float
    #: Why the job failed.
    error: str = ""

    @property
    def is_active(self) -> bool:
        return self.status in jobs.ACTIVE

    @property
    def words(self) -> str:
        total = "" if self.trials_total is None else f" of {self.trials_total:,}"
        parts = [f"{self.trials_done:,}{total} trials in {duration(self.seconds)}"]
        if self.trials_failed:
            parts.append(f"{self.trials_failed:,} failed")
        if self.status == "queued":
            parts.append("waiting for free cores")
        if self.seconds_left is not None:
            parts.append(f"about {duration(self.seconds_left)} left")
        return ", ".join(parts)

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace so far."""
        if self.status != "running" or not self.fraction:
            return None
        return self.seconds * (1 - self.fraction) / self.fraction


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def progress_of(db: Connection, study: StudyRecord) -> Progress:
    spec = study.spec
    trials, history = studies.trials(db, study.id), jobs.history(db, study.id)
    total = spec.trials * len(spec.models) if spec.trials else None
    # An imported study has trials and no jobs.
    seconds = max([sum(job.seconds for job in history), *(trial.elapsed for trial in trials)])
    spent = [len(trials) / total if total else 0, seconds / spec.seconds if spec.seconds else 0]
    fraction = min(max(spent), 1.0)
    status = history[-1].status if history else "stopped"
    if fraction == 1 and status not in jobs.ACTIVE:
        status = "finished"
    failed = sum(trial.status == "failed" for trial in trials)
    error = history[-1].error if status == "failed" else ""
    return Progress(status, len(trials), failed, total, seconds, fraction, error)
