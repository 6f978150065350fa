"""One trial, as a worker reports it and as the study keeps it."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from typing import Any, Literal

from fairexplain.models.families.family import Params
from fairexplain.search.scoring import Candidate


@dataclass(frozen=True)
class Trial:
    model: str
    params: Params
    status: Literal["finished", "failed"]
    seconds: float
    #: The study's running time when the trial ended.
    elapsed: float
    #: The loss on each objective that the optimizer was told, if it gave a useful candidate.
    cost: tuple[float, ...] | None = None
    #: Why it failed.
    log: str = ""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted scorer, with the validation scores that it really has."""

    scorer: Any
    candidates: list[Candidate]

    def to_bytes(self) -> bytes:
        return pickle.dumps(self)

    @staticmethod
    def from_bytes(content: bytes) -> Fit:
        """This runs a pickle: it is for the workspace's own cache alone."""
        return pickle.loads(content)


@dataclass(frozen=True)
class Result:
    candidates: list[Candidate]
    seconds: float = 0.0
    fit: bytes | None = None
