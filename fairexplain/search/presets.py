"""The experiments of "Individual Fairness in AutoML", with the knees that it publishes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

#: For each model. The authors ran from 7 to 739.
PRESET_TRIALS = {"random_forest": 100, "mlp": 50, "sensei": 25}


@dataclass(frozen=True)
class Preset:
    label: str
    example: str
    sensitive: tuple[str, ...]
    #: The rows that the paper scores its knees on.
    part: Literal["validation", "test"]
    #: Each model's knee: balanced accuracy and consistency.
    published: Mapping[str, tuple[float, float]]
    proxy: Mapping[str, tuple[str, str]] | None = None
    #: Why a published point may not be comparable.
    caution: str = ""

    @property
    def notes(self) -> list[str]:
        scored = (
            f"The published points are the paper's knees, on its own {self.part} rows, which are "
            "another draw than these."
        )
        return [scored, self.caution] if self.caution else [scored]


PRESETS = {
    "table-5-sex": Preset(
        "Table 5: Adult by sex",
        "adult-binned",
        ("sex",),
        "test",
        {"random_forest": (0.7592, 0.9987), "mlp": (0.7734, 0.9801)},
    ),
    "table-5-race": Preset(
        "Table 5: Adult by race",
        "adult-binned",
        ("race",),
        "test",
        {"random_forest": (0.7605, 0.9991), "mlp": (0.7876, 0.9856)},
    ),
    "table-6": Preset(
        "Table 6: Adult by a proxy for sex",
        "adult-binned",
        ("sex", "race"),
        "test",
        {"random_forest": (0.7545, 0.9916), "mlp": (0.7762, 0.9760), "sensei": (0.7237, 0.9996)},
        {"relationship": ("Husband", "Wife")},
        "The paper also turns everyone else into a Husband, so its consistency is another measure.",
    ),
    "table-7-adult": Preset(
        "Table 7: Adult by sex and race",
        "adult-binned",
        ("sex", "race"),
        "validation",
        {"random_forest": (0.7246, 0.9996), "mlp": (0.7066, 0.9839), "sensei": (0.7630, 0.9994)},
        caution="The paper's figures for the forest and SenSeI appear to be swapped.",
    ),
    "table-7-german": Preset(
        "Table 7: German Credit",
        "german-credit",
        ("personal_status",),
        "validation",
        {"random_forest": (0.6571, 0.9917), "mlp": (0.7060, 0.9683), "sensei": (0.7075, 0.9967)},
    ),
}
