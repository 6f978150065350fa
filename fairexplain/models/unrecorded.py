"""What a booster was fitted with, where its file does not say and its owner must."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from fairexplain.datasets.schema import Level


@dataclass(frozen=True)
class Unrecorded:
    #: For each column that the booster reads as categories, their names in the order of its codes.
    levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)
    #: How many rounds of boosting it predicts with.
    iterations: int | None = None
    #: The number that it takes for a missing value. NaN says that no number is.
    missing: float | None = None
