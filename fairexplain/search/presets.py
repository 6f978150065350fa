"""The experiments of "Individual Fairness in AutoML", with the knees that it publishes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from fairexplain.models.families import FAMILIES

#: The paper gives percentages to two decimals, so its own score may be this much lower.
_PRINTED_ROUNDING = 0.00005


@dataclass(frozen=True)
class Budget:
    """A model's trials in a preset at full size. The authors ran from 7 to 739."""

    trials: int
    #: Roughly how long they take on one core.
    minutes: float


@dataclass(frozen=True)
class Comparison:
    """A published knee, and the model whose candidates are compared with it."""

    model: str
    accuracy: float
    consistency: float
    #: Whether the paper prints this knee for another model.
    is_swapped: bool = False

    @property
    def least_consistency(self) -> float:
        """The lowest consistency that would be printed as the published one."""
        return self.consistency - _PRINTED_ROUNDING


@dataclass(frozen=True)
class Preset:
    label: str
    example: str
    sensitive: tuple[str, ...]
    #: The rows that the paper scores its knees on.
    part: Literal["validation", "test"]
    #: Each model's knee: balanced accuracy and consistency.
    published: Mapping[str, tuple[float, float]]
    budgets: Mapping[str, Budget]
    proxy: Mapping[str, tuple[str, str]] | None = None
    #: Why a published point may not be comparable.
    caution: str = ""
    #: Two models, each of which appears to be printed with the other's knee.
    swapped: tuple[str, ...] = ()

    @property
    def comparisons(self) -> list[Comparison]:
        """Each model with its published knee, and then the swapped two with each other's."""
        printed = [Comparison(model, *point) for model, point in self.published.items()]
        pairs = zip(self.swapped, reversed(self.swapped), strict=True)
        return printed + [
            Comparison(model, *self.published[other], is_swapped=True) for model, other in pairs
        ]

    @property
    def notes(self) -> list[str]:
        scored = (
            f"The published points are the paper's knees, on its own {self.part} rows, which are "
            "another draw than these."
        )
        return [scored, self.caution] if self.caution else [scored]

    def describe_budget(self, models: Sequence[str]) -> str:
        """The trials of these models at full size, and how long they take."""
        trials = ", ".join(f"{FAMILIES[m].label} {self.budgets[m].trials}" for m in models)
        minutes = math.ceil(sum(self.budgets[model].minutes for model in models))
        return f"Trials at full size: {trials}. That takes about {minutes} min on one core."


PRESETS = {
    "table-5-sex": Preset(
        "Table 5: Adult by sex",
        "adult-binned",
        ("sex",),
        "test",
        {"random_forest": (0.7592, 0.9987), "mlp": (0.7734, 0.9801)},
        {"random_forest": Budget(100, 3), "mlp": Budget(50, 1)},
    ),
    "table-5-race": Preset(
        "Table 5: Adult by race",
        "adult-binned",
        ("race",),
        "test",
        {"random_forest": (0.7605, 0.9991), "mlp": (0.7876, 0.9856)},
        {"random_forest": Budget(100, 3), "mlp": Budget(200, 3)},
    ),
    "table-6": Preset(
        "Table 6: Adult by a proxy for sex",
        "adult-binned",
        ("sex", "race"),
        "test",
        {"random_forest": (0.7545, 0.9916), "mlp": (0.7762, 0.9760), "sensei": (0.7237, 0.9996)},
        {"random_forest": Budget(100, 3), "mlp": Budget(50, 1), "sensei": Budget(60, 6)},
        {"relationship": ("Husband", "Wife")},
        "The paper also turns everyone else into a Husband, so its consistency is another measure.",
    ),
    "table-7-adult": Preset(
        "Table 7: Adult by sex and race",
        "adult-binned",
        ("sex", "race"),
        "validation",
        {"random_forest": (0.7246, 0.9996), "mlp": (0.7066, 0.9839), "sensei": (0.7630, 0.9994)},
        {"random_forest": Budget(100, 3), "mlp": Budget(200, 3), "sensei": Budget(60, 7)},
        caution="The paper's figures for the forest and SenSeI appear to be swapped.",
        swapped=("random_forest", "sensei"),
    ),
    "table-7-german": Preset(
        "Table 7: German Credit",
        "german-credit",
        ("personal_status",),
        "validation",
        {"random_forest": (0.6571, 0.9917), "mlp": (0.7060, 0.9683), "sensei": (0.7075, 0.9967)},
        {"random_forest": Budget(100, 0.2), "mlp": Budget(50, 0.1), "sensei": Budget(200, 1)},
    ),
}
