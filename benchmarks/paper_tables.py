"""Tables 5 to 7 of "Individual Fairness in AutoML", rerun in the paper's space.

Run: python -m benchmarks.paper_tables [TRIALS]

Each row is one model's knee, as balanced accuracy and consistency in percent.
"""

from __future__ import annotations

import sys

import pandas as pd

import fairexplain as fx
from benchmarks.common import PROXY, percent, scratch_workspace, show

#: The example, options, the rows that the paper scores on, and each model's published knee.
EXPERIMENTS = {
    "Table 7, German Credit": (
        "german-credit",
        {},
        "validation",
        {"random_forest": (65.71, 99.17), "mlp": (70.60, 96.83), "sensei": (70.75, 99.67)},
    ),
    "Table 5, sex": (
        "adult-binned",
        {"sensitive": ["sex"]},
        "test",
        {"random_forest": (75.92, 99.87), "mlp": (77.34, 98.01)},
    ),
    "Table 5, race": (
        "adult-binned",
        {"sensitive": ["race"]},
        "test",
        {"random_forest": (76.05, 99.91), "mlp": (78.76, 98.56)},
    ),
    "Table 6, proxy": (
        "adult-binned",
        {"proxy": PROXY},
        "test",
        {"random_forest": (75.45, 99.16), "mlp": (77.62, 97.60), "sensei": (72.37, 99.96)},
    ),
    "Table 7, sex x race": (
        "adult-binned",
        {},
        "validation",
        {"random_forest": (72.46, 99.96), "mlp": (70.66, 98.39), "sensei": (76.30, 99.94)},
    ),
}


def rerun(example: str, options: dict, part: str, published: dict, trials: int) -> pd.DataFrame:
    study = fx.optimize(
        fx.load(example), models=[*published], space="paper", trials=trials, **options
    )
    candidates, rows = study.candidates, {}
    for model, (accuracy, consistency) in published.items():
        own = candidates[candidates["model"] == model]
        row = {"their_accuracy": accuracy, "their_consistency": consistency}
        for knee in own[own["model_knee"]].to_dict("records"):
            row |= percent(study.choose(knee["candidate"]) if part == "test" else knee)
        best = 100 * own["balanced_accuracy"].max()
        rows[model] = row | {"best_on_validation": best, "trivial": own["trivial"].sum()}
    return pd.DataFrame(rows).T


def main(trials: int = 10) -> None:
    for name, experiment in EXPERIMENTS.items():
        with scratch_workspace():
            table = rerun(*experiment, trials)
        print(f"{name}: {experiment[2]} rows, {trials} trials a model, seed 42")
        show(table)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
