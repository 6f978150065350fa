"""The two kinds of study: for a trade-off, and for alternatives. And running a trial of either."""

from __future__ import annotations

import time
from importlib import import_module
from typing import Annotated, Any

from pydantic import Discriminator, Tag, TypeAdapter

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.splits import Split
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Params
from fairexplain.recourse.compiler import load_kernel
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.levers import LANES
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.scoring import worth_keeping
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Fit, Result

#: A larger fit is cheaper to make again, if it is ever wanted, than to send and keep.
_LARGEST_FIT_TO_SEND = 40_000_000
FAMILY_LABELS = {name: family.label for name, family in FAMILIES.items()}
#: Whatever a trial may name as its model.
MODEL_LABELS = FAMILY_LABELS | LANES


def _kind(spec: Any) -> str:
    has_champion = "champion" in spec if isinstance(spec, dict) else hasattr(spec, "champion")
    return "alternatives" if has_champion else "trade-off"


AnySpec = Annotated[
    Annotated[Spec, Tag("trade-off")] | Annotated[AlternativesSpec, Tag("alternatives")],
    Discriminator(_kind),
]
AnyEvaluator = Evaluator | AlternativesEvaluator
_SPECS: TypeAdapter[Spec] = TypeAdapter(AnySpec)


def spec_from_json(text: str) -> Spec:
    return _SPECS.validate_json(text)


def evaluator_for(data: Dataset, spec: Spec, split: Split) -> AnyEvaluator:
    """Raises if the specification does not fit the data."""
    if isinstance(spec, AlternativesSpec):
        return AlternativesEvaluator(data, spec, split)
    return Evaluator(data, spec, split)


def prepare(data: Dataset, spec: Spec, split: Split) -> AnyEvaluator:
    """A worker's set-up, which runs while the optimizer is still loading."""
    evaluator = evaluator_for(data, spec, split)
    import_module(evaluator.library)
    for model in FAMILIES.keys() & set(spec.models):
        FAMILIES[model].load()
    _ = evaluator.folds
    if spec.recourse is not None:
        load_kernel()
    return evaluator


def run_trial(evaluator: AnyEvaluator, model: str, params: Params) -> Result:
    began = time.perf_counter()
    scored, scorer = evaluator.evaluate(model, params)
    candidates = worth_keeping(scored, evaluator.spec) if scored else []
    fit = None if scorer is None else Fit(scorer, candidates).to_bytes()
    small = fit is not None and len(fit) <= _LARGEST_FIT_TO_SEND
    return Result(candidates, time.perf_counter() - began, fit if small else None)
