"""Where work runs: on some of this machine's cores, or on a cluster."""

from __future__ import annotations

from dataclasses import asdict, dataclass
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
        """Queue a job here. It fails if the subject has a live one."""
        return jobs.create(db, kind, subject, **asdict(self), background=background)

    def pool(self, setup: bytes, *, tasks: int | None = None) -> Pool:
        """Its workers, though no more than ``tasks``, each holding the result of ``setup``."""
        if self.scheduler:
            from fairexplain.workers.cluster import ClusterPool

            return ClusterPool(setup, self.scheduler, self.workers)
        return LocalPool(setup, min(self.cores, tasks or self.cores))


def machine_cores() -> int:
    import joblib  # unlike os.cpu_count, it knows a container's quota

    return joblib.cpu_count()
