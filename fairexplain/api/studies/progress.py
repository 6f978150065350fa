"""How far a study has come."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.api.jobs.progress import Progress, standing
from fairexplain.workspace import jobs, studies
from fairexplain.workspace.store import Connection
from fairexplain.workspace.studies import StoredStudy


@dataclass(frozen=True)
class StudyProgress(Progress):
    """Its ``fraction`` is of whichever budget will end first."""

    trials_done: int
    trials_failed: int
    trials_total: int | None

    def _counted(self) -> tuple[str, int]:
        total = "" if self.trials_total is None else f" of {self.trials_total:,}"
        noun = "trial" if (self.trials_total or self.trials_done) == 1 else "trials"
        return f"{self.trials_done:,}{total} {noun}", self.trials_failed


def progress_of(db: Connection, study: StoredStudy) -> StudyProgress:
    spec = study.spec
    trials, history = studies.trials(db, study.id), jobs.history(db, study.id)
    total = sum(spec.trials_of(model) or 0 for model in spec.models) or None
    # A study from an archive of version 1 has trials and no jobs.
    seconds = max([sum(job.seconds for job in history), *(trial.elapsed for trial in trials)])
    spent = [len(trials) / total if total else 0, seconds / spec.seconds if spec.seconds else 0]
    fraction = min(max(spent), 1.0)
    failed = sum(trial.status == "failed" for trial in trials)
    status, error = standing(history, fraction)
    return StudyProgress(status, error, seconds, fraction, len(trials), failed, total)
