"""Our search beside SMAC as it comes: 50 forests on binned Adult, sex x race, on the same rows.

Run: python -m benchmarks.search_speed [SEED ...]

Ours runs as a fresh process, so its times include Python's start-up. The baseline's do not.
"""

from __future__ import annotations

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from smac import HyperparameterOptimizationFacade, Scenario
from smac.multi_objective.parego import ParEGO

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.pareto import hypervolume

TRIALS = 50
REFERENCE = (0.7, 0.7)  # the paper's floors
TABLE_2 = {
    "n_estimators": (10, 200),
    "max_depth": (3, 20),
    "min_samples_split": (2, 20),
    "min_samples_leaf": (1, 10),
    "criterion": ["gini", "entropy"],
    "max_features": ["sqrt", "log2", "all"],
}


def ours(seed: int, **options: object) -> tuple[float, fx.Study]:
    call = (
        f"import fairexplain as fx; fx.optimize(fx.load('adult-binned'), seed={seed}, **{options})"
    )
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", call], check=True)
    return time.perf_counter() - began, fx.list_studies()[0]


def baseline(study: fx.Study, seed: int) -> tuple[float, np.ndarray]:
    """The paper's loop: one worker, SMAC's defaults, and a pass for every combination."""
    train, held = study.rows("train"), study.rows("validation")

    def matrix(rows: pd.DataFrame) -> np.ndarray:
        return pd.get_dummies(rows.astype(train.dtypes).drop(columns="class")).to_numpy(float)

    pairs = list(itertools.product(train["sex"].cat.categories, train["race"].cat.categories))
    flipped = [matrix(held.assign(sex=sex, race=race)) for sex, race in pairs]
    outcome, held_outcome = (np.array(rows["class"] == ">50K") for rows in (train, held))
    inputs, held_inputs, points = matrix(train), matrix(held), []

    def costs(config: dict, seed: int) -> list[float]:
        params = {k: None if v == "all" else np.asarray(v).item() for k, v in config.items()}
        forest = RandomForestClassifier(**params, random_state=seed).fit(inputs, outcome)
        decided = forest.predict(held_inputs)
        changed = sum(np.mean(forest.predict(rows) != decided) for rows in flipped)
        points.append(
            [balanced_accuracy_score(held_outcome, decided), 1 - changed / (len(pairs) - 1)]
        )
        return [1 - value for value in points[-1]]

    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        scenario = Scenario(
            ConfigurationSpace(seed=seed, space=TABLE_2),
            output_directory=Path(scratch),
            deterministic=True,
            objectives=["error", "inconsistency"],
            n_trials=TRIALS,
            seed=seed,
        )
        design = HyperparameterOptimizationFacade.get_initial_design(scenario, n_configs=5)
        HyperparameterOptimizationFacade(
            scenario,
            costs,
            initial_design=design,
            multi_objective_algorithm=ParEGO(scenario),
            logging_level=False,
        ).optimize()
    return time.perf_counter() - began, np.array(points)


def points_of(study: fx.Study) -> np.ndarray:
    return study.candidates[["balanced_accuracy", "consistency"]].to_numpy()


def compare(seed: int) -> dict[str, float]:
    paper_seconds, paper = ours(seed, models=["random_forest"], space="paper", trials=TRIALS)
    plain_seconds, plain = baseline(paper, seed)
    wide_seconds, wide = ours(seed, trials=1)
    dominated = [(points_of(wide) >= point).all(axis=1).any() for point in plain]
    return {
        "plain_seconds": plain_seconds,
        "paper_seconds": paper_seconds,
        "paper_speedup": plain_seconds / paper_seconds,
        "plain_hypervolume": hypervolume(plain, REFERENCE),
        "paper_hypervolume": hypervolume(points_of(paper), REFERENCE),
        "wide_seconds": wide_seconds,
        "wide_speedup": plain_seconds / wide_seconds,
        "wide_dominates": np.mean(dominated),
    }


def main(seeds: list[int]) -> None:
    results = {}
    for seed in seeds:
        with scratch_workspace():
            results[seed] = compare(seed)
        show(pd.DataFrame(results), 5)
    show(pd.DataFrame(results).mean(axis=1).to_frame("mean"), 5)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [42, 1, 2])
