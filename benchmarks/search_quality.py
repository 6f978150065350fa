"""Test scores of the recommended candidate in the wide space, over several seeds.

Run: python -m benchmarks.search_quality [PROBLEM ...]

A full blend is consistent by construction, so the knee of the unblended candidates stands beside
it. Both are picked on validation rows alone.
"""

from __future__ import annotations

import sys

import pandas as pd

import fairexplain as fx
from benchmarks.common import PROXY, percent, scratch_workspace, show
from fairexplain.search.ranking import rank, recommended

TRIALS = 10
BOTH = {"sensitive": ["sex", "race"]}
#: The example, the number of seeds, and the options of `optimize`.
PROBLEMS = {
    "binned-sex-race": ("adult-binned", 3, BOTH),
    "adult": ("adult", 3, BOTH),
    "sensei": ("adult-binned", 3, {**BOTH, "models": ["sensei"], "blend": False}),
    "german": ("german-credit", 20, {}),
    "binned-sex": ("adult-binned", 3, {"sensitive": ["sex"]}),
    "binned-race": ("adult-binned", 3, {"sensitive": ["race"]}),
    "binned-proxy": ("adult-binned", 3, {**BOTH, "proxy": PROXY}),
    "german-folds": ("german-credit", 20, {"folds": 5}),
}


def measure(example: str, seed: int, options: dict) -> dict[str, float]:
    study = fx.optimize(fx.load(example), trials=TRIALS, seed=seed, **options)
    unblended = recommended(rank(study.candidates.query("blend == 0"), study.spec), study.spec)
    return {
        **percent(study.choose()),
        **percent(study.choose(unblended), "unblended_"),
        "median_trial_seconds": study.trials["seconds"].median(),
    }


def main(problems: list[str]) -> None:
    for problem in problems:
        example, seeds, options = PROBLEMS[problem]
        with scratch_workspace():
            results = pd.DataFrame([measure(example, seed, options) for seed in range(seeds)])
        print(f"{problem}: {seeds} seeds, {TRIALS} trials a model")
        show(results.agg(["mean", "std", "min", "max"]))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PROBLEMS))
