"""One trial, as a worker runs it and as the study keeps it."""

from __future__ import annotations

import pickle
import time
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.splits import Split
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Params
from fairexplain.search.kinds import AnyEvaluator, evaluator_for
from fairexplain.search.scoring import Candidate, worth_keeping
from fairexplain.search.spec import Spec

#: A larger fit is cheaper to make again, if it is ever wanted, than to send and keep.
_LARGEST_FIT_TO_SEND = 40_000_000


@dataclass(frozen=True)
class Trial:
    model: str
    params: Params
    status: Literal["finished", "failed"]
    seconds: float
    #: The study's running time when the trial ended.
    elapsed: float
    #: The error and the unfairness that the optimizer was told, if it gave a useful candidate.
    cost: tuple[float, float] | None = None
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


def prepare(data: Dataset, spec: Spec, split: Split) -> AnyEvaluator:
    """A worker's set-up, which runs while the optimizer is still loading."""
    evaluator = evaluator_for(data, spec, split)
    import_module(evaluator.library)
    for model in FAMILIES.keys() & set(spec.models):
        FAMILIES[model].load()
    _ = evaluator.folds
    return evaluator


def run_trial(evaluator: AnyEvaluator, model: str, params: Params) -> Result:
    began = time.perf_counter()
    scored, scorer = evaluator.evaluate(model, params)
    candidates = worth_keeping(scored, evaluator.spec)
    fit = None if scorer is None else Fit(scorer, candidates).to_bytes()
    small = fit is not None and len(fit) <= _LARGEST_FIT_TO_SEND
    return Result(candidates, time.perf_counter() - began, fit if small else None)
