"""The two kinds of study: for a trade-off, and for alternatives to a champion."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Discriminator, Tag, TypeAdapter

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.splits import Split
from fairexplain.models.families import FAMILIES
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.levers import LANES
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.spec import Spec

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
