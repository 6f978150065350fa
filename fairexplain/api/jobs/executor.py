"""Picks the worker pool: local cores or a dask cluster."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from fairexplain.errors import FairexplainError
from fairexplain.workers.pool import LocalPool, Pool
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Connection


@dataclass(frozen=True)
class Executor:
    #: By default, one a core.
    workers: int | None = None
    #: The address of a dask scheduler.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        workers = self.workers
        if workers is not None and (not isinstance(workers, Integral) or workers < 1):
            raise FairexplainError(f"workers={workers!r}: give 1 or more, or none for every core.")

    @property
    def cores(self) -> int:
        return min(self.workers or machine_cores(), machine_cores())

    def job(self, db: Connection, kind: str, subject: str, *, background: bool) -> jobs.Job:
        """Queue a job, by default with the last one's workers. It fails if one is live."""
        workers = next((job.workers for job in reversed(jobs.history(db, subject))), None)
        return jobs.create(
            db,
            kind,
            subject,
            workers=self.workers or workers,
            scheduler=self.scheduler,
            background=background,
        )

    def pool(self, setup: bytes, *, tasks: int | None = None) -> Pool:
        """Its workers, though no more than ``tasks``, each holding the result of ``setup``."""
        if self.scheduler:
            from fairexplain.workers.cluster import ClusterPool

            return ClusterPool(setup, self.scheduler, self.workers)
        return LocalPool(setup, min(self.cores, tasks or self.cores))


def machine_cores() -> int:
    import joblib  # unlike os.cpu_count, it knows a container's quota

    return joblib.cpu_count()
