"""How far long work has come. Each kind of job says what it counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from fairexplain.workspace.jobs import ACTIVE, Job

#: Until this share is done, the pace says more of starting up than of the work.
_LEAST_TO_ESTIMATE = 0.02


@dataclass(frozen=True)
class Progress(ABC):
    #: queued, running, finished, stopped, interrupted or failed.
    status: str
    #: Why the job failed.
    error: str
    seconds: float
    #: The share of the work that is done.
    fraction: float

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace so far."""
        if self.status != "running" or not _LEAST_TO_ESTIMATE < self.fraction < 1:
            return None
        return self.seconds * (1 - self.fraction) / self.fraction

    @property
    def words(self) -> str:
        done, failed = self._counted()
        parts = [f"{done} in {_duration(self.seconds)}"]
        if failed:
            parts.append(f"{failed:,} failed")
        if self.status == "queued":
            parts.append("waiting to start")
        if self.seconds_left is not None:
            parts.append(f"about {_duration(self.seconds_left)} left")
        return ", ".join(parts)

    @abstractmethod
    def _counted(self) -> tuple[str, int]:
        """What is done in words, and how many of those failed."""


def standing(history: Sequence[Job], fraction: float) -> tuple[str, str]:
    """The status of work that has had these jobs, and the error if it has failed."""
    status = history[-1].status if history else "stopped"
    if fraction == 1 and status not in ACTIVE:
        return "finished", ""
    return status, history[-1].error if status == "failed" else ""


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
