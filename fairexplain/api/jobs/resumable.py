"""What studies and kept cohorts share: a record in the workspace whose jobs stop and resume."""

from __future__ import annotations

from abc import ABC, abstractmethod

from fairexplain.api.jobs import running
from fairexplain.api.jobs.progress import Progress
from fairexplain.workspace.jobs import Job
from fairexplain.workspace.store import Workspace


class Resumable(ABC):
    def __init__(self, workspace: Workspace, key: str) -> None:
        self._workspace = workspace
        self.id = key

    @property
    @abstractmethod
    def progress(self) -> Progress: ...

    @property
    def status(self) -> str:
        """queued, running, finished, stopped, interrupted or failed."""
        return self.progress.status

    @abstractmethod
    def resume(self, *, scheduler: str | None = None, wait: bool = True) -> None: ...

    def stop(self) -> None:
        """Stop the job. Finished work is kept, and running work is abandoned."""
        running.stop(self._workspace, self.id)

    def _begin(self, job: Job, *, with_bar: bool) -> None:
        running.begin(self._workspace, job, (lambda: self.progress) if with_bar else None)
